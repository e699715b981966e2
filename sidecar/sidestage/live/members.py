"""The member table, which the device reads too: all of Live that Sidestage touches.

`member_table/` has a file for each of Live's classes. The table fails closed: it does not load,
and the device does not build, while a write has no rule or one that the judge does not know.
"""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from sidestage.music.notes import TOLERANCE

FOLDER = Path(__file__).with_name("member_table")

# What the device looks at before a write. Its judging/judge.ts must have a case for each.
Rule = Literal[
    "harmless",  # it can destroy nothing, whatever the Set holds
    "unheard",  # nor can it reach a recording, as other writes are taken to while Live records
    "destroys",  # it always destroys something, which `word` names on the panel
    "removes",  # it deletes the object in the role `removed`
    "copies",  # it copies the object in the role `source`
    "slot",  # it fills the slot in the role `slot`
    "span",  # it makes an Arrangement clip from `start`, as long as `length` or `source`
    "stamps",  # it turns the envelopes of a Session clip, its `source`, into track automation
    "clears",  # it clears the envelopes of its target
    "resize",  # it can make an Arrangement clip grow into a neighbour
    "cue",  # it deletes the locator at the playhead, if there is one
    "movesPlayhead",
    "addsNotes",
    "changesNotes",
    "removesNotes",
    "silences",  # it can mute the track that holds the device
    "parameter",  # it moves a parameter, which may be a Looper's or the device's own
    "automates",  # it draws or clears an envelope for such a parameter
    "redraws",  # it replaces an envelope
    "loads",  # it can replace an instrument
    "replacesSample",
    "moves",  # it moves the device in the role `source`, which loses what is mapped to it
    "swapsValues",  # it sets all of a device's parameters at once
    "overwritesLoop",
    "fires",  # it records where a slot is empty and its track armed
    "starts",  # it can start the transport, which may record
    "arms",
    "stopsSong",
    "stopsClips",
    "stopsLoop",
    "playsLoop",  # this and a stop end a Looper's recording, and can work the transport
]
_NEEDED_ROLES = {
    "removes": "removed",
    "copies": "source",
    "moves": "source",
    "slot": "slot",
    "span": "start",
}


class Row(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, alias_generator=to_camel)


class Child(Row):
    """A child of the call's target. In a list, the argument `at` gives its position."""

    among: str
    at: int | None = None


Place = int | Literal["self"] | Child
"""The argument with this number, the call's target, or one of the target's children."""


class Roles(Row):
    removed: Place | None = None
    source: Place | None = None
    slot: Place | None = None
    start: int | None = None
    length: int | None = None


class Effects(Row):
    """What a write can do. `since` is the first version of Live that has the member."""

    rules: list[Rule] = Field(default_factory=list)
    roles: Roles | None = None
    word: str | None = None
    since: str | None = Field(default=None, pattern=r"^\d+\.\d+$")

    @model_validator(mode="after")
    def _rules_are_complete(self) -> Self:
        if "harmless" in self.rules and len(self.rules) > 1:
            raise ValueError("a harmless row has no other rule")
        if ("destroys" in self.rules) != bool(self.word):
            raise ValueError("the rule `destroys` and a `word` go together")
        for rule, role in _NEEDED_ROLES.items():
            if rule in self.rules and getattr(self.roles, role, None) is None:
                raise ValueError(f"the rule `{rule}` needs the role `{role}`")
        return self


class Function(Effects):
    """`hint` explains a refusal. `take` marks what the call makes as a kept take. `may_return_one`
    is for a result that can look like Live's refusal. A `slow` call holds Live for long enough to
    make a timed write late. A method of the Remote Script names the fields that hold its objects
    in `targets`, and is a `query` if it changes nothing."""

    rules: list[Rule] = Field(min_length=1)
    hint: str | None = None
    take: bool | None = None
    may_return_one: bool | None = None
    slow: bool | None = None
    query: bool | None = None
    targets: list[str] | None = None


class Member(Effects):
    """`read` says how a value stays true: it never changes, an observer reports it, or it is
    fetched for each call. A volatile value is fetched too, and leaves stateVersion alone.

    `observable` marks a fetched value that a guard can observe. The object has the member only
    where `needs` is true. What appears in a member that `owns` it is a new object. A value that is
    put back from an earlier reading is held to the member `at_most`.
    """

    type: Literal[
        "child",
        "children",
        "bool",
        "int",
        "ints",
        "float",
        "beats",
        "text",
        "texts",
        "dict",
        "notes",
    ]
    read: Literal["constant", "observed", "fresh", "volatile"]
    write: bool | None = None
    observable: bool | None = None
    needs: str | None = None
    owns: bool | None = None
    at_most: str | None = None
    tolerance: float = 1e-6
    relative: float = 1e-5

    @model_validator(mode="after")
    def _a_write_has_a_rule(self) -> Self:
        if bool(self.write) != bool(self.rules):
            raise ValueError("`write` and `rules` go together. Say `harmless` where that is so")
        return self

    def same(self, expected: Any, actual: Any) -> bool:
        """Whether Live's value is the expected one, as far as Live can hold it."""
        if expected == actual or expected is None or actual is None:
            return bool(expected == actual)
        if self.type == "beats":
            return bool(abs(expected - actual) <= TOLERANCE)
        if self.type == "float":
            return bool(abs(expected - actual) <= self.tolerance + abs(expected) * self.relative)
        return self.type == "text" and same_text(expected, actual)


class LiveClass(Row):
    """`content` lists the members that show whether an object has been edited. Only for a `single`
    object, which holds no others, can they show that it has not."""

    base: str | None = None
    members: dict[str, Member] = Field(default_factory=dict)
    functions: dict[str, Function] = Field(default_factory=dict)
    content: list[str] = Field(default_factory=list)
    single: bool | None = None


def same_text(expected: str, actual: str) -> bool:
    """Max turns text that looks like a number into one, so "007" reads back as "7"."""
    try:
        return (
            expected == actual
            or (expected, actual) == ("", " ")
            or float(expected) == float(actual)
        )
    except ValueError:
        return False


def load_table(folder: Path = FOLDER) -> dict[str, LiveClass]:
    """Each class with all that it inherits. Raises ValueError, naming the file and the row."""
    declared = {}
    for path in sorted(folder.glob("*.json")):
        try:
            declared[path.stem] = LiveClass.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise ValueError(f"{path.name}: {error}") from None

    def whole(name: str) -> LiveClass:
        own = declared[name]
        base = whole(own.base) if own.base else LiveClass()
        inherited = {
            "members": base.members | own.members,
            "functions": base.functions | own.functions,
            "content": base.content + own.content,
        }
        return own.model_copy(update=inherited)

    return {name: whole(name) for name in declared}


TABLE = load_table()

# The device works these out for any object.
_UNIVERSAL = {
    "class": Member(type="text", read="constant"),
    "path": Member(type="text", read="volatile"),
    "fingerprint": Member(type="text", read="volatile"),
}
_MEMBERS = {name: _UNIVERSAL | row.members for name, row in TABLE.items()}


def members_of(class_name: str | None) -> dict[str, Member]:
    return _MEMBERS.get(class_name or "", _UNIVERSAL)
