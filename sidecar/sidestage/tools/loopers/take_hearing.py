"""Hearing each kept take in the background, once its operation has ended."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path

from sidestage.errors import Refusal
from sidestage.hearing.listener import LISTENER
from sidestage.live.link import Device, Link
from sidestage.live.messages import Report
from sidestage.live.view import Node, View, with_view
from sidestage.music.takes import audio_digest
from sidestage.operations.records import Operation
from sidestage.operations.template import fill, locate
from sidestage.operations.tracker import Tracker
from sidestage.planning.clips.heard_clips import (
    PLAYBACK,
    clip_request,
    doubts,
    harmony_summary,
    hear,
    tidy,
)
from sidestage.planning.shows.finding import recently_logged_takes
from sidestage.planning.tool import Json
from sidestage.tools.loopers.keeping import restored_intent
from sidestage.tools.loopers.logged_takes import unlisted_takes
from sidestage.tools.loopers.take_check import finished_take, objection_to, take_facts

log = logging.getLogger(__name__)

WAIT_SECONDS = 5.0
"""How long a result waits for its take to be heard. Afterwards get_operation has it."""
_MAX_CHORDS = 64
_COMPARED = 300
"""How many operations back a take is looked for that has the same audio."""
_GONE = "The clip has been deleted since. Its audio was written to takeFile."


class TakeHearing:
    def __init__(self, link: Link, tracker: Tracker) -> None:
        self._link = link
        self._tracker = tracker
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._reading = asyncio.Lock()
        self._in_order = asyncio.Lock()
        tracker.on_stored = self._notice
        tracker.restored_intent = restored_intent
        link.on_check = objection_to
        self._recover, link.on_hello = link.on_hello, self._greet

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def add_to(self, operation: Operation, observed: Json) -> Json:
        """A result, with the key and chords of its take or of each in its list of takes."""
        listed = observed.get("takes") or []
        ids = [operation.id, *(take["operationId"] for take in listed)]
        waiting = [self._tasks[each] for each in ids if each in self._tasks]
        # Programs written for the contract's tool know no chords, so they do not wait for them.
        if waiting and operation.intent.tool != "export_looper_clip":
            await asyncio.wait(waiting, timeout=WAIT_SECONDS)
        if listed:
            return observed | {"takes": [take | self._in_brief(take) for take in listed]}
        if not observed.get("takeFile"):
            return observed
        if not observed.get("take") and "observationError" not in observed:
            return observed | {"gone": _GONE}
        # After a reload, the clip cannot be found, and its file still can.
        known = self._tracker.get(operation.id).take or {}
        take = observed.get("take") or known or await take_facts(observed["takeFile"])
        heard = {"listening": True} if operation.id in self._tasks else self._heard(operation.id)
        repeats = {"repeats": known["repeats"]} if "repeats" in known else {}
        return observed | {"take": take | repeats | heard}

    def _in_brief(self, take: Json) -> Json:
        with suppress(Refusal):
            return self._tracker.get(take["operationId"]).heard_in_brief()
        return {}

    def _heard(self, operation_id: str) -> Json:
        return self._tracker.get(operation_id).heard or {}

    def _greet(self, device: Device, reports: list[Report]) -> None:
        """What only the log knows is older than what the device reports, so it is listed first."""
        try:
            rows = recently_logged_takes(self._link) if device is self._link.active else []
        except OSError as error:
            log.warning("Could not read the show logs: %s", error)
            rows = []
        recent = self._tracker.recent(_COMPARED, 0) if rows else []
        since = min(each.created_at for each in recent) if len(recent) == _COMPARED else 0
        known = [*reports, *(each.report for each in recent if each.report)]
        for take in unlisted_takes(rows[-_COMPARED // 2 :], known, since):
            self._tracker.save(take)
            # Saving a Set for the first time moves its recordings, and waiting would not help.
            if take.report and Path(take.report.kept[0].file).exists():
                self._start(take, self._measure(take))
        self._recover(device, reports)

    def _start(self, operation: Operation, work: Coroutine[None, None, None]) -> None:
        task = self._tasks[operation.id] = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._tasks.pop(operation.id, None))

    def _notice(self, operation: Operation) -> None:
        report, template = operation.report, operation.intent.observed.get("take")
        if template is None or report is None or operation.take or operation.id in self._tasks:
            return
        if report.state == "shown":
            # The performer's press takes about as long as the process needs to start.
            LISTENER.warm()
        elif report.final and (clip := fill(template, report).get("of")):
            self._start(operation, self._hear(operation, clip))

    async def _measure(self, operation: Operation) -> None:
        assert operation.report is not None
        path = fill(operation.intent.observed.get("takeFile"), operation.report)
        async with self._in_order:
            if not path or not (facts := await take_facts(path))["complete"]:
                return
            digest = await asyncio.to_thread(audio_digest, path)
            same = self._tracker.of_audio(digest, _COMPARED)
            if same and not facts["silent"]:
                facts["repeats"] = same[-1].take_name or same[-1].id
            self._tracker.add(operation.id, take=facts, digest=digest)

    async def _hear(self, operation: Operation, clip_id: int) -> None:
        async def read(view: View) -> Node | None:
            if view.device.epoch == operation.epoch and await view.survivors({clip_id: PLAYBACK}):
                # A step that failed gives what it found in place of a clip.
                found = await locate(Node(view, clip_id))
                return found if found.kind == "Clip" else None
            return None

        try:
            await self._measure(operation)
            if operation.report and any(each.discarded for each in operation.report.kept):
                return
            # A whole show's takes can arrive at once, and Live is asked about one at a time.
            async with self._reading:
                clip = await with_view(self._link, read)
                request = (await clip_request(clip))[0] if clip else None
            if clip and request:
                await finished_take(clip["file_path"])
                heard = await hear(self._link, request)
                summary = harmony_summary(heard._replace(chords=heard.chords[:_MAX_CHORDS]))
                summary["lengthBeats"] = tidy(heard.beats)
                if heard.keys and (remarks := doubts(heard)):
                    summary |= {"unsure": True, "remarks": remarks}
                self._tracker.add(operation.id, heard=summary)
        except Refusal as refusal:
            log.info("Could not listen to %s: %s", operation.id, refusal.message)
