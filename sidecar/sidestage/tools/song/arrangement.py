"""Reading the Arrangement in song time."""

import asyncio
from itertools import pairwise
from typing import Literal

from pydantic import Field
from pydantic_core import to_json

from sidestage.live.ids import find_track
from sidestage.live.view import Node, View, shape
from sidestage.music.notation.writing import write_notation
from sidestage.music.notes import MAX_BEATS, TOLERANCE, Note, as_json, at_start
from sidestage.music.pitch import pitch_name
from sidestage.music.ruler import Ruler
from sidestage.planning.arguments import Arguments, Offset
from sidestage.planning.clips.audibility import why_silent
from sidestage.planning.clips.basics import clip_length, in_seconds
from sidestage.planning.devices.drum_pads import pads_of
from sidestage.planning.finders import find_clip
from sidestage.planning.paging import PAGE_SIZE, page
from sidestage.planning.shortening import shortened
from sidestage.planning.song.bars import SIGNATURE, meter_of
from sidestage.planning.song.free_time import covers
from sidestage.planning.song.notes import (
    Part,
    chosen_tracks,
    named_tracks,
    notes_as_heard,
    parts_between,
)
from sidestage.planning.song.playing import grid_tracks, lead_in, passes_of, unit_of
from sidestage.planning.song.ruler import SHOWN, song_ruler
from sidestage.planning.song.sections import sections_of, song_end, song_range
from sidestage.planning.tool import Json, read_tool
from sidestage.planning.wording import invalid
from sidestage.tools.song.clip_details import clip_details
from sidestage.tools.song.repeats import Repeat, load_for_repeats, repeats_of
from sidestage.tools.song.spans import spans_summary

_MAX_NAME = 60
_MAX_LISTED = 64
_LONGEST_HELD = 64
"""How many beats before the range a note that is still held is looked for."""
_TAKES = shape(take_lanes=shape("name", arrangement_clips=shape("name", "start_time", "end_time")))


class SongRead(Arguments):
    bars: str | None = None
    tracks: list[str] | None = Field(None, min_length=1, max_length=256)
    notes: bool = False
    format: Literal["notation", "json"] = "notation"
    track_id: str | None = None
    clip_id: str | None = None
    offset: Offset = 0


@read_tool("Read the song")
async def get_song(view: View, args: SongRead) -> Json:
    """What plays in the Arrangement, in bars (40, 9..12, a locator's section, all), on all tracks
    or some; notes adds them as heard. With nothing: sections. With clipId: all about one clip.
    Any clipId can be "selected" or, with trackId, a bar."""
    if args.clip_id is not None:
        if args.bars is not None or args.tracks is not None or args.notes:
            raise invalid("clipId goes with trackId alone. get_midi_clip_notes reads its notes.")
        track = None if args.track_id is None else await find_track(view, args.track_id)
        return await clip_details(await find_clip(view, args.clip_id, track))
    names = named_tracks(args.track_id, args.tracks)
    await view.song.load(SHOWN | shape("last_event_time", "back_to_arranger"))
    ruler = await song_ruler(view)
    start, end = await song_range(view, args.bars or "all")
    parts = await parts_between(view, await chosen_tracks(view, names), start, end)
    silent = why_silent(await grid_tracks(view))
    reply = await _heading(view, ruler, start, end)
    in_brief = args.bars is None and names is None and not args.notes
    waiting, rows = parts[args.offset :], list[Json]()
    if not in_brief:
        await load_for_repeats(view, [part.clips for part in waiting])
        await view.load([clip for part in waiting for clip in part.clips], SIGNATURE, observe=False)
        lanes = shape("take_lanes") if names is None else _TAKES
        await view.load([part.track for part in waiting], lanes, observe=False)
    room = PAGE_SIZE - len(to_json(reply))
    for part in waiting:
        row: Json = {"id": part.track.address, "name": shortened(part.track["name"], _MAX_NAME)}
        if part.track in silent:
            row["silent"] = silent[part.track]
        if in_brief:
            row |= spans_summary(ruler, part.clips, silent=part.track in silent)
        else:
            row["clips"] = [_entry(ruler, each, start) for each in repeats_of(part.clips)]
            if lanes := part.track["take_lanes"]:
                row["takeLanes"] = _takes(ruler, part.track, start, end) if names else len(lanes)
        # A track that is asked for by name gives its notes even while it is silent.
        if args.notes and part.track["has_midi_input"] and (names or part.track not in silent):
            row |= await _notes(ruler, part, start, end, args.format)
        rows.append(row)
        if len(to_json(rows)) > room:
            break
    return reply | page("tracks", rows, args.offset, len(parts), room)


async def _heading(view: View, ruler: Ruler, start: float, end: float) -> Json:
    last = await song_end(view)
    sections = [
        {"name": shortened(each.name, _MAX_NAME), **_edges(ruler, each.start, until)}
        for each in await sections_of(view)
        for until in [each.following["time"] if each.following else last]
        if start <= each.start <= end == last or (each.start < end and until > start)
    ]
    heading: Json = {
        **_edges(ruler, start, end),
        "beats": [start, end],
        "meter": str(ruler.meter_at(start)),
        "sections": sections[:_MAX_LISTED],
        "legend": '"to" is the first bar after the end.',
    }
    if markers := ruler.markers_within(start, end)[:_MAX_LISTED]:
        heading["meterChanges"] = {ruler.short(each.beat): str(each.meter) for each in markers}
    remarks = [ruler.doubt] if end > ruler.known_until else []
    if view.song["back_to_arranger"]:
        remarks.append(
            "Session has taken over some tracks. This is what plays after perform "
            "back_to_arrangement."
        )
    return heading | ({"remarks": remarks} if remarks else {})


def _edges(ruler: Ruler, start: float, end: float) -> Json:
    return {"from": ruler.short(start), "to": ruler.short(end)}


def _entry(ruler: Ruler, repeat: Repeat, start: float) -> Json:
    clip, count = repeat.clips[0], len(repeat.clips)
    entry: Json = {"id": clip.address, "name": shortened(clip["name"], _MAX_NAME)}
    entry |= _edges(ruler, repeat.start, repeat.end)
    times = (repeat.end - repeat.start) / repeat.beats
    if count == 1 and lead_in(clip):
        times = (repeat.beats - lead_in(clip)) / clip_length(clip)
    if repeat.gap:
        every = repeat.clips[1]["start_time"] - repeat.start
        entry |= {"everyBeats": round(every, 4), "eachBeats": round(every - repeat.gap, 4)}
    elif times > 1.005:
        entry["times"] = round(times) if abs(times - round(times)) < 0.005 else round(times, 2)
    # Where in its own time the clip is, as the range or the clip begins.
    place = next((each.start for each in passes_of(clip, start, max(start, repeat.start) + 1)), 0)
    inside = Ruler.of({0: meter_of(clip)}).short(place)
    extras = {
        "copies": count > 1 and count,
        "muted": clip["muted"],
        "audio": clip["is_audio_clip"],
        "leadInBeats": round(lead_in(clip), 4),
        "inClip": place and (f"{place / unit_of(clip):.3f}s" if in_seconds(clip) else inside),
    }
    return entry | {key: value for key, value in extras.items() if value}


def _takes(ruler: Ruler, track: Node, start: float, end: float) -> list[Json]:
    """They do not play."""
    return [
        {
            "name": shortened(lane["name"], _MAX_NAME),
            "clips": [
                {"name": shortened(clip["name"], _MAX_NAME)}
                | _edges(ruler, clip["start_time"], clip["end_time"])
                for clip in lane.children("arrangement_clips")
                if covers(clip, start, end)
            ],
        }
        for lane in track.children("take_lanes")
    ]


async def _notes(ruler: Ruler, part: Part, start: float, end: float, form: str) -> Json:
    heard = await notes_as_heard(part, max(0, start - _LONGEST_HELD), end)
    notes = [note for note in heard if note.start >= start - TOLERANCE / 100]
    earlier = heard[: len(heard) - len(notes)]
    held = sorted({n.pitch for n in earlier if n.start + n.duration > start + TOLERANCE})
    shown: Json = {"held": " ".join(map(pitch_name, held))} if held else {}
    if form == "json" or end > ruler.known_until:
        return shown | {"notes": [as_json(note) for note in notes]}
    pads = await pads_of(part.track)
    return shown | {"notation": await asyncio.to_thread(_notation, ruler, notes, pads)}


def _notation(ruler: Ruler, notes: list[Note], pads: dict[int, str] | None) -> str:
    """Its bars are the song's. Notation has one meter, so each change starts a new passage."""
    passages = []
    edges = [*(marker.beat for marker in ruler.markers), MAX_BEATS + 1]
    for marker, (first, last) in zip(ruler.markers, pairwise(edges), strict=True):
        inside = [note for note in notes if first <= note.start + TOLERANCE / 100 < last]
        if inside:
            moved = [at_start(note, note.start - marker.origin) for note in inside]
            heading = f"# {marker.meter} from bar {marker.bar}\n" * (len(ruler.markers) > 1)
            passages.append(heading + write_notation(moved, marker.meter, pads))
    return "\n".join(passages)
