"""Why nobody hears a track, or would hear a new clip on it."""

from sidestage.live.ids import devices_of, track_of
from sidestage.live.mirror import Entry
from sidestage.live.view import Node, View, shape
from sidestage.operations.draft import Draft
from sidestage.operations.planned_set import PlannedSet
from sidestage.planning.devices.basics import INSTRUMENT
from sidestage.planning.devices.levels import SILENCE_DB
from sidestage.planning.song.playing import groups_of
from sidestage.planning.tracks import MONITOR_IN
from sidestage.planning.wording import called

_MAX_TRACKS = 8
_FADER = shape(mixer_device=shape(volume=shape("value")))
_MIXER = _FADER | shape("name", "mute", "muted_via_solo")
_TRACK = _MIXER | shape("has_midi_input", "current_monitoring_state", devices=shape("type"))
_SONG = shape(tracks=shape("is_foldable"), master_track=_FADER)


def why_silent(tracks: list[Node]) -> dict[Node, str]:
    """For each of `grid_tracks` whose clips the mixer's switches silence, the first cause.

    Faders are left out, as an automated one would have to be fetched for every read of the song.
    """
    soloing, reasons = any(track["solo"] for track in tracks), {}
    for track in tracks:
        groups = groups_of(track)
        soloed_out = soloing and not any(each["solo"] for each in (track, *groups))
        if causes := _by_switches(track, groups, soloed_out) + _by_monitor(track):
            reasons[track] = causes[0]
    return reasons


async def expect_new_clip(draft: Draft, track: Node) -> None:
    """Live then reads what `silent_clips` needs while the clip is being planned."""
    await draft.view.load_ahead(track, _TRACK)


async def silent_clips(draft: Draft) -> list[str]:
    """A sentence for each track that gets a new clip and cannot be heard."""
    view = draft.view
    clips = view.new_clips()
    tracks = [track for track in dict.fromkeys(map(track_of, clips)) if track.kind == "Track"]
    if not 0 < len(tracks) <= _MAX_TRACKS:
        return []
    if view.loading_ahead:
        await view.loading_ahead
    view.load_with_next(view.song, _SONG)
    await view.load(tracks, _TRACK)
    await view.song.load(_SONG)
    warnings = []
    for track in tracks:
        if causes := await _for_new_clip(view, track):
            warnings.append(f"The clip on {called(track)} will not be heard: {'; '.join(causes)}.")
    return warnings


async def silenced_in_mixer(view: View, tracks: list[Node]) -> dict[Node, list[str]]:
    """The causes, for each track that has any."""
    view.load_with_next(view.song, _SONG)
    await view.load(tracks, _MIXER)
    await view.song.load(_SONG)
    found = {track: await _in_mixer(view, track, solo_changes=False) for track in tracks}
    return {track: causes for track, causes in found.items() if causes}


async def _for_new_clip(view: PlannedSet, track: Node) -> list[str]:
    causes = await _in_mixer(view, track, solo_changes=view.changes_any("solo"))
    causes += _by_monitor(track)
    if (
        track.get("has_midi_input")
        and not view.is_copy(track)
        and all(each.get("type") not in (INSTRUMENT, None) for each in devices_of(track))
    ):
        causes.append("it has no instrument (unless its MIDI is routed to one)")
    return causes


async def _in_mixer(view: View, track: Node, *, solo_changes: bool) -> list[str]:
    groups = await _load_groups(view, track)
    soloed_out = bool(track.get("muted_via_solo")) and not solo_changes
    faders = {
        "its fader": track,
        **{f"the fader of its group {called(group)}": group for group in groups},
        "Main's fader": view.song.only("master_track"),
    }
    down = [f"{fader} is at -inf" for fader, owner in faders.items() if _is_down(owner)]
    return _by_switches(track, groups, soloed_out) + down


def _by_switches(track: Node, groups: list[Node], soloed_out: bool) -> list[str]:
    found = {
        "the track is muted": track.get("mute"),
        **{f"its group {called(group)} is muted": group["mute"] for group in groups},
        "another track is soloed": soloed_out,
    }
    return [cause for cause, holds in found.items() if holds]


def _by_monitor(track: Node) -> list[str]:
    """It silences only clips, so a Looper on the track is still heard."""
    is_in = track.get("current_monitoring_state") == MONITOR_IN
    return ["its Monitor is In, which silences its clips"] if is_in else []


async def _load_groups(view: View, track: Node) -> list[Node]:
    """Live does not report a change of group, and asking each time would cost every write."""
    seen = view.mirror.objects.get(track.id, {}).get("group_track")
    has_groups = any(each.get("is_foldable") for each in view.song.children("tracks"))
    may_be_grouped = has_groups and (seen is None or seen.value or _tracks_moved(view, seen))
    groups, inner = [], track
    while may_be_grouped and (await inner.load(shape("group_track"))).get("group_track"):
        by_id = {each.id: each for each in view.song.children("tracks", "track-")}
        inner = await by_id[inner["group_track"]].load(_FADER | shape("name", "mute"))
        groups.append(inner)
    return groups


def _tracks_moved(view: View, since: Entry) -> bool:
    return view.mirror.objects[view.song.id]["tracks"].heard > since.heard


def _is_down(track: Node) -> bool:
    """An automated fader may rise by itself."""
    if track.is_planned:
        return False
    fader = track.only("mixer_device").only("volume")
    # A plan that writes dB leaves the value as it was read.
    is_raised = (shown := fader.get("display_value")) is not None and shown > SILENCE_DB
    return fader["automation_state"] != 1 and not fader["value"] and not is_raised
