"""Tasks that a file sets off.

The system's notifications only say when to look. What happened comes from comparing the folder with what is on
record, and a run is stored in the same transaction as the change that it stands for, so each change fires once.
"""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

import structlog
from sqlalchemy import Connection

from gateway.clock import wait
from gateway.domain import ids
from gateway.domain.errors import Refused
from gateway.domain.plan import SaveResult, TakeBackup, walk
from gateway.domain.runs import Run, RunStatus, Trigger
from gateway.domain.tasks import Task, TaskStatus
from gateway.domain.triggers import OnFolder
from gateway.service.parts import Parts
from gateway.service.planning.folder_scan import File, scan
from gateway.service.planning.folder_watch import Change, FolderWatch
from gateway.service.tasks import MAX_ACTIVE_RUNS_PER_TASK
from gateway.sessions.job import Job
from gateway.store import documents, facts, ledger, runs, tasks

# Network shares send no notifications, and a folder that was missing may come back.
RESCAN_SECONDS = 30
_SETTLING_STEP_SECONDS = 1

_ERAS = "folder"

log = structlog.get_logger()


def _files_of(task: int) -> str:
    return f"folder:{task}"


def _era(task: Task) -> str:
    return f"{task.armed_at} {task.schedule}"


def _recall(connection: Connection, task: Task) -> dict[str, str] | None:
    same = documents.load(connection, _ERAS).get(str(task.id)) == _era(task)
    return documents.load(connection, _files_of(task.id)) if same else None


def _forget(connection: Connection, number: int) -> None:
    documents.remove(connection, _files_of(number), documents.load(connection, _files_of(number)))
    documents.remove(connection, _ERAS, [str(number)])


def _begin(connection: Connection, task: Task, known: dict[str, str]) -> None:
    _forget(connection, task.id)
    documents.save(connection, _files_of(task.id), known)
    documents.save(connection, _ERAS, {str(task.id): _era(task)})


def _record(
    connection: Connection, seen: Task, trigger: OnFolder, changes: Sequence[Change]
) -> tuple[Task, Sequence[Change], list[Run]]:
    """Takes as many changes as the task has room for; the rest wait in the folder."""
    task = next(iter(tasks.by_ids(connection, [seen.id])), None)
    if task is None or task.status != TaskStatus.SCHEDULED or _era(task) != _era(seen):
        return seen, (), []
    room = max(0, MAX_ACTIVE_RUNS_PER_TASK - len(runs.activity(connection, [task.id])))
    firing = [change for change in changes if change.kind in trigger.changes][:room]
    taken = firing + [change for change in changes if change.kind not in trigger.changes]
    documents.remove(connection, _files_of(task.id), [change.name for change in taken if change.mark is None])
    documents.save(connection, _files_of(task.id), {change.name: change.mark for change in taken if change.mark})
    run = Run(0, task.id, RunStatus.QUEUED, Trigger.FOLDER, 0, task.instruction, plan=task.plan)
    new = [run._replace(due_at=c.due_at, cause={"file": c.name, "change": c.kind}) for c in firing]
    return task, taken, ledger.add(connection, new)


class Folders:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._watches: dict[int, FolderWatch] = {}
        self._stopped_at = parts.clock.now()
        self._paths: set[str] = set()
        self._notifier: asyncio.Task[None] | None = None
        self._stop_notifier = asyncio.Event()
        self._wake = asyncio.Event()
        self._looking = asyncio.Lock()
        self.troubles: dict[int, str] = {}
        if parts.settings.watch_roots:
            parts.scheduler.triggers.listeners.append(self._wake.set)

    async def load(self) -> None:
        last_seen = await self._parts.database.read(facts.get, facts.LAST_SEEN_AT)
        self._stopped_at = last_seen or self._stopped_at

    async def run(self) -> None:
        try:
            while True:
                await self.look()
                settling = any(watch.unsettled for watch in self._watches.values())
                idle = RESCAN_SECONDS if self._paths or self.troubles else None
                await wait(self._parts.clock, self._wake, _SETTLING_STEP_SECONDS if settling else idle)
        finally:
            await self._notify_for(set())

    async def look(self) -> None:
        async with self._looking:
            await self._look()

    async def _look(self) -> None:
        jobs = self._parts.scheduler.triggers.jobs
        watching = {key: (job, job.schedule) for key, job in jobs.items() if isinstance(job.schedule, OnFolder)}
        for number in self._watches.keys() - watching.keys():
            await self._parts.database.write(_forget, number)
            del self._watches[number]
        troubles = {}
        for number, (job, trigger) in watching.items():
            try:
                files = await asyncio.to_thread(scan, trigger, self._parts.settings, self._own_output(job))
            except (Refused, OSError) as problem:
                # Its files are not taken to be deleted, since a share may only be unmounted.
                troubles[number] = f"Task {ids.task_id(number)} cannot watch its folder: {problem}"
                if number not in self.troubles:
                    log.warning("folder.unreadable", task_id=ids.task_id(number), error=str(problem))
            else:
                await self._take_in(job.task, trigger, files)
        self.troubles = troubles
        await self._notify_for({trigger.path for number, (_, trigger) in watching.items() if number not in troubles})

    def _own_output(self, job: Job) -> Path | None:
        """A task that writes files must not set itself, or another like it, off."""
        results = self._parts.settings.results_dir
        writes = any(isinstance(step, SaveResult | TakeBackup) for step in walk(job.plan.steps))
        return results.expanduser().resolve() if results and writes else None

    async def _take_in(self, task: Task, trigger: OnFolder, files: dict[str, File]) -> None:
        database, clock = self._parts.database, self._parts.clock
        watch = self._watches.get(task.id)
        if watch is None or watch.era != _era(task):
            known = await database.read(_recall, task)
            if known is None:
                # Files that were there before the task was switched on set nothing off.
                armed = time.time() - (clock.now() - max(task.armed_at, task.created_at)) / 1000
                known = {name: file.mark for name, file in files.items() if file.changed_at <= armed}
                await database.write(_begin, task, known)
            last_look = max(self._stopped_at, task.armed_at)
            watch = self._watches[task.id] = FolderWatch(trigger, _era(task), known, last_look)
        if changes := watch.settled(files, clock):
            task, taken, queued = await database.write(_record, task, trigger, changes)
            for change in taken:
                watch.accept(change)
            for run in queued:
                self._parts.scheduler.run_queued(run, task)

    async def _notify_for(self, paths: set[str]) -> None:
        if paths == self._paths and not (self._notifier and self._notifier.done()):
            return
        if self._notifier:
            self._stop_notifier.set()
            await self._notifier
        self._paths, self._stop_notifier = paths, asyncio.Event()
        self._notifier = asyncio.create_task(self._listen(paths, self._stop_notifier)) if paths else None

    async def _listen(self, paths: set[str], stop: asyncio.Event) -> None:
        from watchfiles import awatch  # few gateways need it

        try:
            # A timeout gives an empty set, and the first of those shows that nothing more can go unnoticed.
            listening = False
            async for changes in awatch(
                *paths, watch_filter=None, recursive=False, stop_event=stop, rust_timeout=200, yield_on_timeout=True
            ):
                if changes or not listening:
                    listening = True
                    self._wake.set()
        except (OSError, RuntimeError) as problem:
            log.debug("folder.no_notifications", error=str(problem))
