"""Sleeps until something is due, and starts it. Every kind of downtime ends in the same recovery."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter

import structlog

from gateway.clock import wait
from gateway.domain.errors import Unavailable
from gateway.domain.occurrences import LAST_INSTANT
from gateway.domain.plan import load_plan
from gateway.domain.runs import SCHEDULED, Run, RunStatus
from gateway.domain.tasks import DAMAGE, Task
from gateway.domain.time import Instant
from gateway.scheduler import recovery
from gateway.scheduler.agenda import SLICE, Agenda, Due, occurrence_at
from gateway.scheduler.recorder import Recorder
from gateway.scheduler.roster import Roster
from gateway.scheduler.triggers import Triggers
from gateway.sessions.job import decode
from gateway.sessions.session import Session
from gateway.sessions.world import World
from gateway.store import runs
from gateway.store.database import Database

# The wall clock is read at least once a second, so a longer gap is a suspend, a freeze or a jump.
DOWNTIME_MS = 10_000
STALLED_AFTER_SECONDS = 15

_QUIET_MS = 1500
_UNSAVED_MS, _UNSAVED_RUNS = 10_000, 5000  # how far the devices on disk may lag behind the runs

log = structlog.get_logger()


class Scheduler:
    def __init__(self, database: Database, world: World) -> None:
        self._database = database
        self._hub = world.hub
        self._clock = world.clock
        self._wake = asyncio.Event()
        self.recorder = Recorder(database, self._hub.delivery, self._clock, self)
        self.roster = Roster(world, self.recorder)
        self.agenda = Agenda(database, self._clock, self.roster, self.wake)
        self.triggers = Triggers(database, world, self.roster)
        self._arrivals: list[tuple[Run, Task]] = []  # queued on disk and not yet in memory
        self._must_recover = True
        self._clock_went_back = False
        self._available_since: Instant = 0
        self._seen = (self._clock.now(), self._clock.elapsed())
        self._failing_since: float | None = None
        self._working = False
        self._stopping = False
        self._hub.on_link.append(lambda _up: self._downtime())

    @property
    def busy(self) -> bool:
        """Whether there is work to do that does not wait for the clock or a device."""
        return self._working or self._wake.is_set() or self.agenda.busy or self.recorder.busy or self.triggers.busy

    def is_quiet(self) -> bool:
        """Whether a pause of a moment would make nothing late."""
        soon = (self.agenda.next_due or LAST_INSTANT) < self._clock.now() + _QUIET_MS
        return not (soon or self.busy or self._hub.delivery.ready or self._hub.inbox.busy)

    def trouble(self) -> str | None:
        """Why due work is not being started, if it is not. A lost broker is no fault of the scheduler's."""
        now = self._clock.elapsed()
        failing = (self._failing_since, self.recorder.failing_since, self.agenda.failing_since)
        if any(since is not None and now - since > 5 for since in failing):
            return f"the database fails, so no run is started. {self._database.last_error or ''}".strip()
        if now - self._seen[1] > STALLED_AFTER_SECONDS and self._working:
            return f"the scheduler has not looked for due work for {now - self._seen[1]:.0f} s"
        return None

    def wake(self) -> None:
        """Look at the clock now."""
        self._wake.set()

    def run_queued(self, run: Run, task: Task) -> None:
        self._arrivals.append((run, task))
        self._wake.set()

    def created(self, tasks: Sequence[Task]) -> None:
        if soon := [
            task.id for task in tasks if task.next_run_at is not None and task.next_run_at <= (self.agenda.until or 0)
        ]:
            self.agenda.changed(soon)
        if untimed := [task.id for task in tasks if task.next_run_at is None]:
            self.triggers.changed(untimed)

    def withdraw(self, task: int, dropped: Sequence[int]) -> None:
        """The task has changed on disk, and these queued runs have been dropped there.

        Call it straight after that write. Writes finish in order, so a claim still under way is later and fails.
        """
        for session in list(self.roster.by_task.get(task, ())):
            if session.run.id in dropped or (session.stored is None and session.run.occurrence is not None):
                self.roster.abandon(session)
        self._arrivals = [arrival for arrival in self._arrivals if arrival[0].id not in dropped]
        self.agenda.changed([task])
        self.triggers.changed([task])

    async def run(self) -> None:
        while True:
            self._working = True
            try:
                await self._turn()
                self._failing_since = None
            except Unavailable as problem:
                if self._failing_since is None:
                    log.error("scheduler.blocked", reason=str(problem))
                    self._failing_since = self._clock.elapsed()
                self._must_recover = True
                await asyncio.sleep(0.5)
                continue
            except Exception:
                self._must_recover = True
                raise
            finally:
                self._working = False
            due = self.agenda.next_due
            # Short steps, since the wall clock may be set while we sleep.
            await wait(self._clock, self._wake, 1 if due is None else min(1, max(0, due - self._clock.now()) / 1000))

    async def _turn(self) -> None:
        now = self._read_clock()
        if self._stopping:
            return
        if self._must_recover:
            await self.recover()
        elif self.agenda.until is not None and (self._arrivals or (self.agenda.next_due or now + 1) <= now):
            async with self.recorder.lock:
                arrivals, self._arrivals = self._arrivals, []
                await self._start(self.agenda.take_due(now), arrivals, now)

    def _read_clock(self) -> Instant:
        (last_now, last_elapsed), now, elapsed = self._seen, self._clock.now(), self._clock.elapsed()
        self._seen = (now, elapsed)
        if now - last_now < (elapsed - last_elapsed) * 1000 - recovery.BACKWARD_JUMP_MS:
            self._clock_went_back = True
            self._downtime()
        elif now - last_now > DOWNTIME_MS:
            log.warning("clock.gap", seconds=(now - last_now) // 1000)
            self._hub.woke_up()
            self._downtime()
        return now

    def _downtime(self) -> None:
        self._must_recover = True
        self._wake.set()

    def _drop_unstarted(self) -> None:
        """They stay queued or unclaimed on disk, so nothing is lost."""
        self.agenda.close()
        for session in self.roster:
            # One that a device set off exists only here until its claim is written.
            on_disk = session.stored == RunStatus.QUEUED or (
                session.stored is None and session.run.occurrence is not None
            )
            if on_disk and session.finished_at is None:
                self.roster.abandon(session)

    async def start(self) -> None:
        """Put right what the last stop left, before anything is served."""
        await self.recover()
        self.roster.note_writes((await self._database.read(runs.last_started, _UNSAVED_MS, _UNSAVED_RUNS))[::-1])
        await self.triggers.load()

    async def recover(self) -> None:
        async with self.recorder.lock:
            self._must_recover = False
            self._drop_unstarted()
            self._arrivals = []
            live = {session.run.id for session in self.roster}
            cut_off = await self._database.write(recovery.recover, self._clock.now(), live, self._clock_went_back)
            self._clock_went_back = False
            self.recorder.tell([(RunStatus.RUNNING, run) for run in cut_off])
            if not self._hub.link.connected:
                return
            backlog = await self._database.read(recovery.backlog)
            self._available_since = self._clock.now()
            await self.agenda.open()
            self.roster.note_overtaking(backlog.overtaking)
            now = self._read_clock()
            if not self._must_recover:
                queued = [(run, backlog.tasks[run.task_id]) for run in backlog.queued]
                await self._start(self.agenda.take_due(now), queued, now, after_downtime=True)

    async def _start(
        self, due: Sequence[Due], queued: Sequence[tuple[Run, Task]], now: Instant, *, after_downtime: bool = False
    ) -> None:
        """Every session queues its writes before any is claimed, so overdue runs merge before the first is sent."""
        overdue = {entry.job.task.id for entry in due} if after_downtime else ()
        folded: dict[int, list[Run]] = defaultdict(list)
        sessions: list[Session] = []
        for run, task in queued:
            if self.roster.has(run):
                continue
            if run.trigger in SCHEDULED and run.task_id in overdue:
                folded[run.task_id].append(run)
                continue
            try:
                sessions.append(self.roster.adopt(decode(task._replace(plan=run.plan or task.plan)), run))
            except DAMAGE as problem:
                await self._database.write(recovery.set_aside, task.id, problem, now)
        for index, entry in enumerate(due, 1):
            occurrence = occurrence_at(entry, now)
            late = occurrence.due < self._available_since or now - occurrence.due > DOWNTIME_MS
            if session := self.roster.admit(
                entry.job, occurrence, entry.ready, now, late, folded.get(entry.job.task.id, ())
            ):
                sessions.append(session)
            if index % (8 * SLICE) == 0:
                await self._breathe()
        sessions.sort(key=attrgetter("rank"))
        for index, session in enumerate(sessions, 1):
            if not session.abandoned:
                self.roster.begin(session, now)
            if index % (8 * SLICE) == 0:
                await self._breathe()

    async def _breathe(self) -> None:
        await asyncio.sleep(0)
        self._read_clock()

    def recorded(self, session: Session, first: bool) -> None:
        if session.run.finished_at is not None:
            self.roster.remove(session)
        if first and session.following is not None and session.following <= (self.agenda.until or 0):
            self.agenda.changed([session.run.task_id])

    def lost(self, session: Session) -> None:
        self.roster.abandon(session)
        self.agenda.changed([session.run.task_id])

    def queued(self, stored: Sequence[tuple[Run, Session]]) -> None:
        for run, related in stored:
            if self.agenda.until is not None:
                # The job holds the task as it was before its schedule advanced.
                job = related.job._replace(task=related.job.task._replace(next_run_at=related.following))
                session = self.roster.adopt(job._replace(plan=load_plan(run.plan)) if run.plan else job, run)
                self.roster.begin(session, self._clock.now())

    def store_failed(self) -> None:
        self._downtime()

    async def unrecordable(self, session: Session, problem: Exception) -> None:
        self.roster.abandon(session)
        self._downtime()
        with suppress(Unavailable):
            await self._database.write(recovery.set_aside, session.run.task_id, problem, self._clock.now())

    async def stop(self, grace_seconds: float) -> None:
        """Claim no more, give active runs a while, and record the rest as they stand."""
        self._stopping = self.recorder.hurry = True
        async with self.recorder.lock:
            self._drop_unstarted()
        with suppress(TimeoutError):
            async with asyncio.timeout(grace_seconds):
                while any(session.finished_at is None for session in self.roster):
                    await asyncio.sleep(0.01)
        for session in self.roster:
            if session.finished_at is None:
                error = "The run was cut off because the gateway was stopped; it is not repeated."
                session.cut_off("interrupted", error, self._clock.now())
        while self.recorder.busy and self.recorder.failing_since is None:
            await asyncio.sleep(0.01)
