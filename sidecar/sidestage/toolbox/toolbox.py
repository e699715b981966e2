"""The sidecar without its servers: the link, the journal and the tools, behind one `call`."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, Self

from pydantic_core import to_json

from sidestage.clock import Clock
from sidestage.errors import Code, Refusal
from sidestage.home import Home
from sidestage.live.link import Device, Link
from sidestage.live.mirror import Mirror, Use
from sidestage.live.view import View, with_view
from sidestage.operations.journal import Journal
from sidestage.operations.pending_plans import sha256
from sidestage.operations.pipeline import Claim, Pipeline, Progress
from sidestage.operations.programs import batch_adapter
from sidestage.operations.records import Intent, Operation
from sidestage.operations.results import error
from sidestage.operations.tracker import Tracker
from sidestage.planning.arguments import Arguments, DirectArguments, PlanArguments, parse
from sidestage.planning.clips.audibility import silent_clips
from sidestage.planning.paging import MAX_REPLY
from sidestage.planning.tool import Call, Json, Tool
from sidestage.toolbox.catalog import TOOLS, UNLISTED
from sidestage.toolbox.evidence import inspect
from sidestage.toolbox.long_replies import LongReplies
from sidestage.toolbox.skeleton import Skeleton
from sidestage.tools.loopers.take_hearing import TakeHearing
from sidestage.tools.operations.following import History

log = logging.getLogger(__name__)

_CHARACTERS_KEPT = 500_000
"""Of replies. With its data, a reply takes some ten bytes of memory for each."""
_PREPARE_AFTER = 2.0
"""Seconds. By then the client has its tool list, and its agent has yet to think of a write."""
_RUN_FIELDS = {"apply", "dry_run", "confirmation_token", "plan_hash"}


class Reply(NamedTuple):
    data: Json
    text: str
    is_error: bool

    @classmethod
    def of(cls, data: Json) -> "Reply":
        return cls(data, to_json(data).decode(), "error" in data)


class Toolbox:
    tools = TOOLS

    def __init__(self, home: Home, clock: Clock | None = None) -> None:
        self._clock = clock = clock or Clock()
        self.journal = Journal(home.journal_file)
        # Counted from the time in milliseconds, so that no restart repeats one, whatever the disk.
        self.mirror = Mirror(count(int(clock.now() * 1000)).__next__)
        self.link = Link(self.mirror, clock, self._publish, home.path)
        self.tracker = Tracker(self.journal, self.link, clock, self._publish)
        self._takes = TakeHearing(self.link, self.tracker)
        self.pipeline = Pipeline(
            self.tracker, self.link, clock, inspect, self._takes.add_to, silent_clips
        )
        self._long_replies = LongReplies()
        self._by_name = {tool.name: tool for tool in (*TOOLS, *UNLISTED)}
        self._subscribers: list[Callable[[str], None]] = []
        self._skeleton = Skeleton()
        self._restructured = asyncio.Event()
        self._replies: dict[tuple[str, str], tuple[int, Use, Reply, list[Callable[[], bool]]]] = {}
        self._characters = 0
        self._agent_is_near = False
        self._warmed: Device | None = None
        self._warming: asyncio.Task[Reply] | None = None
        self._calls = 0

    async def __aenter__(self) -> Self:
        self._observer = asyncio.create_task(self._keep_skeleton_observed())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._observer.cancel()
        if self._warming:
            self._warming.cancel()
        self._takes.close()
        self.journal.close()

    @property
    def idle(self) -> bool:
        return self.link.active is None and self._calls == 0

    def subscribe(self, callback: Callable[[str], None]) -> Callable[[], None]:
        """The topics are "set", "loopers", "operations" and "device"."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    def expect_agent(self) -> None:
        """From now on, read the overview as each device connects. An agent asks for that first,
        and seconds later. It costs Live what that first call would, and no more."""
        if not self._agent_is_near:
            self._agent_is_near = True
            asyncio.get_running_loop().call_later(_PREPARE_AFTER, _prepare_for_writes)
            self._restructured.set()

    async def call(self, name: str, arguments: Any, progress: Progress | None = None) -> Reply:
        """Never raises: every failure is a structured error."""
        reply = await self._answer(name, arguments, progress)
        if len(reply.text) > MAX_REPLY:
            return Reply.of(self._long_replies.cut(reply.text))
        return reply

    async def _answer(self, name: str, arguments: Any, progress: Progress | None) -> Reply:
        tool = self._by_name.get(name)
        self._calls += 1
        may_write = False
        try:
            if tool is None:
                known = ", ".join(each.name for each in TOOLS)
                raise Refusal(Code.UNKNOWN_TOOL, f"There is no tool {name[:80]!r}. Use: {known}.")
            args = parse(tool.arguments, arguments or {})
            if isinstance(args, History) and args.rest:
                return Reply.of(self._long_replies.rest(args.rest, args.offset))
            if tool.kind == "read":
                return await self._read(tool, args)
            may_write = _runs(args) if isinstance(args, PlanArguments) else not tool.read_only
            if tool.kind == "plan" and isinstance(args, PlanArguments):
                return Reply.of(await self._plan_or_run(tool, args, progress))
            return Reply.of(
                await tool.body(Call(self.link, self.pipeline, self._clock, progress), args)
            )
        except Refusal as refusal:
            message = refusal.message[:4000].encode(errors="replace").decode()
            return Reply.of(error(refusal.code, message, **refusal.details))
        except Exception:
            log.exception("%s failed", name)
            outcome = "unknown" if may_write else "not_executed"
            message = "Sidestage failed; its log has the details. list_operations shows what ran."
            return Reply.of(error(Code.INTERNAL_ERROR, message, outcome))
        finally:
            self._calls -= 1

    async def _read(self, tool: Tool, args: Arguments) -> Reply:
        if tool.name == "get_set" and self._warming is not asyncio.current_task():
            # Reading it ahead as well would ask Live for every value twice.
            self._warmed = self.link.active
            if self._warming:
                self._warming.cancel()
        key = (tool.name, args.model_dump_json())
        kept = self._replies.get(key)
        if kept and kept[0] == self.mirror.stamp and all(holds() for holds in kept[3]):
            kept[1].at = self.mirror.serial + 0.5
            return kept[2]

        async def read(view: View) -> Reply:
            if tool.name == "get_set":
                await self._skeleton.outline(view)
            stamp = self.mirror.stamp
            data = await tool.body(view, args)
            reply = Reply.of({"stateVersion": view.version, **data})
            if view.all_current and stamp == self.mirror.stamp:
                self._characters += len(reply.text)
                if self._characters > _CHARACTERS_KEPT:
                    self._replies.clear()
                    self._characters = len(reply.text)
                self._replies[key] = (stamp, view.use, reply, view.lasts_while)
            return reply

        return await with_view(self.link, read)

    async def _plan_or_run(
        self, tool: Tool, args: PlanArguments, progress: Progress | None
    ) -> Json:
        digest = ""
        if isinstance(args, DirectArguments):
            # A token that is spent at once never comes back with arguments to compare.
            if args.apply and args.confirmation_token is None:
                digest = sha256(tool.name)
            else:
                digest = sha256(tool.name + args.model_dump_json(exclude=_RUN_FIELDS))
            if args.apply and args.dry_run and "dry_run" in args.model_fields_set:
                raise Refusal(Code.INVALID_ARGUMENT, "Pass apply:true or dryRun:true, not both.")
            if _runs(args) and args.confirmation_token is not None:
                claim = Claim(digest, args.plan_hash)
                return await self.pipeline.run(args.confirmation_token, progress, claim)
            if not (args.dry_run or args.apply):
                raise Refusal(
                    Code.TOKEN_REQUIRED,
                    "dryRun:false needs the confirmationToken of a plan. To plan and run in one "
                    "call, pass apply:true instead.",
                )
        return await self.pipeline.plan(
            tool.name,
            lambda draft: tool.body(draft, args),
            args.expected_state_version,
            digest,
            apply=args.apply,
            progress=progress,
        )

    def _publish(self, topic: str) -> None:
        if topic == "structure":
            self._restructured.set()
            return
        if topic == "device":
            self.tracker.link_changed()
        for callback in list(self._subscribers):
            callback(topic)

    async def _keep_skeleton_observed(self) -> None:
        while await self._restructured.wait():
            self._restructured.clear()
            if self.link.active is None:
                continue
            with suppress(Refusal):
                await with_view(self.link, self._skeleton.observe)
                if self._agent_is_near and self._warmed is not self.link.active:
                    self._warmed = self.link.active
                    self._warming = asyncio.create_task(self.call("get_set", {}))


def _prepare_for_writes() -> None:
    """Start-up leaves these unbuilt, and the show's first launch should not wait 25 ms for them."""
    batch_adapter()
    for model in (Intent, Operation):
        model.model_rebuild()


def _runs(args: PlanArguments) -> bool:
    return args.apply or (isinstance(args, DirectArguments) and not args.dry_run)
