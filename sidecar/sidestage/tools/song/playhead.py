"""The playhead and the ruler for a reply that should cost Live nothing when it is repeated."""

import asyncio
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sidestage.live.link import Device
from sidestage.live.view import View, shape
from sidestage.music.ruler import Ruler
from sidestage.music.source_file import stamp_of
from sidestage.planning.song.position import as_played
from sidestage.planning.song.ruler import SHOWN, song_ruler
from sidestage.planning.tool import Json


class _Asked(NamedTuple):
    """The Set and the mirror when Live was last asked for its ruler."""

    version: int
    resting_at: float | None
    serial: int


_ASKED: WeakKeyDictionary[Device, _Asked] = WeakKeyDictionary()


async def playhead_and_ruler(view: View) -> tuple[Json, Ruler]:
    """Live cannot report a change of its ruler. It is asked again once anything else has changed,
    or the resting playhead has moved, and the file is read again once it is saved."""
    playing = (await view.song.load(shape("is_playing")))["is_playing"]
    member = "position" if playing else "playhead"
    version, beside = view.mirror.version, View(view.link, view.device)
    asked = _ASKED.get(view.device)
    if asked is None or asked.version != version:
        # Live is asked wherever the playhead is, so the two share a trip.
        await asyncio.gather(view.song.load(shape(member)), beside.song.load(SHOWN))
    playhead = (await view.song.load(shape(member)))[member]
    resting_at = None if playing else playhead
    if asked and (asked.version, asked.resting_at) == (view.mirror.version, resting_at):
        beside = View(view.link, view.device, since=asked.serial)
    ruler = await song_ruler(beside)
    if ruler.doubt:
        # A first save ends the doubt, and nothing announces it.
        view.all_current = False
        _ASKED.pop(view.device, None)
    else:
        _ASKED[view.device] = _Asked(version, resting_at, beside.opened)
    if path := beside.song["file_path"]:
        stamp = stamp_of(path)
        view.lasts_while.append(lambda: stamp_of(path) == stamp)
    bars, beat = as_played(ruler, playhead) if playing else (ruler, playhead)
    beats = playhead["songTime"] if playing else round(playhead, 3)
    return {"bar": bars.to_position(beat // 0.25 * 0.25), "beats": beats}, ruler
