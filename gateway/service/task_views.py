"""Tasks as callers see them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Annotated, Any, NotRequired, TypeVar

import orjson
from pydantic import GetPydanticSchema
from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.plan import Plan
from gateway.domain.runs import RunStatus, Trigger
from gateway.domain.schedule import Schedule, load_schedule
from gateway.domain.scope import load_scope
from gateway.domain.tasks import DAMAGE, Policies, Task, TaskStatus, load_policies
from gateway.domain.time import Instant, iso, zone_names
from gateway.language.readback import describe_schedule
from gateway.service.fields import Timestamp
from gateway.store import runs

T = TypeVar("T")

# Documented by their models, but served from the stored JSON.
PlanJson = Annotated[dict[str, Any], GetPydanticSchema(lambda _type, handler: handler.generate_schema(Plan))]
ScheduleJson = Annotated[dict[str, Any], GetPydanticSchema(lambda _type, handler: handler.generate_schema(Schedule))]

Activity = Sequence[tuple[int, str, str, Instant]]  # the id, status, trigger and due time of each unfinished run


class ScopeView(TypedDict):
    devices: list[str]
    capabilities: list[str]  # of any of the devices
    tools: list[str]
    peers: list[str]
    tags: list[str]  # that chose the devices
    zone: str | None  # set when only the devices in this zone were taken


class FollowUpView(TypedDict):
    run_id: str
    due_at: Timestamp


class TaskView(TypedDict):
    """`plan`, `schedule` and `scope` are null only in a task that was set aside as damaged."""

    id: str
    name: str
    instruction: str
    summary: str
    plan: PlanJson | None
    schedule: ScheduleJson | None
    schedule_summary: str | None
    timezone: str
    agent: str
    scope: ScopeView | None
    status: TaskStatus
    key: str | None
    timeout_seconds: float | None
    max_late_seconds: float | None
    overlap: str
    require_confirmed: bool
    allowed_failure_share: float
    on_failure: str
    retries: int
    retry_after_seconds: float
    hold: str | int | None
    managed: bool
    model: str | None
    prompt: str | None
    created_at: Timestamp
    last_run_at: Timestamp | None
    next_run_at: Timestamp | None
    skips_next: bool  # the run at `next_run_at` will go on record as skipped
    resume_at: Timestamp | None  # when a pause ends by itself
    holiday: str | None  # the one that paused it
    runs_left: int | None
    run_count: int
    consecutive_skips: int
    consecutive_failures: int
    last_error: str | None
    conversation_id: str | None
    follow_ups: list[FollowUpView]
    warnings: NotRequired[list[str]]  # only in the answer to a creation or a change


@lru_cache(maxsize=4096)
def timestamp(instant: Instant | None, timezone: str) -> str | None:
    return None if instant is None else iso(instant, timezone if timezone.lower() in zone_names() else "UTC")


def _unless_damaged(decode: Callable[..., T], *stored: str) -> T | None:
    try:
        return decode(*stored)
    except DAMAGE:
        return None


_json = lru_cache(maxsize=1024)(orjson.loads)


@lru_cache(maxsize=1024)
def _schedule_summary(stored: str, timezone: str) -> str:
    return describe_schedule(load_schedule(stored), timezone)


def _scope_view(stored: str) -> ScopeView:
    scope = load_scope(stored)
    names = dict.fromkeys(name for granted in dict.fromkeys(scope.capabilities.values()) for name in granted)
    return {
        "devices": [*scope.capabilities],
        "capabilities": [*names],
        "tools": [*scope.tools],
        "peers": [*scope.peers],
        "tags": [*scope.tags],
        "zone": scope.zone,
    }


def task_view(task: Task, activity: Activity = ()) -> TaskView:
    zone, policies = task.timezone, _unless_damaged(load_policies, task.policies) or Policies()
    running = task.status == TaskStatus.SCHEDULED and any(status == RunStatus.RUNNING for _, status, _, _ in activity)
    return {
        "id": ids.task_id(task.id),
        "name": task.name,
        "instruction": task.instruction,
        "summary": task.summary,
        "plan": _unless_damaged(_json, task.plan),
        "schedule": _unless_damaged(_json, task.schedule),
        "schedule_summary": _unless_damaged(_schedule_summary, task.schedule, zone),
        "timezone": zone,
        "agent": task.agent,
        "scope": _unless_damaged(_scope_view, task.scope),
        "status": TaskStatus.RUNNING if running else TaskStatus(task.status),
        "key": task.key,
        "timeout_seconds": policies.timeout_seconds,
        "max_late_seconds": policies.max_late_seconds,
        "overlap": policies.overlap,
        "require_confirmed": policies.require_confirmed,
        "allowed_failure_share": policies.allowed_failure_share,
        "on_failure": policies.on_failure,
        "retries": policies.retries,
        "retry_after_seconds": policies.retry_after_seconds,
        "hold": policies.hold,
        "managed": policies.managed,
        "model": policies.model,
        "prompt": policies.prompt,
        "created_at": timestamp(task.created_at, zone) or "",
        "last_run_at": timestamp(task.last_run_at, zone),
        "next_run_at": timestamp(task.next_run_at, zone),
        "skips_next": task.skip_at is not None and task.skip_at == task.next_run_at,
        "resume_at": timestamp(task.resume_at, zone),
        "holiday": task.holiday,
        "runs_left": task.runs_left,
        "run_count": task.run_count,
        "consecutive_skips": task.consecutive_skips,
        "consecutive_failures": task.consecutive_failures,
        "last_error": task.last_error,
        "conversation_id": task.conversation_id,
        "follow_ups": [
            {"run_id": ids.run_id(number), "due_at": timestamp(due_at, zone) or ""}
            for number, _, trigger, due_at in activity
            if trigger == Trigger.FOLLOW_UP
        ],
    }


def with_activity(connection: Connection, tasks: Sequence[Task]) -> list[tuple[Task, Activity]]:
    by_task = defaultdict(list)
    for row in runs.activity(connection, [task.id for task in tasks]):
        by_task[row[0]].append(row[1:])
    return [(task, by_task.get(task.id, ())) for task in tasks]
