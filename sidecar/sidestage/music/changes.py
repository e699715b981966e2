"""The writes that turn a clip's notes into others, such that Live alters nothing by itself."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from sidestage.music.notes import TOLERANCE, Note, by_onset, held_as, resolve_overlaps

_DRIFT = TOLERANCE / 10


class NoteChanges(NamedTuple):
    """Remove, then change, then add, each in the order given and in slices of any size.

    No note then ever lands on another. `removed` holds notes as they were, `changed` as they
    will be, and `added` with id 0. `notes` is the whole clip afterwards. `shortened` and
    `dropped` count the notes that gave way to an overlap; the lists already include them.
    """

    removed: list[Note]
    changed: list[Note]
    added: list[Note]
    notes: list[Note]
    shortened: int
    dropped: int


def diff(before: Sequence[Note], after: Sequence[Note]) -> NoteChanges:
    """Match notes by id. One whose id is not in `before`, or is used again, is new."""
    if changes := _all_alike(before, after):
        return changes
    old = {note.id: note for note in before}
    resolved = resolve_overlaps(after)
    given = cache(lambda: set(after))
    kept: dict[int, Note] = {}
    added = []
    following: dict[int, Note] = {}
    for note in reversed(resolved.notes):
        was = old.get(note.id)
        if was is None or note.id in kept:
            note = note._replace(id=0)
            added.append(note)
        else:
            # Live already holds this note, so it needs no trimming unless another comes near.
            if (
                note.pitch == was.pitch
                and note.start == was.start
                and note.duration != was.duration
                and was in given()
                and (neighbour := following.get(note.pitch)) is not None
                and (old.get(neighbour.id) == neighbour or _end(was) <= neighbour.start)
            ):
                note = was
            kept[note.id] = note
        following[note.pitch] = note

    moved = {key: note for key, note in reversed(kept.items()) if note != old[key]}
    changed, remade = _safe_order(old, moved)
    added += [kept.pop(key)._replace(id=0) for key in remade]
    return NoteChanges(
        [note for note in before if note.id not in kept],
        changed,
        sorted(added, key=by_onset),
        sorted([*kept.values(), *added], key=by_onset),
        len(resolved.shortened),
        len(resolved.dropped),
    )


def _all_alike(before: Sequence[Note], after: Sequence[Note]) -> NoteChanges | None:
    """Where all keep their times and move by one interval, or by none, no two can meet as long as
    the leading pitches go first. That spares the usual large edits most of the work."""
    if not before or len(before) != len(after):
        return None
    shift, changed = after[0].pitch - before[0].pitch, []
    for was, note in zip(before, after, strict=True):
        in_time = note.start == was.start and note.duration == was.duration
        if not in_time or note.id != was.id or note.pitch - was.pitch != shift:
            return None
        if shift or note != was:
            changed.append(note)
    changed.sort(key=attrgetter("pitch"), reverse=shift > 0)
    return NoteChanges([], changed, [], list(after), 0, 0)


def reuse_ids(before: Sequence[Note], after: Sequence[Note]) -> list[Note]:
    """`after`, with new notes under the ids of departing ones of their pitch.

    A changed note keeps its per-note expression, which a removed one loses for good. A note that
    differs from its old self only by Live's rounding is left as it was.
    """
    notes = after if all(note.id for note in after) else _under_spare_ids(before, after)
    old = {note.id: note for note in before}
    return [
        was
        if (was := old.get(note.id))
        and was.pitch == note.pitch
        and (was is note or held_as(note, was, _DRIFT))
        else note
        for note in notes
    ]


def _under_spare_ids(before: Sequence[Note], after: Sequence[Note]) -> list[Note]:
    dropped = set(resolve_overlaps(after).dropped)
    notes = [note for index, note in enumerate(after) if index not in dropped]
    staying = {note.id for note in notes}
    spare: dict[int, dict[int, Note]] = defaultdict(dict)
    for note in before:
        if note.id not in staying:
            spare[note.pitch][round(note.start / TOLERANCE)] = note
    for same_onset in (True, False):
        for index, note in enumerate(notes):
            if not note.id and (lane := spare[note.pitch]):
                onset = round(note.start / TOLERANCE) if same_onset else next(iter(lane))
                if onset in lane:
                    notes[index] = note._replace(id=lane.pop(onset).id)
    return notes


def _end(note: Note) -> float:
    return note.start + note.duration


def _safe_order(old: Mapping[int, Note], new: Mapping[int, Note]) -> tuple[list[Note], list[int]]:
    """Order the changes so that each note moves after those in its way.

    Notes that trade places have no such order. One of them is made anew, and its id is returned.
    """
    if all(note[:3] == old[key][:3] for key, note in new.items()):
        return list(new.values()), []
    lanes: list[list[Note]] = [[] for _ in range(128)]
    for note in sorted(map(old.__getitem__, new), key=attrgetter("start")):
        lanes[note.pitch].append(note)
    onsets = [[note.start for note in lane] for lane in lanes]
    in_the_way: dict[int, list[int]] = defaultdict(list)
    for key, note in new.items():
        lane, start = lanes[note.pitch], note.start
        place = bisect_left(onsets[note.pitch], start + note.duration) - 1
        while place >= 0 and (other := lane[place]).start + other.duration > start:
            if other.id != key:
                in_the_way[key].append(other.id)
            place -= 1
    if not in_the_way:
        return list(new.values()), []

    ordered, remade = [], []
    done: set[int] = set()
    for first in new:
        # A depth-first walk on a stack of our own, as a chain can be as long as the clip.
        waiting = {} if first in done else {first: iter(in_the_way[first])}
        while waiting:
            key, blockers = waiting.popitem()
            blocker = next((other for other in blockers if other not in done), None)
            if blocker is None:
                ordered.append(new[key])
                done.add(key)
            elif blocker in waiting:
                remade.append(key)
                done.add(key)
            else:
                waiting[key] = blockers
                waiting[blocker] = iter(in_the_way[blocker])
    return ordered, remade
