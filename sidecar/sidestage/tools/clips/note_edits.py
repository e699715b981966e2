"""Planning edits to notes: those of one clip here, or of the song in `song_note_edits`."""

from sidestage.errors import Code, Refusal
from sidestage.live.ids import find_track, track_of
from sidestage.live.view import Node, shape
from sidestage.music import edits
from sidestage.music.meter import Meter
from sidestage.music.notes import Note, summarise
from sidestage.music.ruler import Ruler
from sidestage.operations.draft import Draft, Name
from sidestage.operations.template import current_id
from sidestage.planning.clips.basics import NOTES
from sidestage.planning.clips.note_arguments import Range, given_notes, read_range
from sidestage.planning.finders import find_clip
from sidestage.planning.song.bars import SIGNATURE, plan_meter
from sidestage.planning.song.playing import PLAYS, first_passes, never_played
from sidestage.planning.tool import Json, plan_tool
from sidestage.planning.wording import invalid
from sidestage.tools.clips.note_changes import (
    NoteEdit,
    Picked,
    check_swing,
    edit,
    edits_in_words,
    scale_used,
    start_of,
    warn_of_overlaps,
)
from sidestage.tools.clips.note_writes import counts_of, editable_notes, write_changes
from sidestage.tools.clips.song_note_edits import edit_song_notes


@plan_tool("Edit notes")
async def edit_notes(draft: Draft, args: NoteEdit) -> Json:
    """Plan edits to a clip's notes: all, noteIds or a range as in get_midi_clip_notes. Without
    clipId: to the whole Arrangement, or tracks and song bars as in get_song. notation or notes
    adds; with remove it replaces. transpose is semitones, or scale steps if inScale; all but drums
    follows. quantise and swing: 0-1, on grid (1/16). humanise: the largest shift. fitTo, a
    clip, moves notes onto its chords or key. Edits combine."""
    if args.clip_id is None:
        return await edit_song_notes(draft, args)
    if args.tracks is not None or args.except_tracks is not None:
        raise invalid("Give clipId for one clip, or else tracks and exceptTracks for the song.")
    given = None if args.track_id is None else await find_track(draft.view, args.track_id)
    clip = await find_clip(draft.view, args.clip_id, given)
    await clip.load(PLAYS | SIGNATURE | NOTES | shape("is_recording"))
    track = await track_of(clip).load(shape("name"))
    before = await editable_notes(draft, clip)
    draft.depend_on(clip, "notes_digest")
    meter = await plan_meter(draft, clip, counted=bool(args.bars or args.notation))
    picked = await read_range(args, track, meter)
    chosen, rest = edits.select(before, args.note_ids, *picked)
    new: list[Note] = []
    if args.notes is not None or args.notation is not None:
        new = await given_notes(
            draft, track, args.notes, args.notation, meter, clip["loop_end"], start=start_of(clip)
        )
        _require_within(new, picked, meter)
    details: Json = {"trackId": track.address, "clipId": clip.address, "picked": len(chosen)}
    if args.bars:
        details |= {"bars": args.bars, "startBeats": picked.start, "endBeats": picked.end}

    notes = new if args.remove else chosen + new
    edited = await edit(draft, args, before, Picked(track, clip, notes, rest, picked.end))
    changes, counts = edited.changes, counts_of(edited.changes)
    if notes:
        check_swing(draft, args, [edited])
    if not any(counts.values()):
        raise Refusal(
            Code.NOTHING_TO_CHANGE,
            f"{len(chosen)} of the clip's {len(before)} notes were picked, and this would leave "
            'all as they are. Check the range, and name an edit, such as "quantise": 0.5. '
            + _what_plays(clip, meter),
        )
    warn_of_overlaps(draft, [edited])
    _warn_of_silence(draft, clip, meter, changes.added + changes.changed + changes.removed)
    compared = write_changes(draft, clip, before, changes)
    done = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    # The counts say what is added and removed.
    verb = ", ".join(edits_in_words(args, counted_too=False)) or "EDIT"
    draft.line = [f"{verb} ", Name(clip["name"] or "clip"), " > ", Name(track["name"]), f": {done}"]
    draft.observed = {
        "clipId": current_id(clip),
        "noteCount": compared.result,
        "verified": compared.passed,
    }
    details |= await scale_used(draft, args)
    return details | counts | {"notesAfter": summarise(changes.notes)}


def _warn_of_silence(draft: Draft, clip: Node, meter: Meter, touched: list[Note]) -> None:
    if clip["muted"]:
        draft.warnings.append("The clip is muted, so none of this is heard.")
    if hidden := len(never_played(clip, touched)):
        count = f"{hidden} of the {len(touched)} edited notes"
        draft.warnings.append(f"{count} will never play. {_what_plays(clip, meter)}")


def _what_plays(clip: Node, meter: Meter) -> str:
    place = Ruler.of({0: meter}).short
    spans = ", then ".join(f"{place(e.start)} to {place(e.end)}" for e in first_passes(clip))
    in_song = " For bars of the song, leave out clipId." * (clip["start_time"] is not None)
    return f"Bars count in the clip's own time, of which it plays {spans}.{in_song}"


def _require_within(new: list[Note], picked: Range, meter: Meter) -> None:
    """The likely slip is to count new notes from the start of the range."""
    if outside := edits.select(new, None, picked.start, picked.end)[1]:
        raise Refusal(
            Code.OUTSIDE_RANGE,
            f"A new note at {meter.to_position(outside[0].start)} (beat {outside[0].start:g}) is "
            "outside the picked time. Times count from the clip's start, so a line for bar 16 "
            "begins with 16.",
        )
