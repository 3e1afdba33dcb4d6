"""Runs and log lines as callers see them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.run_log import Line, run_lines
from gateway.domain.runs import Run, RunStatus, Trigger
from gateway.service.access import Caller
from gateway.service.creation import created_line
from gateway.service.fields import Name, Page, PageQuery, Timestamp, page_of
from gateway.service.parts import Parts
from gateway.service.task_views import timestamp
from gateway.store import runs, task_log, tasks

_NEWEST = 10**18 - 1


class RunQuery(PageQuery):
    status: RunStatus | None = None


class LogQuery(PageQuery):
    task_id: Name


class RunView(TypedDict):
    id: str
    task_id: str
    session_id: str
    status: RunStatus
    reason: str | None
    trigger: Trigger
    due_at: Timestamp
    missed: int
    started_at: Timestamp | None
    finished_at: Timestamp | None
    duration_ms: int | None
    waiting_for: str | None
    instruction: str
    result: str | None
    error: str | None
    cause: dict[str, Any] | None  # what set it off: a device, an event, a file, or the run that it retries
    usage: dict[str, Any] | None  # of a model: its name, requests, tokens and tool calls
    actions: list[dict[str, Any]]  # each has `device` and `outcome`, which is null while it is under way
    transcript: list[dict[str, Any]]


def _timed(entry: Mapping[str, Any], zone: str, *names: str) -> dict[str, Any]:
    return {**entry, **{name: timestamp(entry[name], zone) for name in names if name in entry}}


def run_view(run: Run, zone: str = "UTC", *, broker_up: bool = True) -> RunView:
    started_at, finished_at = run.started_at, run.finished_at
    return {
        "id": ids.run_id(run.id),
        "task_id": ids.task_id(run.task_id),
        "session_id": ids.session_id(run.id),
        "status": RunStatus(run.status),
        "reason": run.reason,
        "trigger": Trigger(run.trigger),
        "due_at": timestamp(run.due_at, zone) or "",
        "missed": run.missed,
        "started_at": timestamp(started_at, zone),
        "finished_at": timestamp(finished_at, zone),
        "duration_ms": None if started_at is None or finished_at is None else finished_at - started_at,
        "waiting_for": run.waiting_for if broker_up or finished_at is not None else "the broker",
        "instruction": run.instruction,
        "result": run.result,
        "error": run.error,
        "cause": run.cause or None,
        "usage": run.usage,
        "actions": [_timed(action, zone, "sent_at", "settled_at") for action in run.actions],
        "transcript": [_timed(entry, zone, "at") for entry in run.transcript],
    }


class History:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database

    def view(self, run: Run, zone: str) -> RunView:
        return run_view(run, zone, broker_up=self._parts.hub.link.connected)

    async def run(self, caller: Caller, run_id: str) -> RunView:
        def read(connection: Connection) -> tuple[Run, str]:
            run = runs.get(connection, ids.run_number(run_id), caller.agent)
            return run, tasks.zones(connection, [run.task_id])[run.task_id]

        return self.view(*await self._database.read(read))

    async def runs(self, caller: Caller, query: RunQuery, task_id: str | None = None) -> Page[RunView]:
        """Newest first."""
        (before,) = query.position() or (None,)

        def read(connection: Connection) -> tuple[Sequence[Run], Mapping[int, str]]:
            task = None if task_id is None else tasks.get(connection, ids.task_number(task_id), caller.agent).id
            found = runs.page(
                connection, before=before, limit=query.limit + 1, task=task, status=query.status, agent=caller.agent
            )
            return found, tasks.zones(connection, {run.task_id for run in found})

        found, zones = await self._database.read(read)
        return page_of(found, query.limit, lambda run: run.id, lambda run: self.view(run, zones[run.task_id]))

    async def logs(self, caller: Caller, query: LogQuery) -> Page[dict[str, Any]]:
        """Newest first."""
        number = ids.task_number(query.task_id)
        position = query.position(3) or [_NEWEST, 0, _NEWEST]

        def read(connection: Connection) -> tuple[list[tuple[Line, str]], str]:
            task = tasks.get(connection, number, caller.agent)
            events = [*task_log.lines(connection, number), (0, created_line(task))]
            lines = _merged(_run_lines(connection, number, *position[:2]), events, position)
            return [line for line, _ in zip(lines, range(query.limit + 1), strict=False)], task.timezone

        found, zone = await self._database.read(read)

        def view(entry: tuple[Line, str]) -> dict[str, Any]:
            line = dict(entry[0])
            return {"timestamp": timestamp(line.pop("at"), zone), **line}

        return page_of(found, query.limit, lambda entry: entry[1], view)


def _run_lines(connection: Connection, task: int, first_run: int, skip: int) -> Iterator[tuple[Line, int, int]]:
    """Newest first from a position; each line comes with its run and how many of that run's lines it completes."""
    before = first_run + 1
    while found := runs.page(connection, before=before, limit=20, task=task):
        for run in found:
            for count, line in enumerate(reversed(list(run_lines(run))), 1):
                if run.id != first_run or count > skip:
                    yield line, run.id, count
        before = found[-1].id


def _merged(
    of_runs: Iterator[tuple[Line, int, int]], events: Sequence[tuple[int, Line]], position: Sequence[int]
) -> Iterator[tuple[Line, str]]:
    """Both sources by time, each line with the cursor that continues after it."""
    run, count, before_event = position
    events = [event for event in reversed(events) if event[0] < before_event]
    upcoming = next(of_runs, None)
    while upcoming or events:
        if upcoming and not (events and events[-1][1]["at"] > (upcoming[0]["at"] or _NEWEST)):
            line, run, count = upcoming
            upcoming = next(of_runs, None)
        else:
            before_event, line = events.pop()
        yield line, f"{run}.{count}.{before_event}"
