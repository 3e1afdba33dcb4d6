"""A file arrives in parts and is compared as it does. Nothing changes until it is applied, and then all of it does."""

import asyncio
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import structlog
from pydantic import Field
from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.errors import Conflict, NotFound, Refused, quoted
from gateway.domain.runs import RunStatus
from gateway.domain.schedule import dump_schedule
from gateway.domain.spreadsheet import refusal
from gateway.domain.tasks import Task, arm
from gateway.domain.time import Instant, Timer
from gateway.service.access import ADMIN
from gateway.service.core import Core
from gateway.service.fields import Name, Request
from gateway.service.fleet.zones import Zones
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices
from gateway.service.task_files.committing import TIMED_AT, Commit, Done
from gateway.service.task_files.comparing import Action, Change, Comparing
from gateway.service.task_files.entries import Entry, Reader
from gateway.service.task_files.exporting import open_tasks
from gateway.service.task_files.keys import Keys
from gateway.service.task_files.views import ChangeView, change_view
from gateway.service.task_requests import MAX_BATCH
from gateway.store import changesets, documents, tasks

MAX_TASKS = 100_000
MAX_OPEN = 4
KEPT_SECONDS = 900

log = structlog.get_logger()


class NewChangeset(Request):
    prune: bool = Field(False, description="Cancel the scheduled and paused tasks that the file does not have.")


class Item(Request):
    place: Name = Field(description="What an error calls it.", examples=["Row 7"])
    task: Any = Field(description="As for POST /tasks.")


class Part(Request):
    items: list[Item] = Field(max_length=MAX_BATCH)


class Placed(NamedTuple):
    place: str
    entry: Entry | str  # or what is wrong with it


class ChangesetView(TypedDict):
    id: str
    received: int


class DifferenceView(TypedDict):
    applied: bool
    counts: dict[str, int]  # by action
    not_in_file: int  # tasks that stay because `prune` is off
    changes: list[ChangeView]
    warnings: list[str]


@dataclass(slots=True)
class _Changeset:
    prune: bool
    read_at: Instant
    keys: dict[str, int]
    timed_at: dict[str, str]  # by task
    expiry: Timer
    made_keys: Keys
    received: int = 0
    unfinished_parts: int = 0
    places: dict[str, str] = field(default_factory=dict)  # by key
    changes: list[Change] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    shown: tuple[list[Change], DifferenceView] | None = None

    def timing_read_at(self, task: Task) -> Instant:
        return int(self.timed_at.get(str(task.id), task.created_at))


class Applying:
    def __init__(self, parts: Parts, core: Core, reader: Reader, zones: Zones) -> None:
        self._parts = parts
        self._core = core
        self._reader = reader
        self._zones = zones
        self._open: dict[str, _Changeset] = {}

    async def begin(self, request: NewChangeset) -> ChangesetView:
        def read(connection: Connection) -> tuple[dict[str, int], dict[str, str]]:
            return changesets.file_keys(connection), documents.load(connection, TIMED_AT)

        keys, timed_at = await self._parts.database.read(read)
        if len(self._open) >= MAX_OPEN:
            self.discard(next(iter(self._open)))
        name, clock = f"changeset-{secrets.token_hex(8)}", self._parts.clock
        expiry = clock.call_later(KEPT_SECONDS, lambda: self._open.pop(name, None))
        self._open[name] = _Changeset(
            request.prune, clock.now(), keys, timed_at, expiry, Keys(self._core.agents.directory(None))
        )
        return {"id": name, "received": 0}

    def _get(self, name: str) -> _Changeset:
        if name not in self._open:
            raise NotFound(
                f"There is no changeset {quoted(name)}. One is kept for {KEPT_SECONDS // 60} minutes, "
                "or until it is applied or the gateway stops; apply the file again."
            )
        return self._open[name]

    def discard(self, name: str) -> None:
        self._get(name).expiry.cancel()
        del self._open[name]

    async def add(self, name: str, items: Sequence[Placed]) -> ChangesetView:
        changeset = self._get(name)
        if changeset.shown:
            raise Conflict("The difference has been shown, so nothing can be added; begin a new changeset.")
        # A part that breaks off is never counted as done, so what it lacks cannot be pruned.
        changeset.unfinished_parts += 1
        changeset.received += len(items)
        if changeset.received > MAX_TASKS:
            self.discard(name)
            raise Refused(f"The file has more than {MAX_TASKS:,} tasks, which is the limit; split it.")
        entries = [
            Placed(place, part)
            async for place, entry in in_slices(items)
            for part in ([entry] if isinstance(entry, str) else self._keyed(changeset, entry))
        ]
        numbers = [changeset.keys.get(entry.key, 0) for _, entry in entries if isinstance(entry, Entry)]
        existing = {task.id: task for task in await self._parts.database.read(tasks.by_ids, numbers)}
        comparing = Comparing(self._reader, self._parts.settings, changeset.read_at)
        async for place, entry in in_slices(entries):
            try:
                if isinstance(entry, str):
                    raise Refused(entry)
                if entry.key in changeset.places:
                    raise Refused(f"{changeset.places[entry.key]} has the key {quoted(entry.key)} too; change one.")
                changeset.places[entry.key] = place
                old = existing.get(changeset.keys.get(entry.key, 0))
                changeset.changes.append(comparing.change(entry, old, old and changeset.timing_read_at(old)))
            except (Refused, Conflict) as problem:
                changeset.problems.append(f"{place}: {problem}")
        changeset.unfinished_parts -= 1
        return {"id": name, "received": changeset.received}

    def _keyed(self, changeset: _Changeset, entry: Entry) -> Sequence[Entry | str]:
        """One for each zone, if its time is local; or what is wrong with it."""
        try:
            keyed = entry if entry.key else entry.model_copy(update={"key": changeset.made_keys.next_for(entry)})
        except Refused as problem:
            return [str(problem)]
        return self._zones.split(ADMIN, keyed)

    async def difference(self, name: str) -> DifferenceView:
        return (await self._shown(self._get(name)))[1]

    async def _shown(self, changeset: _Changeset) -> tuple[list[Change], DifferenceView]:
        """Worked out once, so that what is applied is what was shown."""
        if changeset.problems:
            raise refusal(changeset.problems)
        if changeset.unfinished_parts:
            raise Conflict("A part of the file has not been taken in; wait for it, or apply the file again.")
        if changeset.shown:
            return changeset.shown
        received, places = changeset.received, changeset.places
        absent = {number: key for key, number in changeset.keys.items() if key not in places}
        others = [task for task in await self._parts.database.read(open_tasks) if task.id in absent] if absent else []
        changes = [change for change in changeset.changes if change.action is not Action.KEEP]
        changes += [Change(Action.REMOVE, absent[task.id], task) for task in others if changeset.prune]
        counts = Counter(change.action for change in changes)
        counts[Action.KEEP] = len(changeset.changes) - len(changes) + counts[Action.REMOVE]
        warnings = [f"{places[one.key]}: {text}" for one in changeset.changes for text in one.warnings]
        twins = [] if changeset.prune else [text async for text in _twins(changes, others, places)]
        view = DifferenceView(
            applied=False,
            counts={action.value: counts[action] for action in Action},
            not_in_file=len(others) - counts[Action.REMOVE],
            changes=[change_view(change, places.get(change.key)) async for change in in_slices(changes)],
            warnings=twins + await self._advice(changeset, changes) + warnings,
        )
        if changeset.received != received:
            raise Conflict("A part of the file arrived just now; ask again.")
        changeset.shown = changeset.shown or (changes, view)
        return changeset.shown

    async def _advice(self, changeset: _Changeset, changes: Sequence[Change]) -> list[str]:
        """What creation would say, such as that two tasks set one thing at one time."""
        new = [(one.key, one.wanted) for one in changes if one.action is Action.CREATE and one.wanted]
        drafts = []
        async for _, wanted in in_slices(new):
            timing = arm(wanted.schedule, wanted.meaning.timezone, changeset.read_at, paused=wanted.enabled is False)
            drafts.append(wanted.draft._replace(task=wanted.draft.task._replace(**timing)))
        advice = [one for adviser in self._core.creation.advisers if drafts for one in await adviser(drafts)]
        return [f"{changeset.places[new[index][0]]}: {text}" for index, text in advice]

    async def apply(self, name: str) -> DifferenceView:
        changeset = self._get(name)
        changes, view = await self._shown(changeset)
        self.discard(name)
        if changes:
            done = await asyncio.shield(self._commit(changeset, changes))
            created = {task.key: ids.task_id(task.id) for task in done.created}
            for one in view["changes"]:
                one["id"] = created.get(one["key"], one["id"])
        return {**view, "applied": True}

    async def _commit(self, changeset: _Changeset, changes: Sequence[Change]) -> Done:
        parts, scheduler = self._parts, self._parts.scheduler
        timed_at = {change.key: changeset.timing_read_at(change.old) for change in changes if change.old}
        await parts.hub.saver.save_descriptions()
        done = await parts.database.write(Commit(changes, timed_at, changeset.read_at, parts.clock.now()))
        for task in done.changed:
            scheduler.withdraw(task.id, [run.id for run in done.dropped.get(task.id, ())])
        scheduler.recorder.tell([(RunStatus.QUEUED, run) for runs in done.dropped.values() for run in runs])
        scheduler.created(done.created)
        if done.changed:
            self._core.tasks.tell(done.changed + [task for task in done.created if task.resume_at])
        for listener in self._core.creation.listeners if done.created else ():
            listener(done.created)
        async for task in in_slices(done.created):
            log.info("task.created", at=task.created_at, task_id=ids.task_id(task.id))
        async for _, line in in_slices(done.lines):
            log.info(**line)
        return done


async def _twins(changes: Sequence[Change], kept: Sequence[Task], places: Mapping[str, str]) -> AsyncIterator[str]:
    """As when a key was changed, or a row's task had been made by hand."""
    known = {(task.plan, task.scope, task.timezone, task.schedule): task.id for task in kept}
    async for change in in_slices(changes if known else ()):
        if change.wanted:
            new = change.wanted.draft.task
            if twin := known.get((new.plan, new.scope, new.timezone, dump_schedule(change.wanted.schedule))):
                yield (
                    f"{places[change.key]}: {ids.task_id(twin)}, which is not in the file, does the same on the same "
                    "schedule, and both would run; cancel it, or add --prune."
                )
