"""Tells the outside about runs, once they are on record: log lines, and an announcement on MQTT."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import chain

import orjson
import structlog

from device_adapters.events import Message
from gateway.domain import ids
from gateway.domain.run_log import Line, closing_lines, opening_lines
from gateway.domain.runs import ACTIVE, Run, RunStatus
from gateway.service.history import run_view
from gateway.service.parts import Parts

MAX_ANNOUNCED_ACTIONS = 100

_LONGEST_DELAY_SECONDS = 10

Changes = Sequence[tuple[str | None, Run]]  # each run with its former status


class Reporting:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._log = structlog.get_logger().bind()
        self._opened: set[int] = set()  # runs whose start has been logged
        self._waiting: deque[tuple[float, Changes]] = deque()

    def recorded(self, changes: Changes) -> None:
        """While a burst's commands are still leaving, telling of its runs can wait."""
        if news := [change for change in changes if change[0] is not None or change[1].status != RunStatus.RUNNING]:
            self._waiting.append((time.monotonic(), news))
            if len(self._waiting) == 1:
                self._tell_next()

    def _tell_next(self) -> None:
        if not self._waiting:
            return
        since, changes = self._waiting[0]
        sending = self._parts.scheduler.recorder.starting or self._parts.hub.delivery.ready
        if sending and time.monotonic() - since < _LONGEST_DELAY_SECONDS:
            asyncio.get_running_loop().call_later(0.02, self._tell_next)
            return
        self._waiting.popleft()
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._tell_next)
        self._tell(changes)

    def catch_up(self) -> None:
        while self._waiting:
            self._tell(self._waiting.popleft()[1])

    def _tell(self, changes: Changes) -> None:
        for was, run in changes:
            if run.finished_at is not None and was in (None, *ACTIVE):
                self._finished(run)
            elif (was, run.status) == (None, RunStatus.QUEUED):
                self._write(opening_lines(run))
            # A quick run's start is logged with its end, so that logging never comes between commands.
            elif was == run.status == RunStatus.RUNNING and run.id not in self._opened:
                self._opened.add(run.id)
                self._write(opening_lines(run))

    def _finished(self, run: Run) -> None:
        self._write(closing_lines(run) if run.id in self._opened else chain(opening_lines(run), closing_lines(run)))
        self._opened.discard(run.id)
        if self._parts.settings.announce_runs:
            view = run_view(run._replace(actions=run.actions[:MAX_ANNOUNCED_ACTIONS], transcript=()))
            self._parts.hub.publish(Message(f"gateway/tasks/{ids.task_id(run.task_id)}/runs", orjson.dumps(view)))

    def _write(self, lines: Iterable[Line]) -> None:
        for line in lines:
            (self._log.info if line["level"] == "info" else self._log.warning)(**line)
