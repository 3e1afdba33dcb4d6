"""Pausing or resuming any number of tasks, in transactions short enough not to delay due runs."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain.programmes import programme_of
from gateway.domain.runs import Run, RunStatus
from gateway.domain.tasks import DAMAGE, FINISHED, Changes, Task, TaskStatus
from gateway.domain.time import Instant
from gateway.service.core import Core
from gateway.service.parts import Parts
from gateway.service.planning.settings_in_force import settings_in_force, sync_run
from gateway.service.planning.timeline import past
from gateway.service.slicing import in_slices
from gateway.sessions.job import decode
from gateway.store import ledger, planning, runs, tasks

_BATCH = 500

log = structlog.get_logger()

Decision = Callable[[Task], Changes]


class _Switched(NamedTuple):
    tasks: list[Task]
    dropped: dict[int, list[Run]]
    syncs: list[Run]


def _event(task: Task) -> str:
    return "task.paused" if task.status == TaskStatus.PAUSED else "task.resumed"


def _switch(
    connection: Connection, numbers: Sequence[int], decide: Decision, now: Instant, syncs: Mapping[tuple[int, int], Run]
) -> _Switched:
    changed, lines, due_syncs = [], [], []
    for task in tasks.by_ids(connection, numbers):
        if task.status not in FINISHED and (changes := decide(task)):
            new = task._replace(**changes, version=task.version + 1)
            changed.append(new)
            line = {"at": now, "level": "info", "event": _event(new), "task_id": ids.task_id(task.id)}
            lines.append(line | {"changed": sorted(changes)})
            if (sync := syncs.get((task.id, task.version))) and new.next_run_at is not None:
                due_syncs.append(sync)
    paused = [task.id for task in changed if task.status == TaskStatus.PAUSED]
    waiting = {task for task, _, status, _, _ in runs.activity(connection, paused) if status == RunStatus.QUEUED}
    planning.save_pauses(connection, changed, lines)
    dropped = {task: ledger.drop_queued(connection, task, now, "paused", "the task was paused") for task in waiting}
    return _Switched(changed, dropped, ledger.add(connection, due_syncs))


class Switching:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._parts = parts
        self._core = core

    async def apply(self, numbers: Sequence[int], decide: Decision, *, sync_because: str | None = None) -> list[Task]:
        """Gives the tasks that changed. With `sync_because`, a programme that resumes applies its current slot."""
        database, scheduler, changed = self._parts.database, self._parts.scheduler, []
        for first in range(0, len(numbers), _BATCH):
            batch, now = numbers[first : first + _BATCH], self._parts.clock.now()
            syncs = await self._syncs(batch, now, sync_because) if sync_because else {}
            done = await database.write(_switch, batch, decide, now, syncs)
            for task in done.tasks:
                dropped = done.dropped.get(task.id, ())
                scheduler.withdraw(task.id, [run.id for run in dropped])
                scheduler.recorder.tell([(RunStatus.QUEUED, run) for run in dropped])
                log.info(_event(task), at=now, task_id=ids.task_id(task.id))
            by_id = {task.id: task for task in done.tasks}
            for run in done.syncs:
                scheduler.run_queued(run, by_id[run.task_id])
            self._core.tasks.tell(done.tasks)
            changed += done.tasks
        return changed

    async def _syncs(self, numbers: Sequence[int], now: Instant, why: str) -> dict[tuple[int, int], Run]:
        """By task and version. Worked out here, since devices must not be read from the database thread."""
        known, syncs = self._parts.world.devices, {}
        async for task in in_slices(await self._parts.database.read(tasks.by_ids, numbers)):
            with suppress(*DAMAGE):
                if programme_of((job := decode(task)).plan):
                    devices = [known[key] for key in job.scope.capabilities if key in known]
                    settings = settings_in_force(job, devices, now, {(task.id, task.skip_at or 0)})
                    # It is due when the pause ended, so that what other tasks set since then wins.
                    ended = min(now, task.resume_at or now)
                    # An occurrence that is already due applies its own slot.
                    due = next(past(task, task.resume_at, now), None) if task.resume_at else None
                    if run := sync_run(task, (one for one in settings if one.since != due), ended, {"why": why}):
                        syncs[task.id, task.version] = run
        return syncs
