"""Puts sessions on disk in batches. Starting runs comes first; what they did is written when sending has a lull."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

import structlog

from gateway.devices.delivery import Delivery
from gateway.domain import ids
from gateway.domain.errors import Unavailable
from gateway.domain.runs import Run, RunStatus
from gateway.domain.time import Clock
from gateway.sessions.session import Session
from gateway.store import ledger
from gateway.store.database import Database

BATCH = 500
FIRST_BATCH = 100  # a small one gets the first commands moving sooner

# These pace our own writes and mean nothing to a schedule, so they are real time and not the injected clock's.
_LINGER_SECONDS = 0.03  # lets the state that follows an answer join the same record
_PROGRESS_SECONDS = 0.3
_LONGEST_DELAY_SECONDS = 1.0
_RETRY_SECONDS = 0.5

_PROGRESSED, _ENDED = 1, 2  # values of `Session.dirty`

log = structlog.get_logger()

Listener = Callable[[Sequence[tuple[str | None, Run]]], None]  # each run with its former status


class Owner(Protocol):
    def recorded(self, session: Session, first: bool) -> None: ...

    def lost(self, session: Session) -> None:
        """Its task or its queued record changed meanwhile, so it must not start."""

    def queued(self, stored: Sequence[tuple[Run, Session]]) -> None:
        """Follow-ups or retries have been stored; each comes with a session of the same task."""

    def withdraw(self, task: int, dropped: Sequence[int]) -> None: ...

    def store_failed(self) -> None: ...

    async def unrecordable(self, session: Session, problem: Exception) -> None: ...


class Recorder:
    def __init__(self, database: Database, delivery: Delivery, clock: Clock, owner: Owner) -> None:
        self._database = database
        self._delivery = delivery
        self._clock = clock
        self._owner = owner
        self.lock = asyncio.Lock()  # held while a batch is between memory and disk
        self.listeners: list[Listener] = []
        self.failing_since: float | None = None
        self.hurry = False  # write without lingering
        self._unclaimed: deque[Session] = deque()  # in the order due, which is the order that they reach the disk
        self._starting: deque[Session] = deque()
        self._ended: deque[tuple[float, Session]] = deque()
        self._progressed: deque[tuple[float, Session]] = deque()
        self._wake = asyncio.Event()
        self._size = FIRST_BATCH
        delivery.on_sent.append(self._commands_sent)

    @property
    def starting(self) -> bool:
        return bool(self._unclaimed or self._starting)

    @property
    def busy(self) -> bool:
        return self.starting or bool(self._ended or self._progressed) or self.lock.locked()

    def claim(self, session: Session) -> None:
        self._unclaimed.append(session)
        self._wake.set()

    def wants_start(self, session: Session) -> None:
        if session.stored is not None:
            self._starting.append(session)
            self._wake.set()

    def changed(self, session: Session) -> None:
        ended = session.finished_at is not None and session.run.finished_at is None
        urgency = _ENDED if ended else _PROGRESSED
        if session.dirty < urgency:
            session.dirty = urgency
            if session.stored is not None:
                self._enqueue(session)

    def _enqueue(self, session: Session) -> None:
        line = self._ended if session.dirty == _ENDED else self._progressed
        if not line:
            self._wake.set()
        line.append((time.monotonic(), session))

    def _commands_sent(self, count: int) -> None:
        if len(self._delivery.ready) < BATCH and (self._unclaimed or self._starting or not self._delivery.ready):
            self._wake.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            async with self.lock:
                self._wake.clear()
                batch = self._next_batch()
                failed = bool(batch) and not await self._write(batch)
            if failed:
                await asyncio.sleep(_RETRY_SECONDS)
            elif not batch:
                timer = loop.call_later(_LINGER_SECONDS, self._wake.set) if self._ended or self._progressed else None
                await self._wake.wait()
                if timer:
                    timer.cancel()

    def _next_batch(self) -> list[Session]:
        batch: dict[Session, None] = {}
        now, backlog = time.monotonic(), len(self._delivery.ready)
        if self._ended and now - self._ended[0][0] > _LONGEST_DELAY_SECONDS:
            self._take_changed(self._ended, now, batch)
        # Runs start only as fast as their commands leave, so that a crash cuts off few.
        if backlog < BATCH and (self._starting or self._unclaimed):
            size, self._size = len(batch) + self._size, BATCH
            while self._starting and len(batch) < size:
                if (session := self._starting.popleft()).eager and not session.abandoned:
                    batch[session] = None
            while self._unclaimed and len(batch) < size:
                if not (session := self._unclaimed.popleft()).abandoned:
                    batch[session] = None
        elif not backlog:
            self._size = FIRST_BATCH
        if not batch:
            sending = bool(backlog or self._unclaimed)
            for line, delay in ((self._ended, _LINGER_SECONDS), (self._progressed, _PROGRESS_SECONDS)):
                self._take_changed(
                    line, now - (0 if self.hurry else _LONGEST_DELAY_SECONDS if sending else delay), batch
                )
        return list(batch)

    def _take_changed(self, line: deque[tuple[float, Session]], before: float, batch: dict[Session, None]) -> None:
        while line and line[0][0] <= before and len(batch) < BATCH:
            if (session := line.popleft()[1]).dirty and not session.abandoned:
                batch[session] = None

    async def _write(self, batch: list[Session]) -> bool:
        try:
            claims, progress = self._snapshots(batch)
            written = await self._database.write(ledger.write, list(claims.values()), list(progress.values()))
        except Unavailable:
            self._put_back(batch)
            return False
        except Exception as problem:
            return await self._isolate(batch, problem)
        self.failing_since = None
        results = [(s, c.run, number) for (s, c), number in zip(claims.items(), written.claimed, strict=True)]
        results += [(s, p.run, None if p.run.id in written.refused else p.run.id) for s, p in progress.items()]
        self._apply(results)
        for task, dropped in written.stopped.items():
            self._owner.withdraw(task, [run.id for run in dropped])
            self.tell([(RunStatus.QUEUED, run) for run in dropped])
        if written.queued:
            # A follow-up does not know the task's next occurrence, which a retry needs.
            by_task = {s.run.task_id: s for s in sorted(batch, key=lambda s: not s.run.is_follow_up)}
            self._owner.queued([(run, by_task[run.task_id]) for run in written.queued])
        return True

    def _snapshots(self, batch: list[Session]) -> tuple[dict[Session, ledger.Claim], dict[Session, ledger.Progress]]:
        now = self._clock.now()
        claims: dict[Session, ledger.Claim] = {}
        progress: dict[Session, ledger.Progress] = {}
        for session in batch:
            run, task = session.snapshot(now), session.job.task
            unusual = session.endings or session.ends_task or run.error
            effects = (session.follow_ups(run, now), session.task_status(run)) if unusual else ((), None)
            if session.stored is None:
                claims[session] = ledger.Claim(
                    run, task.version, task.next_run_at, session.following, session.folded, *effects
                )
            else:
                progress[session] = ledger.Progress(run, session.stored, *effects)
        return claims, progress

    def _apply(self, results: list[tuple[Session, Run, int | None]]) -> None:
        recorded = []
        for session, run, number in results:
            if number is None:
                self._owner.lost(session)
                continue
            was = session.stored
            if was is None:
                run = Run._make((number, *run[1:]))
                session.run_id = ids.run_id(number)
            session.run, session.stored = run, run.status
            recorded.append((was, run))
            if run.status == RunStatus.RUNNING:
                session.clear(len(run.actions))
            if was is None and session.eager:
                self.wants_start(session)
            if was is None and session.dirty:
                self._enqueue(session)
            self._owner.recorded(session, was is None)
        self.tell(recorded)

    def tell(self, recorded: Sequence[tuple[str | None, Run]]) -> None:
        for listener in self.listeners if recorded else ():
            try:
                listener(recorded)
            except Exception:
                log.exception("listener.failed")

    def _put_back(self, batch: list[Session]) -> None:
        self.failing_since = self.failing_since or self._clock.elapsed()
        for session in reversed(batch):
            session.unsnapshot()
            if session.stored is None:
                self._unclaimed.appendleft(session)
            else:
                self._starting.appendleft(session)
                self.changed(session)
        self._owner.store_failed()

    async def _isolate(self, batch: list[Session], problem: Exception) -> bool:
        """One record that the database refuses must not hold up the others."""
        for session in batch:
            session.unsnapshot()
        if len(batch) == 1:
            log.error("run.unrecordable", task_id=batch[0].task_id, exc_info=problem)
            await self._owner.unrecordable(batch[0], problem)
            return True
        halves = [await self._write(half) for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :])]
        return all(halves)
