"""Plan, run, wait and report: the same for every tool that writes."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from sidestage.clock import Clock
from sidestage.errors import Code, Refusal
from sidestage.live.link import RECONNECT_SECONDS, Link
from sidestage.live.view import View, with_view
from sidestage.operations import results
from sidestage.operations.draft import Draft
from sidestage.operations.forecast import press_forecast
from sidestage.operations.note_previews import NotePreview, note_previews
from sidestage.operations.pending_plans import PendingPlan, PendingPlans, sha256
from sidestage.operations.records import Intent, Operation
from sidestage.operations.reverting.lineage import noted_by
from sidestage.operations.reverting.places import PlaceKeeper
from sidestage.operations.template import describe, fill, foresee
from sidestage.operations.tracker import Tracker

log = logging.getLogger(__name__)

WAIT_SECONDS = 45
"""Some clients give up on a call after 60 s."""
START_SECONDS = 5
_PROGRESS_SECONDS = 2.0
_PREVIEWS_KEPT = 3

Planner = Callable[[Draft], Awaitable[dict[str, Any]]]
Progress = Callable[[float, float, str], Awaitable[None]]
AddHeard = Callable[[Operation, dict[str, Any]], Awaitable[dict[str, Any]]]
Inspect = Callable[[View, Intent], Awaitable[Any]]
Advise = Callable[[Draft], Awaitable[list[str]]]
"""Warnings about a finished plan that take further reads, for which no write should wait."""


class Claim(NamedTuple):
    """What a caller says that a token is for."""

    arguments_hash: str
    plan_hash: str | None


class Pipeline:
    def __init__(
        self,
        tracker: Tracker,
        link: Link,
        clock: Clock,
        inspect: Inspect,
        add_heard: AddHeard,
        advise: Advise,
    ) -> None:
        self.tracker = tracker
        self.previews: dict[str, list[NotePreview]] = {}
        """By operation: of those that are open, and the newest few others that had notes."""
        self._places = PlaceKeeper(tracker, link.mirror)
        self._link = link
        self._clock = clock
        self._inspect = inspect
        self._add_heard = add_heard
        self._advise = advise
        self._pending = PendingPlans(tracker.journal)

    async def plan(
        self,
        tool: str,
        planner: Planner,
        expected: int | None,
        arguments_hash: str = "",
        *,
        apply: bool = False,
        progress: Progress | None = None,
    ) -> dict[str, Any]:
        """The plan and its token or, with `apply`, the result of running it."""

        async def plan_on(view: View, *, assume: bool = False) -> tuple[Draft, PendingPlan]:
            draft, details = await self._draft(view, planner, expected, apply, assume)
            program = draft.program()
            if not apply:
                forecast, advice = await asyncio.gather(
                    press_forecast(view, program), self._advice(draft)
                )
                details = details | forecast
                draft.warnings += advice
            intent = draft.intent(tool, details).model_copy(update=noted_by(draft.view))
            previews = note_previews(draft.view, program)
            return draft, PendingPlan(intent, program, view.device.epoch, arguments_hash, previews)

        draft, planned = await with_view(self._link, partial(plan_on, assume=apply))
        if not apply:
            confirmation = self._pending.issue(planned, self._clock.now())
            return {"dryRun": True, "plan": planned.intent.plan, "confirmation": confirmation}
        result = await self._run_at_once(draft, planned, progress)
        if draft.view.assumed and "error" in result and "operationId" in result:
            report = self.tracker.get(result["operationId"]).report
            if report and report.outdated:
                draft, planned = await with_view(self._link, plan_on)
                return await self._run_at_once(draft, planned, progress, replacing=report.id)
        return result

    async def _run_at_once(
        self,
        draft: Draft,
        planned: PendingPlan,
        progress: Progress | None,
        replacing: str | None = None,
    ) -> dict[str, Any]:
        # It starts once the batch has been sent, and its reads travel right behind that.
        advising = asyncio.create_task(self._advice(draft))
        try:
            if self._link.active is None:
                await self._link.ready()
            result = await self._see_through(self._send(planned, None, replacing), progress)
            if "error" not in result and (advice := await advising):
                result["warnings"] = [*result.get("warnings", ()), *advice]
            return result
        finally:
            advising.cancel()
            draft.view.rest()

    async def _advice(self, draft: Draft) -> list[str]:
        try:
            return await self._advise(draft)
        except Refusal:
            return []
        except Exception:
            log.exception("Could not look for warnings")
            return []

    async def _draft(
        self, view: View, planner: Planner, expected: int | None, apply: bool, assume: bool
    ) -> tuple[Draft, dict[str, Any]]:
        mirror = view.mirror
        if expected is not None and not mirror.floor <= expected <= mirror.version:
            why = (
                "has not been given out"
                if expected > mirror.version
                else "is from before the device or the sidecar restarted"
            )
            raise Refusal(
                Code.STALE,
                f"stateVersion {expected} {why}. Read what you need again, and pass that "
                "reply's stateVersion.",
                stateVersion=mirror.version,
            )
        draft = Draft(view, expected)
        draft.view.more_follows, draft.view.may_assume = apply, assume
        try:
            try:
                details = await planner(draft)
            finally:
                draft.view.may_assume = False
                # If an ID has shifted, any other complaint is about the wrong object.
                draft.require_same_objects()
        except Exception:
            draft.view.rest()
            if not draft.view.assumed:
                raise
            # Only the device tests assumed values, so no refusal may rest on them.
            anew = View(view.link, view.device, since=view.opened)
            return await self._draft(anew, planner, expected, apply, assume=False)
        if view.device.mode == "locked":
            draft.warnings.append("The device is Locked, and will refuse this until that changes.")
        return draft, details

    async def run(
        self, token: str, progress: Progress | None, claim: Claim | None = None
    ) -> dict[str, Any]:
        """A token that is already spent gives its operation's outcome, and runs nothing."""
        token_hash = sha256(token)
        if self._link.active is None and self.tracker.spent_on(token_hash) is None:
            # Whether the token may have run matters more than that Live is away.
            self._pending.require_accounted_for(token)
            await self._link.ready()
        # Nothing is awaited from here until the token is spent, so two callers cannot both run it.
        if spent := self.tracker.spent_on(token_hash):
            _require_match(claim, spent)
            return await self.follow(spent.id, WAIT_SECONDS, progress)
        pending = self._pending.find(token, self._clock.now())
        _require_match(claim, pending)
        operation = self._send(pending, token_hash)
        self._pending.spend(token)
        return await self._see_through(operation, progress)

    async def _see_through(self, operation: Operation, progress: Progress | None) -> dict[str, Any]:
        try:
            return await self.follow(operation.id, WAIT_SECONDS, progress, _is_set_going)
        except asyncio.CancelledError:
            self.withdraw(operation, even_if_running=False)
            raise

    def withdraw(self, operation: Operation, *, even_if_running: bool) -> None:
        if device := self._link.device_of(operation.epoch):
            device.send({"t": "cancel", "id": operation.id, "evenIfRunning": even_if_running})

    async def follow(
        self,
        operation_id: str,
        seconds: float,
        progress: Progress | None = None,
        until: Callable[[Operation], bool] = lambda operation: operation.armed,
    ) -> dict[str, Any]:
        """The result, once the operation has ended, `until` holds or the time is up."""
        began = linked_at = self._clock.now()
        serial = self._link.mirror.serial
        while True:
            changed, operation = self.tracker.changed, self.tracker.get(operation_id)
            now = self._clock.now()
            linked = self._link.device_of(operation.epoch) is not None
            # With the link down, what we last heard may be out of date, so wait for its return.
            left = began + seconds - now if linked else linked_at + RECONNECT_SECONDS - now
            if not operation.open or left <= 0 or (linked and until(operation)):
                # The device reports a turn after its last write, so that message is as good as a
                # read of our own, unless it is older than this call.
                ended, ended_in = self.tracker.last_ended
                since = ended_in - 1 if ended == operation_id and ended_in > serial else None
                return await self._result(operation, linked, since)
            if progress and (operation.status == "pending_user_action" or now - began > 1):
                waits_for = (
                    "Confirm on the device" if operation.status == "pending_user_action" else "Live"
                )
                await progress(now - began, max(seconds, now - began), f"Waiting for {waits_for}")
            await self._clock.wait(changed, min(left, _PROGRESS_SECONDS))
            if linked:
                linked_at = self._clock.now()

    def _send(
        self, pending: PendingPlan, token_hash: str | None, replacing: str | None = None
    ) -> Operation:
        device = self._link.active
        if device is None or device.epoch != pending.epoch:
            raise Refusal(
                Code.STALE, "The device has reloaded since the plan. Read the Set and plan again."
            )
        now = self._clock.now()
        operation = Operation(
            id=f"op-{secrets.token_hex(6)}",
            epoch=pending.epoch,
            created_at=now,
            intent=pending.intent,
            arguments_hash=pending.arguments_hash,
            plan_hash=pending.plan_hash,
        )
        self.tracker.begin(operation, token_hash, replacing)
        if pending.previews:
            ended = [each for each in self.previews if each not in self.tracker.open]
            for each in ended[:-_PREVIEWS_KEPT]:
                del self.previews[each]
            self.previews[operation.id] = pending.previews
        batch = {"id": operation.id, "startBy": (now + START_SECONDS) * 1000, **pending.program}
        device.send({"t": "run", "batch": batch, "describe": foresee(pending.intent.observed)})
        return operation

    async def _result(
        self, operation: Operation, linked: bool, since: int | None
    ) -> dict[str, Any]:
        observed = operation.observed
        if observed is None:
            observed = await self._observe(operation, since)
        return results.result(operation, await self._add_heard(operation, observed), linked=linked)

    async def _observe(self, operation: Operation, since: int | None) -> dict[str, Any]:
        """The verdict is the device's. This only adds detail, so its failure changes no status."""
        report, intent, device = operation.report, operation.intent, self._link.active
        if operation.status == "not_executed" or operation.status.startswith("pending"):
            return {}
        view = View(self._link, device, since=since) if device else None
        if report is None or operation.status == "outcome_unknown":
            found = await self._inspect(view, intent) if view else None
            return {"stateVersion": self._link.mirror.version, "nowInSet": found}
        filled = fill(intent.observed, report)
        if intent.rounds:
            filled |= results.standing(operation)
        if report.state == "failed":
            filled |= {"error": report.message, "verificationError": report.message}
        try:
            if view is None or view.device.epoch != operation.epoch:
                raise Refusal(Code.NOT_CONNECTED, "The device that ran it is gone.")
            observed = {"stateVersion": 0, **await describe(filled, view)}
        except Exception as failure:
            if not isinstance(failure, Refusal):
                log.exception("Could not describe the result of %s", operation.id)
            known = await describe(filled, None) | {"observationError": str(failure)}
            return {"stateVersion": self._link.mirror.version, **known}
        observed["stateVersion"] = view.version
        if report.final:
            # The outcome is in the journal already, so the reply need not wait for its detail.
            note = partial(self.tracker.add, operation.id, observed=observed)
            asyncio.get_running_loop().call_soon(note)
        return observed


def _is_set_going(operation: Operation) -> bool:
    """An agent need not sit through the bars of a fade."""
    return operation.armed or operation.in_musical_time


def _require_match(claim: Claim | None, planned: PendingPlan | Operation) -> None:
    if claim is None:
        return
    if claim.arguments_hash != planned.arguments_hash:
        raise Refusal(
            Code.PLAN_MISMATCH,
            "That token belongs to a plan with other arguments. Repeat the plan's arguments "
            "exactly, or call apply_plan with the token alone.",
        )
    if claim.plan_hash not in (None, planned.plan_hash):
        raise Refusal(
            Code.PLAN_MISMATCH,
            "planHash is not that of the token's plan. Copy it, or leave it out.",
        )
