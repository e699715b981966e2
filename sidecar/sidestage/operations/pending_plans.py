"""Plans that wait to be run, each under a single-use token."""

import hashlib
import json
import re
import secrets
from typing import Any, NamedTuple

from sidestage.errors import Code, Refusal
from sidestage.operations.journal import Journal, Position
from sidestage.operations.note_previews import NotePreview
from sidestage.operations.records import Intent

TOKEN_SECONDS = 600
"""Clients ask their user before they run a plan. The device's guards keep an old plan safe."""
MAX_OPEN_PLANS = 64
_TOKEN = re.compile(r"[\w-]{24}\.(\w{8})\.([0-9]{1,18})")
"""A secret, and the journal's position when the token was issued."""


class PendingPlan(NamedTuple):
    """One that is sent at once has no token, and so no hash and no end."""

    intent: Intent
    program: dict[str, Any]
    epoch: str
    arguments_hash: str
    previews: list[NotePreview]
    plan_hash: str = ""
    expires_at: float = 0


class PendingPlans:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._open: dict[str, PendingPlan] = {}

    def issue(self, plan: PendingPlan, now: float) -> dict[str, Any]:
        """What the agent needs to run it."""
        self._open = {token: t for token, t in self._open.items() if t.expires_at > now}
        # An agent that plans without running must not lock the others out, so the oldest goes.
        if len(self._open) >= MAX_OPEN_PLANS:
            del self._open[next(iter(self._open))]
        details = plan.intent.plan
        text = json.dumps(details, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        position = self._journal.position()
        token = f"{secrets.token_urlsafe(18)}.{position.identity}.{position.newest}"
        plan = plan._replace(plan_hash=sha256(text), expires_at=now + TOKEN_SECONDS)
        self._open[token] = plan
        expires_at = round(plan.expires_at * 1000)
        return {"token": token, "planHash": plan.plan_hash, "expiresAt": expires_at}

    def find(self, token: str, now: float) -> PendingPlan:
        """For a token that the journal does not show as spent."""
        pending = self._open.get(token)
        if pending is not None and pending.expires_at > now:
            return pending
        self.require_accounted_for(token)
        raise Refusal(
            Code.TOKEN_INVALID,
            f"That token is unknown or has expired. A token lasts {TOKEN_SECONDS // 60} minutes, "
            f"while it is among the newest {MAX_OPEN_PLANS} plans of one sidecar. Plan again.",
        )

    def require_accounted_for(self, token: str) -> None:
        issued = None if token in self._open else _TOKEN.fullmatch(token)
        if issued and not self._journal.whole_since(Position(issued[1], int(issued[2]))):
            raise Refusal(
                Code.TOKEN_INVALID,
                "The journal has lost records since that token was issued, so its plan may have "
                "run. Read the Set to see whether it did, before you plan it again.",
                outcome="unknown",
            )

    def spend(self, token: str) -> None:
        del self._open[token]


def sha256(text: str | bytes) -> str:
    return hashlib.sha256(text.encode() if isinstance(text, str) else text).hexdigest()
