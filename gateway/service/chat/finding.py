"""Which tasks a request means."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain.errors import NotFound
from gateway.domain.scope import load_scope
from gateway.domain.tasks import Task, TaskStatus
from gateway.language.management.requests import By, Reference
from gateway.language.words import name_words
from gateway.service.chat.memory import Turn
from gateway.service.task_views import TaskView, task_view, with_activity
from gateway.store import conversations, tasks

OPEN = (TaskStatus.SCHEDULED, TaskStatus.PAUSED)
MAX_AT_ONCE = 100


class Found(NamedTuple):
    tasks: Sequence[TaskView]
    exact: bool  # false when only some words matched


def _is_for(turn: Turn, task: Task) -> bool:
    """A device sees only the tasks of its own conversation, and not one that has since moved to other devices."""
    device = turn.conversation.device
    return not device or (
        task.conversation_id == turn.conversation.id and load_scope(task.scope).capabilities.keys() <= {device}
    )


def visible(
    connection: Connection, turn: Turn, statuses: Sequence[str], limit: int, words: str | None = None
) -> list[TaskView]:
    if turn.conversation.device:
        found = [
            task
            for task in conversations.tasks_of(connection, turn.conversation.id, statuses, limit)
            if _is_for(turn, task)
        ]
    else:
        found = tasks.page(connection, after=0, limit=limit, statuses=statuses, agent=turn.caller.agent, words=words)
    return [task_view(*row) for row in with_activity(connection, found)]


def by_ids(connection: Connection, turn: Turn, task_ids: Sequence[str]) -> list[TaskView]:
    known = {task.id: task for task in tasks.by_ids(connection, map(ids.task_number, task_ids))}
    found = []
    for task_id in task_ids:
        task = known.get(ids.task_number(task_id))
        if task is None or not _is_for(turn, task) or turn.caller.agent not in (None, task.agent):
            raise NotFound(f"There is no task {task_id}; say 'list my tasks' to see which exist.")
        found.append(task)
    return [task_view(*row) for row in with_activity(connection, found)]


def _reminds(task: TaskView) -> bool:
    return any(step["step"] in ("remind", "notify") for step in (task["plan"] or {}).get("steps", ()))


def find(connection: Connection, turn: Turn, reference: Reference) -> Found:
    if turn.confirmed and turn.confirmed.tasks:
        return Found(by_ids(connection, turn, turn.confirmed.tasks), exact=True)
    if reference.by is By.ID:
        return Found(by_ids(connection, turn, reference.words), exact=True)
    if reference.by is By.LAST and turn.focus:
        focused = by_ids(connection, turn, [turn.focus])
        if not reference.reminders or _reminds(focused[0]):
            return Found(focused, exact=True)
    if reference.by is By.LAST and not reference.certain:
        return Found([], exact=False)
    known = {task["id"]: task for task in visible(connection, turn, OPEN, MAX_AT_ONCE + 1)}
    if len(known) > MAX_AT_ONCE:
        for name in reference.words:
            known |= {task["id"]: task for task in visible(connection, turn, OPEN, MAX_AT_ONCE, name)}
    names = [words for name in reference.words if (words := name_words(name))]
    if named := [task for task in known.values() if name_words(task["name"]) in names]:
        return Found(named, exact=True)
    fitting = [task for task in known.values() if _reminds(task) or not reference.reminders]
    if reference.by is By.NAME:
        fitting = [task for task in fitting if any(_words(task).issuperset(words) for words in names)]
    return Found(fitting, exact=False)


def _words(task: TaskView) -> set[str]:
    return set(name_words(f"{task['name']} {task['instruction']} {task['summary']} {task['schedule_summary']}"))
