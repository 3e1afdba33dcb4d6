"""The tasks that are due soon, read and decoded ahead of time. Idle tasks stay on disk and cost nothing."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from gateway.clock import wait
from gateway.domain.errors import Unavailable
from gateway.domain.occurrences import Occurrence
from gateway.domain.schedule import load_schedule
from gateway.domain.tasks import DAMAGE, Task
from gateway.domain.time import Clock, Instant
from gateway.scheduler import recovery
from gateway.scheduler.roster import Ready, Roster
from gateway.sessions.job import Job, decode
from gateway.store import tasks
from gateway.store.database import Database

LOOKAHEAD_MS = 10_000
SLICE = 250  # tasks between turns of the event loop


class Due(NamedTuple):
    job: Job
    occurrence: Occurrence  # as it will be if the task is taken on time
    ready: Ready | None


@lru_cache(maxsize=4096)
def _latest(schedule: str, timezone: str, due: Instant, now: Instant) -> Occurrence:
    return load_schedule(schedule).latest(due, now, timezone)


def occurrence_at(due: Due, now: Instant) -> Occurrence:
    task, following = due.job.task, due.occurrence.following
    if following is None or now < following or task.next_run_at is None:
        return due.occurrence
    return _latest(task.schedule, task.timezone, task.next_run_at, now)


class Agenda:
    def __init__(self, database: Database, clock: Clock, roster: Roster, on_change: Callable[[], None]) -> None:
        self._database = database
        self._clock = clock
        self._roster = roster
        self._on_change = on_change
        self.until: Instant | None = None  # every task due by then has been asked for; None while closed
        self.failing_since: float | None = None
        self._era = 0
        self._by_time: dict[Instant, dict[int, Due]] = {}
        self._times: list[Instant] = []
        self._time_of: dict[int, Instant] = {}
        self._changed: set[int] = set()
        self._wake = asyncio.Event()
        self._loading = False

    @property
    def next_due(self) -> Instant | None:
        return self._times[0] if self._times else None

    @property
    def busy(self) -> bool:
        return self._loading or self._wake.is_set()

    def take_due(self, now: Instant) -> list[Due]:
        due: list[Due] = []
        while self._times and self._times[0] <= now:
            entries = self._by_time.pop(heappop(self._times))
            due += entries.values()
            for number in entries:
                del self._time_of[number]
        return due

    def changed(self, numbers: Iterable[int]) -> None:
        """These tasks are no longer as they were read."""
        if self.until is not None:
            for number in numbers:
                self._forget(number)
                self._changed.add(number)
            self._wake.set()

    def close(self) -> None:
        self.until = None
        self._era += 1
        self._by_time, self._times, self._time_of, self._changed = {}, [], {}, set()

    async def open(self) -> None:
        """Read everything that is overdue or due soon."""
        self.close()
        self.until = self._clock.now() + LOOKAHEAD_MS
        await self._take_in(await self._database.read(tasks.due_between, None, self.until), self._era)

    async def run(self) -> None:
        while True:
            await wait(self._clock, self._wake, 1)
            if self.until is None:
                continue
            era, since, changed = self._era, self.until, self._changed
            self.until, self._changed = max(since, self._clock.now() + LOOKAHEAD_MS), set()
            self._loading = True
            try:
                await self._take_in(await self._database.read(tasks.due_or_changed, since, self.until, changed), era)
                self.failing_since = None
            except Exception as problem:
                self.failing_since = self.failing_since or self._clock.elapsed()
                if era == self._era:
                    self.until = since
                    self._changed |= changed
                if not isinstance(problem, Unavailable):
                    raise
            finally:
                self._loading = False

    async def _take_in(self, found: Sequence[Task], era: int) -> None:
        entries, retracing = [], []
        for index, task in enumerate(found, 1):
            try:
                entries.append(self._prepare(task))
            except DAMAGE as problem:
                await self._database.write(recovery.set_aside, task.id, problem, self._clock.now())
            else:
                if recovery.is_retracing(task):
                    retracing.append(entries.pop().job.task.id)
            if index % SLICE == 0:
                await asyncio.sleep(0)
        if retracing:
            realigned = await self._database.write(recovery.realign, retracing, self._clock.now())
            entries += [self._prepare(task) for task in realigned if task.next_run_at is not None]
        if era != self._era or self.until is None:
            return
        # All at once, so that overdue tasks are seen together and can be merged.
        for entry in entries:
            number, at = entry.job.task.id, entry.occurrence.due
            if at <= self.until and number not in self._changed:
                self._forget(number)
                if at not in self._by_time:
                    self._by_time[at] = {}
                    heappush(self._times, at)
                self._by_time[at][number] = entry
                self._time_of[number] = at
        if entries:
            self._on_change()

    def _prepare(self, task: Task) -> Due:
        assert task.next_run_at is not None
        job, occurrence = decode(task), _latest(task.schedule, task.timezone, task.next_run_at, task.next_run_at)
        ahead = occurrence.due > self._clock.now() and not recovery.is_retracing(task)
        return Due(job, occurrence, self._roster.make_ready(job, occurrence) if ahead else None)

    def _forget(self, number: int) -> None:
        if number in self._time_of:
            del self._by_time[self._time_of.pop(number)][number]
