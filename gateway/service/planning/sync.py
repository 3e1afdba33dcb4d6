"""Brings a device back to its scheduled settings: on demand, or when it returns having missed a programme's slot."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field
from sqlalchemy import Connection
from typing_extensions import TypedDict

from device_adapters.events import Presence
from gateway.clock import wait
from gateway.devices.device import Device
from gateway.devices.hub import DeviceEvent
from gateway.domain import ids
from gateway.domain.errors import Conflict
from gateway.domain.runs import ActionRecord, Outcome, Run, Trigger
from gateway.domain.tasks import DAMAGE, Task
from gateway.domain.time import iso
from gateway.service.access import Caller
from gateway.service.agents import Agents
from gateway.service.fields import Request, Timestamp
from gateway.service.parts import Parts
from gateway.service.planning.settings_in_force import Setting, settings_in_force, sync_run
from gateway.service.slicing import in_slices
from gateway.sessions.job import decode
from gateway.store import ledger, lineage, planning, runs, tasks

_RECHECK_SECONDS = 1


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


def _was_missed(action: ActionRecord) -> bool:
    """A device that refused, or a person who denied, is not asked again."""
    unreached = action.get("cause") in ("offline", "no_broker", "interrupted")
    return unreached or action["outcome"] in (Outcome.UNANSWERED, Outcome.UNKNOWN)


def _missed(connection: Connection, settings: Sequence[Setting]) -> tuple[list[Setting], set[str]]:
    """Those of one task's settings that never arrived, and the devices for which that is not yet on record."""
    open_questions = {(setting.device, setting.property) for setting in settings}
    missed, undecided = set(), set()
    for run in planning.runs_due_since(connection, settings[0].task, settings[0].since):
        failed = set()
        for action in reversed(run.actions):
            if (key := (action["device"], action.get("property", ""))) in open_questions:
                open_questions.remove(key)
                if action["outcome"] is None:
                    undecided.add(action["device"])
                elif _was_missed(action):
                    failed.add(key)
        if failed:
            missed |= failed - lineage.later_writes(connection, run, {device for device, _ in failed}).keys()
    return [setting for setting in settings if (setting.device, setting.property) in missed], undecided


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
        self._returned: set[str] = set()
        self._wake = asyncio.Event()
        parts.hub.watchers.append(self._heard)

    async def device(self, caller: Caller, name: str, query: SyncQuery) -> SyncView:
        device = self._agents.directory(caller.agent).find(name)
        winners: dict[str, tuple[Setting, Task]] = {}
        found = await self._in_force([device.id], programmes_only=False)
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
            started = await self._start([(run, t) for t in by_task if (run := sync_run(t, by_task[t], now, cause))])
            if not started:
                raise Conflict(
                    f"A sync of {device.id} is already waiting, or its tasks changed just now; see its runs."
                )
            view["runs"] = [ids.run_id(run.id) for run in started]
        return view

    async def _in_force(self, devices: Collection[str], *, programmes_only: bool) -> list[tuple[Task, list[Setting]]]:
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

    async def _start(self, wanted: Sequence[tuple[Run, Task]]) -> list[Run]:
        queued = await self._parts.database.write(_queue, wanted) if wanted else []
        for run, task in queued:
            self._parts.scheduler.run_queued(run, task)
        return [run for run, _ in queued]

    def _heard(self, device: Device, event: DeviceEvent) -> None:
        if type(event) is Presence and event.online:
            self._returned.add(device.id)
            self._wake.set()

    async def run(self) -> None:
        while True:
            await wait(self._parts.clock, self._wake, _RECHECK_SECONDS if self._returned else None)
            known = self._parts.world.devices
            returned, self._returned = {key for key in self._returned if key in known and known[key].online}, set()
            try:
                returned = await self._catch_up(returned)
            finally:
                self._returned |= returned

    async def _catch_up(self, returned: set[str]) -> set[str]:
        """Gives the devices to look at again, since a run is still at work on them."""
        wanted, again = [], set()
        for task, settings in await self._in_force(returned, programmes_only=True):
            missed, undecided = await self._parts.database.read(_missed, settings)
            again |= undecided
            by_device: dict[str, list[Setting]] = {}
            for setting in missed:
                by_device.setdefault(setting.device, []).append(setting)
            for device, some in by_device.items():
                if run := sync_run(task, some, self._parts.clock.now(), {"device": device, "why": "returned"}):
                    # It ranks as the slot did, so a later write of any task wins, and a lateness limit holds.
                    wanted.append((run._replace(ranked_at=some[-1].since), task))
        await self._start(wanted)
        return again
