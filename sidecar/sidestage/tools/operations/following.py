"""Running a plan, and following, cancelling, listing and reverting operations."""

from pydantic import Field

from sidestage.errors import Code, Refusal
from sidestage.operations.draft import Draft
from sidestage.operations.pipeline import START_SECONDS, WAIT_SECONDS
from sidestage.operations.records import Operation
from sidestage.operations.results import OUTPUT_SCHEMA
from sidestage.operations.reverting.plan import plan_revert, reverted_in
from sidestage.operations.tracker import Tracker
from sidestage.planning.arguments import Apply, Arguments, Offset, PlanArguments
from sidestage.planning.paging import page
from sidestage.planning.tool import Call, Json, control_tool

MAX_REVERTED = 64
_LOOKED_THROUGH = (10, 100, 1000)
"""The edits are mostly among the newest few operations, and each record takes a while to read."""


class Token(Arguments):
    confirmation_token: str = Field(description="confirmation.token of the plan; lasts 10 min.")


class OperationId(Arguments):
    operation_id: str


class Follow(OperationId):
    wait_seconds: float = Field(0, ge=0, description=f"Wait for a change, up to {WAIT_SECONDS}.")
    with_plan: bool = False


class Cancel(OperationId):
    apply: Apply = False


class Revert(PlanArguments):
    operation_id: str | None = None
    operation_ids: list[str] | None = Field(None, min_length=1, max_length=MAX_REVERTED)
    last: int | None = Field(None, ge=1, le=MAX_REVERTED)


class History(Arguments):
    limit: int = Field(20, ge=1, le=200)
    offset: Offset = 0
    rest: str | None = Field(None, description="cut.rest of any reply: list what it left out.")


@control_tool("Run a plan", read_only=False, destructive=True, output_schema=OUTPUT_SCHEMA)
async def apply_plan(call: Call, args: Token) -> Json:
    """Run any tool's plan, at most once, and verify it in Live. It waits up to 45 s if the
    performer must press Confirm. If pending_*, call get_operation; never plan it again. Repeating a
    token is safe: it gives the first outcome."""
    return await call.pipeline.run(args.confirmation_token, call.progress)


@control_tool("Follow an operation", read_only=True, output_schema=OUTPUT_SCHEMA)
async def get_operation(call: Call, args: Follow) -> Json:
    """The outcome of a run, in apply_plan's shape. Use it after a pending status or a lost reply,
    or to wait for the next take."""
    operation = call.pipeline.tracker.get(args.operation_id)
    first = _progress(operation)
    result = await call.pipeline.follow(
        args.operation_id,
        min(args.wait_seconds, WAIT_SECONDS),
        call.progress,
        # A press leads to the outcome within moments, and that is the change worth waiting for.
        until=lambda now: now.status != "pending_postconditions" and _progress(now) != first,
    )
    return result | ({"requested": operation.intent.plan} if args.with_plan else {})


def _progress(operation: Operation) -> tuple[str, int]:
    return operation.status, len(operation.report.takes) if operation.report else 0


@control_tool("Cancel an operation", read_only=False, output_schema=OUTPUT_SCHEMA)
async def cancel_operation(call: Call, args: Cancel) -> Json:
    """Withdraw a request, or stop its remaining steps. Error CANCELLED means that nothing ran. For
    armed takes it returns a plan to end them, which needs a press. revert_operation takes back what
    ran."""
    operation = call.pipeline.tracker.get(args.operation_id)
    if operation.armed and operation.open:

        async def end_takes(draft: Draft) -> Json:
            draft.ends = operation.id
            kept = len(operation.takes())
            draft.line = [f"{kept} of {operation.intent.take_count} kept"]
            return {"summary": f"END TAKES: {draft.line[0]}", "operationId": operation.id}

        return await call.pipeline.plan(
            "cancel_operation", end_takes, None, apply=args.apply, progress=call.progress
        )
    if operation.open:
        call.pipeline.withdraw(operation, even_if_running=True)
    return await call.pipeline.follow(operation.id, START_SECONDS, call.progress)


@control_tool(
    "Revert an operation",
    read_only=False,
    destructive=True,
    idempotent=False,
    output_schema=OUTPUT_SCHEMA,
)
async def revert_operation(call: Call, args: Revert) -> Json:
    """Plan the inverse of one operation, several, or the last N. It refuses if it sees an edit."""
    tracker = call.pipeline.tracker
    if [args.operation_id, args.operation_ids, args.last].count(None) != 2:
        raise Refusal(
            Code.INVALID_ARGUMENT,
            "Give one of operationId, operationIds, or last, which is a number of edits. "
            "list_operations shows the IDs.",
        )
    if args.last:
        operations = _last_edits(tracker, args.last)
    else:
        operations = [tracker.get(each) for each in args.operation_ids or [args.operation_id or ""]]
    # The tracker has the last word, should the journal have failed to take it.
    history = {each.id: each for each in tracker.journal.since([each.id for each in operations])}
    history |= {operation.id: operation for operation in operations}
    return await call.pipeline.plan(
        "revert_operation",
        lambda draft: plan_revert(draft, operations, list(history.values())),
        args.expected_state_version,
        apply=args.apply,
        progress=call.progress,
    )


def _last_edits(tracker: Tracker, count: int) -> list[Operation]:
    """Not reverts, what they took back, launches, or the takes that the musician kept."""
    for depth in _LOOKED_THROUGH:
        recent = tracker.recent(depth, 0)
        reverted = reverted_in(recent[::-1])
        edits = [each for each in recent if each.id not in reverted and _is_edit(each)]
        if len(edits) >= count:
            return edits[:count]
    raise Refusal(
        Code.NOTHING_TO_REVERT,
        f"last is {count}, and {len(edits)} recent edits have not been reverted. "
        "list_operations shows them.",
    )


def _is_edit(operation: Operation) -> bool:
    report, intent = operation.report, operation.intent
    if operation.reverts or operation.is_stomped or operation.status == "not_executed":
        return False
    # One that has not ended, or that deleted for good, must not let an older one take its turn.
    may_edit = bool(intent.undo) or intent.tool == "edit_set"
    return may_edit and (not (report and report.final) or bool(report.wrote))


@control_tool("List operations", read_only=True)
async def list_operations(call: Call, args: History) -> Json:
    """Operations of all agents and kept takes, newest first, with their status."""
    tracker = call.pipeline.tracker
    rows = [operation.summary() for operation in tracker.recent(args.limit, args.offset)]
    reply = page("operations", rows, args.offset, tracker.count())
    problem = call.link.status()["problem"]
    return reply | ({"problem": problem} if problem else {})
