"""Finding what is worth an alert in the records themselves, so that a stop at any moment loses none."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, or_, select

from gateway.domain.run_log import Line
from gateway.domain.runs import GOOD, Outcome, Run, RunStatus
from gateway.domain.tasks import TaskStatus
from gateway.store import runs, tables, task_log
from gateway.store.bulk import among

_STEP = 2000

MESSAGE = "step.message"

_run, _task = tables.runs.c, tables.tasks.c
_DEVICE_FAILED = or_(*(_run.actions.contains(f'"{outcome}"') for outcome in Outcome if outcome not in GOOD))
_SPEAKS = _run.transcript.contains(f'"{MESSAGE}"')


class Position(NamedTuple):
    """Runs end out of order, so this is the last run that was looked at, and those before it that had not ended."""

    last: int
    unfinished: Sequence[int] = ()


class Ended(NamedTuple):
    runs: list[Run]  # in the order that they ended
    speaking: list[Run]  # that have not ended, but have a message already
    position: Position
    more: bool


def ended_since(connection: Connection, position: Position, troubled: Collection[int]) -> Ended:
    """The runs of tasks that are in trouble, or that have a failure, a skip or a message among these runs."""
    brief = select(_run.id, _run.task_id, _run.finished_at)
    new = connection.execute(brief.where(_run.id > position.last).order_by(_run.id).limit(_STEP)).all()
    seen = [*connection.execute(brief.where(among(_run.id, position.unfinished))), *new]
    ended = {number: task for number, task, finished_at in seen if finished_at is not None}
    unfinished = sorted(row.id for row in seen if row.id not in ended)
    notable = or_(_run.status + "" != RunStatus.SUCCEEDED, _SPEAKS, _DEVICE_FAILED)
    concerned = set(connection.scalars(select(_run.task_id).where(among(_run.id, ended), notable)))
    wanted = [number for number, task in ended.items() if task in concerned or task in troubled]
    return Ended(
        sorted(runs.where(connection, among(_run.id, wanted)), key=lambda run: (run.finished_at, run.id)),
        runs.where(connection, among(_run.id, unfinished), _SPEAKS)[::-1],
        Position(new[-1].id if new else position.last, unfinished),
        len(new) == _STEP,
    )


def paused_with_error(connection: Connection) -> dict[int, int]:
    """The version of each such task."""
    query = select(_task.id, _task.version).where(_task.status == TaskStatus.PAUSED, _task.last_error.is_not(None))
    return dict(connection.execute(query).all())


def why_paused(connection: Connection, task: int) -> str | None:
    """None if a person paused it, or has dealt with it since."""
    line: Line = next((line for _, line in task_log.lines(connection, task)), {})
    return line.get("error") or (line.get("reason") if line.get("event") == "task.paused" else None)


def names(connection: Connection, numbers: Collection[int]) -> Mapping[int, str]:
    return dict(connection.execute(select(_task.id, _task.name).where(among(_task.id, numbers))).all())
