"""Declaring a tool. Its name is its function's, and its description is the docstring."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Literal, NamedTuple, get_type_hints

from sidestage.clock import Clock
from sidestage.live.link import Link
from sidestage.operations.draft import Draft
from sidestage.operations.pipeline import Pipeline, Progress
from sidestage.operations.results import OUTPUT_SCHEMA
from sidestage.planning.arguments import Arguments, input_schema
from sidestage.planning.song.ruler import guard_positions

Json = dict[str, Any]
Body = Callable[[Any, Any], Awaitable[Json]]


class Call(NamedTuple):
    """What a control tool works with."""

    link: Link
    pipeline: Pipeline
    clock: Clock
    progress: Progress | None


@dataclass(frozen=True)
class Tool:
    kind: Literal["read", "plan", "control"]
    body: Body
    title: str
    read_only: bool
    destructive: bool = False
    idempotent: bool = True
    output_schema: Json | None = None
    more: str = ""
    """Text that follows the docstring in the description."""

    @property
    def name(self) -> str:
        return self.body.__name__

    @property
    def description(self) -> str:
        return f"{' '.join((self.body.__doc__ or '').split())}\n{self.more}".strip()

    @cached_property
    def arguments(self) -> type[Arguments]:
        model: type[Arguments] = get_type_hints(self.body)["args"]
        return model

    @cached_property
    def input_schema(self) -> Json:
        return input_schema(self.arguments)


def read_tool(title: str) -> Callable[[Body], Tool]:
    """For `async (view, args)`. The reply gains `stateVersion`. While the values that it read
    stay observed and unchanged it is served again as it is, so it must depend on nothing else."""
    return lambda body: Tool("read", body, title, read_only=True)


def plan_tool(title: str, *, destructive: bool = True, more: str = "") -> Callable[[Body], Tool]:
    """For `async (draft, args)` with `PlanArguments`. It gives the plan's details, and may be
    called again if the Set shifts under it. Only a tool that adds alone is not `destructive`."""

    def declare(body: Body) -> Tool:
        @wraps(body)
        async def plan(draft: Draft, args: Arguments) -> Json:
            details = await body(draft, args)
            await guard_positions(draft)
            return details

        return Tool("plan", plan, title, False, destructive, False, OUTPUT_SCHEMA, more)

    return declare


def control_tool(title: str, **traits: Any) -> Callable[[Body], Tool]:
    """For `async (call, args)`, which works with Live closed too."""
    return lambda body: Tool("control", body, title, **traits)
