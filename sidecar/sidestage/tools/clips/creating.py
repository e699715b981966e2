"""Planning new MIDI clips, in a Session slot or in the Arrangement."""

from typing import Annotated

from pydantic import Field

from sidestage.errors import Code, Refusal
from sidestage.live.ids import find_slot, find_track
from sidestage.live.view import Node
from sidestage.music.meter import Meter
from sidestage.music.notation.chords import CHORD_GUIDE, clips_followed
from sidestage.music.notation.reading import GUIDE
from sidestage.music.notes import MAX_BEATS, Note
from sidestage.operations.draft import Draft, Name, step_of
from sidestage.operations.template import SPREAD, current_id
from sidestage.planning.arguments import DirectArguments, NewName, TrackId
from sidestage.planning.clips.audibility import expect_new_clip
from sidestage.planning.clips.basics import span_summary
from sidestage.planning.clips.destinations import (
    require_clip_track,
    require_empty_slot,
    require_free_span,
    require_not_recording,
    slot_words,
)
from sidestage.planning.clips.heard_clips import WITH_IT, Start, clip_request, heard_notes
from sidestage.planning.clips.new_clips import (
    expect_neighbours_untouched,
    fit_notes,
    in_arrangement,
    in_slot,
    match_meter,
)
from sidestage.planning.clips.note_arguments import JsonNotes, Notation, given_notes, grid_in_beats
from sidestage.planning.clips.results import arrangement_clip, clip_timing, session_clip
from sidestage.planning.finders import find_clip
from sidestage.planning.performing.joining import joining
from sidestage.planning.performing.launches import launch_new_clip
from sidestage.planning.set_identity import identity_token, set_fingerprint
from sidestage.planning.song.bars import (
    StartBar,
    bar_words,
    length_in_beats,
    length_in_both,
    length_of_bars,
    plan_meter,
    plan_ruler,
    require_one,
    span_in_both,
    start_in_beats,
)
from sidestage.planning.song.free_time import clips_near
from sidestage.planning.tool import Json, plan_tool

Length = Annotated[float | None, Field(gt=0, le=MAX_BEATS, description="In quarter notes.")]


class NewArrangementClip(DirectArguments):
    track_id: TrackId
    start_beats: float | None = Field(None, ge=0, le=MAX_BEATS, description="Quarter notes from 0.")
    start_bar: StartBar = None
    length_beats: Length = None
    length_bars: float | None = None
    name: NewName
    notes: JsonNotes = None
    notation: Notation = None
    notes_from: str | None = None
    quantise: str | None = None


class NewSessionClip(DirectArguments):
    track_id: TrackId
    clip_id: str = Field(description="Empty slot from list_clips, such as track-0:clip-2.")
    length_beats: Length = None
    length_bars: float | None = None
    notes: JsonNotes = None
    notation: Notation = None
    notes_from: str | None = Field(None, description="An audio clip.")
    quantise: str | None = Field(None, description="For notesFrom, such as 1/16.")
    name: NewName | None = None
    launch: bool = False


NewClip = NewArrangementClip | NewSessionClip


@plan_tool("Write an Arrangement MIDI clip", destructive=False)
async def create_arrangement_midi_clip(draft: Draft, args: NewArrangementClip) -> Json:
    """Plan a named MIDI clip in free Arrangement time on a MIDI track. It never covers a clip or
    starts playback. Give times in beats or bars. For a Session slot, and for notation, see
    create_midi_clip."""
    track = await find_track(draft.view, args.track_id)
    await require_clip_track(draft, track, "midi")
    await expect_new_clip(draft, track)
    await require_not_recording(draft)
    start = await start_in_beats(draft, args.start_beats, args.start_bar)
    ruler = await plan_ruler(draft)
    meter = ruler.meter_at(start)
    asked = await _length(draft, args, meter)
    if args.length_bars is not None:
        asked = await length_of_bars(draft, start, args.length_bars)
    start, length = await require_free_span(draft, track, start, asked)
    given = await _notes(draft, track, args, meter, asked, Start(start))
    notes, summary = fit_notes(draft, given)
    near = await clips_near(track, start)
    clip, named, written, compared = in_arrangement(draft, track, start, length, args.name, notes)
    await match_meter(draft, clip, start, length, notated=args.notation is not None)
    draft.line = ["WRITE ", Name(args.name), " > ", Name(track["name"]), bar_words(ruler, start)]
    made = step_of(clip)
    owned = draft.expect(clip, "canonical_parent", "The clip is on another track.", is_=track)
    untouched = expect_neighbours_untouched(draft, near, start) or owned
    draft.observed = {
        "creationRequested": made.wrote,
        "nativeReturned": made.passed,
        "nameWriteReturned": named.passed,
        "notesWriteRequested": written.wrote,
        "notesWriteReturned": written.passed if notes else False,
        "verified": untouched.passed,
        "ownerRetained": owned.passed,
        "existingLayoutPreserved": untouched.passed,
        "createdClipId": current_id(clip),
        "observedClip": arrangement_clip(clip),
        "observedNotes": {"count": compared.result, "matchPlan": compared.passed},
        "observedTiming": clip_timing(clip),
        "error": None,
    }
    span = {"trackId": track.address, "startBeats": start, "lengthBeats": length}
    before = {
        "setFingerprint": await set_fingerprint(draft.view),
        "stateVersion": draft.view.version,
        "identityToken": identity_token(draft.view, track.id, *track["arrangement_clips"]),
        **span,
        "trackName": track["name"],
        "endBeats": start + length,
        "clips": [span_summary(other) for other in near],
    }
    bars = span_in_both(ruler, start, length)
    return {**span, **bars, "name": args.name, "notes": summary, "before": before}


@plan_tool("Write a Session MIDI clip", destructive=False, more=f"{GUIDE}\n{CHORD_GUIDE}")
async def create_midi_clip(draft: Draft, args: NewSessionClip) -> Json:
    """Plan a looping MIDI clip in an empty Session slot, and launch it if asked. Give
    lengthBeats or lengthBars, and notes, notesFrom or, far shorter, notation:"""
    track = await find_track(draft.view, args.track_id)
    await require_clip_track(draft, track, "midi")
    await expect_new_clip(draft, track)
    slot = await find_slot(track, args.clip_id)
    await require_empty_slot(draft, slot)
    in_bars = bool(args.length_bars or args.notation)
    meter = await plan_meter(draft, draft.view.song, counted=in_bars)
    followed = await _followed(draft, args) if args.launch else None
    join = await joining(draft, followed) if followed else None
    length = await _length(draft, args, meter, join.beats if join else None)
    given = await _notes(draft, track, args, meter, length, join.start if join else WITH_IT)
    notes, summary = fit_notes(draft, given)
    clip, _, _, compared = in_slot(draft, slot, length, args.name, notes)
    draft.line = ["WRITE ", Name(args.name or "clip"), *slot_words(track, slot)]
    if args.launch:
        await launch_new_clip(draft, track, slot, join.place if join else None)
        draft.line.append(", PLAY WITH THE LOOP" if join else ", PLAY")
    draft.observed = {
        "clip": {SPREAD: session_clip(clip), "noteCount": compared.result},
        "verified": compared.passed,
    }
    where = {"trackId": track.address, "clipId": slot.address}
    return {**where, **length_in_both(meter, length), "name": args.name, "notes": summary}


async def _followed(draft: Draft, args: NewClip) -> Node | None:
    """The first clip that the new one copies or follows."""
    names = [args.notes_from] if args.notes_from else clips_followed(args.notation or "")
    return await find_clip(draft.view, names[0], None, "session") if names else None


async def _length(draft: Draft, args: NewClip, meter: Meter, loop: float | None = None) -> float:
    """With no length given, a clip is as long as the `loop` or the clip that it follows."""
    unsaid = args.length_beats is None and args.length_bars is None
    if unsaid and (followed := await _followed(draft, args)):
        return length_in_beats(meter, loop or (await clip_request(followed))[0].beats, None)
    return length_in_beats(meter, args.length_beats, args.length_bars)


async def _notes(
    draft: Draft, track: Node, args: NewClip, meter: Meter, length: float, start: Start
) -> list[Note]:
    if args.notes_from is None:
        if args.quantise is not None:
            raise Refusal(
                Code.INVALID_ARGUMENT,
                "quantise goes with notesFrom. Otherwise use edit_notes.",
            )
        # The contract's Arrangement tool writes a release velocity of 0.
        release = 0 if isinstance(args, NewArrangementClip) else 64
        return await given_notes(
            draft, track, args.notes, args.notation, meter, length, release, start
        )
    require_one(notes=args.notes, notation=args.notation, notesFrom=args.notes_from)
    grid = None if args.quantise is None else grid_in_beats(args.quantise, "quantise")
    return await heard_notes(draft, args.notes_from, length, grid, -start.own_beat)
