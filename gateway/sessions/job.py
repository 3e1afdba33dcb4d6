"""A stored task, decoded for running."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from gateway.domain import ids
from gateway.domain.cron import parse_cron
from gateway.domain.errors import Conflict
from gateway.domain.occurrences import Recurring
from gateway.domain.plan import Invoke, Plan, Programme, Remind, Set, load_plan
from gateway.domain.runs import Run
from gateway.domain.schedule import CronSchedule, Interval, Schedule, load_schedule
from gateway.domain.scope import Scope, load_scope
from gateway.domain.tasks import DAMAGE, Policies, Task, load_policies
from gateway.domain.time import zone
from gateway.domain.triggers import OnDevice

_CHECKS_A_DAY = 8


class Job(NamedTuple):
    task: Task
    plan: Plan
    schedule: Schedule
    policies: Policies
    scope: Scope


def devices_of_run(job: Job, run: Run) -> Collection[str]:
    """A run that one device set off, or that brings one device up to date, leaves the others alone."""
    scope, cause = job.scope.capabilities, (run.cause or {}).get("device")
    if cause is None:
        return scope
    if not isinstance(job.schedule, OnDevice):
        return {cause: None}
    left_out = job.schedule.left_out(scope, cause)
    return {device: None for device in scope if device not in left_out}


def is_foregone(job: Job) -> bool:
    """Whether the task's actions depend on nothing that is read at its due time."""
    until = isinstance(job.schedule, Recurring) and job.schedule.until
    return not (until or job.policies.hold or job.policies.managed) and _only_commands(job.task.plan)


@lru_cache(maxsize=4096)
def _only_commands(stored_plan: str) -> bool:
    return all(isinstance(step, Set | Invoke | Remind | Programme) for step in load_plan(stored_plan).steps)


def is_check(job: Job) -> bool:
    """Whether the task repeats its writes so often that they are upkeep, and not a change of calendar."""
    return isinstance(job.schedule, Interval) or (
        isinstance(job.schedule, Recurring) and _is_frequent(job.task.schedule)
    )


@lru_cache(maxsize=4096)
def _is_frequent(stored: str) -> bool:
    schedule = load_schedule(stored)
    lines = (schedule.expression,) if isinstance(schedule, CronSchedule) else getattr(schedule, "expressions", ())
    return any(len(parse_cron(line).minutes) >= _CHECKS_A_DAY for line in lines)


def decode(task: Task) -> Job:
    """Raises one of `gateway.domain.tasks.DAMAGE` if the task is damaged."""
    zone(task.timezone)
    return Job(
        task, load_plan(task.plan), load_schedule(task.schedule), load_policies(task.policies), load_scope(task.scope)
    )


def sound_job(task: Task) -> Job:
    """For a request about a task, which is refused if the task is damaged."""
    try:
        return decode(task)
    except DAMAGE:
        raise Conflict(f"Task {ids.task_id(task.id)} is damaged; delete it and create it again.") from None
