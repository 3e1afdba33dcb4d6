"""Creating, finding and changing tasks."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from gateway.domain import ids
from gateway.domain.errors import Conflict, NotFound, quoted
from gateway.domain.scope import load_scope
from gateway.domain.tasks import DAMAGE, Changes, Task, TaskStatus
from gateway.domain.time import Instant
from gateway.store import facts
from gateway.store.bulk import among, insert_rows, upsert_rows
from gateway.store.tables import runs, task_devices, task_log, task_words, tasks

_ALL = select(*(tasks.c[name] for name in Task._fields))


class Draft(NamedTuple):
    task: Task  # its id is not yet assigned
    devices: Sequence[str]
    device_words: str  # the names that a search also finds it by


class Saved(NamedTuple):
    task: Task
    is_new: bool


def where(connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Task]:
    query = _ALL.where(*conditions)
    return list(map(Task._make, connection.execute(query.order_by(tasks.c.id).limit(limit) if limit else query)))


def get(connection: Connection, number: int, agent: str | None = None) -> Task:
    """With `agent`, another agent's task counts as missing."""
    found = where(connection, tasks.c.id == number)
    if not found or agent not in (None, found[0].agent):
        raise NotFound(f"There is no task {ids.task_id(number)}; list the tasks to see which exist.")
    return found[0]


def by_ids(connection: Connection, numbers: Iterable[int]) -> list[Task]:
    return where(connection, among(tasks.c.id, numbers))


def zones(connection: Connection, numbers: Iterable[int]) -> dict[int, str]:
    return dict(connection.execute(select(tasks.c.id, tasks.c.timezone).where(among(tasks.c.id, numbers))).all())


def by_keys(connection: Connection, keys: Sequence[str]) -> dict[str | None, Task]:
    return {task.key: task for task in where(connection, among(tasks.c.key, keys))} if keys else {}


def due_between(connection: Connection, after: Instant | None, until: Instant) -> list[Task]:
    query = _ALL.where(tasks.c.next_run_at <= until, *([] if after is None else [tasks.c.next_run_at > after]))
    # Tasks that are due together mostly say the same, so they share their values instead of holding copies.
    shared: dict[object, object] = {}
    return [Task._make(map(shared.setdefault, row, row)) for row in connection.execute(query)]


def untimed(connection: Connection) -> list[Task]:
    """Scheduled tasks that have no next occurrence, since they wait for something else."""
    return where(connection, tasks.c.next_run_at.is_(None), tasks.c.status == TaskStatus.SCHEDULED)


def due_or_changed(connection: Connection, after: Instant, until: Instant, changed: Collection[int]) -> list[Task]:
    """Tasks that come due in this span, and those of `changed` that are due by its end."""
    # The sum keeps the planner on the ids.
    again = where(connection, among(tasks.c.id, changed), tasks.c.next_run_at + 0 <= after) if changed else []
    return again + due_between(connection, after, until)


def same_request(existing: Task, key_digest: str | None, agent: str) -> Task:
    if existing.agent != agent:
        raise Conflict(f"The key {quoted(existing.key)} is taken; use another.")
    if existing.key_digest != key_digest:
        owner = f"task {ids.task_id(existing.id)}" if existing.id else "another item"
        raise Conflict(
            f"The key {quoted(existing.key)} belongs to {owner}, which has another body; "
            "use a new key, or change that task."
        )
    return existing


def create(connection: Connection, requests: Sequence[Sequence[Draft]]) -> list[list[Saved] | Conflict]:
    """Several requests share the transaction, and each is stored whole or not at all."""
    keyed = by_keys(connection, [draft.task.key for drafts in requests for draft in drafts if draft.task.key])
    next_id = facts.take_ids(connection, facts.LAST_TASK, 0).stop
    results: list[list[Saved] | Conflict] = []
    new: list[Draft] = []
    for drafts in requests:
        try:
            _check_keys(drafts, keyed)
        except Conflict as conflict:
            results.append(conflict)
            continue
        saved = []
        for draft in drafts:
            if draft.task.key in keyed:
                saved.append(Saved(keyed[draft.task.key], is_new=False))
                continue
            task = Task._make((next_id + len(new), *draft.task[1:]))
            new.append(Draft(task, draft.devices, draft.device_words))
            saved.append(Saved(task, is_new=True))
            if task.key:
                keyed[task.key] = task
        results.append(saved)
    facts.take_ids(connection, facts.LAST_TASK, len(new))
    insert_rows(connection, tasks, Task._fields, [draft.task for draft in new])
    insert_rows(
        connection, task_words, ("task_id", "words"), [search_row(draft.task, draft.device_words) for draft in new]
    )
    links = [(device, draft.task.id) for draft in new for device in draft.devices]
    insert_rows(connection, task_devices, ("device_id", "task_id"), links)
    return results


def _check_keys(drafts: Sequence[Draft], keyed: dict[str | None, Task]) -> None:
    within: dict[str, Task] = {}
    for task in (draft.task for draft in drafts):
        if task.key:
            same_request(keyed.get(task.key) or within.setdefault(task.key, task), task.key_digest, task.agent)


def search_row(task: Task, device_words: str) -> tuple[int, str]:
    parts = dict.fromkeys((ids.task_id(task.id), task.name, task.instruction, task.key or "", device_words))
    return task.id, "\n".join(parts).casefold()


def change(connection: Connection, task: Task, changes: Changes) -> Task:
    changes = {**changes, "version": task.version + 1}
    connection.execute(update(tasks).where(tasks.c.id == task.id).values(changes))
    return task._replace(**changes)


def index_words(connection: Connection, task: Task, device_words: str) -> None:
    upsert_rows(connection, task_words, [search_row(task, device_words)])


def remove(connection: Connection, task: Task) -> None:
    links = delete(task_devices).where(task_devices.c.task_id == task.id)
    # A damaged task must still be deletable; without its devices this is a scan.
    with suppress(*DAMAGE):
        links = links.where(among(task_devices.c.device_id, load_scope(task.scope).capabilities))
    connection.execute(links)
    for table in (runs, task_log, task_words):
        connection.execute(delete(table).where(table.c.task_id == task.id))
    connection.execute(delete(tasks).where(tasks.c.id == task.id))


def page(
    connection: Connection,
    *,
    after: int,
    limit: int,
    statuses: Sequence[str] | None = None,
    agent: str | None = None,
    device: str | None = None,
    words: str | None = None,
) -> list[Task]:
    """Oldest first."""
    query, key = select(tasks.c.id), tasks.c.id
    if device is not None:
        key = task_devices.c.task_id
        query = query.join(task_devices, key == tasks.c.id).where(task_devices.c.device_id == device)
    if words:
        query = query.join(task_words, task_words.c.task_id == tasks.c.id)
        query = query.where(*(task_words.c.words.contains(word, autoescape=True) for word in words.casefold().split()))
        key = key if device is not None else task_words.c.task_id
    if statuses is not None:
        # Beside a search, the expression keeps the planner from starting at the status index.
        query = query.where((tasks.c.status if key is tasks.c.id else tasks.c.status + "").in_(statuses))
    if agent is not None:
        query = query.where(tasks.c.agent == agent)
    numbers = query.where(key > after).order_by(key).limit(limit).correlate(None)
    return where(connection, tasks.c.id.in_(numbers), limit=limit)


def count_by_status(connection: Connection) -> dict[str, int]:
    counted = connection.execute(select(tasks.c.status, func.count()).group_by(tasks.c.status))
    return dict(counted.all())
