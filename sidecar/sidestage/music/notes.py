"""The note record: reading it from JSON, making it fit Live, and its forms on the wire."""

import math
import reprlib
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from sidestage.errors import Code, Refusal
from sidestage.music.pitch import describe_pitch, parse_pitch

TOLERANCE = 0.001
"""Times drift on a round trip through Live, so beats this close count as equal."""
MIN_DURATION = TOLERANCE
STRETCHED = 1 / 256
"""Live's shortest note is not on record. It may stretch a shorter one to about this."""
MAX_BEATS = 1_576_800
"""The end of Live's timeline."""


class Note(NamedTuple):
    """Times are quarter-note beats of clip time. `id` is Live's note_id, or 0 for a new note."""

    pitch: int
    start: float
    duration: float
    velocity: float = 100
    mute: bool = False
    probability: float = 1
    velocity_deviation: float = 0
    release_velocity: float = 64
    id: int = 0


class Resolved(NamedTuple):
    """`shortened` and `dropped` are ascending indexes into the notes that were given."""

    notes: list[Note]
    shortened: list[int]
    dropped: list[int]


by_onset = itemgetter(1, 0)
"""The sort key (start, pitch)."""

_EXAMPLE = '{"pitch": 60, "start": 0, "duration": 0.5, "velocity": 100}'
_BOUNDS: dict[str, tuple[float, float, str]] = {
    "pitch": (0, 127, 'an integer from 0 to 127, or a name from "C-2" to "G8" (C3 is 60)'),
    "start": (0, MAX_BEATS, f"a number of beats from 0 to {MAX_BEATS}"),
    "duration": (MIN_DURATION, MAX_BEATS, f"a number of beats from {MIN_DURATION} to {MAX_BEATS}"),
    "velocity": (1, 127, "an integer from 1 to 127"),
    "probability": (0, 1, "a number from 0 to 1"),
    "velocityDeviation": (-127, 127, "a number from -127 to 127"),
    "releaseVelocity": (0, 127, "a number from 0 to 127"),
}
_FIELDS = (*_BOUNDS, "mute")
_NUMBERS = (int, float)
_COLUMNS = (
    "pitch",
    "start_time",
    "duration",
    "velocity",
    "mute",
    "probability",
    "velocity_deviation",
    "release_velocity",
    "note_id",
)
# Twice as fast as calling Note or its _replace, which counts at thousands of notes.
_new = tuple.__new__


def read_notes(
    raw: list[Any], length: float | None, limit: int = 4096, release_velocity: float = 64
) -> list[Note]:
    """Validate JSON notes for a clip of `length` beats (None: any length), keeping their order."""
    if not isinstance(raw, list):
        raise Refusal(Code.INVALID_NOTE, f"notes must be a list, such as [{_EXAMPLE}].")
    if len(raw) > limit:
        raise Refusal(
            Code.TOO_MANY_NOTES,
            f"notes has {len(raw)} notes, and the limit is {limit}. "
            "Split them over several clips, or import a MIDI file.",
            limit=limit,
        )
    end = MAX_BEATS if length is None else length
    notes: list[Note] = []
    for item in raw:
        # A short cut for the usual note. Anything else, right or wrong, takes the long way.
        try:
            pitch, start, duration = item["pitch"], item["start"], item["duration"]
            velocity, mute = item.get("velocity", 100), item.get("mute", False)
            usual = (
                len(item) == 3 + ("velocity" in item) + ("mute" in item)
                and type(pitch) is int
                and type(velocity) is int
                and type(mute) is bool
                and type(start) in _NUMBERS
                and type(duration) in _NUMBERS
                and 0 <= pitch <= 127
                and 1 <= velocity <= 127
                and start >= 0
                and duration >= MIN_DURATION
                and start + duration <= end
            )
        except (KeyError, TypeError, OverflowError):
            usual = False
        notes.append(
            _new(Note, (pitch, start, duration, velocity, mute, 1, 0, release_velocity, 0))
            if usual
            else _read_note(item, len(notes), end, release_velocity)
        )
    return notes


def fit_duration(start: float, duration: float, end: float) -> float | None:
    """The duration, trimmed if rounding took the note past `end`. None if it does not fit."""
    if start + duration <= end:
        return duration
    fits = start + duration <= end + TOLERANCE and end - start >= MIN_DURATION
    return end - start if fits else None


def _read_note(item: object, index: int, end: float, release_velocity: float) -> Note:
    if not isinstance(item, dict):
        raise _invalid(index, "", f"must be an object, not {reprlib.repr(item)}")
    for key in item:
        if key not in _FIELDS:
            known = ", ".join(_FIELDS)
            raise _invalid(index, "", f"has no field {reprlib.repr(key)}; its fields are {known}")

    def number(field: str, default: float | None = None) -> float:
        given = item.get(field)
        if given is None and default is not None:
            return default
        low, high, bound = _BOUNDS[field]
        value = _as_number(given, field)
        if not low <= value <= high or (field in ("pitch", "velocity") and value % 1):
            fault = "is missing" if given is None else f"is {reprlib.repr(given)}"
            raise _invalid(index, field, f"{fault}, but must be {bound}")
        return value

    pitch, start, duration = int(number("pitch")), number("start"), number("duration")
    fitted = fit_duration(start, duration, end)
    if fitted is None:
        raise _invalid(
            index,
            "start" if end - start < MIN_DURATION else "duration",
            f"makes the note end at beat {start + duration:.10g}, but start + duration must be "
            f"at most {end:.10g}, the clip's length. Times count from the clip's own start",
        )
    mute = item.get("mute")
    word = mute.strip().lower() if isinstance(mute, str) else mute
    if word not in (None, True, False, "true", "false"):
        raise _invalid(index, "mute", f"is {reprlib.repr(mute)}, but must be true or false")
    return Note(
        pitch,
        start,
        fitted,
        int(number("velocity", 100)),
        word in (True, "true"),
        number("probability", 1),
        number("velocityDeviation", 0),
        number("releaseVelocity", release_velocity),
    )


def _as_number(given: object, field: str) -> float:
    """NaN, which is within no bound, stands for anything that is not a number."""
    if isinstance(given, str):
        if field == "pitch" and (pitch := parse_pitch(given)) is not None:
            return pitch
        try:
            return float(given)
        except ValueError:
            return math.nan
    return given if isinstance(given, int | float) and not isinstance(given, bool) else math.nan


def _invalid(index: int, field: str, fault: str) -> Refusal:
    place = f"notes[{index}].{field}" if field else f"notes[{index}]"
    return Refusal(Code.INVALID_NOTE, f"{place} {fault}. A valid note: {_EXAMPLE}")


def resolve_overlaps(notes: Sequence[Note]) -> Resolved:
    """Remove overlaps within each pitch, as Live would if the notes were written in start order.

    Of equal onsets, the later in `notes` wins. A tail that another note covers is shortened.
    An overlap within TOLERANCE is rounding: it is trimmed too, but not reported.
    """
    ordered = sorted(notes, key=by_onset)
    if _are_apart(ordered):
        return Resolved(ordered, [], [])
    starts = [note.start for note in notes]
    lanes: dict[int, list[int]] = {}
    dropped = []
    for index in sorted(range(len(notes)), key=starts.__getitem__):
        lane = lanes.get(notes[index].pitch)
        if lane is None:
            lanes[notes[index].pitch] = [index]
        elif starts[index] - starts[lane[-1]] > TOLERANCE:
            lane.append(index)
        else:
            dropped.append(min(lane[-1], index))
            lane[-1] = max(lane[-1], index)

    kept, shortened = [], []
    for lane in lanes.values():
        for index, following in pairwise(lane):
            note = notes[index]
            overlap = note.start + note.duration - starts[following]
            if overlap > -TOLERANCE:
                duration = _clear_of(note.start, note.duration, starts[following])
                if duration != note.duration:
                    note = at_time(note, note.start, duration)
                if overlap > TOLERANCE:
                    shortened.append(index)
            kept.append(note)
        kept.append(notes[lane[-1]])
    kept.sort(key=by_onset)
    return Resolved(kept, sorted(shortened), sorted(dropped))


def _are_apart(ordered: list[Note]) -> bool:
    """Whether no note comes near the next of its pitch, which spares most clips the rest."""
    free = [-math.inf] * 128
    for note in ordered:
        if note.start - free[note.pitch] <= TOLERANCE:
            return False
        free[note.pitch] = note.start + note.duration
    return True


def at_pitches(notes: Sequence[Note], pitches: Sequence[int]) -> list[Note]:
    return _from_fields([pitches, *fields_of(notes)[1:]])


def at_starts(notes: Sequence[Note], starts: Sequence[float]) -> list[Note]:
    pitches, _, *rest = fields_of(notes)
    return _from_fields([pitches, starts, *rest])


def at_start(note: Note, start: float) -> Note:
    return _new(Note, (note[0], start, *note[2:]))


def at_time(note: Note, start: float, duration: float) -> Note:
    return _new(Note, (note[0], start, duration, *note[3:]))


def at_velocity(note: Note, velocity: float) -> Note:
    return _new(Note, (*note[:3], velocity, *note[4:]))


def _clear_of(start: float, duration: float, onset: float) -> float:
    """At most `duration`, and ending by `onset` in both 64-bit and 32-bit arithmetic."""
    duration = min(duration, onset - start)
    start32, duration32, onset32 = array("f", (start, duration, onset))
    if start32 + duration32 > onset32:
        # One 32-bit step under the room that is left cannot round up past it.
        shaved = (onset32 - start32) * (1 - 2**-23)
        # Hours into a clip, 32 bits are coarser than TOLERANCE, and shaving would be heard.
        if shaved >= max(duration - TOLERANCE, MIN_DURATION):
            duration = min(duration, shaved)
    if start + duration > onset:
        duration -= math.ulp(max(abs(start), abs(onset), duration))
    return duration


def held_as(written: Note, held: Note, tolerance: float = TOLERANCE) -> bool:
    """Whether Live could give back `held` for a note that was `written`. Ids do not count."""
    return (
        written.pitch == held.pitch
        and abs(written.start - held.start) <= tolerance
        and abs(written.velocity - held.velocity) <= tolerance
        and written.duration - tolerance <= held.duration
        and held.duration <= max(written.duration, STRETCHED) + tolerance
        and written.mute == held.mute
        and abs(written.probability - held.probability) <= tolerance
        and abs(written.velocity_deviation - held.velocity_deviation) <= tolerance
        and abs(written.release_velocity - held.release_velocity) <= tolerance
    )


def summarise(notes: Sequence[Note]) -> dict[str, Any]:
    """What a plan says instead of echoing the notes. With no notes, only the count."""
    if not notes:
        return {"count": 0}
    pitches = {note.pitch for note in notes}
    velocities = {note.velocity for note in notes}
    return {
        "count": len(notes),
        "lowestPitch": describe_pitch(min(pitches)),
        "highestPitch": describe_pitch(max(pitches)),
        "firstOnset": _tidy(min([note.start for note in notes])),
        "lastEnd": _tidy(max([note.start + note.duration for note in notes])),
        "minVelocity": _tidy(min(velocities)),
        "maxVelocity": _tidy(max(velocities)),
    }


def fields_of(notes: Sequence[Note]) -> list[list[Any]]:
    """For each field, its value in every note."""
    values = list(chain.from_iterable(notes))
    return [values[place :: len(_COLUMNS)] for place in range(len(_COLUMNS))]


def to_columns(notes: Sequence[Note]) -> dict[str, list[Any]]:
    """Columns under Live's key names. One whose values are all equal holds that value once.

    `pitch` is always full, and so gives the count. `note_id` is there only if a note has one.
    """
    columns: dict[str, list[Any]] = {}
    for key, values in zip(_COLUMNS, fields_of(notes), strict=True):
        if key != "pitch" and values and values.count(values[0]) == len(values):
            del values[1:]
        columns[key] = values
    columns["mute"] = [int(mute) for mute in columns["mute"]]
    if not any(columns["note_id"]):
        del columns["note_id"]
    return columns


def from_columns(columns: Mapping[str, Sequence[Any]]) -> list[Note]:
    """The reverse of `to_columns`. A column that is absent takes its default."""
    count = len(columns["pitch"])
    if not count:
        return []
    full: list[Any] = []
    for key, field in zip(_COLUMNS, Note._fields, strict=True):
        values = columns[key] if key in columns else [Note._field_defaults[field]]
        if key == "mute":
            values = list(map(bool, values))
        full.append(repeat(values[0], count) if len(values) == 1 else values)
    return _from_fields(full)


def _from_fields(fields: Iterable[Iterable[Any]]) -> list[Note]:
    return list(map(_new, repeat(Note), zip(*fields, strict=True)))


def as_json(note: Note) -> dict[str, Any]:
    """The note as agents see it, with times rounded to a millionth of a beat."""
    shown = {
        "pitch": note.pitch,
        "start": _tidy(note.start),
        "duration": _tidy(note.duration),
        "velocity": _tidy(note.velocity),
        "mute": note.mute,
    }
    if note.probability != 1:
        shown["probability"] = _tidy(note.probability)
    if note.velocity_deviation != 0:
        shown["velocityDeviation"] = _tidy(note.velocity_deviation)
    if note.release_velocity != 64:
        shown["releaseVelocity"] = _tidy(note.release_velocity)
    if note.id:
        shown["noteId"] = note.id
    return shown


def _tidy(value: float) -> float:
    return round(value, 6) if value % 1 else int(value)
