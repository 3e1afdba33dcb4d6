"""A task as a file gives it, and what that means on this gateway."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field, model_validator

from gateway.domain.errors import Refused, Unclear, quoted
from gateway.domain.occurrences import Recurring
from gateway.domain.schedule import Manual, Schedule
from gateway.domain.scope import DEFAULT_AGENT
from gateway.domain.tasks import Policies, Task, TaskStatus, load_policies
from gateway.domain.time import Instant
from gateway.service import drafting
from gateway.service.agents import Agents
from gateway.service.drafting import Meaning
from gateway.service.fields import Name, Request, Zone
from gateway.service.task_requests import NewTask
from gateway.sessions.job import Job
from gateway.store.tasks import Draft

_LISTS = ("devices", "tags")


class ChosenBy(Request):
    tags: tuple[Name, ...] = Field((), max_length=100)
    zone: Zone | None = None


class Entry(NewTask):
    model_config = ConfigDict(**NewTask.model_config, coerce_numbers_to_str=True)

    key: Name = ""  # without one, it is made from the devices and the time
    chosen_by: ChosenBy | None = Field(None, description="What once chose `devices`. It adds none.")

    @model_validator(mode="before")
    @classmethod
    def _as_people_write(cls, fields: Any) -> Any:
        """A field with nothing after it is left out, and one name needs no list."""
        if not isinstance(fields, dict):
            raise ValueError("write it as fields, such as `key: hall-morning` and `text: At 7 every day, set 21°C`")
        return {
            name: [value] if name in _LISTS and isinstance(value, str | int) else value
            for name, value in fields.items()
            if value is not None
        }


def is_enabled(task: Task) -> bool:
    """A holiday, or a pause that ends by itself, is no part of what a file says."""
    return task.status != TaskStatus.PAUSED or task.resume_at is not None or task.holiday is not None


class Wanted(NamedTuple):
    """Its draft has no timing yet, since that starts when it is stored."""

    draft: Draft
    meaning: Meaning
    schedule: Schedule
    enabled: bool | None  # None leaves a task as it is

    @property
    def policies(self) -> Policies:
        return load_policies(self.draft.task.policies)


class Reader:
    def __init__(self, agents: Agents, timezone: str) -> None:
        self.agents = agents
        self._timezone = timezone

    def read(self, entry: Entry, now: Instant, conversation_id: str | None = None) -> Wanted:
        agent = entry.agent or DEFAULT_AGENT
        directory = self.agents.directory(agent)
        meaning = drafting.interpret(entry, directory, now, self._timezone)
        if entry.chosen_by:
            meaning = replace(meaning, tags=entry.chosen_by.tags, local_zone=entry.chosen_by.zone)
        draft = drafting.draft(entry, replace(meaning, schedule=Manual()), agent, directory, now, conversation_id)
        assert meaning.plan is not None
        if meaning.schedule is None:
            raise Unclear(
                f"When should {quoted(meaning.instruction)} happen? Give `when`, such as 'every day at 9 AM'."
            )
        drafting.require_audience(meaning.plan, meaning.devices, conversation_id, directory)
        return Wanted(draft, meaning, meaning.schedule, entry.enabled if "enabled" in entry.model_fields_set else None)

    def read_as_of(self, entry: Entry, job: Job, timed_at: Instant) -> Wanted | None:
        """The entry, if it has the task's timing. "In ten minutes" counts from when it was first applied."""
        with suppress(Refused):
            wanted = self.read(entry, timed_at, job.task.conversation_id)
            schedule = wanted.schedule
            drawn = isinstance(schedule, Recurring) and getattr(entry.schedule, "jitter_seed", None) is None
            if drawn and isinstance(job.schedule, Recurring):
                schedule = schedule.model_copy(update={"jitter_seed": job.schedule.jitter_seed})
            if (schedule, wanted.meaning.timezone) == (job.schedule, job.task.timezone):
                return wanted._replace(schedule=job.schedule)
        return None
