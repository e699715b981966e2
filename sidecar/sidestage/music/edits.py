"""Edits to notes. Each returns new notes, with ids and all that it does not edit kept.

    chosen, rest = select(before, low=36, high=36)
    changes = diff(before, rest + quantise(chosen, 0.25, 0.5))

To remove notes, keep `rest`. To add notes, append them. Where two notes come to share a pitch
and an onset, the later in the list wins, so edited and added notes go last.
"""

import math
import random
from bisect import bisect_right
from collections.abc import Collection, Sequence

from sidestage.errors import Code, Refusal
from sidestage.music.notes import (
    MAX_BEATS,
    MIN_DURATION,
    TOLERANCE,
    Note,
    at_pitches,
    at_start,
    at_time,
    at_velocity,
    by_onset,
)
from sidestage.music.pitch import describe_pitch

CHORD_SPREAD = 0.06
"""Onsets this close, in beats, are one played chord. It is just under a sixty-fourth note."""

Span = tuple[float, float]
"""The beats that a clip plays. No edit moves a note out of them, where it would fall silent."""
_FROM_ZERO: Span = (0, math.inf)


def select(
    notes: Sequence[Note],
    ids: Collection[int] | None = None,
    start: float = -math.inf,
    end: float = math.inf,
    low: int = 0,
    high: int = 127,
) -> tuple[list[Note], list[Note]]:
    """(chosen, rest). Chosen notes meet every condition: onsets from `start` to before `end`,
    and pitches from `low` to `high` inclusive."""
    if not start < end or low > high:
        raise Refusal(
            Code.INVALID_RANGE,
            "The range is empty. It must start before it ends, and the lowest pitch must not be "
            "above the highest, as in beats 0 to 4 and pitches 36 to 48.",
        )
    wanted = None if ids is None else set(ids)
    if wanted and (unknown := sorted(wanted - {note.id for note in notes})):
        raise Refusal(
            Code.UNKNOWN_NOTE,
            f"The clip has no note with id {', '.join(map(str, unknown[:10]))}. "
            "Read its notes again for their current ids.",
        )
    if wanted is None and (start, end, low, high) == (-math.inf, math.inf, 0, 127):
        return list(notes), []
    chosen: list[Note] = []
    rest: list[Note] = []
    for note in notes:
        inside = start <= note.start + TOLERANCE < end and low <= note.pitch <= high
        (chosen if inside and (wanted is None or note.id in wanted) else rest).append(note)
    return chosen, rest


def transpose(notes: Sequence[Note], semitones: int) -> list[Note]:
    return _moved_to(notes, [note.pitch + semitones for note in notes])


def transpose_in_scale(
    notes: Sequence[Note], degrees: int, root: int, intervals: Sequence[int]
) -> list[Note]:
    """Move by steps of a scale, given as Live does: root 0 is C, major is 0 2 4 5 7 9 11.

    A note outside the scale keeps its distance above the scale note below it.
    """
    steps = sorted({0, *(interval % 12 for interval in intervals)})
    shifts = []
    for within in range(12):
        degree = bisect_right(steps, within) - 1
        octaves, target = divmod(degree + degrees, len(steps))
        shifts.append(12 * octaves + steps[target] - steps[degree])
    return _moved_to(notes, [note.pitch + shifts[(note.pitch - root) % 12] for note in notes])


def _moved_to(notes: Sequence[Note], pitches: list[int]) -> list[Note]:
    if outside := set(pitches).difference(range(128)):
        note, pitch = next(pair for pair in zip(notes, pitches, strict=True) if pair[1] in outside)
        raise Refusal(
            Code.PITCH_OUT_OF_RANGE,
            f"{describe_pitch(note.pitch)} at beat {note.start:g} would become pitch {pitch}, "
            "outside 0 to 127. Transpose by less, or leave that note out of the range.",
        )
    return at_pitches(notes, pitches)


def quantise(
    notes: Sequence[Note],
    grid: float,
    amount: float = 1,
    within: Span = _FROM_ZERO,
    origin: float = 0,
) -> list[Note]:
    """Move each onset `amount` of the way to the nearest multiple of `grid` beats from `origin`."""
    _check("grid", grid, MIN_DURATION, MAX_BEATS, 0.25)
    _check("amount", amount, 0, 1, 0.5)
    moved = []
    for note in notes:
        line = origin + math.floor((note.start - origin) / grid + 0.5) * grid
        moved.append(_moved_within(note, line + (note.start - line) * (1 - amount), within))
    return moved


def swing(
    notes: Sequence[Note], grid: float, amount: float, within: Span = _FROM_ZERO, origin: float = 0
) -> list[Note]:
    """Delay every second line of `grid` by `amount` of half a step: 2/3 is a triplet feel.

    Notes between the lines move in proportion, so a played part keeps its order.
    """
    _check("grid", grid, MIN_DURATION, MAX_BEATS, 0.5)
    _check("amount", amount, 0, 1, 0.5)
    return [
        _moved_within(note, note.start + _from_strong_line(note, grid, origin) * amount / 2, within)
        for note in notes
    ]


def has_off_beats(notes: Sequence[Note], grid: float, origin: float = 0) -> bool:
    """Whether swing would be heard, and not only stretch a played part's small errors."""
    return any(_from_strong_line(note, grid, origin) >= grid / 2 for note in notes)


def _from_strong_line(note: Note, grid: float, origin: float) -> float:
    return grid - abs((note.start - origin) % (2 * grid) - grid)


def scale_velocity(notes: Sequence[Note], factor: float = 1, offset: float = 0) -> list[Note]:
    """velocity * factor + offset, rounded and held between 1 and 127."""
    _check("factor", factor, 0, 127, 0.8)
    _check("offset", offset, -127, 127, -10)
    return [_at_nearest_velocity(note, note.velocity * factor + offset) for note in notes]


def humanise(
    notes: Sequence[Note],
    seed: int,
    timing: float = 0,
    velocity: float = 0,
    within: Span = _FROM_ZERO,
) -> list[Note]:
    """Move onsets by up to `timing` beats and velocities by up to `velocity`, either way."""
    _check("timing", timing, 0, 4, 0.02)
    _check("velocity", velocity, 0, 127, 10)
    # random() is the one method whose sequence Python promises to keep between versions.
    draw = random.Random(seed).random
    moved = []
    for note in sorted(notes, key=by_onset):
        late, loud = timing * (2 * draw() - 1), velocity * (2 * draw() - 1)
        shifted = _moved_within(note, note.start + late, within)
        moved.append(_at_nearest_velocity(shifted, note.velocity + loud))
    return moved


def legato(notes: Sequence[Note], end: float | None = None) -> list[Note]:
    """End each note where the next note or chord starts. The last runs to `end`, if given."""
    chords: list[float] = []
    for start in sorted(note.start for note in notes):
        if not chords or start - chords[-1] > CHORD_SPREAD:
            chords.append(start)
    joined = []
    for note in notes:
        following = bisect_right(chords, note.start)
        until = chords[following] if following < len(chords) else end
        if until is not None and until - note.start >= MIN_DURATION:
            note = at_time(note, note.start, until - note.start)
        joined.append(note)
    return joined


def _moved_within(note: Note, start: float, within: Span) -> Note:
    first, end = within
    leaves = first <= note.start < end and not first <= start < end - TOLERANCE
    return note if leaves or abs(start - note.start) < 1e-9 else at_start(note, start)


def _at_nearest_velocity(note: Note, velocity: float) -> Note:
    if velocity == note.velocity:
        return note
    return at_velocity(note, min(127, max(1, math.floor(velocity + 0.5))))


def _check(name: str, value: float, low: float, high: float, example: float) -> None:
    if not low <= value <= high:
        raise Refusal(
            Code.INVALID_EDIT,
            f"{name} is {value}, but must be from {low} to {high}, such as {example}.",
        )
