"""Tasks as a file's entries, each in the shortest form that gives the same task again."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from pydantic import ValidationError
from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.errors import Refused
from gateway.domain.plan import AskAgent
from gateway.domain.programmes import programme_of
from gateway.domain.scope import DEFAULT_AGENT
from gateway.domain.tasks import DAMAGE, FINISHED, Task
from gateway.domain.triggers import OnFolder
from gateway.service import completion, drafting
from gateway.service.access import Caller
from gateway.service.fields import MAX_INSTRUCTION_LENGTH
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices
from gateway.service.task_files.differences import differences
from gateway.service.task_files.entries import Entry, Reader, is_enabled
from gateway.sessions.job import Job, decode
from gateway.settings import Settings
from gateway.store import changesets, tables, tasks

Fields = dict[str, Any]


class ExportView(TypedDict):
    tasks: list[Fields]
    warnings: list[str]


def open_tasks(connection: Connection) -> list[Task]:
    return sorted(tasks.where(connection, tables.tasks.c.status.not_in(FINISHED)))


class Exporting:
    def __init__(self, parts: Parts, reader: Reader) -> None:
        self._parts = parts
        self._reader = reader

    async def tasks(self, caller: Caller) -> ExportView:
        """The scheduled and paused ones, oldest first."""
        keys, found = await self._parts.database.read(lambda conn: (changesets.file_keys(conn), open_tasks(conn)))
        key_of = {number: key for key, number in keys.items()}
        view = ExportView(tasks=[], warnings=[])
        async for task in in_slices(task for task in found if caller.agent in (None, task.agent)):
            name = ids.task_id(task.id)
            if task.id not in key_of:
                view["warnings"].append(f"{name} is left out, since a later task has taken its key.")
                continue
            try:
                job = decode(task)
            except DAMAGE:
                view["warnings"].append(f"{name} is left out, since it is damaged; delete it and create it again.")
                continue
            fields, problem = self._shortest(job, key_of[task.id])
            view["tasks"].append(fields)
            if problem:
                view["warnings"].append(f"{name} could not be created again as it is: {problem}")
        return view

    def _shortest(self, job: Job, key: str) -> tuple[Fields, str | None]:
        *shorter, full = forms(job, key, self._parts.settings)
        for fields in shorter:
            with suppress(ValidationError):
                wanted = self._reader.read_as_of(Entry.model_validate(fields), job, self._parts.clock.now())
                if wanted and not differences(job, wanted):
                    return fields, None
        try:
            self._reader.read(Entry.model_validate(full), self._parts.clock.now(), job.task.conversation_id)
        except Refused as problem:
            return full, str(problem)
        except ValidationError as problem:
            return full, problem.errors()[0]["msg"]
        return full, None


def forms(job: Job, key: str, settings: Settings) -> list[Fields]:
    """The ways to write a task. Only the last is sure to mean it."""
    full = _in_full(job, key, settings)
    return [*_shorter(job, full), full]


def _in_full(job: Job, key: str, settings: Settings) -> Fields:
    task, scope, schedule = job.task, job.scope, orjson.loads(job.task.schedule)
    if isinstance(job.schedule, OnFolder):
        schedule["path"] = _under_root(job.schedule.path, settings)
    chosen_by = {name: value for name, value in (("tags", list(scope.tags)), ("zone", scope.zone)) if value}
    fields = {
        "key": key,
        "name": None if task.name == drafting.default_name(task.instruction) else task.name,
        # Only a label that was made from a plan can be too long, and it is made again.
        "instruction": task.instruction if len(task.instruction) <= MAX_INSTRUCTION_LENGTH else None,
        "schedule": schedule,
        "timezone": task.timezone,
        "devices": list(scope.capabilities) or None,
        "chosen_by": chosen_by or None,
        "agent": None if task.agent == DEFAULT_AGENT else task.agent,
        "enabled": is_enabled(task),
        **orjson.loads(task.policies),
        "plan": orjson.loads(task.plan),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _shorter(job: Job, full: Fields) -> Iterator[Fields]:
    """Without the plan, so that editing the sentence changes what the task does."""
    fields = {name: value for name, value in full.items() if name != "plan"}
    if "instruction" not in fields:
        return
    if isinstance(job.plan.steps[0], AskAgent):
        yield {"ask" if name == "instruction" else name: value for name, value in fields.items()}
    elif programme_of(job.plan):
        yield {name: value for name, value in fields.items() if name != "schedule"}
    yield fields


def _under_root(path: str, settings: Settings) -> str:
    """Relative where that means the same, since another site has other roots."""
    for root in settings.watch_roots:
        with suppress(ValueError, Refused):
            relative = Path(path).relative_to(root.resolve()).as_posix()
            if completion.watched_folder(relative, settings) == Path(path):
                return relative
    return path
