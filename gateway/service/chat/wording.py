"""Tasks and runs as lines of a reply."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice

from pydantic import TypeAdapter

from gateway.domain.schedule import Schedule
from gateway.domain.time import iso, to_instant
from gateway.service.history import RunView
from gateway.service.task_views import TaskView

MAX_LINES = 20
NEXT_RUNS = 3

SCHEDULE: TypeAdapter[Schedule] = TypeAdapter(Schedule)

_NOTHING_DUE = {
    "paused": "It is paused, so nothing is due.",
    "completed": "It will not run again.",
    "cancelled": "It will not run again.",
}

HELP = """Say what should happen, with or without a time:
  Every weekday at 7 AM, set the temperature to 21°C
  Turn off the lamp
  In 20 minutes, remind me to check the oven
Ask about a device ("What is the temperature?") or manage a task by id or name ("Pause timer-001").
  /schedule list [paused|completed]
  /schedule show|history|pause|resume|skip|unskip|run|cancel|delete TASK
  /schedule pause TASK until WHEN
  /schedule copy TASK to DEVICE
  /schedule add SENTENCE
  /schedule change ID WHAT
  /schedule rename ID NAME
  /agenda [today|tomorrow|DEVICE], /sync DEVICE, /holiday [TAG] [until WHEN], /holiday off
  /devices, /status [DEVICE], /now INSTRUCTION, /approvals, /approve [ID], /deny [ID]"""


def moment(timestamp: str) -> str:
    at = datetime.fromisoformat(timestamp)
    return f"{at:%a} {at.day} {at:%b %Y} {at:%H:%M:%S}".removesuffix(":00")


def next_runs(task: TaskView) -> str:
    if task["resume_at"]:
        return f"It resumes by itself on {moment(task['resume_at'])} ({task['timezone']})."
    if task["next_run_at"] is None or task["schedule"] is None:
        return _NOTHING_DUE.get(task["status"], "No run is due at a set time.")
    zone, first = task["timezone"], to_instant(datetime.fromisoformat(task["next_run_at"]))
    upcoming = SCHEDULE.validate_python(task["schedule"]).upcoming(first, zone)
    times = [moment(iso(due, zone)) for due in islice(upcoming, min(NEXT_RUNS, task["runs_left"] or NEXT_RUNS))]
    times[0] += " (will be skipped)" * task["skips_next"]
    return f"Next run{'s' * (len(times) > 1)}: {'; '.join(times)} ({zone})."


def described(done: str, task: TaskView) -> str:
    lines = [f"{done} {task['id']}: {task['summary']}", f"When: {task['schedule_summary']}.", next_runs(task)]
    return "\n".join([*lines, *(f"Note: {warning}" for warning in task.get("warnings", ()))])


def label(task: TaskView) -> str:
    return f"{task['id']} ({task['name']})"


def task_line(task: TaskView) -> str:
    due = f", next {moment(task['next_run_at'])}" if task["next_run_at"] else ""
    return f"{label(task)}: {task['schedule_summary']}; {task['status']}{due}"


def run_line(run: RunView) -> str:
    detail = run["error"] or run["result"] or f"waiting for {run['waiting_for'] or 'its end'}"
    return f"{moment(run['due_at'])}, {run['status']}: {'; '.join(detail.splitlines())[:500]}"


def bounded(lines: Sequence[str], more: str) -> str:
    return "\n".join([*lines[:MAX_LINES], more] if len(lines) > MAX_LINES else lines)
