"""Trims history in small steps, while the scheduler has nothing to do."""

import asyncio

from gateway.clock import sleep
from gateway.domain.errors import Unavailable
from gateway.domain.time import Clock
from gateway.scheduler.scheduler import Scheduler
from gateway.settings import Settings
from gateway.store import facts, trimming
from gateway.store.database import Database

EVERY_SECONDS = 600
ACTIONS_PER_TASK = 200_000

_LONGEST_YIELD_SECONDS = 2  # a gateway that is never idle must still be trimmed


class Housekeeping:
    def __init__(self, database: Database, scheduler: Scheduler, clock: Clock, settings: Settings) -> None:
        self._database = database
        self._scheduler = scheduler
        self._clock = clock
        self._settings = settings

    async def run(self) -> None:
        # Not on a round minute, where schedules pile up.
        await sleep(self._clock, 37)
        while True:
            try:
                await self.trim()
            except Unavailable:
                await sleep(self._clock, 60)
            else:
                await sleep(self._clock, EVERY_SECONDS)

    async def trim(self) -> None:
        database, settings = self._database, self._settings
        oversized = await database.read(trimming.oversized_tasks, settings.history_runs_per_task, ACTIONS_PER_TASK)
        done = 0
        while done < len(oversized):
            await self._let_runs_go_first()
            done += await database.write(trimming.trim_tasks, oversized[done : done + trimming.STEP])
        while await database.write(trimming.trim_oldest, settings.history_runs):
            await self._let_runs_go_first()
        await database.write(facts.put, facts.LAST_SEEN_AT, self._clock.now())

    async def _let_runs_go_first(self) -> None:
        for _ in range(_LONGEST_YIELD_SECONDS * 50):
            if not self._scheduler.recorder.starting:
                return
            await asyncio.sleep(0.02)
