"""The steps that change a clip's notes, and the way back."""

import asyncio
from collections.abc import Iterator, Sequence

from pydantic_core import to_json

from sidestage.errors import Code, Refusal
from sidestage.live.ids import track_of
from sidestage.live.listener import MAX_MESSAGE
from sidestage.live.messages import Report
from sidestage.live.view import Node, shape
from sidestage.music.changes import NoteChanges
from sidestage.music.midi.merging import MAX_IMPORT_NOTES
from sidestage.music.notes import Note
from sidestage.music.reversal import reverse
from sidestage.operations.draft import Draft, Notes
from sidestage.operations.operands import Argument
from sidestage.operations.reverting.inverses import edited_since, label_of, reverts, surviving
from sidestage.operations.reverting.undo import NOTHING_TO_UNDO
from sidestage.operations.template import Step
from sidestage.planning.clips.basics import notes_of
from sidestage.planning.clips.destinations import require_finished
from sidestage.planning.clips.note_records import EDITABLE as EDITABLE
from sidestage.planning.clips.note_records import RestoreNotes, notes_record
from sidestage.planning.tracks import require_unfrozen

# The device would slice a longer write itself, and then test the clip's digest again after the
# first slice had changed it.
_NOTES_PER_CALL = 4096
_IDS_PER_CALL = 512
_MOST_BYTES_PER_NOTE = 200
_EXPRESSION_LOST = (
    "Revert brings removed notes back, but not their per-note expression (MPE), which Live's API "
    "cannot read."
)
_OTHER_IDS = "The clip's notes have been replaced or edited. Read them again, then plan again"


async def editable_notes(draft: Draft, clip: Node) -> list[Note]:
    """The clip's notes, or a refusal if Live would not take an edit to them."""
    notes = await notes_of(clip)
    track = track_of(clip)
    if track.kind != "Track":
        # A revert has only the clip.
        track = (await clip.load(EDITABLE)).only("canonical_parent")
        if track.kind == "ClipSlot":
            track = track.only("canonical_parent")
    await track.load(shape("name", "is_frozen"))
    await clip.load(shape("is_recording"))
    require_unfrozen(draft, track)
    require_finished(draft, clip)
    return notes


def write_changes(draft: Draft, clip: Node, before: Sequence[Note], changes: NoteChanges) -> Step:
    """For a plan that relies on the clip's `notes_digest`. Gives the step that compares all its
    notes afterwards."""
    if max(len(before), len(changes.notes)) > MAX_IMPORT_NOTES:
        raise Refusal(
            Code.TOO_MANY_NOTES,
            f"A clip can be edited with up to {MAX_IMPORT_NOTES} notes, before and after. "
            "Split it in Live.",
        )
    old = {note.id: note for note in before}

    by_place = _ids_are_unknown(draft, clip)

    def expect_same_ids(notes: Sequence[Note]) -> None:
        if notes and not by_place:
            table = draft.notes([old[note.id] for note in notes])
            draft.expect(clip, "notes_ids", _OTHER_IDS, notes=table.table)

    def table_of(notes: list[Note]) -> Notes:
        if not (by_place and notes[0].id):
            return draft.notes(notes)
        return draft.notes(notes, was=[old[n.id] for n in notes])

    writes = []
    whole: Notes | None = None
    # The digest leaves ids out. Under an equal one, an id may have come to name another note.
    if (changes.removed or changes.changed) and not by_place:
        draft.guard(clip, "notes_ids", Code.STALE, f"{_OTHER_IDS}.", is_=clip["notes_ids"])
    for index, notes in enumerate(_slices(changes.removed, _IDS_PER_CALL)):
        if index and clip.is_planned:
            # The device takes notes from a clip that it made only while it knows what is there.
            gone = {note.id for note in changes.removed[: index * _IDS_PER_CALL]}
            draft.expect_notes(
                clip, draft.notes([n for n in before if n.id not in gone], ids=False)
            )
        elif index:
            expect_same_ids(notes)
        which: list[Argument] = [table_of(notes)] if by_place else [note.id for note in notes]
        writes.append(draft.call(clip, "remove_notes_by_id", *which, undo=_EXPRESSION_LOST))
    for name, written in (
        ("apply_note_modifications", changes.changed),
        ("add_new_notes", changes.added),
    ):
        for index, notes in enumerate(_slices(written, _NOTES_PER_CALL)):
            if index and notes[0].id:
                expect_same_ids(notes)
            table = table_of(notes)
            writes.append(draft.call(clip, name, table, undo=NOTHING_TO_UNDO))
            # An edit of every note, such as a transposition, sends them only once.
            if len(notes) == len(changes.notes) and not by_place:
                whole = table
    draft.on_revert(writes[0], notes_record(clip, before, changes))
    compared = draft.expect_notes(clip, whole or draft.notes(changes.notes, ids=False))
    room = MAX_MESSAGE * 0.9
    if draft.note_count * _MOST_BYTES_PER_NOTE > room / 2 and len(to_json(draft.program())) > room:
        raise Refusal(Code.PLAN_TOO_LARGE, "That is too much for one edit. Choose fewer bars.")
    return compared


def _ids_are_unknown(draft: Draft, clip: Node) -> bool:
    """Live numbers the notes of a copy, and those that an earlier step adds."""
    return clip.is_planned or draft.view.is_changed(clip, "notes_digest")


def counts_of(changes: NoteChanges) -> dict[str, int]:
    return {word: len(getattr(changes, word)) for word in ("added", "removed", "changed")}


def _slices(notes: list[Note], size: int) -> Iterator[list[Note]]:
    return (notes[start : start + size] for start in range(0, len(notes), size))


@reverts(RestoreNotes)
async def restore_notes(draft: Draft, report: Report, undo: RestoreNotes) -> str | None:
    clip = await surviving(draft, undo.clip)
    if _ids_are_unknown(draft, clip):
        notes = [note._replace(id=n) for n, note in enumerate(await notes_of(clip), 1)]
    else:
        notes = await editable_notes(draft, clip)
    finished = report.state == "done"
    changes = await asyncio.to_thread(lambda: reverse(notes, undo.record(), finished=finished))
    if changes is None:
        raise edited_since(clip)
    counts = counts_of(changes)
    if not any(counts.values()):
        return None
    draft.depend_on(clip, "notes_digest")
    write_changes(draft, clip, notes, changes)
    draft.view.assume(clip, notes_digest=undo.digest)
    done = ", ".join(f"{count} {word}" for word, count in counts.items())
    return f"Restore the notes of {label_of(clip)}: {done}."
