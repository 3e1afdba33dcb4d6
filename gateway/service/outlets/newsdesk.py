"""Reads the records from where it left off, and says what is news. Everything here runs on a database thread."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain.runs import ACTIVE, Run, RunStatus
from gateway.domain.time import Instant
from gateway.service.outlets import troubles
from gateway.service.outlets.bulletin import Kind, News
from gateway.service.outlets.troubles import NO_TROUBLE, Trouble
from gateway.store import alerts, documents, facts, runs
from gateway.store.alerts import Position

_BOOKMARK, _TROUBLE = "alert_bookmark", "alert_trouble"
_STORED_TROUBLE = TypeAdapter(Trouble)


class Bookmark(BaseModel):
    position: Position
    spoken: dict[int, int] = Field(default_factory=dict)  # messages told, by unfinished run
    broker_lost: bool = False  # and told


class Findings(NamedTuple):
    news: list[News]
    bookmark: Bookmark
    troubles: dict[int, Trouble]  # those that changed
    more: bool


def begin(connection: Connection) -> tuple[Bookmark, dict[int, Trouble]]:
    """What happened before there was a channel is not news."""
    if stored := documents.load(connection, _BOOKMARK):
        known = {int(key): body for key, body in documents.load(connection, _TROUBLE).items()}
        alive = alerts.names(connection, known)
        documents.remove(connection, _TROUBLE, [str(task) for task in known if task not in alive])
        return Bookmark.model_validate_json(stored[""]), {t: _STORED_TROUBLE.validate_json(known[t]) for t in alive}
    unfinished = sorted(run.id for status in ACTIVE for run in runs.with_status(connection, status))
    bookmark = Bookmark(position=Position(facts.get(connection, facts.LAST_RUN) or 0, unfinished))
    paused = {task: Trouble(paused_version=version) for task, version in alerts.paused_with_error(connection).items()}
    save(connection, Findings([], bookmark, paused, more=False))
    return bookmark, paused


def forget(connection: Connection) -> None:
    for kind in (_BOOKMARK, _TROUBLE):
        documents.remove(connection, kind, documents.load(connection, kind))


def save(connection: Connection, found: Findings) -> None:
    documents.save(connection, _BOOKMARK, {"": found.bookmark.model_dump_json()})
    ongoing = {str(task): trouble for task, trouble in found.troubles.items() if trouble != NO_TROUBLE}
    documents.save(connection, _TROUBLE, {key: _STORED_TROUBLE.dump_json(one).decode() for key, one in ongoing.items()})
    documents.remove(connection, _TROUBLE, set(map(str, found.troubles)) - ongoing.keys())


def look(connection: Connection, bookmark: Bookmark, known: Mapping[int, Trouble], now: Instant) -> Findings:
    ended = alerts.ended_since(connection, bookmark.position, known)
    changed: dict[int, Trouble] = {}
    found: list[tuple[int, News]] = []

    def trouble_of(task: int) -> Trouble:
        return changed.get(task) or known.get(task, NO_TROUBLE)

    # A message does not wait for its run's offline devices.
    for run in (*ended.runs, *ended.speaking):
        found += [(run.task_id, news) for news in _messages(run)[bookmark.spoken.get(run.id, 0) :]]
    spoken = {run: bookmark.spoken[run] for run in bookmark.spoken.keys() & ended.position.unfinished}
    spoken |= {run.id: max(len(_messages(run)), spoken.get(run.id, 0)) for run in ended.speaking}
    for run in ended.runs:
        changed[run.task_id], told = troubles.after(trouble_of(run.task_id), run)
        if told:
            found.append((run.task_id, News(told[0], run.finished_at or now, told[1])))
    for task, version in alerts.paused_with_error(connection).items():
        if trouble_of(task).paused_version != version:
            changed[task] = trouble_of(task)._replace(paused_version=version)
            if why := alerts.why_paused(connection, task):
                found.append((task, News(Kind.PAUSED, now, why)))
    names = alerts.names(connection, {task for task, _ in found})
    return Findings(
        [news._replace(task=ids.task_id(task), name=names[task]) for task, news in found],
        bookmark.model_copy(update={"position": ended.position, "spoken": spoken}),
        {task: trouble for task, trouble in changed.items() if trouble != known.get(task, NO_TROUBLE)},
        ended.more,
    )


def _messages(run: Run) -> list[News]:
    return [
        News(Kind.MESSAGE, entry["at"], entry["text"], channel=entry.get("channel"))
        for entry in run.transcript
        if entry["event"] == alerts.MESSAGE and run.status != RunStatus.SKIPPED
    ]
