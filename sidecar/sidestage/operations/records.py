"""An operation as the journal keeps it, and the status that follows from it. No I/O."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from sidestage.errors import Code
from sidestage.live.messages import Report

Status = Literal[
    "applied",
    "pending_user_action",
    "pending_postconditions",
    "postconditions_failed",
    "outcome_unknown",
    "not_executed",
]

_STATUS: dict[str, Status] = {
    "queued": "pending_postconditions",
    "shown": "pending_user_action",
    "running": "pending_postconditions",
    "armed": "applied",
    "done": "applied",
    "failed": "postconditions_failed",
    "refused": "not_executed",
}
_IN_DOUBT = (Code.DEVICE_RESET, Code.NO_CLIP_YET)
"""The device stopped looking while Live may still have been at work."""
_CHORDS_LISTED = 16
_LISTED = ("lengthSeconds", "peakDb", "silent", "repeats")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class StoredUndo(Record):
    """How to take back one write step: the key and the fields of a record of `undo`."""

    kind: str
    data: dict[str, Any]
    step: int = -1


class Intent(Record):
    """All of a plan that must outlive the sidecar. The steps do not: they are never sent twice."""

    tool: str
    line: str
    plan: dict[str, Any]
    observed: dict[str, Any]
    """A template of the result."""
    evidence: list[str]
    undo: list[StoredUndo]
    permanent: dict[int, str]
    """By step, what revert cannot restore."""
    subjects: list[str]
    """IDs at which to look if the device's memory is lost."""
    take_count: int = 0
    rounds: list["Intent"] = []
    made: dict[int, dict[str, Any]] = {}
    """By each step that yields an object, where in time the plan puts it."""
    successors: dict[int, list[int | dict[str, int]]] = {}
    """By Live id, the ids or step results of what stands for that object afterwards."""
    restores: dict[int, str] = {}
    """By each step of a revert that brings back a warped clip, the fingerprint that it had."""


class Place(Record):
    """An object as the `index`th `among` those in a member of its owner. The Set has no owner."""

    owner: int = 0
    member: str = ""
    index: int = 0
    among: int = 1
    traits: dict[str, Any] = {}
    """Such as its name."""
    alone: bool = False
    """No other there had these traits."""
    beside: int = 0
    """The scene of a slot, or the return of a send."""


class Operation(Record):
    id: str
    epoch: str
    created_at: float
    intent: Intent
    arguments_hash: str = ""
    plan_hash: str = ""
    report: Report | None = None
    """The last word from the device."""
    lost: bool = False
    """Its device has reloaded, so no further report is expected."""
    observed: dict[str, Any] | None = None
    heard: dict[str, Any] | None = None
    """The key and chords of the take that it kept."""
    take: dict[str, Any] | None = None
    """That take's length and level, and the name of an earlier one that it `repeats`."""
    digest: str | None = None
    """Of that take's audio."""
    ended_at: float | None = None
    places: dict[int, Place | None] = {}
    """By Live id, where its objects were last seen. See `places`."""

    @property
    def reverts(self) -> list[str]:
        """The operations that this one takes back."""
        reverted = self.intent.observed.get("reverted", [])
        return [reverted] if isinstance(reverted, str) else list(reverted)

    def makes_object(self, step: int) -> bool:
        return step in self.intent.made or bool(self.report and step in self.report.fingerprints)

    def successors_of(self, live_id: int) -> list[int]:
        results = self.report.results if self.report else {}
        named = self.intent.successors.get(live_id, ())
        found = (each if isinstance(each, int) else results.get(each["$result"]) for each in named)
        return list(filter(None, found))

    @property
    def open(self) -> bool:
        return not self.lost and not (self.report and self.report.final)

    @property
    def armed(self) -> bool:
        return self.report is not None and self.report.state == "armed"

    @property
    def in_musical_time(self) -> bool:
        """Approved, and waiting or ramping as its plan's `timing` says."""
        return bool(self.report and self.report.state == "running" and "timing" in self.intent.plan)

    @property
    def status(self) -> Status:
        status = _STATUS[self.report.state] if self.report else "pending_postconditions"
        in_doubt = self.report and (self.report.code in _IN_DOUBT or self.report.goes_ahead)
        if status == "postconditions_failed" and in_doubt:
            return "outcome_unknown"
        return "outcome_unknown" if self.lost and status.startswith("pending") else status

    @property
    def take_name(self) -> str | None:
        kept = self.report.kept if self.report else []
        return kept[0].name if kept else self.intent.plan.get("name")

    def hear(self, report: Report, now: float) -> "Operation":
        """A final report is never replaced. One that comes after all ends the doubt."""
        if self.report and self.report.final:
            return self
        ended_at = now if report.final else None
        return self.model_copy(update={"report": report, "lost": False, "ended_at": ended_at})

    @property
    def is_stomped(self) -> bool:
        """Whether it is among another's `takes`, which the device numbers after a dot."""
        return "." in self.id

    def takes(self) -> list["Operation"]:
        """Each press of Keep is an operation of its own."""
        return [
            Operation(
                id=take.report.id,
                epoch=self.epoch,
                created_at=take.at / 1000,
                ended_at=take.at / 1000,
                intent=_with_line(self.intent.rounds[take.round], take.report),
                report=take.report,
            )
            for take in (self.report.takes if self.report else [])
        ]

    def summary(self) -> dict[str, Any]:
        summary = {
            "operationId": self.id,
            "time": timestamp(self.created_at),
            "tool": self.intent.tool,
            "summary": self.intent.line,
            "status": self.status,
        }
        if self.report and self.report.code:
            summary |= {"code": self.report.code, "message": self.report.message or ""}
        return summary | self.heard_in_brief()

    def heard_in_brief(self) -> dict[str, Any]:
        """For a list of takes."""
        take = self.take or {}
        brief = {key: take[key] for key in _LISTED if take.get(key)}
        if self.heard is None:
            return brief
        chords = [span["chord"] for span in self.heard["chords"]]
        more = ["..."] * (len(chords) > _CHORDS_LISTED)
        listed = " ".join(chords[:_CHORDS_LISTED] + more)
        doubt = {"unsure": True} if self.heard.get("unsure") else {}
        return brief | {"key": self.heard["key"], "chords": listed} | doubt


def _with_line(intent: Intent, report: Report) -> Intent:
    """Only the device knows where a stomped take went."""
    line = intent.line or report.line or ""
    return intent.model_copy(update={"line": line, "plan": intent.plan | {"summary": line}})


def timestamp(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
