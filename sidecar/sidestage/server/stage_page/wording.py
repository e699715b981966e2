"""The page's words for the link, the mode and the operations. No I/O.

A `tone` picks a colour and a shape in the style sheet. Each has a word beside it as well.
"""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime

from sidestage.errors import Code
from sidestage.live.messages import PanelTexts
from sidestage.operations.records import Operation, Status
from sidestage.server.wire import Json

SHOWN_SECONDS = 120
"""How long the device shows a request."""

ANSWER_SECONDS = 5
"""How long the answer to a press has the headline."""

_SHORT_LINE = 30
_LONGEST_VERDICT = 20
_LONGEST_HINT = 200
_LIGHTS = {"waiting": "running", "kept": "done", "failed": "failed"}
_MODES = {
    "stage": "Every change needs a press",
    "studio": "Harmless changes run without a press",
    "locked": "Every change is refused",
}
_OUTCOMES: dict[Status, tuple[str, str]] = {
    "applied": ("done", "Done"),
    "postconditions_failed": ("failed", "Failed"),
    "not_executed": ("skipped", "Not run"),
}
_REFUSALS: dict[str, str] = {
    Code.CONFIRMATION_REJECTED: "Rejected",
    Code.EXPIRED: "Expired",
    Code.CANCELLED: "Cancelled",
}
_FATES: dict[Status, str] = {
    "applied": "Written",
    "postconditions_failed": "Failed",
    "not_executed": "Not written",
    "outcome_unknown": "Unknown",
}


def line(operation: Operation) -> str:
    """The device's own line, which leads with what it found would be destroyed."""
    return (operation.report and operation.report.line) or operation.intent.line


def trouble(link: Json, *, answering: bool) -> Json | None:
    if not link["connected"]:
        return _headline("lost", "No link", "Live is not connected", link["problem"])
    if not answering:
        why = "It may be loading, or showing a dialog."
        return _headline("lost", "No link", "Live is not answering", why)
    return None


def headline(under_way: Sequence[Operation], panel: PanelTexts, now: float) -> Json:
    hint = "Press Confirm or Reject on the device."
    if (request := on_display(under_way)) and (left := seconds_left(under_way, now)):
        seconds = min(math.ceil(left), SHOWN_SECONDS)
        # The device's line has less room than the page.
        hint = request.intent.line[:_LONGEST_HINT] if "…" in line(request) else hint
        return _headline("asking", "Confirm?", line(request), hint) | {
            "countdown": f"{seconds // 60}:{seconds % 60:02}",
            "left": f"{seconds / SHOWN_SECONDS:.1%}",
        }
    # Saved cues ask for their Confirm with no operation behind them.
    if panel.request and panel.request not in map(line, under_way):
        return _headline("asking", "Confirm?", panel.request, hint)
    said = answer(panel)
    if said and (said["tone"] == "running" or now < panel.at / 1000 + ANSWER_SECONDS):
        return _headline(said["tone"], said["word"], said["line"])
    if running := [each for each in under_way if each.status == "pending_postconditions"]:
        return _headline("running", "Waiting for Live", line(running[-1]))
    if panel.waits:
        return _headline("running", "Under way", panel.waits, "Reject stops it.")
    return _headline("ready", "Linked", "No request")


def seconds_left(under_way: Sequence[Operation], now: float) -> float:
    request = on_display(under_way)
    until = request.report.shown_until if request and request.report else None
    return max(0, until / 1000 - now) if until else 0


def mode(link: Json) -> Json:
    return {
        "tone": link["mode"],
        "word": link["mode"].capitalize(),
        "meaning": _MODES[link["mode"]],
        "pedal": "Pedal on" if link["pedal"] else "Pedal off",
        "source": "Simulator" if link["simulated"] else f"Live {link['liveVersion']}",
    }


def cue(set_list: Json | None) -> Json | None:
    if not set_list or not set_list["cues"]:
        return None
    ahead = set_list["nextCue"]
    return {
        "song": set_list["song"] or ("Before the show" if set_list["approved"] else "To confirm"),
        "next": ahead["name"] if ahead else "Nothing",
        "count": f"{ahead['number']}/{set_list['cues']}" if ahead else "",
    }


def standing(panel: PanelTexts) -> Json | None:
    return {"count": panel.takes} if panel.armed else None


def outcome(operation: Operation) -> Json:
    """For an operation that has ended, is armed, or whose device is out of reach."""
    tone, word = _OUTCOMES.get(operation.status, ("unknown", "Unknown"))
    report = operation.report
    detail = (report and report.message) or ""
    if tone == "unknown":
        detail = detail or "The link dropped before the device reported."
    elif operation.armed and not operation.lost:
        word = "Ready" if report and report.restored else "Approved"
    elif tone == "done" and operation.intent.take_count:
        tone, word, detail = "skipped", "Ended", detail or "The device has reloaded."
    elif tone == "skipped" and report and report.code in _REFUSALS:
        word, detail = _REFUSALS[report.code], ""
    return {
        "id": operation.id,
        "tone": tone,
        "word": word,
        "line": line(operation),
        "detail": detail,
        "time": clock_time(last_heard(operation)),
    }


def with_fate(row: Json, flaws: Mapping[str, str], gone: Mapping[str, str]) -> Json:
    """A silent or deleted take must not read as Done from across the stage."""
    if row["id"] in gone:
        return row | {"tone": "gone", "word": gone[row["id"]]}
    if row["id"] in flaws and row["tone"] == "done":
        return row | {"tone": "failed", "word": flaws[row["id"]]}
    return row


def reverted_by(operations: Sequence[Operation]) -> set[str]:
    """The ids of what these operations have taken back."""
    ids: set[str] = set()
    for operation in operations:
        if operation.status == "applied" and (taken := operation.intent.observed.get("reverted")):
            ids.update([taken] if isinstance(taken, str) else taken)
    return ids


def last_word(past: Sequence[Operation]) -> Operation | None:
    """A standing plan ends with its last take, whose outcome matters more."""
    ended_by_a_take = {
        each.id for each in past if each.report and each.report.final and each.report.takes
    }
    return max(
        (each for each in past if each.id not in ended_by_a_take), key=last_heard, default=None
    )


def answer(panel: PanelTexts) -> Json | None:
    """What the device last said to a press, unless an operation's outcome says as much."""
    word, colon, text = panel.result.partition(": ")
    if colon and len(word) > _LONGEST_VERDICT and ", " in word:
        word, _, text = panel.result.partition(", ")
    if not colon or len(word) > _LONGEST_VERDICT:
        word, text = "Device", panel.result
    if not text or panel.is_outcome:
        return None
    tone = _LIGHTS.get(panel.light, "unknown")
    return {"tone": tone, "word": word, "line": text, "time": clock_time(panel.at / 1000)}


def fate_of_picture(operation: Operation) -> str:
    return _FATES.get(operation.status, "Planned")


def clock_time(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds)
    return f"{moment:%H:%M:%S}" if moment.date() == date.today() else f"{moment:%d %b %H:%M}"


def last_heard(operation: Operation) -> float:
    return operation.ended_at or operation.created_at


def on_display(under_way: Sequence[Operation]) -> Operation | None:
    """The device shows one request at a time."""
    return next((each for each in under_way[::-1] if each.status == "pending_user_action"), None)


def _headline(tone: str, word: str, text: str, hint: str = "") -> Json:
    size = "long" if len(text) > _SHORT_LINE else "short"
    return {"tone": tone, "word": word, "line": text, "size": size, "hint": hint.replace("`", "")}
