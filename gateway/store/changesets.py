"""Matching tasks to a file's keys, and changing many tasks in a few statements."""

from collections.abc import Sequence

import orjson
from sqlalchemy import Connection, Text, delete, select, update

from gateway.domain import ids
from gateway.domain.run_log import Line
from gateway.domain.tasks import FINISHED, Task
from gateway.store import facts
from gateway.store.bulk import among, encode, insert_rows, rows_of, upsert_rows
from gateway.store.lineage import task_lineage
from gateway.store.tables import documents, task_log, task_words, tasks
from gateway.store.tasks import Draft, search_row

_CHANGING = (
    "id",
    "status",
    "version",
    "key",
    "name",
    "instruction",
    "summary",
    "plan",
    "scope",
    "policies",
    "schedule",
    "timezone",
    "armed_at",
    "next_run_at",
    "runs_left",
    "skip_at",
    "resume_at",
    "holiday",
)
_given = rows_of(tasks, _CHANGING).subquery("changed")
_UPDATE = update(tasks).where(tasks.c.id == _given.c.id).values({name: _given.c[name] for name in _CHANGING[1:]})


def file_keys(connection: Connection) -> dict[str, int]:
    """The task that each key stands for in a file. A key passes to the task that replaces its own.

    A task without one goes by its id and this gateway's, so that it is never taken for another gateway's task.
    """
    gateway = (facts.get(connection, facts.GATEWAY_ID) or 0) % 2**32
    replaced = {row.task_id: row.replaced_id for row in connection.execute(select(task_lineage))}
    keys: dict[int, str] = {}
    for number, key in connection.execute(select(tasks.c.id, tasks.c.key).order_by(tasks.c.id)):
        before = replaced.get(number, number)
        keys[number] = key or keys.get(before) or f"{ids.task_id(before)}.{gateway:08x}"
    return {key: number for number, key in keys.items()}


def overwrite(connection: Connection, changed: Sequence[Task]) -> None:
    """The tasks must have been read in this transaction."""
    connection.execute(_UPDATE, encode([getattr(task, name) for name in _CHANGING] for task in changed))


def free_keys(connection: Connection, keys: Sequence[str | None]) -> None:
    """Take them from finished tasks."""
    finished = (tasks.c.status + "").in_(FINISHED)
    connection.execute(update(tasks).where(among(tasks.c.key, keys), finished).values(key=None))


def append_lines(connection: Connection, lines: Sequence[tuple[int, Line]]) -> None:
    insert_rows(connection, task_log, ("task_id", "line"), [(n, orjson.dumps(line).decode()) for n, line in lines])


def index_words(connection: Connection, drafts: Sequence[Draft]) -> None:
    upsert_rows(connection, task_words, [search_row(draft.task, draft.device_words) for draft in drafts])


def drop_orphans(connection: Connection, kind: str) -> None:
    """Of documents that go by a task's number, those whose task has been deleted."""
    alive = select(tasks.c.id.cast(Text))
    connection.execute(delete(documents).where(documents.c.kind == kind, documents.c.id.not_in(alive)))
