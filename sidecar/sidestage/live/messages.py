"""What the device says over the link."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel

from sidestage.errors import Code

Mode = Literal["stage", "studio", "locked"]


class Message(BaseModel):
    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, defer_build=True
    )


class Launch(Message):
    song_time: float
    offset: float
    """In beats from the loop's top."""
    in_phase: bool


class Kept(Message):
    """One take. `looper` is the name of its Looper's track, and `at` is in Unix milliseconds."""

    clip: int = 0
    looper_id: int = 0
    looper: str = ""
    track: str = ""
    scene: int = 0
    name: str = ""
    file: str = ""
    beats: float = 0
    at: float = 0
    song_time: float = 0
    launch: Launch | None = None
    stopped: bool = False
    cleared: bool = False
    discarded: bool = False

    @property
    def is_verified(self) -> bool:
        return bool(self.file and self.beats)

    @property
    def is_launched(self) -> bool:
        return self.launch is not None

    @property
    def is_in_phase(self) -> bool:
        return self.launch is not None and self.launch.in_phase


class Armed(Message):
    """A Looper of a standing plan and its takes track, by their Live ids."""

    looper: int
    track: int
    count: int
    left: int


class Take(Message):
    round: int
    at: float
    report: "Report"


class Report(Message):
    """The device's account of one operation. `step` counts the steps that have passed."""

    id: str
    epoch: str | None = None
    """In which it was sent. Reports outlive Live's reset of the device."""
    state: Literal["queued", "shown", "running", "armed", "done", "failed", "refused"]
    wrote: list[int] = []
    results: dict[int, Any] = {}
    prints: dict[int, str] = {}
    step: int = 0
    code: str | None = None
    message: str | None = None
    actual: Any = None
    line: str | None = None
    shown_until: float | None = None
    takes: list[Take] = []
    kept: list[Kept] = []
    loopers: list[Armed] = []
    problems: list[str] = []
    restored: bool = False
    """The device armed it by itself, from what was saved with the Set."""
    goes_ahead: Literal["launch", "loop", "tempo"] | None = None
    """It was stopped, but Live has been given something that cannot be withdrawn."""
    outdated: bool = False
    """It was refused at once, as a value that its plan assumed does not hold."""

    @property
    def fingerprints(self) -> dict[int, str]:
        """Of what each step made. Users' journals hold them under the shorter key."""
        return self.prints

    @property
    def final(self) -> bool:
        return self.state in ("done", "failed", "refused")


class Look(Message):
    """The device's look for the Remote Script that the marker with this stamp announced."""

    stamp: str
    found: bool


class PanelTexts(Message):
    """What the device's panel reads."""

    request: str = ""
    result: str = ""
    light: str = ""
    is_outcome: bool = False
    """An operation's report says as much as the result does."""
    at: float = 0
    """When the result was shown, in Unix milliseconds."""
    takes: str = ""
    """How many are kept, of how many."""
    armed: bool = False
    waits: str = ""
    """The cues and requests that wait or fade."""


class Status(Message):
    t: Literal["status"]
    mode: Mode
    pedal: bool
    look: Look | None = None


class Hello(Message):
    """Every version of the device must open with this much, so that a mismatch shows."""

    t: Literal["hello"]
    version: str = Field(max_length=64)
    problem: str | None = Field(None, max_length=1000)
    """Why the device could not start. Such a hello has nothing more, except perhaps `live`."""
    live: Any = None


class Introduction(Message):
    """The rest of a hello from a device of our own version."""

    epoch: str = Field(min_length=1, max_length=64)
    song: int
    device: int = 0
    live: str = Field(pattern=r"^[0-9]{1,4}\.[0-9]{1,4}$")
    mode: Mode
    pedal: bool
    look: Look | None = None
    reports: list[Report]
    panel: PanelTexts = Field(default_factory=PanelTexts)


class Failure(Message):
    code: Code
    message: str


class Turn(Message):
    """All that the device learnt and did in one turn of Live's main thread."""

    t: Literal["turn"]
    facts: list[Any]
    reads: list[tuple[int, Failure | None]]
    replies: dict[int, dict[str, Any]] = {}
    """What the Remote Script answered, by the number of the read."""
    reports: list[Report]
    panel: PanelTexts | None = None
    """Only if it has changed."""


class Check(Message):
    """May a Looper be cleared in favour of this file?"""

    t: Literal["check"]
    file: str


class Malformed(Message):
    t: Literal["malformed"]
    message: str


Incoming = Hello | Status | Turn | Check | Malformed
INCOMING: TypeAdapter[Incoming] = TypeAdapter(
    Annotated[Incoming, Field(discriminator="t")], config=ConfigDict(defer_build=True)
)
