"""Commands that wait for a person's decision."""

from collections.abc import Callable
from typing import Any

import structlog
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.errors import NotFound, quoted
from gateway.service.access import Caller, Need
from gateway.service.fields import Page, PageQuery, Timestamp, page_by_id
from gateway.service.parts import Parts
from gateway.service.task_views import timestamp
from gateway.sessions.approvals import Approval, Decision

log = structlog.get_logger()


class ApprovalView(TypedDict):
    id: str
    status: Decision
    task_id: str
    task_name: str
    run_id: str
    agent: str
    conversation_id: str | None
    summary: str
    actions: list[dict[str, Any]]  # each has `device` with `property` or `command`, or else `tool`
    requested_at: Timestamp
    expires_at: Timestamp


def _view(approval: Approval) -> ApprovalView:
    task = approval.session.job.task
    return {
        "id": approval.id,
        "status": approval.decision,
        "task_id": ids.task_id(task.id),
        "task_name": task.name,
        "run_id": approval.session.run_id,
        "agent": task.agent,
        "conversation_id": task.conversation_id,
        "summary": approval.summary,
        "actions": approval.actions,
        "requested_at": timestamp(approval.requested_at, task.timezone) or "",
        "expires_at": timestamp(approval.expires_at, task.timezone) or "",
    }


def _concerns(caller: Caller, approval: Approval) -> bool:
    return caller.agent in (None, approval.session.job.task.agent) and not approval.session.over


class Approvals:
    def __init__(self, parts: Parts) -> None:
        self._desk = parts.world.approvals
        self.listeners: list[Callable[[ApprovalView], None]] = []  # told when one is asked and when it is decided
        self._desk.listeners.append(self._changed)
        parts.scheduler.recorder.listeners.append(self._desk.runs_recorded)

    def pending(self, caller: Caller, query: PageQuery) -> Page[ApprovalView]:
        """Oldest first."""
        mine = [approval for approval in self._desk.pending.values() if _concerns(caller, approval)]
        page = page_by_id([(f"{approval.requested_at:015}.{approval.id}", approval) for approval in mine], query)
        return {"items": list(map(_view, page["items"])), "next_cursor": page["next_cursor"]}

    def approve(self, caller: Caller, approval_id: str) -> ApprovalView:
        return self._decide(caller, approval_id, Decision.APPROVED)

    def deny(self, caller: Caller, approval_id: str) -> ApprovalView:
        return self._decide(caller, approval_id, Decision.DENIED)

    def _decide(self, caller: Caller, approval_id: str, decision: Decision) -> ApprovalView:
        caller.require(Need.WRITE)
        approval = self._desk.pending.get(approval_id)
        if approval is None or not _concerns(caller, approval):
            raise NotFound(
                f"No approval {quoted(approval_id)} is pending; it may have been decided or have expired. "
                "List the approvals to see which wait."
            )
        self._desk.decide(approval, decision)
        return _view(approval)

    def _changed(self, approval: Approval) -> None:
        view = _view(approval)
        if approval.decision is Decision.PENDING:
            log.info("approval.pending", task_id=view["task_id"], run_id=view["run_id"], approval_id=approval.id)
        for listener in self.listeners:
            listener(view)
