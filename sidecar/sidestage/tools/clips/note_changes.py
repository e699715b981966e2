"""What edit_notes does to the picked notes of one clip."""

import asyncio
import math
from functools import partial
from typing import Literal, NamedTuple

from pydantic import Field

from sidestage.errors import Code, Refusal
from sidestage.live.view import Node, shape
from sidestage.music import edits
from sidestage.music.changes import NoteChanges, diff, reuse_ids
from sidestage.music.notes import Note
from sidestage.music.pitch import key_name
from sidestage.music.progression import fit
from sidestage.operations.draft import Draft
from sidestage.planning.arguments import PlanArguments
from sidestage.planning.clips.heard_clips import Start, progression_of
from sidestage.planning.clips.note_arguments import (
    JsonNotes,
    Notation,
    RangeArguments,
    grid_in_beats,
    warn_of_empty_pads,
)
from sidestage.planning.devices.drum_pads import has_drum_rack, pads_of
from sidestage.planning.long_work import work_on
from sidestage.planning.song.playing import first_passes

_SCALE = shape("root_note", "scale_name", "scale_intervals", "scale_mode")


class NoteEdit(RangeArguments, PlanArguments):
    track_id: str | None = None
    clip_id: str | None = None
    tracks: list[str] | None = Field(None, min_length=1, max_length=256)
    except_tracks: list[str] | None = Field(None, max_length=256)
    note_ids: list[int] | None = None
    remove: bool = False
    notation: Notation = None
    notes: JsonNotes = None
    transpose: int = 0
    in_scale: bool = False
    grid: str = "1/16"
    quantise: float = Field(0, ge=0, le=1)
    swing: float = Field(0, ge=0, le=1)
    velocity_factor: float = 1
    humanise_beats: float = 0
    humanise_velocity: float = 0
    seed: int = 0
    legato: bool = False
    fit_to: str | None = None
    fit: Literal["chords", "key"] | None = None


class Picked(NamedTuple):
    """Notes of a clip to edit, and the `rest`. The grid has a line at the clip's beat `origin`."""

    track: Node
    clip: Node
    notes: list[Note]
    rest: list[Note]
    end: float = math.inf
    origin: float = 0


class Edited(NamedTuple):
    """`dropped` counts notes that gave way to another of their pitch and time."""

    changes: NoteChanges
    dropped: int
    swings: bool


def start_of(clip: Node) -> Start:
    begins = math.inf if clip["start_time"] is None else clip["start_time"]
    return Start(begins, clip["start_marker"])


async def edit(draft: Draft, args: NoteEdit, before: list[Note], picked: Picked) -> Edited:
    notes = picked.notes
    if args.transpose:
        notes = await _transposed(draft, notes, args)
        warn_of_empty_pads(draft, notes, await pads_of(picked.track))
    grid = grid_in_beats(args.grid, "grid")
    swings = bool(args.swing) and edits.has_off_beats(notes, grid, picked.origin)
    notes = await work_on(len(notes), partial(_reshaped, notes, args, picked))
    if args.fit_to is not None or args.fit is not None:
        notes = await _fitted(draft, notes, args, picked)

    def compare() -> Edited:
        after = picked.rest + notes
        changes = diff(before, reuse_ids(before, after))
        return Edited(changes, len(after) - len(changes.notes), swings)

    return await work_on(len(before) + len(notes), compare)


def edits_in_words(args: NoteEdit, *, counted_too: bool = True) -> list[str]:
    """For the device's line, which may give counts in place of adding and removing."""
    grid = args.grid.strip()
    asked = {
        "REMOVE NOTES": counted_too and args.remove,
        "ADD NOTES": counted_too and (args.notes is not None or args.notation is not None),
        f"TRANSPOSE {args.transpose:+}{' in scale' * args.in_scale}": args.transpose,
        f"QUANTISE {args.quantise:.0%} to {grid}": args.quantise,
        f"SWING {args.swing:.0%} on {grid}": args.swing,
        f"VELOCITY {args.velocity_factor:.0%}": args.velocity_factor != 1,
        "HUMANISE": args.humanise_beats or args.humanise_velocity,
        "LEGATO": args.legato,
        f"FIT to {args.fit or 'chords'}": args.fit_to,
    }
    return [words for words, is_asked in asked.items() if is_asked]


def check_swing(draft: Draft, args: NoteEdit, edited: list[Edited]) -> None:
    """The usual slip is the default grid for a part in eighths."""
    if not args.swing or any(each.swings for each in edited):
        return
    say = (
        f"No picked note lies on an off-beat of the grid {args.grid}, so nothing would swing. "
        'Set grid to the part\'s own note value, such as "1/8" for eighths.'
    )
    if len(edits_in_words(args)) == 1:
        raise Refusal(Code.NOTHING_TO_CHANGE, say)
    draft.warnings.append(say)


def warn_of_overlaps(draft: Draft, edited: list[Edited]) -> None:
    shortened = sum(each.changes.shortened for each in edited)
    dropped = sum(each.dropped for each in edited)
    if shortened or dropped:
        draft.warnings.append(
            f"Live cannot hold overlapping notes of one pitch: {shortened} shortened, "
            f"{dropped} replaced by another at the same time."
        )


async def scale_used(draft: Draft, args: NoteEdit) -> dict[str, str]:
    """For the plan."""
    if not (args.transpose and args.in_scale):
        return {}
    song = await draft.view.song.load(_SCALE)
    draft.depend_on(song, "root_note", "scale_name")
    scale = key_name(song["root_note"], song["scale_name"])
    if not song["scale_mode"]:
        draft.warnings.append(f"Scale Mode is off, so {scale} may not be the music's key.")
    return {"scale": scale}


async def _transposed(draft: Draft, notes: list[Note], args: NoteEdit) -> list[Note]:
    if not args.in_scale:
        return edits.transpose(notes, args.transpose)
    song = await draft.view.song.load(_SCALE)
    return edits.transpose_in_scale(
        notes, args.transpose, song["root_note"], song["scale_intervals"]
    )


async def _fitted(draft: Draft, notes: list[Note], args: NoteEdit, picked: Picked) -> list[Note]:
    if args.fit_to is None:
        raise Refusal(Code.INVALID_EDIT, "fit needs fitTo: the clip whose chords or key to follow.")
    if await has_drum_rack(picked.track):
        raise Refusal(
            Code.INVALID_EDIT,
            "This track has a Drum Rack, where another pitch is another drum. Leave out fitTo.",
        )
    progression = await progression_of(draft, args.fit_to, start_of(picked.clip))
    return await asyncio.to_thread(fit, notes, picked.rest, progression, args.fit == "key")


def _reshaped(notes: list[Note], args: NoteEdit, picked: Picked) -> list[Note]:
    # An Arrangement clip may end before its loop does.
    passes = first_passes(picked.clip)
    plays = min((e.start for e in passes), default=0), max((e.end for e in passes), default=0)
    grid = grid_in_beats(args.grid, "grid")
    if args.quantise:
        notes = edits.quantise(notes, grid, args.quantise, plays, picked.origin)
    if args.swing:
        notes = edits.swing(notes, grid, args.swing, plays, picked.origin)
    if args.velocity_factor != 1:
        notes = edits.scale_velocity(notes, args.velocity_factor)
    if args.humanise_beats or args.humanise_velocity:
        notes = edits.humanise(notes, args.seed, args.humanise_beats, args.humanise_velocity, plays)
    if args.legato:
        # After the last of some ids the music may go on, so that note keeps its length.
        end = min(picked.end, plays[1]) if args.note_ids is None else None
        notes = edits.legato(notes, end)
    return notes
