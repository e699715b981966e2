"""What the Set's clips and tracks play, and when."""

from sidestage.live.ids import all_tracks, is_in_grid
from sidestage.live.view import Node, View, shape
from sidestage.music.notes import Note
from sidestage.music.passes import Markers, Pass, played_in
from sidestage.music.ruler import Ruler
from sidestage.planning.clips.basics import LENGTH, SPAN, clip_length, in_seconds
from sidestage.planning.song.ruler import meter_of
from sidestage.planning.tool import Json

PLAYS = SPAN | LENGTH | shape("looping", "start_marker", "muted")


def markers_of(clip: Node, unit: float = 1) -> Markers:
    """`unit` is the beats in a second of unwarped audio. Without looping, Live gives the clip's
    start and end as its loop points, and its end_marker can be stale."""
    start, end = clip["loop_start"] * unit, clip["loop_end"] * unit
    if clip["looping"]:
        return Markers(min(clip["start_marker"], end), end, start)
    return Markers(start, end)


def lead_in(clip: Node) -> float:
    """The beats that play once, before the loop."""
    return max(0.0, clip["loop_start"] - clip["start_marker"]) if clip["looping"] else 0


def unit_of(clip: Node) -> float:
    """For an Arrangement clip: the song's beats in one unit of the clip's own time."""
    if not in_seconds(clip):
        return 1
    return float(clip["end_time"] - clip["start_time"]) / clip_length(clip)


def passes_of(clip: Node, start: float, end: float) -> tuple[Pass, ...]:
    """What an Arrangement clip, with PLAYS loaded, plays between two beats of the song. For
    unwarped audio, divide a pass's `start` and `end` by `unit_of` to get seconds."""
    begins = clip["start_time"]
    first, last = max(start, begins), min(end, clip["end_time"])
    return markers_of(clip, unit_of(clip)).passes(first - begins, last - begins, first)


def beats_once(clip: Node, markers: Markers) -> float:
    """How long it takes to play all that it ever plays. In the Arrangement it may end sooner."""
    if clip["start_time"] is None:
        return markers.once
    return min(markers.once, float(clip["end_time"] - clip["start_time"]))


def first_passes(clip: Node) -> tuple[Pass, ...]:
    """Enough of any MIDI clip's playing to reach all that it ever plays."""
    markers = markers_of(clip)
    return markers.passes(0, beats_once(clip, markers))


def never_played(clip: Node, notes: list[Note]) -> list[Note]:
    """Those that lie outside its markers, or past its end in the Arrangement."""
    played = played_in(notes, first_passes(clip))
    if len(played) == len(notes):
        return []
    heard = set(played)
    return [note for note in notes if note not in heard]


def markers_summary(clip: Node) -> Json:
    """In the clip's own time, as edit_set takes them. Its signature must be loaded."""
    markers = markers_of(clip)
    place = "{:.3f}s".format if in_seconds(clip) else Ruler.of({0: meter_of(clip)}).short
    summary = {"loop": markers.loop_start is not None, "start": place(markers.start)}
    if markers.loop_start is None:
        return summary | {"end": place(markers.end)}
    return summary | {"loopStart": place(markers.loop_start), "loopEnd": place(markers.end)}


async def grid_tracks(view: View) -> list[Node]:
    """All but the returns and Main, loaded for `groups_of` and `audibility.why_silent`."""
    tracks = [track for track in await all_tracks(view) if is_in_grid(track)]
    switches = shape("mute", "solo", "current_monitoring_state")
    await view.load(tracks, switches | shape("is_foldable", "has_midi_input", "group_track"))
    return tracks


def groups_of(track: Node) -> list[Node]:
    """From the innermost outwards."""
    group = track.child("group_track")
    return [group, *groups_of(group)] if group else []
