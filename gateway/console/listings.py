"""What several pages list: tasks with their last outcome, runs with their tasks' names, and devices to choose from."""

from collections.abc import Sequence
from typing import Any

from gateway.console.device_cards import card
from gateway.console.visit import Visit
from gateway.domain import ids
from gateway.domain.tasks import TaskStatus
from gateway.service.devices import DeviceQuery
from gateway.service.history import RunView
from gateway.service.task_views import TaskView
from gateway.store import overview

_CHOICES = 24
_WAITS = {"manual": "On request"} | dict.fromkeys(("state", "presence", "event", "folder"), "On trigger")


def is_programme(task: TaskView) -> bool:
    return bool(task["plan"] and task["plan"]["steps"][0]["step"] == "programme")


def task_traits(task: TaskView) -> dict[str, Any]:
    """A damaged task is stored as scheduled until it comes due, but must not promise a run."""
    damaged = not (task["plan"] and task["schedule"] and task["schedule_summary"] and task["scope"])
    waits = None
    if task["schedule"] and not damaged and task["status"] in (TaskStatus.SCHEDULED, TaskStatus.RUNNING):
        waits = _WAITS.get(task["schedule"]["kind"])
    return {"damaged": damaged, "waits": waits, "next_run_at": None if damaged else task["next_run_at"]}


async def task_rows(visit: Visit, tasks: Sequence[TaskView]) -> list[dict[str, Any]]:
    numbers = [ids.task_number(task["id"]) for task in tasks]
    endings = await visit.parts.database.read(overview.last_endings, numbers)
    return [
        {**task, **task_traits(task), "last": endings.get(number), "is_programme": is_programme(task)}
        for number, task in zip(numbers, tasks, strict=True)
    ]


async def run_rows(visit: Visit, runs: Sequence[RunView]) -> list[dict[str, Any]]:
    numbers = [ids.task_number(run["task_id"]) for run in runs]
    tasks = await visit.parts.database.read(overview.headings, numbers)
    return [{**run, "task": tasks[number]} for number, run in zip(numbers, runs, strict=True) if number in tasks]


def device_choices(visit: Visit, chosen: Sequence[str], words: str = "") -> dict[str, Any]:
    """The chosen devices, and then the first that match."""
    directory = visit.service.agents.directory(visit.caller.agent)
    page = visit.service.devices.list(visit.caller, DeviceQuery(limit=_CHOICES, q=words))
    keys = [view["id"] for view in sorted(page["items"], key=lambda view: view["name"].casefold())]
    keys = [key for key in chosen if key not in keys] + keys
    return {
        "cards": [card(device) for key in keys if (device := directory.get(key))],
        "chosen": chosen,
        "more": page["next_cursor"] is not None,
    }
