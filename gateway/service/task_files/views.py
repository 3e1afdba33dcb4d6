"""A change as callers see it."""

from contextlib import suppress

from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.errors import listed
from gateway.domain.tasks import DAMAGE
from gateway.language.readback import describe_schedule
from gateway.service.task_files.comparing import Action, Change
from gateway.service.task_files.differences import Difference
from gateway.sessions.job import decode


class ChangeView(TypedDict):
    action: Action
    key: str
    place: str | None  # in the file
    id: str | None  # of a new task, null until it is applied
    replaces: str | None
    summary: str
    schedule_summary: str | None
    devices: str | None  # the first few
    paused: bool  # from the start
    differences: list[Difference]


def change_view(change: Change, place: str | None) -> ChangeView:
    old, wanted, action = change.old, change.wanted, change.action
    summary, schedule, devices = "", None, None
    if wanted:
        meaning, summary = wanted.meaning, wanted.draft.task.summary
        schedule = describe_schedule(wanted.schedule, meaning.timezone, meaning.devices)
        devices = listed(device.name for device in meaning.devices.values())
    elif old:
        summary = old.summary
        with suppress(*DAMAGE):
            job = decode(old)
            schedule, devices = describe_schedule(job.schedule, old.timezone), listed(job.scope.capabilities)
    old_id = old and ids.task_id(old.id)
    return {
        "action": action,
        "key": change.key,
        "place": place,
        "id": old_id if action in (Action.UPDATE, Action.REMOVE) else None,
        "replaces": old_id if action is Action.REPLACE else None,
        "summary": summary,
        "schedule_summary": schedule,
        "devices": devices or None,
        "paused": action is Action.CREATE and wanted is not None and wanted.enabled is False,
        "differences": list(change.differences),
    }
