"""Following operations from the device's reports, across lost links and restarts."""

import asyncio
import logging
import re
from collections.abc import Callable
from typing import Any

from sidestage.clock import Clock
from sidestage.errors import Code, Refusal
from sidestage.live.link import Device, Link
from sidestage.live.messages import Report
from sidestage.operations.journal import Journal, is_damaged
from sidestage.operations.records import Intent, Operation

log = logging.getLogger(__name__)


class Tracker:
    def __init__(
        self, journal: Journal, link: Link, clock: Clock, publish: Callable[[str], None]
    ) -> None:
        self.journal = journal
        self.open = {operation.id: operation for operation in journal.still_open()}
        self.changed = asyncio.Event()
        """Set, and replaced, whenever an operation or the link changes."""
        self.last_ended = ("", 0)
        """The operation that ended last, and the mirror's serial of the message that said so."""
        self.with_places: Callable[[Operation], Operation] = lambda operation: operation
        """Completes a record that the device has reported on, before it is saved."""
        self.on_stored: Callable[[Operation], None] = lambda operation: None
        """Called when the device has reported on an operation, or on a take of one."""
        self.restored_intent: Callable[[Report], Intent] | None = None
        """For what the device armed by itself, from the Set."""
        self._link = link
        self._clock = clock
        self._publish = publish
        self._unsaved: dict[str, Operation] = {}
        """What the journal could not take. The device keeps these reports until it has."""
        self._just_saved: Operation | None = None
        """An operation is looked up several times between its report and its result."""
        link.on_hello = self._recover
        link.on_report = self._hear

    def get(self, operation_id: str) -> Operation:
        operation = self._find(operation_id)
        if operation is None:
            # One that we could have given out may have run, and left the journal since.
            ours = re.match(r"op-[0-9a-f]{12}", operation_id)
            raise Refusal(
                Code.UNKNOWN_OPERATION,
                f"The journal has no operation {operation_id[:80]!r}. list_operations shows the "
                "IDs.",
                outcome="unknown" if ours else "not_executed",
            )
        return _require_whole(operation)

    def spent_on(self, token_hash: str) -> Operation | None:
        spent = self.journal.spent_on(token_hash)
        return spent and self.get(spent.id)

    def recent(self, limit: int, offset: int) -> list[Operation]:
        """Newest first."""
        unlisted = self._unlisted()
        newest = unlisted[offset : offset + limit]
        saved = self.journal.recent(limit - len(newest), max(0, offset - len(unlisted)))
        return newest + [self._unsaved.get(each.id, each) for each in saved]

    def of_audio(self, digest: str, among_newest: int) -> list[Operation]:
        """The takes with this digest, newest first."""
        found = [*reversed(self._unsaved.values()), *self.journal.mentioning(digest, among_newest)]
        return [each for each in found if each.digest == digest]

    def count(self) -> int:
        return self.journal.count() + len(self._unlisted())

    def save(self, operation: Operation) -> None:
        """Never raises, as a full disk must not turn a known outcome into an error."""
        self._unsaved[operation.id] = self._just_saved = operation
        try:
            self._save_the_unsaved()
        except Refusal as refusal:
            log.error("%s", refusal.message)

    def add(self, operation_id: str, **found: Any) -> None:
        """Note what was found out about an operation after it ended."""
        if operation := self._find(operation_id):
            self.save(operation.model_copy(update=found))
            if "observed" in found:
                self._just_saved = None
            else:
                self._publish("operations")

    def begin(self, operation: Operation, token_hash: str | None, replacing: str | None) -> None:
        self._save_the_unsaved()
        self.journal.add(operation, token_hash, replacing)
        self.open[operation.id] = operation
        self._publish("operations")

    def link_changed(self) -> None:
        """Once another epoch is active and an operation's own is gone, so is its report."""
        if self._link.active is not None:
            for operation in list(self.open.values()):
                if self._link.device_of(operation.epoch) is None:
                    self._store(operation.model_copy(update={"lost": True}))
        self._wake()

    def _save_the_unsaved(self) -> None:
        for each in list(self._unsaved.values()):
            self.journal.update(each)
            del self._unsaved[each.id]

    def _unlisted(self) -> list[Operation]:
        """Takes that were kept while the journal could not be written, newest first."""
        return [each for each in reversed(self._unsaved.values()) if not self.journal.get(each.id)]

    def _find(self, operation_id: str) -> Operation | None:
        if self._just_saved and self._just_saved.id == operation_id:
            return self._just_saved
        held = self.open.get(operation_id) or self._unsaved.get(operation_id)
        return held or self.journal.get(operation_id)

    def _recover(self, device: Device, reports: list[Report]) -> None:
        for report in reports:
            self._hear(device, report)
        # It was only cut off while another device was active.
        for operation in self.journal.lost_in(device.epoch):
            if (known := self.get(operation.id)).lost:
                self._store(known.model_copy(update={"lost": False}))
        remembered = {report.id for report in reports}
        for operation in self.open.values():
            if operation.epoch == device.epoch and operation.id not in remembered:
                # It never arrived. The device spends the id and says so, which makes that certain.
                device.send({"t": "cancel", "id": operation.id, "evenIfRunning": False})

    def _hear(self, device: Device, report: Report) -> None:
        known = self._find(report.id)
        if known is None and report.restored and self.restored_intent:
            intent, now = self.restored_intent(report), self._clock.now()
            known = Operation(id=report.id, epoch=device.epoch, created_at=now, intent=intent)
        if known is not None and known.epoch == device.epoch:
            operation = known.hear(report, self._clock.now())
            for take in operation.takes():
                if self._find(take.id) is None:
                    take = self.with_places(take)
                    self.save(take)
                    self.on_stored(take)
            if operation is not known:
                operation = self.with_places(operation)
                self._store(operation)
                self.on_stored(operation)
                if report.final and report.wrote:
                    self.last_ended = report.id, self._link.mirror.serial
                    self._link.mirror.bump()
        if report.final and not self._unsaved:
            device.send({"t": "ack", "id": report.id})

    def _store(self, operation: Operation) -> None:
        self.save(operation)
        if operation.open:
            self.open[operation.id] = operation
        else:
            self.open.pop(operation.id, None)
        self._wake()
        self._publish("operations")

    def _wake(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()


def _require_whole(operation: Operation) -> Operation:
    if is_damaged(operation):
        raise Refusal(
            Code.JOURNAL_UNREADABLE,
            f"The journal's record of {operation.id} is damaged, so it may or may not have run. "
            "Read the Set to see. Other operations are not affected.",
            outcome="unknown",
        )
    return operation
