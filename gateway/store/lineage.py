"""Which task took the place of which, and which tasks and runs concern a device."""

from collections.abc import Collection, Iterable, Sequence

import orjson
from sqlalchemy import BigInteger, Column, Connection, Index, Table, delete, select

from gateway.domain.runs import GOOD, Run
from gateway.domain.tasks import FINISHED, Task
from gateway.store import tables, tasks
from gateway.store.bulk import among, insert_rows
from gateway.store.tables import Id, metadata, task_devices

_LATER_RUNS = 2000

# A task that was cancelled and recreated in one step, and the task that took its place.
task_lineage = Table(
    "task_lineage",
    metadata,
    Column("task_id", Id, primary_key=True, autoincrement=False),
    Column("replaced_id", BigInteger, nullable=False),
    Index("task_lineage_by_replaced", "replaced_id", unique=True),
)


def link(connection: Connection, pairs: Sequence[tuple[int, int]]) -> None:
    """Each pair is a task and the one that it replaces."""
    insert_rows(connection, task_lineage, ("task_id", "replaced_id"), pairs)


def links(connection: Connection, numbers: Sequence[int]) -> dict[int, int]:
    """The replaced task by its successor, wherever either is among these."""
    found: dict[int, int] = {}
    for column in task_lineage.c:
        found.update((row[0], row[1]) for row in connection.execute(select(task_lineage).where(among(column, numbers))))
    return found


def drop_dead_links(connection: Connection) -> None:
    """A link stays while either of its tasks does."""
    alive = select(tables.tasks.c.id)
    connection.execute(delete(task_lineage).where(*(column.not_in(alive) for column in task_lineage.c)))


def open_tasks_of(connection: Connection, devices: Iterable[str]) -> list[Task]:
    """Oldest first."""
    linked = select(task_devices.c.task_id).where(among(task_devices.c.device_id, devices))
    return sorted(tasks.where(connection, tables.tasks.c.id.in_(linked), (tables.tasks.c.status + "").not_in(FINISHED)))


def later_writes(connection: Connection, run: Run, devices: Collection[str]) -> dict[tuple[str, str], int]:
    """By device and property, the task of a later run that has set it or is about to. Follow-ups do not count."""
    column = tables.runs.c
    linked = select(task_devices.c.task_id).where(among(task_devices.c.device_id, devices))
    later = select(column.task_id, column.actions).where(
        column.task_id.in_(linked), column.id > run.id, column.ranked_at.is_(None)
    )
    found: dict[tuple[str, str], int] = {}
    for task, actions in connection.execute(later.order_by(column.id.desc()).limit(_LATER_RUNS)):
        for action in orjson.loads(actions):
            if action["device"] in devices and "property" in action and action["outcome"] in (None, *GOOD):
                found.setdefault((action["device"], action["property"]), task)
    return found
