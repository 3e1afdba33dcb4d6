"""Tells the outside about runs, once they are on record: log lines, and an announcement on MQTT."""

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


class Reporting:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._log = structlog.get_logger().bind()
        self._opened: set[int] = set()  # runs whose start has been logged

    def recorded(self, changes: Sequence[tuple[str | None, Run]]) -> None:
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
