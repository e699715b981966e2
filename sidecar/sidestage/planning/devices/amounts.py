"""The number in a label, or in a value that an agent gives as Live would show it.

The device reads labels too, in running/amounts.ts. A value must mean the same to both.
"""

import re
from typing import NamedTuple

_NUMBER = r"([+-]?(?:\d{1,9}\.?\d{0,9}|\.\d{1,9}|inf))"
_AMOUNT = re.compile(rf"{_NUMBER}\s*(.*)")
_RATIO = re.compile(rf"{_NUMBER}\s*:\s*{_NUMBER}")
_UNITS = {"khz": (1000, "hz"), "k": (1000, "hz"), "s": (1000, "ms"), "l": (-1, "r")}


class Amount(NamedTuple):
    """In Hz for frequencies and ms for times. A ratio is a quotient, with the unit ":"."""

    number: float
    unit: str

    def unit_among(self, shown: set[str]) -> str:
        """The unit that is meant, for a control that shows these. A bare number takes the only one,
        unless that is a time, which is shown in ms or s as it grows."""
        return self.unit or (min(shown) if len(shown) == 1 and shown != {"ms"} else "")


def amount_of(text: str) -> Amount | None:
    text = text.lower().replace("\u2212", "-")
    if text == "c":
        return Amount(0, "r")
    if (ratio := _RATIO.fullmatch(text)) and float(ratio[2]):
        return Amount(float(ratio[1]) / float(ratio[2]), ":")
    match = _AMOUNT.fullmatch(text)
    if not match:
        return None
    factor, unit = _UNITS.get(match[2], (1, match[2]))
    return Amount(float(match[1]) * factor, unit.replace(" ", ""))
