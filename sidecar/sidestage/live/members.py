"""The member table, which the device reads too: all of Live that Sidestage touches."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sidestage.music.notes import TOLERANCE


class Member(NamedTuple):
    """`read` says how a value stays true: it never changes, an observer reports it, or it is
    fetched for each call. A volatile value is fetched too, and leaves stateVersion alone."""

    type: str
    read: Literal["constant", "observed", "fresh", "volatile"]
    tolerance: float = 1e-6
    relative: float = 1e-5

    def same(self, expected: Any, actual: Any) -> bool:
        """Whether Live's value is the expected one, as far as Live can hold it."""
        if expected == actual or expected is None or actual is None:
            return bool(expected == actual)
        if self.type == "beats":
            return bool(abs(expected - actual) <= TOLERANCE)
        if self.type == "float":
            return bool(abs(expected - actual) <= self.tolerance + abs(expected) * self.relative)
        return self.type == "text" and same_text(expected, actual)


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


TABLE: dict[str, Any] = json.loads(Path(__file__).with_name("members.json").read_bytes())

# The device works these out for any object.
_UNIVERSAL = {
    "class": Member("text", "constant"),
    "path": Member("text", "volatile"),
    "fingerprint": Member("text", "volatile"),
}


def _members(name: str) -> dict[str, Member]:
    base = TABLE[name].get("base")
    own = {
        member: Member(**{key: row[key] for key in Member._fields if key in row})
        for member, row in TABLE[name]["members"].items()
    }
    return (_members(base) if base else _UNIVERSAL) | own


_CLASSES = {name: _members(name) for name in TABLE}


def members_of(class_name: str | None) -> dict[str, Member]:
    return _CLASSES.get(class_name or "", _UNIVERSAL)
