"""Seeded generators of malformed data. They need no shrinking, as one live rig meets it all."""

import copy

ODD = [
    *(None, True, False, 0, 1, -1, 0.5, -0.0, 1e-9, 2**31, 2**63, -(2**63), 10**40, 1e308),
    *("", " ", "0", "-1", "NaN", "inf", "1e999", "null", "[", "[]", "{}", "[null]", "[[]]", "[{}]"),
    *(
        "\0",
        "a\nb",
        "\u202e",
        "ギター 🎸",
        "a, b; $1",
        "id 1",
        "__proto__",
        "constructor",
        "%s {0}",
    ),
    *("²", "track-٣", "track-999", "track--1", "track-" + "9" * 4000, "x" * 5000, "[" * 300),
    *([], [None], [[]], [1, 2], ["a"], [{}], {}, {"a": 1}, {"step": 0}, {"id": None}),
]


def odd(chance):
    return copy.deepcopy(chance.choice(ODD))


def spoil(chance, value):
    """A copy with one part replaced, dropped or doubled, at any depth."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.08:
        return odd(chance)
    spoilt = copy.copy(value)
    key = chance.choice(list(value)) if isinstance(value, dict) else chance.randrange(len(value))
    roll = chance.random()
    if roll < 0.12:
        del spoilt[key]
    elif roll < 0.17 and isinstance(value, list):
        spoilt.append(value[key])
    else:
        spoilt[key] = spoil(chance, value[key])
    return spoilt


PLAUSIBLE = {
    "device": ["track-0:device-0", "track-3:device-1", "track-2:device-0/chain-0", "Looper"],
    "clip": ["track-2:clip-0", "track-1:clip-2", "track-3:clip-1", "track-3:arrangement-clip-0"],
    "track": ["track-0", "track-1", "track-2", "track-3", "track-4", "Pad", "return-0", "master"],
    "scene": ["scene-0", "Verse", "scene-99"],
}
WORDS = ["Beat", "Keys", "C3", "1|1", "1.1.1", "1/16", "4/4", "-6 dB", "Reverb", "Frequency"]


def from_schema(chance, schema, name=""):
    """A value of the schema's types that often names something in the default Set."""
    if "enum" in schema:
        return chance.choice(schema["enum"])
    match schema.get("type"):
        case "object":
            odds = min(0.3, 3 / len(schema.get("properties") or "-"))
            return {
                key: from_schema(chance, part, key)
                for key, part in schema.get("properties", {}).items()
                if key in schema.get("required", ()) or chance.random() < odds
            }
        case "array":
            items = schema.get("items", {})
            return [from_schema(chance, items, name) for _ in range(chance.choice([0, 1, 1, 1, 3]))]
        case "boolean":
            return chance.random() < 0.5
        case "integer" | "number":
            edges = [schema[edge] for edge in ("minimum", "maximum") if edge in schema]
            return chance.choice([0, 1, 1, 2, 4, 4, 60, *edges])
    fitting = next((ids for word, ids in PLAUSIBLE.items() if word in name.lower()), None)
    return chance.choice(fitting or WORDS + [each for ids in PLAUSIBLE.values() for each in ids])
