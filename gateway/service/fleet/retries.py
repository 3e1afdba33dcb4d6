"""Runs a task again for the actions that failed last time, where that can do no harm."""

from typing import NamedTuple

from pydantic import Field
from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain.errors import Conflict
from gateway.domain.plan import dump_plan
from gateway.domain.runs import PROVED, Run, RunStatus, Trigger
from gateway.domain.tasks import Task, TaskStatus, require_open
from gateway.service.access import Caller
from gateway.service.fields import Request
from gateway.service.history import RunView
from gateway.service.parts import Parts
from gateway.sessions.job import sound_job
from gateway.sessions.retry_plan import retry_plan
from gateway.store import ledger, lineage, runs, tables, tasks


class RunNowQuery(Request):
    only_failed: bool = Field(False, description="Only what failed in the latest run, and is safe to send again.")


class StartedRunView(RunView):
    left_out: list[str]  # with `only_failed`: the failures that are not retried, and why


class Retry(NamedTuple):
    run: Run
    task: Task
    left_out: list[str]  # failures that are not retried, each with the reason


def _latest(connection: Connection, number: int, agent: str | None) -> tuple[Task, Run]:
    task, name = tasks.get(connection, number, agent), ids.task_id(number)
    # A completed one-shot may still be finished off; a cancelled task is not wanted any more.
    if task.status == TaskStatus.CANCELLED:
        require_open(task, "run")
    if active := [run for run in runs.active_of(connection, number) if run.trigger != Trigger.FOLLOW_UP]:
        raise Conflict(f"{ids.run_id(active[0].id)} of {name} is under way; retry what failed when it has ended.")
    column = tables.runs.c
    ran = (column.task_id == number, column.trigger != Trigger.FOLLOW_UP, column.status != RunStatus.SKIPPED)
    if not (found := runs.where(connection, *ran, limit=1)):
        raise Conflict(f"Task {name} has not run yet, so nothing has failed; run it whole.")
    if found[0].instruction != task.instruction:
        raise Conflict(f"The instruction of {name} has changed since {ids.run_id(found[0].id)}; run it whole.")
    return task, found[0]


class Retries:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def run_failed(self, caller: Caller, task_id: str) -> Retry:
        number, database = ids.task_number(task_id), self._parts.database
        seen, last = await database.read(_latest, number, caller.agent)
        troubled = {action["device"] for action in last.actions if action["outcome"] not in PROVED}
        later_writes = await database.read(lineage.later_writes, last, troubled)
        plan, left_out = retry_plan(sound_job(seen), last, self._parts.hub, later_writes)
        now = self._parts.clock.now()

        def write(connection: Connection) -> Retry:
            task, latest = _latest(connection, number, caller.agent)
            if latest != last:
                raise Conflict(f"The history of {task_id} changed just now; look at it, and try again.")
            run = Run(0, number, RunStatus.QUEUED, Trigger.MANUAL, now, task.instruction, plan=dump_plan(plan))
            return Retry(ledger.add(connection, [run])[0], task, left_out)

        retry = await database.write(write)
        self._parts.scheduler.run_queued(retry.run, retry.task)
        return retry
