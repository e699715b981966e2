"""Programs of steps, and the batch in which one is sent to the device."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from sidestage.live.assumptions import MOST_ASSUMED
from sidestage.operations.steps import (
    MAX_REVERT_STEPS,
    CheckStep,
    Columns,
    ConsultStep,
    DelayStep,
    Fields,
    GetStep,
    Guard,
    Index,
    KeepStep,
    Loops,
    PrepareTakesStep,
    Record,
    Ref,
    Write,
)
from sidestage.operations.timed_steps import ForkStep, StopTakesStep, WaitStep, WhenStep

MAX_CUES = 256
LoopHarm = Literal["CLEARS LOOP", "OVERWRITES LOOP", "UNDOES OVERDUB", "HALVES LOOP"]

AnyStep = Annotated[
    Write
    | KeepStep
    | PrepareTakesStep
    | CheckStep
    | GetStep
    | ConsultStep
    | DelayStep
    | WaitStep
    | ForkStep
    | WhenStep
    | StopTakesStep,
    Field(discriminator="op"),
]


@dataclass(frozen=True, slots=True)
class Name(Record):
    """A part of the performer's line that the device may shorten."""

    name: str


def as_text(line: list[str | Name]) -> str:
    return "".join(part if isinstance(part, str) else part.name for part in line)


@dataclass(frozen=True, slots=True)
class CleanUp(Record):
    """Once the write `after` has reached Live, the steps from `first` to `last` run even if the
    program fails or is cancelled before them. They are guarded and judged like any other.
    With `if_halted` they run only after a cancel or a lock, when nothing has gone wrong. With
    `takes_back_from` they run only if a step from that one on fails, and remove the device that
    `after` has just made."""

    after: Index
    first: Index
    last: Index
    if_halted: bool | None = None
    takes_back_from: Index | None = None


@dataclass(frozen=True, slots=True)
class StandIn(Record):
    """From the write `after` on, a temporary clip holds what the `original` no longer plays."""

    original: Ref
    after: Index


@dataclass(frozen=True, slots=True)
class Temporary(Record):
    """A clip that the step `made` makes, `lands` copies to its place, and `removed` deletes.

    If the program ends early, the clip is removed all the same. One that stands in for another is
    first given its place, and is kept if that fails and the original is gone.
    """

    made: Index
    removed: Index
    lands: Index | None = None
    stands_in: StandIn | None = None


Guards = Annotated[list[Guard], Field(max_length=MAX_REVERT_STEPS)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Program(Record):
    line: list[str | Name]
    guards: Guards
    steps: Annotated[list[AnyStep], Field(max_length=MAX_REVERT_STEPS)]
    tables: list[Columns]
    clean_ups: Annotated[list[CleanUp], Field(max_length=MAX_REVERT_STEPS)] | None = None
    temporaries: Annotated[list[Temporary], Field(max_length=MAX_REVERT_STEPS)] | None = None


@dataclass(frozen=True, slots=True)
class StandingPlan(Record):
    """Arms the Keep and Hand Over pedals, for `count` takes of each Looper."""

    count: Annotated[int, Field(ge=1)]
    loops: Loops


@dataclass(frozen=True, slots=True)
class Need(Record):
    """An object that a cue names, and what to call it if it is gone."""

    on: Ref
    name: str


@dataclass(frozen=True, slots=True)
class LooperUse(Record):
    on: Ref
    does: Literal["record", "clear", "hand_over"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Cue(Program):
    """A program for the Next pedal. `may` gives, by step, the panel's word for what it may destroy,
    which the performer reads before confirming the list. `begins` is the wait for its launch.
    `actions` and `loopers` only describe it, for whoever reads the list later."""

    song: str
    name: str
    needs: list[Need]
    may: list[tuple[Index, LoopHarm]]
    begins: Index | None = None
    actions: list[Fields]
    loopers: list[LooperUse]


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch(Program):
    """A program with what the device needs to approve it. No field can spare a batch its press.

    `start_by` is in Unix milliseconds. `press` asks for a press even in Studio mode. `ends` is the
    id of a standing plan to end. The press of a `scratch` batch also covers each later `trial` of
    the self-test that stays inside the tracks that it makes.
    """

    id: str = ""
    start_by: float = 0
    press: bool | None = None
    standing: StandingPlan | None = None
    ends: str | None = None
    scratch: bool | None = None
    trial: bool | None = None
    stops: Literal["some", "all"] | None = None
    """It only stops something, so it waits in no queue. "all" also ends what waits or ramps."""
    cues: Annotated[list[Cue], Field(max_length=MAX_CUES)] | None = None
    """The set list, in place of any other."""
    next_cue: Index | None = None
    assumed: Annotated[list[tuple[int, str, Any]], Field(max_length=MOST_ASSUMED)] | None = None
    """Values that the plan took from an earlier call, by object and member."""


@cache
def batch_adapter() -> TypeAdapter[Batch]:
    return TypeAdapter(Batch)


def to_wire(batch: Batch) -> dict[str, Any]:
    """Without `id` and `startBy`, which are known only when it is sent."""
    wire: dict[str, Any] = batch_adapter().dump_python(
        batch, by_alias=True, exclude_none=True, exclude={"id", "start_by"}
    )
    return wire
