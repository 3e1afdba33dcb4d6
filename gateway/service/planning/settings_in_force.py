"""Where a task's unconditional, absolute writes would have left a device by now."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gateway.devices.device import Device
from gateway.domain.checks import may_open
from gateway.domain.occurrences import Recurring
from gateway.domain.plan import Plan, Set, dump_plan
from gateway.domain.programmes import programme_of
from gateway.domain.runs import Run, RunStatus, Trigger
from gateway.domain.tasks import Task
from gateway.domain.time import Instant
from gateway.service.planning.effects import effects, steps_at, written
from gateway.service.planning.timeline import DAY_MS, past
from gateway.sessions.job import Job

Skipped = Collection[tuple[int, Instant]]  # tasks and occurrences


class Setting(NamedTuple):
    since: Instant
    task: int
    position: int  # of its step in the run
    device: str
    property: str
    value: Any
    step: Set
    opens: bool  # a lock, door or gate, which no sync may do


def _recent(job: Job, now: Instant, skipped: Skipped) -> Iterator[Instant]:
    """The occurrences that may still be in force, newest first."""
    task, is_programme = job.task, programme_of(job.plan) is not None
    if isinstance(job.schedule, Recurring) and job.schedule.until is None:
        # A programme describes a state, so it is in force from the moment that it is made.
        for at in past(task, now - 8 * DAY_MS if is_programme else task.created_at, now):
            if (task.id, at) not in skipped:
                yield at
                if not is_programme:
                    return


def settings_in_force(job: Job, devices: Sequence[Device], now: Instant, skipped: Skipped = ()) -> list[Setting]:
    """One for each device and property, in the order that they were written."""
    found: dict[tuple[str, str], Setting] = {}
    seen: set[int] = set()
    for at in _recent(job, now, skipped):
        if id(steps := steps_at(job.plan, at, job.task.timezone)) in seen:
            continue
        seen.add(id(steps))
        for position, effect in reversed(list(enumerate(effects(steps)))):
            if not isinstance(step := effect.step, Set) or effect.conditional or effect.for_seconds:
                continue
            for device in devices:
                if effect.reaches(device.id) and (write := written(step, device)):
                    name, opens = write[0].name, may_open(step, device.capabilities)
                    setting = Setting(at, job.task.id, position, device.id, name, write[1], step, opens)
                    found.setdefault((device.id, name), setting)
    return sorted(found.values(), key=lambda setting: setting[:3])


def sync_run(task: Task, settings: Iterable[Setting], now: Instant, cause: dict[str, Any]) -> Run | None:
    reached: dict[tuple[Instant, int, Set], list[str]] = {}
    for setting in settings:
        if not setting.opens:
            reached.setdefault((setting.since, setting.position, setting.step), []).append(setting.device)
    steps = tuple(step.model_copy(update={"devices": tuple(devices)}) for (_, _, step), devices in reached.items())
    if not steps:
        return None
    plan = dump_plan(Plan(steps=steps))
    return Run(0, task.id, RunStatus.QUEUED, Trigger.SYNC, now, task.instruction, plan=plan, cause=cause)
