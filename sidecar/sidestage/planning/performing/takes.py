"""Keeping loops as takes. The device picks each take's slot as it keeps it."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from sidestage.live.ids import all_tracks, is_in_grid, track_of
from sidestage.live.view import Node, View, shape
from sidestage.names import as_spoken
from sidestage.operations.draft import Draft, IndexOf
from sidestage.operations.operands import to_ref
from sidestage.operations.steps import LiveObject, Loop
from sidestage.planning.performing.loopers import all_loopers
from sidestage.planning.tracks import AT_END, KIND, takes_clips

_TAKES = re.compile(r"(?<![a-z])takes?(?![a-z])", re.IGNORECASE)
_LOOPS = re.compile(r"(?<![a-z])loops(?![a-z])", re.IGNORECASE)
_NO_CROSSFADE = 1
WHERE_TAKES_GO = "Takes go in unused scenes at the end of the Set, which are added as needed."


async def takes_tracks(view: View) -> dict[Node, Node]:
    """By Looper, a track of its own: the one that Keep is armed for, or else one that has the name
    of the Looper's track in its own. The others are dealt out from left to right."""
    loopers = await all_loopers(view)
    sources = {track_of(each): as_spoken(track_of(each)["name"]) for each in loopers}
    tracks = [each for each in await all_tracks(view) if is_in_grid(each) and each not in sources]
    await view.load(tracks, KIND | shape("name"))
    chosen = await _armed_tracks(view, loopers)
    names = {as_spoken(track["name"]) for track in tracks}
    by_source: dict[str, list[Node]] = {}
    for track in tracks:
        name = as_spoken(track["name"])
        source = max((each for each in sources.values() if each in name), key=len, default="")
        # "Drum Loops" holds a song's clips, and "Takes 2" the second layer of "Takes".
        is_loops = _LOOPS.search(name) and (source or name == "loops")
        is_layer = re.sub(r" ?\d+$", "", name) in names - {name}
        is_free = not is_layer and track not in chosen.values()
        if takes_clips(track, "audio") and (_TAKES.search(name) or is_loops) and is_free:
            by_source.setdefault(source, []).append(track)
    for looper in (each for each in loopers if each not in chosen):
        if spare := by_source.get(sources[track_of(looper)]) or by_source.get(""):
            chosen[looper] = spare.pop(0)
    return chosen


async def _armed_tracks(view: View, loopers: list[Node]) -> dict[Node, Node]:
    """Names do not tell for good, as Live renumbers tracks such as "5-Audio"."""
    if not view.device.panel.armed:
        return {}
    await view.load(loopers, shape("takes_track"))
    by_id = {track.id: track for track in await all_tracks(view)}
    return {each: by_id[each["takes_track"]] for each in loopers if each["takes_track"] in by_id}


async def has_own_output(track: Node) -> bool:
    """Whether it goes elsewhere than to its group or to Main."""
    group = (await track.load(shape("group_track", "output_routing_type"))).child("group_track")
    usual = ["Main", "Master"]
    if group:
        usual += ["Group", (await group.load(shape("name")))["name"]]
    return (track["output_routing_type"] or {}).get("display_name", "Main") not in usual


async def _needs_its_group(track: Node) -> bool:
    """Whether a track outside it would lack an effect, a pan, a send or a crossfader side, or go
    elsewhere."""
    group = (await track.load(shape("group_track"))).child("group_track")
    if group is None:
        return False
    value = shape("value")
    mix = shape("panning_mode", "crossfade_assign", panning=value, sends=value)
    await group.load(shape("devices", mixer_device=mix))
    mixer = group.only("mixer_device")
    controls = [mixer.only("panning"), *mixer.children("sends")]
    is_set_apart = mixer["panning_mode"] or mixer["crossfade_assign"] != _NO_CROSSFADE
    if group["devices"] or is_set_apart or any(each["value"] for each in controls):
        return True
    return await has_own_output(group) or await _needs_its_group(group)


async def prepare_takes(draft: Draft, loopers: Sequence[Node]) -> list[Node]:
    """Each Looper's takes track, which the plan makes if there is none."""
    chosen, song = await takes_tracks(draft.view), draft.view.song
    names = {as_spoken(track["name"]) for track in await all_tracks(draft.view)}
    for looper in loopers:
        if looper in chosen:
            continue
        stem = f"{track_of(looper)['name']} Takes"
        options = (stem, *(f"{stem} {letter}" for letter in ascii_uppercase[1:]))
        name = next((each for each in options if as_spoken(each) not in names), stem)
        names.add(as_spoken(name))
        source = track_of(looper)
        beside = source if await _needs_its_group(source) else None
        place = IndexOf(beside, "tracks") if beside else AT_END
        track = draft.make(
            song, "create_audio_track", place, kind="Track", appears=(song, "tracks")
        )
        draft.view.put_before(track, beside)
        draft.view.assume(track, is_foldable=False, has_midi_input=False, has_audio_input=True)
        draft.set(track, "name", name)
        draft.set(track, "arm", False)
        where = f"before {source['name']}, in its group" if beside else "at the end"
        draft.warnings.append(f"Adds the audio track {name} {where}, for the takes.")
        chosen[looper] = track
    return [chosen[looper] for looper in loopers]


def loop_of(looper: Node, track: Node, name: str | None, *, exact: bool = False) -> Loop:
    return Loop(to_ref(looper), LiveObject(to_ref(track)), name, exact or None)
