"""Finding a Session clip by name in a Set with more slots than Live may observe.

To look through them all with LiveAPI takes seconds, and a performer cannot wait for that. The
Remote Script does it in milliseconds. Without it, the names as they were last read can prove that
a name fits two clips, but never that it fits only one.
"""

from typing import NamedTuple

from sidestage.errors import Code, Refusal
from sidestage.live import ids
from sidestage.live.link import interrupted
from sidestage.live.view import Node, Shape, View, shape
from sidestage.names import as_spoken, is_number, matching
from sidestage.planning.finders import address_of_clip

_FEW_FOR_THE_SCRIPT = 500
_FEW_SLOTS = 2000
_NAMED = shape(clip=shape("name"))

Place = tuple[int, int]
"""The positions of a track, and of a slot on it."""


class Found(NamedTuple):
    clip: Node
    is_only_one: bool
    """Otherwise another clip may have been given its name since the Set was looked through."""


async def clip_by_name(view: View, text: str, wanted: Shape, *, recall: bool) -> Found | None:
    """None where the usual search is to tell. The clip's slot is loaded with `wanted`."""
    slots = await _slot_count(view)
    places = await _ask_script(view, text, wanted) if slots > _FEW_FOR_THE_SCRIPT else None
    is_complete = places is not None
    if places is None and recall and slots > _FEW_SLOTS:
        names, is_complete = await _last_read(view)
        spoken = as_spoken(text)
        places = [place for name, place in names if as_spoken(name) == spoken]
        places += await _selected(view, text)
    clips = await _clips_at(view, sorted(set(places or ())), wanted)
    if not matching(text, clips, lambda clip: str(clip["name"])):
        return None
    return Found(_named(clips, text), is_complete)


async def clip_in_scene(scene: Node, text: str, track: Node | None) -> Node:
    """On this track, or on any."""
    song = await scene.view.song.load(shape("tracks", "scenes"))
    row = song["scenes"].index(scene.id)
    places = [(n, row) for n, each in enumerate(song["tracks"]) if not track or each == track.id]
    return _named(await _clips_at(scene.view, places, _NAMED), text)


async def is_slow_to_search(view: View) -> bool:
    look = view.device.look
    return await _slot_count(view) > _FEW_SLOTS and not (look and look.found)


def _named(clips: list[Node], text: str) -> Node:
    clip = ids.named(clips, text, "clip")
    assert clip.parent
    clip.view.positions.append((clip.parent, "clip", None))
    return clip


async def remember_names(view: View) -> None:
    """For later launches. While the song plays, only those that were never read are read."""
    if await is_slow_to_search(view):
        if (await view.song.load(shape("is_playing")))["is_playing"]:
            await _last_read(view)
        else:
            await view.song.load(shape(tracks=shape(clip_slots=_NAMED)), observe=False)


async def _slot_count(view: View) -> int:
    song = await view.song.load(shape("tracks", "scenes"))
    return len(song["tracks"]) * len(song["scenes"])


async def _ask_script(view: View, text: str, wanted: Shape) -> list[Place] | None:
    """If the script finds one slot, the device reads `wanted` of it for the same message."""
    spoken, before = as_spoken(text), view.mirror.version
    try:
        reply = await view.link.consult(
            view.device, "find_clips", spoken=spoken, numbers=is_number(spoken), slot=wanted
        )
    except Refusal as refusal:
        if refusal.code == Code.NO_REMOTE_SCRIPT:
            return None
        raise
    if max(view.mirror.changed_at(view.song.id, each) for each in ("tracks", "scenes")) > before:
        raise interrupted()
    places = reply["places"]
    return None if places is None else [(track, slot) for track, slot in places]


async def _selected(view: View, text: str) -> list[Place]:
    """A clip that the musician has just copied or renamed is the one that Live shows."""
    shown = (await view.song.load(shape(view=shape(detail_clip=shape("name"))))).only("view")
    clip = shown.child("detail_clip")
    if clip is None or as_spoken(clip["name"]) != as_spoken(text):
        return []
    address = await address_of_clip(clip) or ""
    track, _, slot = address.removeprefix("track-").partition(":clip-")
    return [(int(track), int(slot))] if slot else []


async def _clips_at(view: View, places: list[Place], wanted: Shape) -> list[Node]:
    tracks = view.song.children("tracks", "track-")
    await view.load({tracks[track] for track, _ in places}, shape("clip_slots"))
    slots = [ids.slots_of(tracks[track])[slot] for track, slot in places]
    await view.load(slots, wanted if len(slots) == 1 else _NAMED, observe=False)
    await view.load(slots, _NAMED, observe=False)
    return [clip for slot in slots if (clip := slot.child("clip"))]


async def _last_read(view: View) -> tuple[list[tuple[str, Place]], bool]:
    """Every clip's name, and whether all were read for this call. What was never seen is read."""
    tracks = view.song.children("tracks")
    await view.load(tracks, shape("clip_slots"))
    names, unseen = _in_mirror(view, tracks)
    if not unseen:
        return names, False
    await view.load(unseen, _NAMED, observe=False)
    return _in_mirror(view, tracks)[0], not names


def _in_mirror(view: View, tracks: list[Node]) -> tuple[list[tuple[str, Place]], list[Node]]:
    names, unseen, last_seen = [], [], view.mirror.last_seen
    for column, track in enumerate(tracks):
        for row, slot in enumerate(track["clip_slots"]):
            clip = last_seen(slot, "clip")
            name = last_seen(clip, "name") if clip else None
            if name is not None:
                names.append((name, (column, row)))
            elif clip != 0:
                unseen.append(Node(view, slot))
    return names, unseen
