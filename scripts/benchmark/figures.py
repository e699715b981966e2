"""Samples, and the Markdown in which they are reported."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Target(NamedTuple):
    what: str
    value: float
    unit: str
    most: float | None = None


def p99(samples: Sequence[float]) -> float:
    """Of 100 samples or fewer, the worst."""
    return sorted(samples)[min(math.floor(len(samples) * 0.99), len(samples) - 1)]


def number(value: float) -> str:
    return f"{value:,.{2 if value < 1 else 1 if value < 100 else 0}f}"


def judged(ratio: float | None, most: float | None) -> str:
    """A ratio with its target, in bold where that is missed."""
    if ratio is None:
        return ""
    text = f"{ratio:.1g}" if ratio < 0.01 else number(ratio)
    if most is None:
        return text
    return f"{text} ({most:g})" if ratio <= most else f"**{text}** ({most:g})"


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
