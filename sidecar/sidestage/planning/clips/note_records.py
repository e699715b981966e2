"""The record by which an edit to a clip's notes is reverted."""

import json
from collections.abc import Sequence

from pydantic_core import to_json

from sidestage.live.view import Node, Shape, shape
from sidestage.music.changes import NoteChanges
from sidestage.music.notes import Note, as_json, by_onset, from_columns, to_columns
from sidestage.music.reversal import Record, record_of
from sidestage.operations.reverting.undo import Undo
from sidestage.planning.clips.basics import NOTES
from sidestage.planning.tool import Json

EDITABLE = shape(
    "is_recording", canonical_parent=shape("name", "is_frozen", canonical_parent=shape())
)
"""Load it for many clips at once, to spare `editable_notes` a trip for each."""
_MAX_SHOWN = 128


class RestoreNotes(Undo, key="restore_notes"):
    for_each_piece = True
    clip: int
    touched: str
    """The notes that the edit touched, before and after, as JSON. Text passes through the
    journal in one piece. The second table may leave out columns that are as in the first."""
    rest: str
    """A digest of the other notes."""
    digest: str | None = None
    """The device's, of all the notes before the edit."""

    def wanted(self) -> Shape:
        return EDITABLE | NOTES

    def record(self) -> Record:
        was, now = json.loads(self.touched)
        shared = {key: values for key, values in was.items() if key != "note_id"}
        return Record(
            sorted(from_columns(was), key=by_onset), from_columns(shared | now), self.rest
        )

    def replaced(self) -> Json:
        was = self.record().was
        notes = [as_json(note) for note in was[:_MAX_SHOWN]]
        return {"member": "notes", "was": notes, "total": len(was)}


def notes_record(clip: Node, before: Sequence[Note], changes: NoteChanges) -> RestoreNotes:
    was, now, rest = record_of(before, changes)
    first = to_columns(was)
    second = {key: values for key, values in to_columns(now).items() if values != first.get(key)}
    touched = to_json([first, second]).decode()
    return RestoreNotes(clip=clip.id, touched=touched, rest=rest, digest=clip.get("notes_digest"))
