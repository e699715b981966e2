"""Following operations from the device's reports, across lost links and restarts."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from sidestage.clock import Clock
from sidestage.errors import Refusal
from sidestage.live.link import Device, Link
from sidestage.live.messages import Question, Report
from sidestage.operations.journal import Journal
from sidestage.operations.records import Operation

log = logging.getLogger(__name__)

Answer = Callable[[Any], Awaitable[str | None]]
"""Given a step's result, an objection to going on, or None."""

_QUESTIONS: dict[str, Answer] = {}


def question(answer: Answer) -> str:
    """Register what a batch may ask of the sidecar. The result is the name for `Draft.ask`."""
    _QUESTIONS[answer.__name__] = answer
    return answer.__name__


class Ledger:
    def __init__(
        self, journal: Journal, link: Link, clock: Clock, publish: Callable[[str], None]
    ) -> None:
        self.journal = journal
        self.open = {operation.id: operation for operation in journal.still_open()}
        self.changed = asyncio.Event()
        """Set, and replaced, whenever an operation or the link changes."""
        self._link = link
        self._clock = clock
        self._publish = publish
        self._answers: set[asyncio.Task[None]] = set()
        link.on_hello = self._recover
        link.on_report = self._hear

    def get(self, operation_id: str) -> Operation:
        operation = self.open.get(operation_id) or self.journal.get(operation_id)
        if operation is None:
            raise Refusal(
                "UNKNOWN_OPERATION",
                f"The journal has no operation {operation_id!r}. list_operations shows the IDs.",
            )
        return operation

    def begin(self, operation: Operation, token_hash: str) -> None:
        self.journal.add(operation, token_hash)
        self.open[operation.id] = operation
        self._publish("operations")

    def link_changed(self) -> None:
        """Once another epoch is active and an operation's own is gone, so is its report."""
        if self._link.active is not None:
            for operation in list(self.open.values()):
                if self._link.device_of(operation.epoch) is None:
                    self._store(operation.model_copy(update={"lost": True}))
        self._wake()

    def close(self) -> None:
        for task in self._answers:
            task.cancel()

    def _recover(self, device: Device, reports: list[Report]) -> None:
        for report in reports:
            self._hear(device, report)
        remembered = {report.id for report in reports}
        for operation in self.open.values():
            if operation.epoch == device.epoch and operation.id not in remembered:
                # It never arrived. The device spends the id and says so, which makes that certain.
                device.send({"t": "cancel", "id": operation.id, "evenIfRunning": False})

    def _hear(self, device: Device, report: Report) -> None:
        known = self.open.get(report.id) or self.journal.get(report.id)
        if known is not None and known.epoch == device.epoch:
            operation = known.hear(report, self._clock.now())
            for take in operation.takes():
                if self.journal.get(take.id) is None:
                    self.journal.add(take)
            if operation is not known:
                if report.final and report.wrote:
                    self._link.mirror.bump()
                self._store(operation)
            if report.question:
                task = asyncio.create_task(self._answer(device, report, report.question))
                self._answers.add(task)
                task.add_done_callback(self._answers.discard)
        if report.final:
            device.send({"t": "ack", "id": report.id})

    async def _answer(self, device: Device, report: Report, asked: Question) -> None:
        try:
            objection = await _QUESTIONS[asked.about](asked.value)
        except Exception:
            log.exception("Could not answer %s", asked.about)
            objection = "The sidecar could not make its check."
        device.send({"t": "answer", "id": report.id, "step": report.step, "objection": objection})

    def _store(self, operation: Operation) -> None:
        self.journal.update(operation)
        if operation.open:
            self.open[operation.id] = operation
        else:
            self.open.pop(operation.id, None)
        self._wake()
        self._publish("operations")

    def _wake(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()
