"""The requests that wait for a person's yes or no. They live with their runs, so a restart asks again or not at all."""

import asyncio
import secrets
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from gateway.domain.time import Clock, Instant

if TYPE_CHECKING:
    from gateway.sessions.session import Session


class Decision(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"  # its run ended first


class Approval:
    """What it covers is fixed before anyone sees it."""

    def __init__(self, session: "Session", now: Instant, seconds: float) -> None:
        self.id = f"approval-{secrets.token_hex(5)}"
        self.session = session
        self.requested_at = now
        self.expires_at = now + round(seconds * 1000)
        self.summary = ""
        self.actions: list[dict[str, Any]] = []
        self.decision = Decision.PENDING
        self.decided = asyncio.Event()


class Desk:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.pending: dict[str, Approval] = {}
        self.listeners: list[Callable[[Approval], None]] = []  # told when one is asked and when it is decided
        self._unannounced: dict[str, Approval] = {}  # their runs have no id yet

    async def ask(self, approval: Approval) -> None:
        seconds = (approval.expires_at - approval.requested_at) / 1000
        timer = self._clock.call_later(seconds, lambda: self.decide(approval, Decision.EXPIRED))
        if approval.session.run_id:
            self._announce(approval)
        else:
            self._unannounced[approval.id] = approval
        try:
            await approval.decided.wait()
        finally:
            timer.cancel()
            self.decide(approval, Decision.WITHDRAWN)

    def runs_recorded(self, _changes: object) -> None:
        if self._unannounced:
            for approval in [approval for approval in self._unannounced.values() if approval.session.run_id]:
                self._announce(self._unannounced.pop(approval.id))

    def decide(self, approval: Approval, decision: Decision) -> None:
        """The first decision stands."""
        if approval.decision is Decision.PENDING:
            approval.decision = decision
            approval.decided.set()
            self._unannounced.pop(approval.id, None)
            if self.pending.pop(approval.id, None):
                self._tell(approval)

    def _announce(self, approval: Approval) -> None:
        self.pending[approval.id] = approval
        self._tell(approval)

    def _tell(self, approval: Approval) -> None:
        for listener in self.listeners:
            listener(approval)
