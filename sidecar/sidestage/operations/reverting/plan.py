"""Planning the inverse of one or several operations, newest first, as one plan. Live's own undo
merges unrelated edits, so we never call it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from sidestage.errors import Code, Refusal
from sidestage.live.messages import Report
from sidestage.live.view import Node, Shape, shape
from sidestage.operations.draft import Draft, Name
from sidestage.operations.records import Operation, StoredUndo
from sidestage.operations.removal import remove
from sidestage.operations.reverting.fingerprints import (
    CONTENT,
    PLACE,
    WHOLE,
    compare,
    guard_unchanged,
    label_of,
    note_restored,
)
from sidestage.operations.reverting.inverses import FOR_GOOD, INVERSES, is_there, surviving
from sidestage.operations.reverting.lineage import Lineage
from sidestage.operations.reverting.undo import (
    RemoveMade,
    ids_in,
    load_undo,
    named_by,
    records_of,
    with_ids,
)
from sidestage.operations.steps import MAX_REVERT_STEPS
from sidestage.operations.template import fill

_MAX_SHOWN = 50
_MAX_CHANGES = 24
_MAX_NAMES = 320
_OF_THE_OBJECT = (Code.EDITED_SINCE, Code.GONE, Code.OVERLAP, Code.SLOT_NOT_EMPTY)


def reverted_in(history: list[Operation]) -> dict[str, Operation]:
    """By operation, the revert that has taken it back, unless that was itself taken back."""
    found: dict[str, Operation] = {}
    for operation in reversed(history):
        if operation.status == "applied" and operation.id not in found:
            found = dict.fromkeys(operation.reverts, operation) | found
    return found


async def plan_revert(
    draft: Draft, operations: list[Operation], history: list[Operation]
) -> dict[str, Any]:
    """`history` begins with the oldest of the operations, and has all that came after."""
    draft.most_steps = MAX_REVERT_STEPS
    wanted = {operation.id: operation for operation in operations}
    chosen = [wanted[each.id] for each in reversed(history) if each.id in wanted]
    lineage, reverted = Lineage(draft, history), reverted_in(history)
    standing = [
        each
        for each in history
        if records_of(each) and not (each.reverts or each.id in reverted or each.id in wanted)
    ]
    changes: list[str | None] = []
    lasting: list[str] = []

    @contextmanager
    def explaining(operation: Operation) -> Iterator[Report]:
        try:
            yield _require_ended(draft, operation, reverted.get(operation.id))
        except Refusal as refusal:
            raise _explained(refusal, operation, chosen, standing) from None

    for epoch, of_epoch in groupby(chosen, key=lambda operation: operation.epoch):
        run = list(of_epoch)
        for operation in run if epoch != draft.view.device.epoch else ():
            with explaining(operation):
                await lineage.find_again(operation)
        for operation in run:
            with explaining(operation) as report:
                changes += await _Inverse(draft, operation, report, lineage, standing).plan()
                lasting += _lasting(operation, report)
    lasting = list(dict.fromkeys(lasting))
    names = [operation.id for operation in chosen]
    if not draft.writes:
        why = " ".join(lasting) or "It left nothing in the Set to take back."
        if any(operation.takes() for operation in chosen):
            why += " Revert each take by its own operationId."
        raise Refusal(Code.NOTHING_TO_REVERT, f"{', '.join(names)} cannot be reverted. {why}")
    note_restored(draft)
    lines = [operation.intent.line for operation in chosen]
    several = len(chosen) > 1
    draft.line += [f"REVERT of {f'{len(chosen)}: ' * several}", Name("; ".join(lines)[:_MAX_NAMES])]
    draft.observed = {"reverted": names if several else names[0]}
    which = {"operationIds": names, "operations": lines} if several else {"operationId": names[0]}
    said = list(filter(None, changes))
    if len(said) > _MAX_CHANGES:
        said[_MAX_CHANGES - 1 :] = [f"And {len(said) - _MAX_CHANGES + 1} more."]
    return which | {"changes": said, "notRestored": lasting}


class _Inverse:
    """Of one operation, in the Set as the inverses of the later ones leave it."""

    def __init__(
        self,
        draft: Draft,
        operation: Operation,
        report: Report,
        lineage: Lineage,
        standing: list[Operation],
    ) -> None:
        self._draft = draft
        self._operation = operation
        self._report = report.model_copy(update={"epoch": operation.epoch})
        self._lineage = lineage
        self._standing = {each.id for each in standing}
        self._pieces: dict[int, list[int]] = {}

    async def plan(self) -> list[str | None]:
        draft, operation, report = self._draft, self._operation, self._report
        # A scene goes last, as its slots hold what the other records are about.
        records = sorted(records_of(operation), key=lambda stored: stored.data.get("last", False))
        self._pieces = await self._lineage.follow(operation, named_by(operation))
        followed = {
            step: self._pieces[result][0]
            for step, result in report.results.items()
            if operation.makes_object(step) and result in self._pieces
        }
        self._report = report.model_copy(update={"results": report.results | followed})
        await self._read_ahead(records)
        # Fingerprints were taken when the operation ended, so all are compared before any inverse.
        made = {each.step: ids_in(each, operation) for each in records if _removes_made(each)}
        await self._require_unedited({step: ids[0] for step, ids in made.items() if ids})
        lasting = [step for step in operation.intent.permanent if step in report.wrote]
        changes = []
        for stored in records:
            first = draft.next_step
            try:
                changes += await self._take_back(stored)
            except Refusal as refusal:
                # The operation itself may have gone on to delete what it had changed.
                deleted_by_it = refusal.code == Code.GONE and max([-1, *lasting]) > stored.step
                if not deleted_by_it or draft.next_step > first:
                    raise
                changes.append("Leave out a change to something that has been deleted.")
        return changes

    async def _read_ahead(self, records: list[StoredUndo]) -> None:
        wanted: dict[int, Shape] = {}
        for stored in records:
            for old in (
                ids_in(stored, self._operation) if (more := load_undo(stored).wanted()) else ()
            ):
                for piece in self._pieces[old]:
                    is_planned = self._draft.view.node(piece).is_planned
                    if not is_planned and await is_there(self._draft, piece):
                        wanted[piece] = wanted.get(piece, {}) | more
        await self._draft.view.survivors(wanted)

    async def _require_unedited(self, made: dict[int, int]) -> None:
        draft, fingerprints = self._draft, self._report.fingerprints
        pieces = [
            (step, await surviving(draft, piece))
            for step, old in made.items()
            for piece in self._pieces[old]
            if step in fingerprints and await is_there(draft, piece)
        ]
        await draft.view.load([node for _, node in pieces], shape("fingerprint"))
        for step, node in pieces:
            later = self._lineage.replaced_by(self._operation, made[step])
            if not any(each.id in self._standing for each in later):
                await compare(draft, node, fingerprints[step], WHOLE)
                continue
            # A later operation has moved or split it, and stays.
            draft.press = True
            await compare(draft, node, fingerprints[step], CONTENT)
            if placed := _fingerprint_from(later[-1], node):
                await compare(draft, node, placed, PLACE)

    async def _take_back(self, stored: StoredUndo) -> list[str | None]:
        named = ids_in(stored, self._operation)
        if _removes_made(stored):
            compared = stored.step in self._report.fingerprints
            pieces = [piece for old in named for piece in self._pieces[old]]
            return [await _remove(self._draft, piece, compared) for piece in pieces]
        firsts = {old: self._pieces[old][0] for old in named}
        undos = [undo := with_ids(stored, firsts)]
        if undo.needs_whole_clip and any(self._pieces[old][1:] for old in named):
            raise Refusal(
                Code.EDITED_SINCE,
                "The clip has been split or repeated since, and its pieces cannot each go back.",
            )
        for old in named if undo.for_each_piece else ():
            undos += [with_ids(stored, firsts | {old: new}) for new in self._pieces[old][1:]]
        return [await INVERSES[type(undo)](self._draft, self._report, each) for each in undos]


def _removes_made(stored: StoredUndo) -> bool:
    return stored.kind == RemoveMade.key


def _fingerprint_from(operation: Operation, node: Node) -> str | None:
    report = operation.report
    if report is None or operation.epoch != node.view.device.epoch:
        return None
    return {report.results.get(step): each for step, each in report.fingerprints.items()}.get(
        node.id
    )


async def _remove(draft: Draft, live_id: int, compared: bool) -> str | None:
    if not await is_there(draft, live_id):
        return None
    node = await surviving(draft, live_id)
    if not (compared or node.is_planned):
        return None
    guard_unchanged(draft, node)
    # The device would find out only midway that it is no longer as Sidestage made it.
    draft.press |= not node.is_planned and draft.view.is_changed(node)
    slots = (await node.load(shape("clip_slots"), observe=False)).children("clip_slots")
    await remove(draft, node, FOR_GOOD)
    draft.view.mark_deleted(*slots)
    return f"Delete {label_of(node)}."


def _lasting(operation: Operation, report: Report) -> list[str]:
    return [say for step, say in operation.intent.permanent.items() if step in report.wrote]


def _require_ended(draft: Draft, operation: Operation, revert: Operation | None) -> Report:
    report, epoch = operation.report, draft.view.device.epoch
    if operation.status == "not_executed":
        raise Refusal(Code.NOTHING_TO_REVERT, f"{operation.id} never ran, so it changed nothing.")
    # A Set that was reopened may be from before the revert.
    if revert and revert.epoch == epoch:
        raise Refusal(Code.NOTHING_TO_REVERT, f"{revert.id} has reverted {operation.id} already.")
    if report and report.final:
        return report
    if operation.epoch != epoch:
        raise Refusal(
            Code.DEVICE_RELOADED,
            "The device went away before that operation ended, so what it did is not known. "
            "get_operation shows what the Set holds now.",
        )
    raise Refusal(
        Code.STILL_OPEN, f"{operation.id} has not ended. Use get_operation or cancel_operation."
    )


def _explained(
    refusal: Refusal, operation: Operation, chosen: list[Operation], standing: list[Operation]
) -> Refusal:
    message, details = refusal.message, dict(refusal.details)
    if refusal.code == Code.DEVICE_RELOADED:
        details["replaced"] = _replaced(operation)
    later = [each.id for each in standing if each.created_at > operation.created_at]
    if later and refusal.code in _OF_THE_OBJECT:
        message += (
            f" If a later operation did that ({', '.join(later[:5])}), revert them together with "
            "operationIds."
        )
    if len(chosen) > 1:
        message = f"Nothing was reverted, because of {operation.id}: {message}"
        if newer := chosen.index(operation):
            message += f" The {newer} after it can be reverted without it."
        details["operationId"] = operation.id
    return Refusal(refusal.code, message, **details)


def _replaced(operation: Operation) -> dict[str, Any]:
    replaced = (load_undo(stored).replaced() for stored in operation.intent.undo)
    values = [each for each in replaced if each][:_MAX_SHOWN]
    report = operation.report or Report(id=operation.id, state="queued")
    return {"plan": operation.intent.plan, "values": fill(values, report)}
