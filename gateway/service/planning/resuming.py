"""Ends pauses when their time comes."""

import asyncio
from collections.abc import Sequence

from gateway.clock import wait
from gateway.domain import tasks as rules
from gateway.domain.tasks import DAMAGE, Changes, Task, TaskStatus
from gateway.domain.time import Instant
from gateway.service.core import Core
from gateway.service.parts import Parts
from gateway.service.planning.switching import Switching
from gateway.service.planning.timeline import resumed
from gateway.sessions.job import decode
from gateway.store import planning


def resume_if_sound(task: Task, at: Instant, *, as_planned: bool = False) -> Changes:
    try:
        decode(task)
        return resumed(task, at) if as_planned else rules.resume(task, at)
    except DAMAGE:
        return rules.pause(task) if task.status == TaskStatus.PAUSED else {}


class Resuming:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._parts = parts
        self._switching = Switching(parts, core)
        self._next: Instant | None = None  # no pause ends earlier
        self._wake = asyncio.Event()
        core.tasks.listeners.append(self._changed)

    def _changed(self, changed: Sequence[Task]) -> None:
        if ends := [task.resume_at for task in changed if task.resume_at is not None]:
            self._next = min(*ends, self._next or ends[0])
            self._wake.set()

    async def resume_due(self) -> None:
        """A pause ends at its own time even if the gateway was down then, so what came due since is caught up."""
        now, database = self._parts.clock.now(), self._parts.database

        def decide(task: Task) -> Changes:
            due = task.resume_at is not None and task.resume_at <= now
            return resume_if_sound(task, task.resume_at or now, as_planned=True) if due else {}

        await self._switching.apply(await database.read(planning.due_to_resume, now), decide, sync_because="resumed")
        self._next = await database.read(planning.next_resume)

    async def run(self) -> None:
        clock = self._parts.clock
        while True:
            # Short steps, since the wall clock may be set while we sleep.
            seconds = None if self._next is None else min(1, max(0, self._next - clock.now()) / 1000)
            await wait(clock, self._wake, seconds)
            if self._next is not None and self._next <= clock.now():
                await self.resume_due()
                if self._wake.is_set():
                    self._next = clock.now()  # a pause that was set meanwhile may end sooner than what was read
