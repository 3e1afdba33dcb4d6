"""Approvals in conversation."""

from collections.abc import Sequence

from gateway.domain.errors import Forbidden
from gateway.language.management.requests import Request, Verb
from gateway.service.approvals import ApprovalView
from gateway.service.chat import wording
from gateway.service.chat.memory import Answer, Turn, choice
from gateway.service.core import Core
from gateway.service.fields import MAX_PAGE, PageQuery


def approval_line(approval: ApprovalView) -> str:
    return (
        f"{approval['task_id']} ({approval['task_name']}) asks: {approval['summary'].rstrip('.')}. "
        f"Say '/approve {approval['id']}' or '/deny {approval['id']}' by {wording.moment(approval['expires_at'])}."
    )


def _listing(pending: Sequence[ApprovalView]) -> Answer:
    lines = [*map(approval_line, pending)]
    return Answer(wording.bounded(lines, "There are more.") or "Nothing waits for approval.")


def decide(core: Core, turn: Turn, request: Request) -> Answer:
    if turn.conversation.device:
        raise Forbidden("A device cannot see or decide approvals; a person does that.")
    pending = core.approvals.pending(turn.caller, PageQuery(limit=MAX_PAGE))["items"]
    if request.verb is Verb.APPROVALS or not (pending or request.text):
        return _listing(pending)
    here = [approval for approval in pending if approval["conversation_id"] == turn.conversation.id]
    if not request.text and len(here) != 1:
        shown = (here or pending)[: wording.MAX_LINES]
        choices = {f"{one['id']}: {one['summary']}": f"/{request.verb} {one['id']}" for one in shown}
        return choice(f"Which one should I {request.verb}?", "", choices)
    act = core.approvals.approve if request.verb is Verb.APPROVE else core.approvals.deny
    decided = act(turn.caller, request.text or here[0]["id"])
    return Answer(f"{decided['status'].capitalize()}: {decided['summary']}", [decided["task_id"]])
