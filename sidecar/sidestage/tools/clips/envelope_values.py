"""Between a parameter's own values and what Live displays for them.

Live gives only the label for a value, so the value for a label is found by narrowing in on it.
The device has a search of its own in running/labels.ts, which takes a call of Live for each label.
An envelope needs hundreds of values before it is planned, so these come from the Remote Script.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from sidestage.errors import Code, Refusal
from sidestage.live.view import Node
from sidestage.names import as_spoken
from sidestage.planning.devices.amounts import amount_of
from sidestage.planning.devices.parameters import choice_named
from sidestage.planning.wording import MAX_CHOICES

_LABELS_PER_CALL = 256
_MOST_PARTS = 64
_FINEST = 1e-6
_LAST_DIGIT = 0.005
"""Live shows three digits of most values."""
_RAW = re.compile(r"raw (-?\d{1,9}(?:\.\d{1,12})?)")


async def labels_of(parameter: Node, values: Sequence[float]) -> list[str]:
    device, labels = parameter.view.device, []
    for start in range(0, len(values), _LABELS_PER_CALL):
        some = values[start : start + _LABELS_PER_CALL]
        reply = await device.link.consult(
            device, "read_labels", parameter=parameter.id, values=some
        )
        labels += reply["labels"]
    return labels


async def values_of(parameter: Node, texts: Sequence[str]) -> list[float]:
    """For each text, a value at which Live shows it, or else the nearest that it can show."""
    low, high = parameter["min"], parameter["max"]
    found: dict[str, float] = {}
    scale: list[tuple[float, str]] = []
    for text in dict.fromkeys(texts):
        if raw := _RAW.fullmatch(text.strip()):
            if not low <= float(raw[1]) <= high:
                raise _unshown(parameter, text, f"{low:g} to {high:g}")
            found[text] = float(raw[1])
        elif parameter["value_items"]:
            found[text] = _choice(parameter, text)
        else:
            if not scale:
                grid = _parts(low, high, _MOST_PARTS)
                scale = list(zip(grid, await labels_of(parameter, grid), strict=True))
            found[text] = await _narrow(parameter, text, scale)
    return [found[text] for text in texts]


def rounded_in(texts: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The values that Live shows as another, as it does between the steps of a control."""
    pairs = (
        (text, amount_of(text.strip()), label) for text, label in zip(texts, labels, strict=True)
    )
    return [
        f"{text[:20]} ({label})"
        for text, wanted, label in dict.fromkeys(pairs)
        if wanted
        and (shown := amount_of(label))
        and not math.isclose(wanted.number, shown.number, rel_tol=_LAST_DIGIT)
    ]


def _choice(parameter: Node, text: str) -> float:
    items = parameter["value_items"]
    index = choice_named(items, text)
    if index is None:
        raise _unshown(parameter, text, ", ".join(items[:MAX_CHOICES]))
    return float(parameter["min"] + index)


async def _narrow(parameter: Node, text: str, scale: list[tuple[float, str]]) -> float:
    refusal = _unshown(parameter, text, f"{scale[0][1]} to {scale[-1][1]}")
    if alike := [value for value, label in scale if as_spoken(label) == as_spoken(text)]:
        return _pick(parameter, alike)
    wanted = amount_of(text.strip())
    if wanted is None:
        raise refusal
    unit = wanted.unit_among({each.unit for _, label in scale if (each := amount_of(label))})
    finest = (parameter["max"] - parameter["min"]) * _FINEST
    while True:
        shown = ((value, amount_of(label)) for value, label in scale)
        samples = [(v, each.number) for v, each in shown if each and each.unit == unit]
        if exact := [value for value, number in samples if math.isclose(number, wanted.number)]:
            return _pick(parameter, exact)
        around = (
            p for p in pairwise(samples) if (p[0][1] < wanted.number) != (p[1][1] < wanted.number)
        )
        pair = next(around, None)
        if pair is None:
            raise refusal
        (left, _), (right, _) = pair
        if right - left <= finest or (left, right) == (scale[0][0], scale[-1][0]):
            return min(pair, key=lambda sample: abs(sample[1] - wanted.number))[0]
        grid = _parts(left, right, _MOST_PARTS // 2)
        scale = list(zip(grid, await labels_of(parameter, grid), strict=True))


def _pick(parameter: Node, alike: list[float]) -> float:
    """Of the values that Live shows alike, an end of the range or else the middle one."""
    ends = [value for value in alike if value in (parameter["min"], parameter["max"])]
    return ends[0] if ends else alike[len(alike) // 2]


def _parts(low: float, high: float, count: int) -> list[float]:
    return [low, *(round(low + (high - low) * n / count, 10) for n in range(1, count)), high]


def _unshown(parameter: Node, text: str, choices: str) -> Refusal:
    return Refusal(
        Code.INVALID_ARGUMENT,
        f"{parameter['name']} cannot be {text[:40]!r}. It takes {choices}. Give a value as Live "
        f'shows it, or on its own scale, as in "raw {parameter["max"]:g}".',
    )
