"""Finding Session clips, and saying which are playing."""

from sidestage.errors import Code, Refusal
from sidestage.live.ids import SLOT_ID, all_tracks, at, find_scene, find_track, is_in_grid, slots_of
from sidestage.live.view import Node, View, shape
from sidestage.planning.finders import find_clip
from sidestage.planning.performing.clip_names import (
    Found,
    clip_by_name,
    clip_in_scene,
    is_slow_to_search,
)
from sidestage.planning.tracks import PLAYING, family, lacking
from sidestage.planning.wording import invalid
from sidestage.tools.transport.actions import Action, Scope

_SLOT = shape("has_stop_button", clip=shape("name", "launch_quantization"))
_MAX_LISTED = 100
_UNCERTAIN = (
    "This takes {}. The Set is too large to search again in time, so another clip may have got "
    "that name since. The performer confirms which it is."
)
_SLOW = (
    "Every slot of this large Set was searched for a clip's name, which takes seconds. "
    "With trackId or sceneId, or by its ID, a clip is found at once."
)


async def clip_tracks(view: View) -> list[Node]:
    """A group's slots only stand for those of its tracks."""
    tracks = [track for track in await all_tracks(view) if is_in_grid(track)]
    await view.load(tracks, PLAYING | shape("is_foldable"))
    return [track for track in tracks if not track["is_foldable"]]


async def find_session_clip(scope: Scope, args: Action) -> tuple[Node, int, bool]:
    """The track and the position of a Session clip, and whether no other can be meant."""
    view, text, is_certain = scope.draft.view, (args.clip_id or "").strip(), True
    tracks, given = await clip_tracks(view), None
    if args.track_id is not None:
        given = await find_clip_track(view, args.track_id)
        tracks = [given]
    scene = None if args.scene_id is None else await find_scene(view, args.scene_id)
    if SLOT_ID.fullmatch(text):
        # A slot that was fired to record can be stopped before it has a clip.
        await at(view, text)
        if scene and text.rpartition("-")[2] != scene.address.rpartition("-")[2]:
            raise invalid(f"{text} is not in {scene.address}. Leave out sceneId or clipId.")
    elif scene:
        text = (await clip_in_scene(scene, text, given)).address
    else:
        clip, is_certain = await _clip_named(scope, text, given)
        text = clip.address
    if not is_certain:
        scope.draft.press = True
        scope.draft.warnings.append(_UNCERTAIN.format(text))
    if not SLOT_ID.fullmatch(text):
        raise Refusal(
            Code.NOT_FOUND,
            f"{text} is in the Arrangement, and only Session clips are launched and stopped. "
            "list_clips shows those.",
        )
    owner, _, index = text.partition(":clip-")
    for track in tracks:
        if track.address == owner:
            return track, int(index), is_certain
    raise Refusal(
        Code.INVALID_ID, f"{text} is a group's slot, or is not on the track that you gave."
    )


async def _clip_named(scope: Scope, text: str, track: Node | None) -> Found:
    view = scope.draft.view
    # In Stage mode the performer reads which clip it is, and presses, in any case.
    recall = view.device.mode != "studio" and not scope.stored
    if track is None and (found := await clip_by_name(view, text, _SLOT, recall=recall)):
        return found
    clip = await find_clip(view, text, track, "session")
    if track is None and await is_slow_to_search(view) and _SLOW not in scope.draft.warnings:
        scope.draft.warnings.append(_SLOW)
    return Found(clip, True)


async def find_clip_track(view: View, text: str) -> Node:
    track = await find_track(view, text)
    if track not in await clip_tracks(view):
        raise lacking(await track.load(shape("is_foldable")), "clips of its own")
    return track


async def tracks_within(view: View, text: str) -> list[Node]:
    """The track itself, or all that a group holds."""
    named = await find_track(view, text)
    if not is_in_grid(named) or not (await named.load(shape("is_foldable")))["is_foldable"]:
        return [await find_clip_track(view, text)]
    members = await family(named)
    return [track for track in await clip_tracks(view) if track in members]


async def slots_at(tracks: list[Node], index: int, view: View) -> list[Node]:
    await view.load(tracks, shape("clip_slots"))
    slots = [slots_of(track)[index] for track in tracks]
    await view.load(slots, _SLOT)
    return slots


def playing_clips(tracks: list[Node]) -> list[str]:
    return [
        f"{track.address}:clip-{track['playing_slot_index']}"
        for track in tracks
        if track["playing_slot_index"] >= 0
    ]


def is_busy(track: Node) -> bool:
    return any(track[member] >= 0 for member in PLAYING)


def names(tracks: list[Node] | dict[Node, Node]) -> list[str]:
    return [track["name"][:40] for track in tracks][:_MAX_LISTED]
