"""Brings a device back to its scheduled settings, in recorded runs of the tasks that they belong to."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field
from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.errors import Conflict
from gateway.domain.runs import Run, Trigger
from gateway.domain.tasks import DAMAGE, Task
from gateway.domain.time import iso
from gateway.service.access import Caller
from gateway.service.agents import Agents
from gateway.service.fields import Request, Timestamp
from gateway.service.parts import Parts
from gateway.service.planning.settings_in_force import Setting, settings_in_force, sync_run
from gateway.service.slicing import in_slices
from gateway.sessions.job import decode
from gateway.store import ledger, planning, runs, tasks


class SyncQuery(Request):
    dry_run: bool = Field(False, description="Show the settings, and send nothing.")


class SettingView(TypedDict):
    task_id: str
    property: str
    value: Any
    since: Timestamp


class SyncView(TypedDict):
    device: str
    settings: list[SettingView]
    runs: list[str]
    left_out: list[str]


def _queue(connection: Connection, wanted: Sequence[tuple[Run, Task]]) -> list[tuple[Run, Task]]:
    """Leaves out tasks that have changed since they were read, and syncs that are already waiting."""
    current = {task.id: task for task in tasks.by_ids(connection, {task.id for _, task in wanted})}
    waiting = {
        (run.task_id, run.plan)
        for number in current
        for run in runs.active_of(connection, number)
        if run.trigger == Trigger.SYNC
    }
    fresh = [
        run
        for run, task in wanted
        if task.id in current and current[task.id].version == task.version and (task.id, run.plan) not in waiting
    ]
    return [(run, current[run.task_id]) for run in ledger.add(connection, fresh)]


class Sync:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents

    async def device(self, caller: Caller, name: str, query: SyncQuery) -> SyncView:
        device = self._agents.directory(caller.agent).find(name)
        winners: dict[str, tuple[Setting, Task]] = {}
        found = await self.in_force([device.id], programmes_only=False)
        for setting, task in sorted(((s, task) for task, some in found for s in some), key=lambda pair: pair[0][:3]):
            winners.pop(setting.property, None)
            winners[setting.property] = setting, task
        view: SyncView = {"device": device.id, "settings": [], "runs": [], "left_out": []}
        by_task: dict[Task, list[Setting]] = {}
        for setting, task in winners.values():
            if caller.agent not in (None, task.agent):
                view["left_out"].append(f"{setting.property}: another agent's task decides it")
            elif setting.opens:
                view["left_out"].append(f"{setting.property}: a sync never unlocks or opens a lock, door or gate")
            else:
                by_task.setdefault(task, []).append(setting)
                view["settings"].append(
                    {
                        "task_id": ids.task_id(task.id),
                        "property": setting.property,
                        "value": setting.value,
                        "since": iso(setting.since, task.timezone),
                    }
                )
        if by_task and not query.dry_run:
            now, cause = self._parts.clock.now(), {"device": device.id, "why": "asked"}
            started = await self.start([(run, t) for t in by_task if (run := sync_run(t, by_task[t], now, cause))])
            if not started:
                raise Conflict(
                    f"A sync of {device.id} is already waiting, or its tasks changed just now; see its runs."
                )
            view["runs"] = [ids.run_id(run.id) for run in started]
        return view

    async def in_force(self, devices: Collection[str], *, programmes_only: bool) -> list[tuple[Task, list[Setting]]]:
        def read(connection: Connection) -> tuple[list[Task], set[tuple[int, int]]]:
            found = planning.scheduled_tasks_of(connection, devices, programmes_only=programmes_only)
            skipping = [task.id for task in found]
            return found, planning.skipped_on_request(connection, skipping) if skipping else set()

        found, skipped = await self._parts.database.read(read)
        now, known, in_force = self._parts.clock.now(), self._parts.world.devices, []
        async for task in in_slices(found):
            with suppress(*DAMAGE):
                job = decode(task)
                mine = [known[key] for key in job.scope.capabilities if key in devices and key in known]
                if settings := settings_in_force(job, mine, now, skipped):
                    in_force.append((task, settings))
        return in_force

    async def start(self, wanted: Sequence[tuple[Run, Task]]) -> list[Run]:
        queued = await self._parts.database.write(_queue, wanted) if wanted else []
        for run, task in queued:
            self._parts.scheduler.run_queued(run, task)
        return [run for run, _ in queued]
