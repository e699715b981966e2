"""A cue's actions as the agent gave them, kept with the cue so that they can be read back.

The device follows renames and moves, which the agent's words do not. So each word that names an
object is kept with that object, and is read back as whatever finds the object now.
"""

import re
from collections.abc import Collection
from typing import Any

from sidestage.errors import Code, Refusal
from sidestage.live import ids
from sidestage.live.view import Node, View, shape
from sidestage.planning.finders import find_clip, find_return
from sidestage.planning.paging import page
from sidestage.planning.performing.clip_names import clip_by_name, clip_in_scene
from sidestage.planning.song.sections import find_locator

Fields = dict[str, Any]

_NAMING = ("trackId", "sceneId", "clipId", "deviceId", "parameter", "at")
"""The track comes first, as it is where a clip or a device is looked for."""
_END_OF = re.compile(r"(?:.*loop(?: end)? of|(?:the )?end of) (.+?)(?: loop)?", re.IGNORECASE)


async def with_objects(view: View, action: Fields, used: Collection[int]) -> Fields:
    """`used` are the objects that the cue needs. A word such as "bar" may be a locator's name."""
    kept = dict(action)
    for key in _NAMING:
        node = await _find(view, action, key, action[key]) if key in action else None
        if node is None or (key == "at" and node.kind == "CuePoint" and node.id not in used):
            continue
        # An ID would come to mean another object once this one has gone.
        is_id = action[key].strip() == node.address
        kept[key] = {"on": node.id, "text": await _name(node, key) if is_id else action[key]}
    return kept


async def readable_cues(view: View, stored: list[Fields], offset: int) -> Fields:
    """A page of the set list, in the form that set_list takes."""
    rows: list[Fields] = []
    known: dict[str, str] = {}
    for index, cue in list(enumerate(stored))[offset:]:
        starts_song = cue["song"] != (stored[index - 1]["song"] if index else "")
        row = {"song": cue["song"]} if starts_song else {}
        if cue["name"] != row.get("song", f"Cue {index + 1}"):
            row["name"] = cue["name"]
        rows.append(
            row | {"actions": [await _readable(view, each, known) for each in cue["actions"]]}
        )
    return page("cues", rows, offset, len(stored), 20_000)


async def _readable(view: View, stored: Fields, known: dict[str, str]) -> Fields:
    action = dict(stored)
    for key in _NAMING:
        if isinstance(named := stored.get(key), dict):
            asked = repr((key, named, action.get("trackId"), "deviceId" in action))
            if asked not in known:
                known[asked] = await _text_for(view, action, key, named)
            action[key] = known[asked]
    return action


async def _text_for(view: View, action: Fields, key: str, named: Fields) -> str:
    """What has gone keeps the name that it had, so that set_list says that it cannot be found."""
    text: str = named["text"]
    if not named.get("path") or await _finds(view, action, key, text, named["on"]):
        return text
    node = await ids.at(view, ids.address_of(named["path"]))
    name = await _name(node, key)
    return (
        name if await _finds(view, action, key, name, node.id) else _said(node, key, node.address)
    )


async def _name(node: Node, key: str) -> str:
    named = (await node.load(shape("clip"))).child("clip") if node.kind == "ClipSlot" else node
    name = named and (await named.load(shape("name")))["name"]
    return _said(node, key, name or node.address)


def _said(node: Node, key: str, text: str) -> str:
    return f"end of {text}" if (key, node.kind) == ("at", "Track") else text


async def _finds(view: View, action: Fields, key: str, text: str, live_id: int) -> bool:
    node = await _find(view, action, key, text)
    return node is not None and node.id == live_id


async def _find(view: View, action: Fields, key: str, text: str) -> Node | None:
    try:
        return await _look_up(view, action, key, text.strip())
    except Refusal as refusal:
        if refusal.code == Code.INTERRUPTED:
            raise
        end_of = _END_OF.fullmatch(text.strip()) if key == "at" else None
        return await _find(view, action, "trackId", end_of[1]) if end_of else None


async def _look_up(view: View, action: Fields, key: str, text: str) -> Node | None:
    if key == "trackId":
        return await ids.find_track(view, text)
    if key == "sceneId":
        return await ids.find_scene(view, text)
    if key == "at":
        return await find_locator(view, text)
    if key == "parameter":
        return None if "deviceId" in action else await find_return(view, text)
    if ids.SLOT_ID.fullmatch(text) or ids.DEVICE_ID.fullmatch(text):
        return await ids.at(view, text)
    track = await ids.find_track(view, action["trackId"]) if "trackId" in action else None
    if key == "deviceId":
        return await ids.find_device(track, text) if track else None
    if "sceneId" in action:
        scene = await ids.find_scene(view, action["sceneId"])
        return (await clip_in_scene(scene, text, track)).parent
    found = None if track else await clip_by_name(view, text, shape(), recall=True)
    return (found.clip if found else await find_clip(view, text, track, "session")).parent
