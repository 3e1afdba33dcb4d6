"""Decides what one entry does to the task that has its key."""

from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from pydantic import ValidationError

from gateway.domain import ids
from gateway.domain.errors import Refused
from gateway.domain.tasks import DAMAGE, Task, TaskStatus, arm
from gateway.domain.time import Instant
from gateway.service import drafting
from gateway.service.task_files.differences import SCOPE_FIELDS, Difference, differences
from gateway.service.task_files.entries import Entry, Reader, Wanted
from gateway.service.task_files.exporting import forms
from gateway.sessions.job import Job, decode
from gateway.settings import Settings


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    REPLACE = "replace"
    REMOVE = "remove"
    KEEP = "keep"


class Change(NamedTuple):
    action: Action
    key: str
    old: Task | None = None  # as it was seen
    wanted: Wanted | None = None
    retimed: bool = True  # its timing starts afresh
    differences: Sequence[Difference] = ()
    warnings: Sequence[str] = ()


class Comparing:
    def __init__(self, reader: Reader, settings: Settings, now: Instant) -> None:
        self._reader = reader
        self._settings = settings
        self._now = now

    def change(self, entry: Entry, old: Task | None, timed_at: Instant | None) -> Change:
        if old is None or old.status == TaskStatus.CANCELLED:
            return self._fresh(entry)
        try:
            job = decode(old)
        except DAMAGE:
            return self._fresh(entry, None if old.status == TaskStatus.COMPLETED else old)
        wanted = self._reader.read_as_of(entry, job, timed_at or old.created_at)
        if wanted is None and self._is_export(entry, job):
            # Its device may be gone; that is no reason to refuse a file which changes nothing about it.
            return Change(Action.KEEP, entry.key)
        if old.status != TaskStatus.COMPLETED:
            return self._edit(entry, job, wanted)
        if wanted is None:
            return self._fresh(entry)
        unheeded = [one for one in differences(job, wanted) if one["field"] != "enabled"]
        warning = f"{ids.task_id(old.id)} is completed, and stays so; give it another time or key to run it again."
        return Change(Action.KEEP, entry.key, warnings=[warning] if unheeded else ())

    def _is_export(self, entry: Entry, job: Job) -> bool:
        for fields in forms(job, entry.key, self._settings):
            with suppress(ValidationError):
                if entry == Entry.model_validate(fields):
                    return True
        return False

    def _timed_now(self, entry: Entry, conversation_id: str | None) -> Wanted:
        wanted = self._reader.read(entry, self._now, conversation_id)
        arm(wanted.schedule, wanted.meaning.timezone, self._now, paused=False)
        return wanted

    def _fresh(self, entry: Entry, old: Task | None = None) -> Change:
        action, wanted = Action.REPLACE if old else Action.CREATE, self._timed_now(entry, None)
        return Change(action, entry.key, old, wanted, warnings=list(drafting.warnings(wanted.meaning)))

    def _edit(self, entry: Entry, job: Job, same_timing: Wanted | None) -> Change:
        old = job.task
        wanted = same_timing or self._timed_now(entry, old.conversation_id)
        if entry.plan and not entry.instruction and wanted.draft.task.plan == old.plan:
            # A label that is made from the plan follows the devices' names, which is no change to the task.
            name = entry.name or drafting.default_name(old.instruction)
            task = wanted.draft.task._replace(instruction=old.instruction, name=name)
            wanted = wanted._replace(draft=wanted.draft._replace(task=task))
        found = differences(job, wanted)
        fields, warnings = {one["field"] for one in found}, []
        if not found:
            return Change(Action.KEEP, entry.key)
        if entry.plan and "instruction" in fields and "plan" not in fields:
            warnings.append("Its `plan` decides what it does, and stays; remove that to have the instruction read.")
        if wanted.enabled and "enabled" in fields and old.last_error:
            warnings.append(f"It is resumed, and its last error was: {old.last_error}")
        widens = not fields.isdisjoint(SCOPE_FIELDS)
        if not widens and not fields.isdisjoint(("plan", "schedule")) and _exceeds_scope(job, wanted):
            widens = True
            found.append({"field": "scope", "old": "what its devices could do then", "new": "what they can do now"})
        action, retimed = Action.REPLACE if widens else Action.UPDATE, "schedule" in fields
        warnings += drafting.warnings(wanted.meaning) if widens or retimed else ()
        return Change(action, entry.key, old, wanted, retimed, found, warnings)


def _exceeds_scope(job: Job, wanted: Wanted) -> bool:
    meaning = wanted.meaning
    assert meaning.plan is not None
    try:
        drafting.require_within(meaning.plan, meaning.devices, job.scope, "")
        drafting.require_watchable(wanted.schedule, meaning.devices, job.scope)
    except Refused:
        return True
    return False
