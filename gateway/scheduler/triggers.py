"""Tasks that devices set off. Each watch hangs on its own device, so a report costs only the tasks that watch it."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from device_adapters.contract import Write
from device_adapters.events import Reported
from gateway.devices.device import Device
from gateway.devices.hub import DeviceEvent
from gateway.domain import ids
from gateway.domain.errors import Unavailable
from gateway.domain.occurrences import Untimed
from gateway.domain.runs import Trigger
from gateway.domain.schedule import Manual, load_schedule
from gateway.domain.tasks import DAMAGE, Task, TaskStatus
from gateway.domain.time import Instant
from gateway.domain.triggers import Lasting, OnDevice
from gateway.scheduler import recovery
from gateway.scheduler.agenda import SLICE
from gateway.scheduler.roster import Roster
from gateway.scheduler.watches import UNPROVEN, Chain, Edge, Watch
from gateway.sessions.job import Job, decode
from gateway.sessions.world import World
from gateway.store import documents, runs, tasks
from gateway.store.database import Database

# A change this soon after a triggered run wrote the same property is taken to be that run's doing.
CAUSED_WITHIN_SECONDS = 30
MAX_LAPS = 2

_PENDING = "pending_trigger"


class _Written(NamedTuple):
    write: Write
    chain: Chain
    at: float


def _stored(connection: Connection) -> tuple[list[Task], dict[str, Instant]]:
    """A wait whose run is already on record has only not been struck off yet."""
    pending = {key: int(due) for key, due in documents.load(connection, _PENDING).items()}
    waiting = {key: due for key, due in pending.items() if not runs.has_due(connection, int(key.split()[0]), due)}
    return tasks.untimed(connection), waiting | dict.fromkeys(pending.keys() - waiting.keys(), 0)


def _last_fired(connection: Connection, task: int, since: Instant) -> dict[str, Instant]:
    """By device, since each cools down alone."""
    recent = reversed(runs.begun_since(connection, task, since))
    return {
        run.cause["device"]: run.started_at or run.due_at
        for run in recent
        if run.cause and "device" in run.cause and run.trigger != Trigger.RETRY
    }


def _save_pending(connection: Connection, dues: dict[str, Instant | None]) -> None:
    documents.remove(connection, _PENDING, [key for key, due in dues.items() if due is None])
    documents.save(connection, _PENDING, {key: str(due) for key, due in dues.items() if due is not None})


class Triggers:
    def __init__(self, database: Database, world: World, roster: Roster) -> None:
        self._database = database
        self._world = world
        self._roster = roster
        self.jobs: dict[int, Job] = {}  # every scheduled task that waits for something to happen
        self.listeners: list[Callable[[], None]] = []  # told when `jobs` has changed
        self._watches: dict[int, list[Watch]] = {}
        self._changed: set[int] = set()
        self._unsaved: dict[str, Instant | None] = {}
        self._writes: dict[str, dict[str, _Written]] = {}  # by device and property
        self._looping: list[tuple[int, str]] = []
        self._wake = asyncio.Event()
        self.busy = False

    async def load(self) -> None:
        found, pending = await self._database.read(_stored)
        self._unsaved = dict.fromkeys(pending)
        for task in found:
            for watch in await self._take(task):
                if watch.holds and (due := pending.get(watch.key)):
                    # A wait that ran out during the stop counts only if its readings are still fresh.
                    if due == UNPROVEN or (due <= self._world.clock.now() and not watch.is_proven()):
                        watch.await_proof()
                    else:
                        watch.wait_until(due)
        self._wake_up()

    def changed(self, numbers: Iterable[int]) -> None:
        self._changed.update(numbers)
        self._wake_up()

    def _wake_up(self) -> None:
        self.busy = True
        self._wake.set()

    async def run(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            try:
                await self._catch_up()
            except Unavailable:
                await asyncio.sleep(0.5)
                self._wake.set()
            self.busy = self._wake.is_set()

    async def _catch_up(self) -> None:
        while self._looping:
            number, error = self._looping[0]
            await self._database.write(
                recovery.pause_with_error, number, "trigger_loop", error, self._world.clock.now()
            )
            self._looping.pop(0)
        if changed := list(self._changed):
            self._changed.clear()
            try:
                current = {task.id: task for task in await self._database.read(tasks.by_ids, changed)}
            except Unavailable:
                self._changed.update(changed)
                raise
            for index, number in enumerate(changed, 1):
                await self._refresh(number, current.get(number))
                if index % SLICE == 0:
                    await asyncio.sleep(0)
            for listener in self.listeners:
                listener()
        if unsaved := dict(self._unsaved):
            await self._database.write(_save_pending, unsaved)
            self._unsaved = dict(self._unsaved.items() - unsaved.items())

    async def _refresh(self, number: int, task: Task | None) -> None:
        old = self.jobs.get(number)
        if task and task.status != TaskStatus.SCHEDULED:
            task = None
        if old and task and (task.armed_at, task.schedule) == (old.task.armed_at, old.task.schedule):
            # Only its wording or policies changed, so what it has seen so far still counts.
            job = self.jobs[number] = decode(task)
            for watch in self._watches.get(number, ()):
                watch.job = job
            return
        self._drop(number)
        if task and task.next_run_at is None:
            for watch in await self._take(task):
                # "Stays above 30 for ten minutes" can come true without an edge.
                if watch.holds and isinstance(watch.trigger, Lasting) and watch.trigger.for_seconds:
                    if watch.is_proven():
                        watch.wait_until(self._world.clock.now() + watch.trigger.for_seconds * 1000)
                    else:
                        watch.await_proof()

    def _drop(self, number: int) -> None:
        self.jobs.pop(number, None)
        for watch in self._watches.pop(number, ()):
            watch.stop()

    async def _take(self, task: Task) -> Sequence[Watch]:
        try:
            trigger = load_schedule(task.schedule)
            if not isinstance(trigger, Untimed) or isinstance(trigger, Manual):
                return ()
            job = self.jobs[task.id] = decode(task)
        except DAMAGE as problem:
            await self._database.write(recovery.set_aside, task.id, problem, self._world.clock.now())
            return ()
        if not isinstance(trigger, OnDevice):
            return ()
        since = self._world.clock.now() - trigger.cooldown_seconds * 1000
        cooling = task.last_run_at is not None and task.last_run_at >= since
        fired = await self._database.read(_last_fired, task.id, since) if cooling else {}
        watches = [Watch(job, trigger, device, self._world, self) for device in trigger.watched(job.scope.capabilities)]
        self._watches[task.id] = watches
        for watch in watches:
            watch.start(fired.get(watch.device_id))
        return watches

    def pending_changed(self, watch: Watch) -> None:
        self._unsaved[watch.key] = watch.due
        self._wake_up()

    def chain_behind(self, device: Device, event: DeviceEvent) -> Chain:
        written = self._writes.get(device.id)
        if not (written and isinstance(event, Reported)):
            return ()
        since = self._world.clock.elapsed() - CAUSED_WITHIN_SECONDS
        # Only the value that was written is that run's doing; any other is a person's, or the room's.
        marks = [
            written[name]
            for name, value in event.values.items()
            if name in written and written[name].write.value == value
        ]
        return max((mark.chain for mark in marks if mark.at >= since), key=len, default=())

    def fire(self, watch: Watch, edge: Edge, due: Instant) -> None:
        number = watch.job.task.id
        if edge.chain.count(number) >= MAX_LAPS:
            self._stop_loop(edge.chain[edge.chain.index(number) :])
        elif number in self.jobs:
            self.start_run(watch.job, Trigger(watch.trigger.kind), edge.cause, due, edge.chain)

    def start_run(self, job: Job, trigger: Trigger, cause: dict[str, Any], due: Instant, chain: Chain = ()) -> None:
        session = self._roster.set_off(job, trigger, cause, due)
        chain, elapsed = (*chain[-50:], job.task.id), self._world.clock.elapsed()
        for action in session.actions:
            if isinstance(write := action.request, Write) and (device := self._world.devices.get(action.device)):
                written = self._writes.setdefault(device.id, {})
                # A write that changes nothing sets nothing off, though many devices repeat it in every report.
                if device.state.get(write.property) == write.value and not action.compute:
                    written.pop(write.property, None)
                else:
                    written[write.property] = _Written(write, chain, elapsed)

    def _stop_loop(self, chain: Chain) -> None:
        members = list(dict.fromkeys(chain))
        path = " -> ".join(map(ids.task_id, [*members, members[0]]))
        for number in members:
            if number in self.jobs:
                del self.jobs[number]
                self._looping.append(
                    (number, f"Paused because tasks set each other off in a loop ({path}); change one.")
                )
        self.changed(members)
