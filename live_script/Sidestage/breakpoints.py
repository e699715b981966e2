"""Breakpoints as they are sent: [time, value], or with a curve, [time, value, x1, y1, x2, y2].

Times are the clip's, values are the parameter's own, and two points at one time make a jump.
"""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple, cast

from .messages import Refusal, bad_request

MOST_POINTS = 1024
MOST_STEPS = 512
FINEST_STEP = 1 / 32
# In beats. Live refuses a range past about 1,576,800 (PhotonicVelocity/LiveAPI, Live 12.3).
LATEST = 1_000_000.0


class Point(NamedTuple):
    time: float
    value: float
    curve: tuple[float, ...] = ()


class Step(NamedTuple):
    time: float
    length: float
    value: float


def numbers(given: object, what: str) -> list[float]:
    if not isinstance(given, list) or not all(
        type(each) in (int, float) and abs(each) <= LATEST for each in given
    ):
        raise bad_request(f"{what} must be a list of numbers within {LATEST:,.0f} of zero.")
    return [float(each) for each in cast("list[float]", given)]


def parse(rows: list[object], low: float, high: float) -> list[Point]:
    if not 1 <= len(rows) <= MOST_POINTS:
        raise bad_request(f"An envelope takes from 1 to {MOST_POINTS} points.")
    points: list[Point] = []
    for number, given in enumerate(rows, 1):
        row = numbers(given, f"Point {number}")
        if len(row) not in (2, 6) or not all(0 <= each <= 1 for each in row[2:]):
            raise bad_request(
                f"Point {number} must be [time, value], then any 4 handles of 0 to 1."
            )
        time, value, *curve = row
        # The limits are 32-bit floats, which a value that was read may miss by its rounding.
        slack = (high - low) * 1e-6
        if not low - slack <= value <= high + slack:
            raise Refusal("OUT_OF_RANGE", f"Point {number} must be from {low:g} to {high:g}.")
        if points and time < points[-1].time:
            raise bad_request(f"Point {number} is earlier than the one before it.")
        if len(points) > 1 and time == points[-2].time:
            raise bad_request(f"Point {number} is the third at one time. Two make a jump.")
        points.append(Point(time, min(max(value, low), high), tuple(curve)))
    return points


def staircase(points: list[Point], start: float, end: float, quantized: bool) -> list[Step]:
    """Steps that follow the points, and hold the outer values from `start` and until `end`."""
    if any(point.curve for point in points):
        raise Refusal("NEEDS_NEWER_LIVE", "Curves need Live 12.4. Use more points instead.")
    first, last = points[0], points[-1]
    held = [
        Point(min(start, first.time), first.value),
        *points,
        Point(max(end, last.time + FINEST_STEP), last.value),
    ]
    lines = [(left, right) for left, right in pairwise(held) if left.time < right.time]
    sloping = sum(right.time - left.time for left, right in lines if left.value != right.value)
    grain = max(FINEST_STEP, sloping / MOST_STEPS)
    steps = []
    for left, right in lines:
        span, rise = right.time - left.time, right.value - left.value
        count = math.ceil(span / grain) if rise and not quantized else 1
        # Each step starts exactly where the last one ends, or the old value would show between.
        edges = [*(left.time + span * index / count for index in range(count)), right.time]
        for index, (time, following) in enumerate(pairwise(edges)):
            steps.append(Step(time, following - time, left.value + rise * index / count))
    return steps
