"""Doubling a clip's loop, and cropping a clip to what it plays."""

from sidestage.live.ids import track_of
from sidestage.live.view import Node, shape
from sidestage.music.changes import NoteChanges, diff
from sidestage.music.notes import MAX_BEATS, TOLERANCE, Note
from sidestage.operations.draft import Draft
from sidestage.operations.reverting.undo import NOTHING_TO_UNDO
from sidestage.operations.template import Step
from sidestage.planning.clips.basics import in_seconds, notes_of
from sidestage.planning.clips.destinations import require_finished, require_not_recording
from sidestage.planning.clips.note_records import notes_record
from sidestage.planning.song.bars import plan_ruler
from sidestage.planning.song.free_time import require_free
from sidestage.planning.tracks import require_unfrozen
from sidestage.planning.wording import called, invalid, name_of, not_yet_known, within
from sidestage.tools.edit_set.arrangement.edges import move_edges, span_words
from sidestage.tools.edit_set.arrangement.rearranging import remember
from sidestage.tools.edit_set.arrangement.recutting import Piece, Recut
from sidestage.tools.edit_set.arrangement.windows import Window, write_window
from sidestage.tools.edit_set.change import Change, Planned
from sidestage.tools.edit_set.finding import WhichClipAt
from sidestage.tools.edit_set.region import (
    Region,
    RestoreRegion,
    read_region,
    region_words,
    reshape_revertibly,
)
from sidestage.tools.edit_set.timeline import expect_span, require_known


class DoubleClip(WhichClipAt, Change, op="double", target="clip"):
    """Makes a MIDI clip's loop twice as long, with a copy of its notes and envelopes, so that the
    second half can be varied. An Arrangement clip that played its loop at most once grows to show
    the copy. Warped audio in the Arrangement is looped to twice its length."""

    example = '{"clip": "track-0:clip-0"}'

    async def plan(self, draft: Draft) -> Planned:
        clip = await self.find_clip(draft)
        await _require_editable(draft, clip)
        tracks = [track_of(clip)] * clip["is_arrangement_clip"]
        words = await (_loop_twice if clip["is_audio_clip"] else _double_loop)(draft, clip)
        return Planned(f"Double {called(clip)}: {words}.", name_of(clip), tracks=tracks)


async def _loop_twice(draft: Draft, clip: Node) -> str:
    if in_seconds(clip) or not clip["is_arrangement_clip"]:
        raise invalid(
            "Of audio clips, only a warped one in the Arrangement can be doubled. Use place with "
            "times, or duplicate."
        )
    now = Window.of(clip)
    if not now.region.looping:
        looped = Region.once(now.entry, now.region.loop_end)._replace(looping=True)
        await reshape_revertibly(draft, clip, looped)
    return f"it plays {(await move_edges(draft, clip, now.start, now.end + now.length))[1].after}"


async def _double_loop(draft: Draft, clip: Node) -> str:
    was, notes = Region.of(clip), await _known_notes(draft, clip)
    start, end = was.loop_start, was.loop_end
    last = within(2 * end - start, -MAX_BEATS, MAX_BEATS, "The loop's end")
    to, recut = was._replace(loop_end=last, end_marker=max(was.end_marker, last)), None
    if clip["is_arrangement_clip"]:
        now = Window.of(clip)
        once = end - min(now.entry, start) + TOLERANCE
        grown = now.end + min(now.length, end - start) * (now.length <= once)
        await require_free(draft, track_of(clip), now.start, grown, clip)
        recut = Recut(clip, [Piece(track_of(clip), Window(now.start, grown, to))])
    # Live inserts the copy, so what lies behind the loop moves back.
    after = [n._replace(start=n.start + (end - start) * (n.start >= end)) for n in notes]
    after += [
        n._replace(start=n.start + end - start, id=0) for n in notes if start <= n.start < end
    ]
    step = draft.call(clip, "duplicate_loop", undo=NOTHING_TO_UNDO)
    draft.expect(clip, "loop_end", "Live did not double the loop.", is_=last)
    draft.put(clip, "end_marker", to.end_marker)
    # Nobody has recorded whether an unlooped Arrangement clip has grown by itself.
    draft.put(clip, "loop_end", last)
    if recut:
        if was.looping:
            write_window(draft, clip, recut.pieces[0].window)
        else:
            draft.view.assume(clip, end_time=recut.pieces[0].window.end)
            expect_span(draft, clip)
    _store_way_back(draft, step, clip, was, recut, notes, diff(notes, after), compare=True)
    if clip["has_envelopes"]:
        draft.on_revert(step, f"Revert leaves the copied envelopes behind {called(clip)}'s loop.")
    span = recut and f", and it plays {span_words(await plan_ruler(draft), Window.of(clip))}"
    return f"{region_words(clip, was)} -> {region_words(clip, to)}{span or ''}"


class CropClip(WhichClipAt, Change, op="crop", target="clip"):
    """Discards what lies outside the clip's loop and lead-in, or outside its start and end. It
    sounds as before, and its positions count from what is left."""

    example = '{"clip": "track-0:clip-0"}'

    async def plan(self, draft: Draft) -> Planned:
        clip = await self.find_clip(draft)
        await _require_editable(draft, clip)
        if in_seconds(clip):
            raise invalid("Sidestage cannot verify a crop of unwarped audio. Crop it in Live.")
        was = Region.of(clip)
        entry = was.start_marker if was.looping else was.loop_start
        start, end = min(entry, was.loop_start), was.loop_end
        to = Region(was.looping, was.loop_start - start, end - start, entry - start, end - start)
        notes = [] if clip["is_audio_clip"] else await _known_notes(draft, clip)
        kept = [n._replace(start=n.start - start) for n in notes if start <= n.start < end]
        text = f"Crop {called(clip)} to {region_words(clip, was)}"
        if not clip["is_audio_clip"]:
            text += f", discarding {len(notes) - len(kept)} notes"
            if not start and len(kept) == len(notes):
                return Planned(f"{called(clip)} has nothing to crop.", name_of(clip))
        recut = None
        if clip["is_arrangement_clip"]:
            recut = Recut(clip, [])
            recut.kept = Piece(track_of(clip), recut.now._replace(region=to))
            recut.pieces = [recut.kept]
        step = draft.call(clip, "crop", undo=NOTHING_TO_UNDO)
        for member in ("loop_start", "loop_end"):
            draft.expect(clip, member, "Live did not crop the clip.", is_=getattr(to, member))
        draft.view.assume(clip, **to._asdict())
        if recut:
            expect_span(draft, clip)
        if clip["is_audio_clip"] or clip["has_envelopes"]:
            lost = f"Revert cannot undo the crop of {called(clip)}. Undo in Live can."
            draft.on_revert(step, lost)
            draft.view.mark_changed(clip, "notes_digest", "warp_markers")
            return Planned(f"{text}.", name_of(clip))
        # Nobody has recorded what Live does with a note that reaches over an edge, so then the
        # notes are compared only if no marker shows the crop.
        ends = [(note.start, note.start + note.duration) for note in notes]
        clean = not start or not any(on < edge < off for on, off in ends for edge in (start, end))
        _store_way_back(draft, step, clip, was, recut, notes, diff(notes, kept), compare=clean)
        if len(kept) < len(notes):
            draft.on_revert(step, "Revert brings cropped notes back without per-note expression.")
        return Planned(f"{text}.", name_of(clip))


async def _require_editable(draft: Draft, clip: Node) -> None:
    require_known(clip)
    require_unfrozen(draft, clip)
    require_finished(draft, clip)
    if clip["is_arrangement_clip"]:
        await require_not_recording(draft)
        draft.depend_on(clip, "start_time", "end_time")
    draft.depend_on(clip, *Region._fields)


async def _known_notes(draft: Draft, clip: Node) -> list[Note]:
    if clip.is_planned or draft.view.is_changed(clip, "notes_digest"):
        raise not_yet_known(f"The notes of {called(clip)}")
    notes = await notes_of(await clip.load(shape("has_envelopes")))
    draft.depend_on(clip, "notes_digest")
    return notes


def _store_way_back(
    draft: Draft,
    step: Step,
    clip: Node,
    was: Region,
    recut: Recut | None,
    notes: list[Note],
    changes: NoteChanges,
    *,
    compare: bool,
) -> None:
    """Revert restores the notes first, as the region may take a copy of the clip."""
    now = [each.result for each in read_region(draft, clip)]
    if recut:
        recut.released = step
        remember(draft, step, [recut], {})
    else:
        undo = RestoreRegion(on=clip.id, region=list(was), span=None, hidden=[], now=now)
        draft.on_revert(step, undo)
    draft.on_revert(step, notes_record(clip, notes, changes))
    draft.view.mark_changed(clip, "notes_digest")
    if compare:
        draft.expect_notes(clip, draft.notes(changes.notes, ids=False))
    else:
        # The mirror must not take it for the musician's edit.
        draft.get(clip, "notes_digest")
