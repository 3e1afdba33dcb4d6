"""How a task differs from what a file wants, in words."""

from collections.abc import Iterator

from typing_extensions import TypedDict

from gateway.domain.errors import listed
from gateway.domain.tasks import Policies
from gateway.language.readback import describe_schedule
from gateway.service.task_files.entries import Wanted, is_enabled
from gateway.sessions.job import Job

SCOPE_FIELDS = ("devices", "agent")


class Difference(TypedDict):
    field: str
    old: str | None
    new: str | None


def differences(job: Job, wanted: Wanted) -> list[Difference]:
    return [{"field": field, "old": old, "new": new} for field, old, new in _differing(job, wanted)]


def _differing(job: Job, wanted: Wanted) -> Iterator[tuple[str, str | None, str | None]]:
    old, new, meaning = job.task, wanted.draft.task, wanted.meaning
    had, has = job.scope.capabilities.keys(), meaning.devices.keys()
    if had != has:
        yield "devices", listed(sorted(had - has)) or None, listed(sorted(has - had)) or None
    for field in ("agent", "name", "instruction"):
        if getattr(old, field) != getattr(new, field):
            yield field, getattr(old, field), getattr(new, field)
    if old.plan != new.plan:
        yield "plan", *((old.plan, new.plan) if old.summary == new.summary else (old.summary, new.summary))
    if (job.schedule, old.timezone) != (wanted.schedule, new.timezone):
        before, after = describe_schedule(job.schedule, old.timezone), describe_schedule(wanted.schedule, new.timezone)
        if before == after:
            before = f"{job.schedule.model_dump_json(exclude_none=True)} ({old.timezone})"
            after = f"{wanted.schedule.model_dump_json(exclude_none=True)} ({new.timezone})"
        yield "schedule", before, after
    for field in Policies.model_fields if old.policies != new.policies else ():
        if (was := getattr(job.policies, field)) != (now := getattr(wanted.policies, field)):
            yield field, _shown(was), _shown(now)
    chosen = [*job.scope.tags, job.scope.zone], [*meaning.tags, meaning.local_zone]
    if chosen[0] != chosen[1]:
        yield "chosen_by", listed(filter(None, chosen[0])) or None, listed(filter(None, chosen[1])) or None
    if wanted.enabled not in (None, is_enabled(old)):
        yield "enabled", _shown(not wanted.enabled), _shown(wanted.enabled)


def _shown(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else f"{value:g}" if isinstance(value, float) else str(value)
