"""Conversations, their messages, and the bookkeeping that turns each finished run into a message exactly once."""

from collections.abc import Callable, Collection, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import orjson
from sqlalchemy import BigInteger, Column, ColumnElement, Connection, Index, Table, Text, delete, func, select, update

from gateway.domain.errors import NotFound, quoted
from gateway.domain.runs import Run
from gateway.domain.tasks import Task
from gateway.domain.time import Instant
from gateway.store import facts
from gateway.store import runs as run_store
from gateway.store import tasks as task_store
from gateway.store.bulk import among, insert_rows
from gateway.store.tables import Id, metadata, runs, tasks

KEPT_PER_ROLE = 500  # so that a busy task's results push out neither reminders nor what was said

_LAST_CONVERSATION, _LAST_MESSAGE = "last_conversation", "last_message"
_RUNS_SEEN = "runs_seen_by_conversations"  # each run up to this one has been told, is awaited, or is nobody's
_STEP = 1000  # runs looked at in one transaction, so that a due run never waits long behind one

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("number", BigInteger, nullable=False),
    Column("owner", Text),
    Column("agent", Text, nullable=False),
    Column("key", Text),
    Column("device", Text),
    Column("title", Text),
    Column("timezone", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("memory", Text, nullable=False),
    Index("conversations_by_number", "number", unique=True),
    Index("conversations_by_key", "key"),
    Index("conversations_by_device", "device", unique=True),
)

messages = Table(
    "messages",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("conversation_id", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    Column("key", Text),
    Column("run_id", BigInteger),
    Column("task_ids", Text, nullable=False),
    Column("choices", Text, nullable=False),
    Index("messages_by_conversation", "conversation_id", "id"),
)

awaited_runs = Table("awaited_runs", metadata, Column("id", Id, primary_key=True, autoincrement=False))

_SPOKEN = tasks.c.conversation_id.is_not(None)
Index("tasks_by_conversation", tasks.c.conversation_id, sqlite_where=_SPOKEN)


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    RESULT = "result"
    REMINDER = "reminder"
    APPROVAL = "approval"


class Conversation(NamedTuple):
    id: str
    number: int
    owner: str | None  # the agent of the token that made it; None for an admin's
    agent: str  # that its new tasks get
    key: str | None
    device: str | None  # set when a device speaks in it, and is confined to itself
    title: str | None
    timezone: str | None
    created_at: Instant
    updated_at: Instant
    memory: str  # JSON: what the next message may refer to


class Message(NamedTuple):
    id: int
    conversation_id: str
    role: str
    at: Instant
    text: str
    key: str | None = None
    run_id: int | None = None
    task_ids: Sequence[str] = ()
    choices: Sequence[str] = ()


def where(connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Conversation]:
    """Newest first."""
    query = select(conversations).where(*conditions).order_by(conversations.c.number.desc()).limit(limit)
    return list(map(Conversation._make, connection.execute(query)))


def _visible_to(agent: str | None) -> list[ColumnElement[bool]]:
    return [] if agent is None else [conversations.c.owner == agent]


def get(connection: Connection, conversation_id: str, agent: str | None = None) -> Conversation:
    """With `agent`, anyone else's conversation counts as missing."""
    if found := where(connection, conversations.c.id == conversation_id, *_visible_to(agent)):
        return found[0]
    raise NotFound(f"There is no conversation {quoted(conversation_id)}; list the conversations, or start a new one.")


def page(connection: Connection, before: int | None, limit: int, agent: str | None) -> list[Conversation]:
    earlier = [] if before is None else [conversations.c.number < before]
    return where(connection, *earlier, *_visible_to(agent), limit=limit)


def by_ids(connection: Connection, wanted: Collection[str]) -> dict[str, Conversation]:
    return {found.id: found for found in where(connection, among(conversations.c.id, wanted))}


def twin(connection: Connection, new: Conversation) -> Conversation | None:
    """The conversation that already has this device, or this key for the same owner and agent."""
    c = conversations.c
    if new.device is None and new.key is None:
        return None
    same = [c.device == new.device] if new.device else [c.key == new.key, c.owner == new.owner, c.agent == new.agent]
    return next(iter(where(connection, *same)), None)


def count_owned(connection: Connection, owner: str | None) -> int:
    mine = select(func.count()).where(conversations.c.owner == owner, conversations.c.device.is_(None))
    return connection.execute(mine).scalar_one()


def speakers(connection: Connection) -> dict[str, str]:
    """The device of each conversation that has one."""
    query = select(conversations.c.id, conversations.c.device).where(conversations.c.device.is_not(None))
    return dict(connection.execute(query).all())


def exist(connection: Connection) -> bool:
    return connection.scalar(select(conversations.c.id).limit(1)) is not None


def create(connection: Connection, new: Conversation) -> Conversation:
    if not exist(connection):
        facts.put(connection, _RUNS_SEEN, facts.get(connection, facts.LAST_RUN) or 0)
        for counter in (_LAST_CONVERSATION, _LAST_MESSAGE):
            facts.put(connection, counter, facts.get(connection, counter) or 0)
    (number,) = facts.take_ids(connection, _LAST_CONVERSATION, 1)
    created = new._replace(id=f"chat-{number:03}", number=number)
    insert_rows(connection, conversations, Conversation._fields, [created])
    return created


def change(connection: Connection, conversation_id: str, **values: Any) -> None:
    connection.execute(update(conversations).where(conversations.c.id == conversation_id).values(values))


def remove(connection: Connection, conversation_id: str) -> None:
    connection.execute(delete(messages).where(messages.c.conversation_id == conversation_id))
    connection.execute(delete(conversations).where(conversations.c.id == conversation_id))


def tasks_of(connection: Connection, conversation_id: str, statuses: Sequence[str], limit: int) -> list[Task]:
    # The expression keeps the planner off the status index.
    wanted = (tasks.c.status + "").in_(statuses)
    return task_store.where(connection, tasks.c.conversation_id == conversation_id, wanted, limit=limit)


def agents_of_tasks(connection: Connection, numbers: Collection[int]) -> dict[int, str]:
    return dict(connection.execute(select(tasks.c.id, tasks.c.agent).where(among(tasks.c.id, numbers))).all())


def add(connection: Connection, new: Sequence[Message]) -> list[Message]:
    if not new:
        return []
    numbers = facts.take_ids(connection, _LAST_MESSAGE, len(new))
    added = [message._replace(id=number) for number, message in zip(numbers, new, strict=True)]
    insert_rows(connection, messages, Message._fields, added)
    for conversation_id, role in {(message.conversation_id, message.role) for message in added}:
        alike = select(messages.c.id).where(messages.c.conversation_id == conversation_id, messages.c.role == role)
        excess = alike.order_by(messages.c.id.desc()).offset(KEPT_PER_ROLE)
        connection.execute(delete(messages).where(messages.c.id.in_(excess)))
    return added


def add_where_alive(connection: Connection, new: Sequence[Message]) -> list[Message]:
    """A task outlives its conversation, and what it has to say then goes nowhere."""
    alive = by_ids(connection, {message.conversation_id for message in new})
    return add(connection, [message for message in new if message.conversation_id in alive])


def read(
    connection: Connection,
    conversation_id: str,
    *,
    limit: int,
    before: int | None = None,
    after: int | None = None,
    key: str | None = None,
) -> list[Message]:
    """Newest first or, with `after`, oldest first."""
    query = select(messages).where(messages.c.conversation_id == conversation_id).limit(limit)
    query = query.order_by(messages.c.id.desc()) if after is None else query.where(messages.c.id > after)
    if before is not None:
        query = query.where(messages.c.id < before)
    if key is not None:
        query = query.where(messages.c.key == key)
    found = connection.execute(query.order_by(messages.c.id))
    return [Message._make((*row[:-2], orjson.loads(row[-2]), orjson.loads(row[-1]))) for row in found]


class _Sweep(NamedTuple):
    ready: list[int]  # finished runs to tell of
    awaited: set[int]
    seen: int
    more: bool


def _sweep(connection: Connection, held: Collection[str]) -> _Sweep:
    """Run ids are taken inside the one writer's transactions, so none appears below one that has been seen."""
    last, seen = facts.get(connection, facts.LAST_RUN) or 0, facts.get(connection, _RUNS_SEEN) or 0
    # A restore leaves a gap of millions in the ids, which is crossed in one step.
    following = connection.scalar(select(func.min(runs.c.id)).where(runs.c.id > seen))
    until = min(last, (last if following is None else following) + _STEP)
    source = select(tasks.c.conversation_id).where(tasks.c.id == runs.c.task_id).scalar_subquery()
    query = select(runs.c.id, runs.c.finished_at, source).order_by(runs.c.id)
    rows = [
        *connection.execute(query.where(runs.c.id.in_(select(awaited_runs.c.id)))),
        *connection.execute(query.where(runs.c.id > seen, runs.c.id <= until, source.is_not(None))),
    ]
    ready = [
        number for number, finished_at, conversation in rows if finished_at is not None and conversation not in held
    ]
    more = until < last or len(ready) > _STEP
    return _Sweep(ready[:_STEP], {row[0] for row in rows}.difference(ready[:_STEP]), until, more)


def has_untold(connection: Connection, held: Collection[str]) -> bool:
    sweep = _sweep(connection, held)
    return bool(sweep.ready) or sweep.more


def tell(
    connection: Connection, held: Collection[str], wording: Callable[[Run, Task], Message | None]
) -> tuple[list[Message], bool]:
    """Add a message for some of the runs that have ended, except in `held` conversations. Says if more remain."""
    sweep = _sweep(connection, held)
    ended = run_store.where(connection, among(runs.c.id, sweep.ready))[::-1]
    sources = {task.id: task for task in task_store.by_ids(connection, {run.task_id for run in ended})}
    worded = [message for run in ended if (message := wording(run, sources[run.task_id]))]
    # The reply to "do it now" may have given the outcome already.
    replies = select(messages.c.run_id).where(among(messages.c.conversation_id, {m.conversation_id for m in worded}))
    said = set(connection.scalars(replies.where(messages.c.role == Role.ASSISTANT)))
    new = [message for message in worded if message.run_id not in said]
    connection.execute(delete(awaited_runs))
    insert_rows(connection, awaited_runs, ("id",), [(number,) for number in sweep.awaited])
    facts.put(connection, _RUNS_SEEN, sweep.seen)
    return add_where_alive(connection, new), sweep.more
