"""Keeping the page's sections up to date, for as long as a page is open and no longer.

Live, the takes' files and the notes are followed apart, so that none can hold up a request.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager

from sidestage.clock import Clock
from sidestage.operations.records import Operation
from sidestage.server.stage import signs
from sidestage.server.stage.loopers import LooperWatch
from sidestage.server.stage.piano_roll import piano_roll
from sidestage.server.stage.shelf import Shelf
from sidestage.server.wire import Json
from sidestage.tools.toolbox import Toolbox

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
"""The page hears from us this often. Whatever no event announces is looked at as often."""
GATHER_SECONDS = 0.05
HISTORY_ROWS = 10


class Feed:
    def __init__(self, toolbox: Toolbox, clock: Clock) -> None:
        self.pages = 0
        self.changed = asyncio.Event()
        """Set, and replaced, whenever a section may have changed."""
        self._toolbox = toolbox
        self._clock = clock
        self._work = ExitStack()
        self._loopers = LooperWatch(toolbox.link)
        self._shelf = Shelf(toolbox.journal, self._announce)
        self._recent: list[Operation] | None = None
        self._drawn: object = None
        self._roll: tuple[str, Json] | None = None

    @contextmanager
    def page(self) -> Iterator[None]:
        if not self.pages:
            self._start()
        self.pages += 1
        try:
            yield
        finally:
            self.pages -= 1
            if not self.pages:
                self._work.close()

    def sections(self) -> Json:
        link, watch = self._toolbox.link, self._loopers
        if self._recent is None:
            # Those that are under way stand in the headline, and not in the history.
            self._recent = self._toolbox.journal.recent(HISTORY_ROWS + len(self._under_way()))
        under_way = self._under_way()
        past = [each for each in self._recent if each.armed or each not in under_way]
        trouble = signs.trouble(link.status(), answering=watch.answering)
        return {
            "headline": trouble or signs.headline(under_way, self._clock.now()),
            "mode": None if trouble else signs.mode(link.status()),
            "standing": None if trouble else signs.standing(under_way),
            "loopers": [] if trouble else watch.tiles(),
            "result": signs.last_result(past),
            "roll": self._roll_section(),
            "takes": self._shelf.cards,
            "history": [signs.outcome(each) for each in past[:HISTORY_ROWS]],
        }

    async def until_due(self, changed: asyncio.Event) -> None:
        """Wait for a change, the countdown's next second or the next beat."""
        left = signs.seconds_left(self._under_way(), self._clock.now())
        await self._clock.wait(changed, left % BEAT_SECONDS or BEAT_SECONDS)

    def _under_way(self) -> list[Operation]:
        device = self._toolbox.link.active
        operations = self._toolbox.ledger.open.values()
        return [each for each in operations if device and each.epoch == device.epoch]

    def _roll_section(self) -> Json | None:
        if self._roll is None:
            return None
        operation_id, drawing = self._roll
        notes = self._toolbox.pipeline.last_notes
        return drawing if notes and notes[0] == operation_id else None

    def _start(self) -> None:
        self._recent = None
        self._loopers = LooperWatch(self._toolbox.link)
        self._work.callback(self._toolbox.subscribe(self._hear))
        self._follow(self._loopers.refresh, "set", "loopers", "device")
        self._follow(self._shelf.refresh, "operations")
        self._follow(self._draw_notes, "operations")

    def _hear(self, topic: str) -> None:
        if topic in ("loopers", "device"):
            self._loopers.search_again()
        if topic in ("operations", "device"):
            self._recent = None
            self._announce()

    def _follow(self, refresh: Callable[[], Awaitable[bool]], *topics: str) -> None:
        """Refresh on these topics and on every beat. `refresh` says whether it has news."""
        due = asyncio.Event()

        async def follow() -> None:
            while True:
                due.clear()
                try:
                    if await refresh():
                        self._announce()
                except Exception:
                    log.exception("Could not refresh the stage page")
                await asyncio.sleep(GATHER_SECONDS)
                await self._clock.wait(due, BEAT_SECONDS)

        unsubscribe = self._toolbox.subscribe(lambda topic: due.set() if topic in topics else None)
        self._work.callback(unsubscribe)
        self._work.callback(asyncio.create_task(follow()).cancel)

    async def _draw_notes(self) -> bool:
        notes, meter = self._toolbox.pipeline.last_notes, self._loopers.meter
        if notes is None:
            return False
        operation_id, tables = notes
        wanted = operation_id, meter, operation_id in self._toolbox.ledger.open
        if wanted == self._drawn or not (operation := self._toolbox.journal.get(operation_id)):
            return False
        drawing = await asyncio.to_thread(piano_roll, tables[-1], meter)
        caption = {"line": signs.line(operation), "fate": signs.fate_of_notes(operation)}
        self._drawn, self._roll = wanted, (operation_id, drawing | caption)
        return True

    def _announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()
