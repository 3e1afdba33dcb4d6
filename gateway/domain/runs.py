"""A run and its actions as stored, and what their outcomes add up to."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple, NotRequired

from typing_extensions import TypedDict

from gateway.domain.errors import listed
from gateway.domain.tasks import Policies
from gateway.domain.time import Instant

FOLLOW_UP_RETRY_MS = 30_000


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SKIPPED = "skipped"


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    CATCH_UP = "catch_up"
    MANUAL = "manual"
    FOLLOW_UP = "follow_up"
    RETRY = "retry"
    SYNC = "sync"
    STATE = "state"
    EVENT = "event"
    PRESENCE = "presence"
    FOLDER = "folder"


class Outcome(StrEnum):
    CONFIRMED = "confirmed"
    ACKNOWLEDGED = "acknowledged"
    SENT = "sent"
    UNCHANGED = "unchanged"
    SUPERSEDED = "superseded"
    REJECTED = "rejected"
    NOT_SENT = "not_sent"
    UNANSWERED = "unanswered"
    UNKNOWN = "unknown"


ACTIVE = (RunStatus.QUEUED, RunStatus.RUNNING)
SCHEDULED = (Trigger.SCHEDULE, Trigger.CATCH_UP)
PROVED = frozenset((Outcome.CONFIRMED, Outcome.UNCHANGED, Outcome.SUPERSEDED))
GOOD = PROVED | {Outcome.ACKNOWLEDGED, Outcome.SENT}


class ActionRecord(TypedDict):
    device: str
    outcome: Outcome | None  # None while the action is under way
    property: NotRequired[str]
    value: NotRequired[Any]
    relative: NotRequired[bool]
    command: NotRequired[str]
    parameters: NotRequired[dict[str, Any]]
    cause: NotRequired[str]  # one word for why it failed, such as `offline`
    detail: NotRequired[str]
    request_id: NotRequired[str]
    attempts: NotRequired[int]  # when it was sent more than once
    sent_at: NotRequired[Instant]
    settled_at: NotRequired[Instant]


class Run(NamedTuple):
    id: int
    task_id: int
    status: str
    trigger: str
    due_at: Instant
    instruction: str
    missed: int = 0
    occurrence: Instant | None = None  # `due_at` of a scheduled run; the database allows each once per task
    ranked_at: Instant | None = None  # of a follow-up or a retry: when the run that it finishes was due
    plan: str | None = None  # kept while queued, since the task's own may be edited meanwhile
    started_at: Instant | None = None
    finished_at: Instant | None = None
    reason: str | None = None
    result: str | None = None
    error: str | None = None
    waiting_for: str | None = None
    cause: dict[str, Any] | None = (
        None  # what set it off: a `device`, an `event`, a `file`, or the run it is a `retry_of`
    )
    usage: dict[str, Any] | None = None  # of a model
    actions: Sequence[ActionRecord] = ()
    transcript: Sequence[dict[str, Any]] = ()

    @property
    def is_follow_up(self) -> bool:
        return self.trigger == Trigger.FOLLOW_UP


class Verdict(NamedTuple):
    status: RunStatus
    reason: str | None = None
    error: str | None = None


_SUCCESS = Verdict(RunStatus.SUCCEEDED)


def judge(actions: Sequence[ActionRecord], policies: Policies, fleet_size: int) -> Verdict:
    enough = PROVED if policies.require_confirmed else GOOD
    failures = [action for action in actions if action["outcome"] not in enough]
    if not failures:
        return _SUCCESS
    failed = dict.fromkeys(action["device"] for action in failures)
    if len(failed) <= policies.allowed_failure_share * fleet_size + 1e-9:
        return _SUCCESS
    first = failures[0]
    reason = "unconfirmed" if first["outcome"] in GOOD else first.get("cause", first["outcome"])
    detail = "the task demands confirmation, and no state proved it" if reason == "unconfirmed" else None
    error = f"{first['device']}: {detail or first.get('detail', reason)}"
    if len(failed) > 1:
        error = f"{len(failed):,} of {fleet_size:,} devices failed. The first, {error}"
    return Verdict(RunStatus.FAILED, reason, error)


def tally(actions: Sequence[ActionRecord]) -> str:
    """Such as "1,996 confirmed, 4 offline: a, b, c, d"."""
    counts = Counter(action.get("cause") or action["outcome"] for action in actions)
    failed = dict.fromkeys(action["device"] for action in actions if action["outcome"] not in GOOD)
    text = ", ".join(f"{count:,} {word}".replace("_", " ") for word, count in counts.most_common())
    return f"{text}: {listed(failed)}" if failed else text


def _close_actions(run: Run, outcome: Outcome, cause: str, detail: str) -> list[ActionRecord]:
    return [a if a["outcome"] else {**a, "outcome": outcome, "cause": cause, "detail": detail} for a in run.actions]


def interrupted(run: Run, now: Instant, why: str = "the gateway stopped") -> Run:
    """Close a run that was cut off. Whatever has no recorded outcome may have happened."""
    return run._replace(
        status=RunStatus.FAILED,
        reason="interrupted",
        error=f"The run was cut off because {why}; it is not repeated.",
        finished_at=max(now, run.started_at or now),
        waiting_for=None,
        actions=_close_actions(run, Outcome.UNKNOWN, "interrupted", f"{why} before the outcome was on record"),
    )


def dropped(run: Run, now: Instant, reason: str, why: str) -> Run:
    """Close a run that never started."""
    return run._replace(
        status=RunStatus.SKIPPED,
        reason=reason,
        result=f"Not run, because {why}.",
        finished_at=now,
        waiting_for=None,
        actions=_close_actions(run, Outcome.NOT_SENT, reason, why),
    )


def follow_up(parent: Run, due_at: Instant, actions: Sequence[ActionRecord]) -> Run:
    """A queued run that puts things back. Its absolute writes are its whole plan."""
    return Run(
        id=0,
        task_id=parent.task_id,
        status=RunStatus.QUEUED,
        trigger=Trigger.FOLLOW_UP,
        due_at=due_at,
        instruction=parent.instruction,
        # The ending of a retry must not give way to a write that came before that retry.
        ranked_at=parent.ranked_at if parent.is_follow_up else parent.due_at,
        waiting_for="its time",
        actions=[
            {"device": action["device"], "property": action["property"], "value": action["value"], "outcome": None}
            for action in actions
        ],
    )


def follow_up_again(run: Run) -> Run | None:
    """A heater must not be left on, so what a follow-up could not prove is tried again in a new run."""
    if not run.is_follow_up or run.finished_at is None or run.status == RunStatus.SKIPPED:
        return None
    left = [action for action in run.actions if action["outcome"] not in GOOD and action.get("cause") != "withdrawn"]
    return (
        follow_up(run, run.finished_at + (0 if run.reason == "interrupted" else FOLLOW_UP_RETRY_MS), left)
        if left
        else None
    )
