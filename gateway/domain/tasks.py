"""A task as stored, and the rules for changing its state."""

from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from gateway.domain import ids
from gateway.domain.errors import Conflict, Refused
from gateway.domain.occurrences import Recurring, Untimed
from gateway.domain.plan import TIME_OF_DAY, Words
from gateway.domain.schedule import Once, Schedule, dump_schedule, load_schedule
from gateway.domain.time import Instant, to_datetime, to_instant

GUARDED_MAX_LATE_SECONDS = 300

# What decoding a stored task raises when its text has been damaged.
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, Refused)

Changes = dict[str, Any]  # new values for fields of a Task


class TaskStatus(StrEnum):
    SCHEDULED = "scheduled"
    RUNNING = "running"  # never stored: a scheduled task shows as running while one of its runs is
    PAUSED = "paused"
    COMPLETED = "completed"
    CANCELLED = "cancelled"


FINISHED = (TaskStatus.COMPLETED, TaskStatus.CANCELLED)


HoldSeconds = Annotated[int, Field(ge=60, le=366 * 86_400, strict=True)]
HoldUntil = Annotated[str, Field(pattern=TIME_OF_DAY)]


class Policies(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    timeout_seconds: float | None = Field(None, ge=1, le=86_400, description="How long a run waits for a device.")
    max_late_seconds: float | None = Field(None, ge=0, le=1e9, description="A run that is later than this is skipped.")
    overlap: Literal["skip", "parallel"] = "skip"
    require_confirmed: bool = Field(False, description="An acknowledgement is not enough for success.")
    allowed_failure_share: float = Field(0, ge=0, lt=1, description="The share of devices that may fail.")
    on_failure: Literal["continue", "retry", "pause"] = "continue"
    retries: int = Field(3, ge=1, le=10, description="With `retry`: how many more attempts.")
    retry_after_seconds: float = Field(30, ge=1, le=86_400, description="Before the first retry; it then doubles.")
    hold: Literal["next_change"] | HoldSeconds | HoldUntil | None = Field(
        None,
        description="A check leaves alone a setting that was changed by hand, until another task writes it or, "
        "if sooner, for so many seconds or until a time of day.",
    )
    managed: bool = Field(False, description="Every command waits for approval.")
    model: str | None = Field(None, max_length=32, description="A configured model, in place of the agent's.")
    prompt: Words | None = Field(None, description="Standing instructions for the model, in place of the agent's.")


def dump_policies(policies: Policies) -> str:
    return policies.model_dump_json(exclude_defaults=True)


@lru_cache(maxsize=1024)
def load_policies(stored: str) -> Policies:
    return Policies.model_validate_json(stored)


class Task(NamedTuple):
    """Plan, schedule, scope and policies stay JSON text here, so that like tasks share one decoding."""

    id: int
    name: str
    instruction: str
    summary: str
    plan: str
    schedule: str
    timezone: str
    agent: str
    scope: str
    policies: str
    status: str
    created_at: Instant
    armed_at: Instant  # when the schedule last began: at creation, on resume or on a change
    next_run_at: Instant | None
    runs_left: int | None  # scheduled runs still to start, where the schedule has a count
    key: str | None = None
    key_digest: str | None = None
    conversation_id: str | None = None
    version: int = 0  # raised by every change from outside, which voids a claim prepared before it
    last_due_at: Instant | None = None  # the latest occurrence ever claimed
    last_run_at: Instant | None = None
    run_count: int = 0
    consecutive_skips: int = 0
    consecutive_failures: int = 0
    last_error: str | None = None
    skip_at: Instant | None = None  # an occurrence that is to go on record as skipped
    resume_at: Instant | None = None  # when a pause ends by itself
    holiday: str | None = None  # the one that paused it


@lru_cache(maxsize=256)
def _first_due(stored: str, timezone: str, now: Instant) -> Instant | None:
    schedule = load_schedule(stored)
    schedule.check(now, timezone)
    return schedule.first(now, timezone)


def arm(schedule: Schedule, timezone: str, now: Instant, *, paused: bool) -> Changes:
    """Start a new schedule."""
    stored = dump_schedule(schedule)
    due = _first_due(stored, timezone, now)
    return {
        "schedule": stored,
        "timezone": timezone,
        "armed_at": now,
        "next_run_at": None if paused else due,
        "skip_at": None,
        "runs_left": schedule.count if isinstance(schedule, Recurring) else 1 if isinstance(schedule, Once) else None,
    }


def arm_at_once(timezone: str, now: Instant, *, paused: bool) -> Changes:
    """A one-shot that is already due, which `arm` would refuse."""
    return {
        "schedule": dump_schedule(Once(at=to_datetime(now))),
        "timezone": timezone,
        "armed_at": now,
        "next_run_at": None if paused else now,
        "runs_left": 1,
    }


def schedule_name(key: str | None, conversation_id: str | None) -> str | None:
    """A model's schedule has the key `conversation/schedule id/digest of the request/random`, and perhaps `@zone`."""
    parts = (key or "").split("/", 3)
    return parts[1] if len(parts) == 4 and parts[0] == conversation_id else None


def require_open(task: Task, verb: str) -> None:
    if task.status in FINISHED:
        raise Conflict(
            f"Task {ids.task_id(task.id)} is {task.status} and read-only, so it cannot be {verb}; create a new task."
        )


def _pause_terms(task: Task, until: Instant | None = None, holiday: str | None = None) -> Changes:
    return {} if (task.resume_at, task.holiday) == (until, holiday) else {"resume_at": until, "holiday": holiday}


def pause(task: Task, until: Instant | None = None, holiday: str | None = None) -> Changes:
    require_open(task, "paused")
    stop: Changes = {} if task.status == TaskStatus.PAUSED else {"status": TaskStatus.PAUSED, "next_run_at": None}
    return stop | _pause_terms(task, until, holiday)


def cancel(task: Task) -> Changes:
    require_open(task, "cancelled")
    return {"status": TaskStatus.CANCELLED, "next_run_at": None, **_pause_terms(task)}


def resume(task: Task, now: Instant) -> Changes:
    require_open(task, "resumed")
    if task.status != TaskStatus.PAUSED:
        return {}
    schedule = load_schedule(task.schedule)
    if task.runs_left == 0 or isinstance(schedule, Untimed):
        return {"status": TaskStatus.SCHEDULED, "armed_at": now, **_pause_terms(task)}
    due = schedule.first(now, task.timezone)
    if isinstance(schedule, Once) and (task.skip_at or load_policies(task.policies).max_late_seconds is not None):
        # Lateness counts from the time that was asked for, or resuming would open a door days late.
        due = to_instant(schedule.at)
    return {
        "status": TaskStatus.COMPLETED if due is None else TaskStatus.SCHEDULED,
        "next_run_at": due,
        "armed_at": now,
        **_pause_terms(task),
    }
