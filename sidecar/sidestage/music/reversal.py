"""Taking back an edit to notes, from a record of only what it touched."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import to_json

from sidestage.music.changes import NoteChanges, diff, reuse_ids
from sidestage.music.notes import TOLERANCE, Note, at_time, fields_of, held_as

_TICKS = 960


class Record(NamedTuple):
    """The touched notes before and after, and a hash of all the others."""

    was: list[Note]
    now: list[Note]
    rest: str


def record_of(before: Sequence[Note], changes: NoteChanges) -> Record:
    rest = {note.id: note for note in before}
    was = [rest.pop(note.id) for note in changes.changed + changes.removed]
    return Record(was, changes.changed + changes.added, _hash(list(rest.values())))


def reverse(notes: Sequence[Note], record: Record, *, finished: bool) -> NoteChanges | None:
    """The changes from `notes` back to before the edit, or None if they were edited since.

    Notes are known by what they hold, as Live's undo may have given them new ids. If the edit
    was not `finished`, each touched note may be in either state.
    """
    touched, rest = _split(notes, record.now if finished else record.now + record.was)
    if _hash(rest) != record.rest or (finished and len(touched) != len(record.now)):
        return None
    free = {note.id for note in touched}
    was = [note if note.id in free else note._replace(id=0) for note in record.was]
    changes = diff(notes, reuse_ids(notes, rest + was))
    # Live has held these very lengths, so they need none of the margin that new notes get.
    lengths = {note[:2]: note.duration for note in was}

    def exact(written: list[Note]) -> list[Note]:
        return [at_time(note, note.start, lengths.get(note[:2], note.duration)) for note in written]

    return changes._replace(changed=exact(changes.changed), added=exact(changes.added))


def _split(notes: Sequence[Note], known: Sequence[Note]) -> tuple[list[Note], list[Note]]:
    """Those that are among the known notes, and the others."""
    near: dict[tuple[int, int], list[Note]] = defaultdict(list)
    for note in known:
        near[note.pitch, round(note.start / TOLERANCE)].append(note)
    exact = {note[:-1] for note in known}
    found: list[Note] = []
    others: list[Note] = []
    for note in notes:
        if note[:-1] in exact:
            found.append(note)
            continue
        place = round(note.start / TOLERANCE)
        close = (each for by in (0, -1, 1) for each in near.get((note.pitch, place + by), ()))
        (found if any(held_as(each, note) for each in close) else others).append(note)
    return found, others


def _hash(notes: Sequence[Note]) -> str:
    """Journals hold it, so the text that is hashed cannot change."""
    columns = []
    for values in fields_of(notes)[:-1]:
        ticks = {value: round(value * _TICKS) for value in set(values)}
        columns.append(map(ticks.__getitem__, values))
    rows = to_json(sorted(zip(*columns, strict=True))).replace(b",", b", ")
    return hashlib.sha256(rows).hexdigest()[:32]
