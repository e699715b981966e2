"""MIDI notes, and Live's rules for keeping them."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from sidestage.sim.switches import Switches

# Times drift on a round trip (Producer Pal, 12.4). The size of the drift is not on record.
_STEPS_PER_BEAT = 65536.0


@dataclass(slots=True)
class MidiNoteSpecification:
    pitch: int
    start_time: float
    duration: float
    velocity: float = 100.0
    mute: bool = False
    probability: float = 1.0
    velocity_deviation: float = 0.0
    release_velocity: float = 64.0


@dataclass(slots=True)
class MidiNote(MidiNoteSpecification):
    """A copy: changing it does nothing until it is passed to apply_note_modifications."""

    note_id: int = 0


class Note(NamedTuple):
    pitch: int
    start_time: float
    duration: float
    velocity: float
    mute: bool
    probability: float
    velocity_deviation: float
    release_velocity: float
    note_id: int


Rows = Mapping[int, tuple[Note, ...]]  # by pitch, each in order of onset
_onset = itemgetter(1)


def checked(
    specs: Iterable[MidiNoteSpecification], ids: Iterable[int], switches: Switches
) -> list[Note]:
    """The notes as Live would keep them. One bad note rejects them all."""
    notes = []
    shortest = max(switches.min_note_duration, 1 / _STEPS_PER_BEAT)
    new = tuple.__new__  # skips NamedTuple's slow constructor
    for spec, note_id in zip(specs, ids, strict=False):
        if spec.velocity == 0 and switches.zero_velocity == "note_dropped":
            continue
        if not (
            isinstance(spec.pitch, int)
            and 0 <= spec.pitch <= 127
            and -1e9 < spec.start_time < 1e9
            and 0 < spec.duration < 1e9
            and 0 < spec.velocity <= 127
            and 0 <= spec.probability <= 1
            and -127 <= spec.velocity_deviation <= 127
            and 0 <= spec.release_velocity <= 127
        ):
            raise RuntimeError(f"Invalid note {spec}")
        start = round(spec.start_time * _STEPS_PER_BEAT) / _STEPS_PER_BEAT
        end = round((spec.start_time + spec.duration) * _STEPS_PER_BEAT) / _STEPS_PER_BEAT
        fields = (
            spec.pitch,
            start,
            end - start if end - start > shortest else shortest,
            float(spec.velocity),
            bool(spec.mute),
            float(spec.probability),
            float(spec.velocity_deviation),
            float(spec.release_velocity),
            note_id,
        )
        notes.append(new(Note, fields))
    return notes


def with_notes(rows: Rows, notes: Iterable[Note]) -> Rows:
    """In the order given, a note deletes those whose onset it covers and cuts a tail it covers."""
    changed: dict[int, list[Note]] = {}
    for note in notes:
        start = note.start_time
        row = changed.get(note.pitch)
        if row is None:
            row = changed[note.pitch] = list(rows.get(note.pitch, ()))
        if not row or row[-1].start_time + row[-1].duration <= start:
            row.append(note)
            continue
        first = bisect_left(row, start, key=_onset)
        row[first : bisect_left(row, start + note.duration, first, key=_onset)] = [note]
        if first and (before := row[first - 1]).start_time + before.duration > start:
            row[first - 1] = before._replace(duration=start - before.start_time)
    return {**rows, **{pitch: tuple(row) for pitch, row in changed.items()}}


def without_ids(rows: Rows, ids: set[int]) -> Rows:
    kept = {p: tuple(n for n in row if n.note_id not in ids) for p, row in rows.items()}
    return {pitch: row for pitch, row in kept.items() if row}


def every_note(rows: Rows) -> list[Note]:
    return [note for pitch in sorted(rows) for note in rows[pitch]]


def in_region(rows: Rows, pitch: int, pitches: int, time: float, span: float) -> list[Note]:
    """Selected by onset."""
    found: list[Note] = []
    for key, row in sorted(rows.items()):
        if pitch <= key < pitch + pitches:
            first = bisect_left(row, time, key=_onset)
            found += row[first : bisect_left(row, time + span, key=_onset)]
    return found


def read_back(notes: list[Note], switches: Switches) -> list[MidiNote]:
    if switches.note_order == "time":
        notes = sorted(notes, key=_onset)
    elif switches.note_order == "newest":
        notes = sorted(notes, key=lambda note: -note.note_id)
    return [MidiNote(*note) for note in notes]
