"""What is observed before anyone asks, and never gives up its observers: the Set's skeleton and
its Loopers."""

import asyncio
from contextlib import suppress

from sidestage.errors import Refusal
from sidestage.live.ids import all_tracks
from sidestage.live.link import Device
from sidestage.live.view import View, shape
from sidestage.planning.devices.basics import DEVICE_KIND
from sidestage.planning.performing.launch_grid import TIMING
from sidestage.planning.performing.loopers import LOOPER, all_loopers
from sidestage.planning.tracks import KIND, PLAYING

_SONG = TIMING | shape(
    *("scenes", "file_path", "metronome"),
    master_track=shape(mixer_device=shape(song_tempo=shape("automation_state"))),
)
# Constants cost little while a handle is at the object, and spare most tools a trip.
_TRACK = KIND | shape("name", devices=DEVICE_KIND | shape("chains", "return_chains"))
# Any launch reports what every track plays, and the show's first should not wait to read that.
_OUTLINE = _SONG | shape(
    master_track=_TRACK | (_SONG["master_track"] or {}),
    tracks=_TRACK | PLAYING,
    return_tracks=_TRACK,
)


class Skeleton:
    def __init__(self) -> None:
        self._outline: tuple[Device, asyncio.Task[None]] | None = None

    async def outline(self, view: View) -> None:
        """The first trip to a device. A view that waits for it need not ask for the same."""
        if self._outline is None or self._outline[0] is not view.device:
            self._outline = view.device, asyncio.create_task(_load_outline(view))
        await asyncio.shield(self._outline[1])

    async def observe(self, view: View) -> None:
        await self.outline(view)
        pinned = view.pinning()
        await pinned.song.load(_SONG)
        await pinned.load(await all_tracks(pinned), shape("devices"))
        # Racks can be large, so the chains that are searched are not pinned.
        loopers = await all_loopers(view)
        view.device.send({"t": "loopers", "any": bool(loopers)})
        await pinned.load(loopers, LOOPER)


async def _load_outline(view: View) -> None:
    with suppress(Refusal):
        await view.song.load(_OUTLINE)
