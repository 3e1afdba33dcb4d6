"""Tasks and previews, for people."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from gateway.cli import output
from gateway.cli.client import Document
from gateway.cli.output import joined, moment, styled
from gateway.cli.run_display import request_text
from gateway.domain.errors import listed
from gateway.domain.time import span_text

_SHOWN_WRITES = 10
_WALL_TIME = ("once", "cron", "calendar", "sun")
_TRIGGERS = ("state", "event", "presence", "folder")


def _devices(task: Document, limit: int = 8) -> str | None:
    return listed(task["scope"]["devices"], limit) or None if task["scope"] else None


def _schedule(task: Document) -> str | None:
    words, zone = task["schedule_summary"], task["timezone"]
    return words and (words if zone in words or task["schedule"]["kind"] not in _WALL_TIME else f"{words} ({zone})")


def print_warnings(document: Document) -> None:
    for warning in document.get("warnings", ()):
        output.warn(warning)


def _why_no_next_run(task: Document) -> Text:
    if task["status"] not in ("scheduled", "running"):
        return joined("none; the task is ", output.status(task["status"]))
    return styled("when it is set off" if (task["schedule"] or {}).get("kind") in _TRIGGERS else "at no set time")


def coming_up(task: Document) -> list[tuple[str, object]]:
    skipped = styled(", will be skipped", "yellow") if task["skips_next"] else None
    return [
        ("Next run", task["next_run_at"] and joined(moment(task["next_run_at"]), skipped)),
        ("Holiday", task["holiday"]),
        ("Resumes", moment(task["resume_at"])),
    ]


def _essentials(task: Document) -> list[tuple[str, object]]:
    return [
        ("Plan", task["summary"]),
        ("Devices", _devices(task)),
        ("Schedule", _schedule(task)),
        ("Next run", None if task["next_run_at"] else _why_no_next_run(task)),
        *coming_up(task),
    ]


def print_task(task: Document, verb: str) -> None:
    """What was understood, after a creation or a change."""
    output.say(f"{verb} ", styled(task["id"], "bold"))
    output.fields([*_essentials(task), ("Policies", "; ".join(_policies(task)) or None)])
    print_warnings(task)


def _policies(task: Document) -> Iterator[str]:
    if task["timeout_seconds"] is not None:
        yield f"waits up to {task['timeout_seconds']:g} s"
    if task["max_late_seconds"] is not None:
        yield f"skipped if over {task['max_late_seconds']:g} s late"
    if task["overlap"] == "parallel":
        yield "runs may overlap"
    if task["require_confirmed"]:
        yield "must be confirmed"
    if task["managed"]:
        yield "commands wait for approval"
    if task["on_failure"] == "retry":
        yield f"retries {output.counted(task['retries'], 'time')}, first after {span_text(task['retry_after_seconds'])}"
    if task["on_failure"] == "pause":
        yield "pauses if a run fails"
    if (hold := task["hold"]) is not None:
        how_long = f"for {span_text(hold)}" if isinstance(hold, int) else f"until {hold.replace('next_', 'the next ')}"
        yield f"leaves a change by hand alone {how_long}"
    if task["allowed_failure_share"]:
        yield f"{task['allowed_failure_share'] * 100:g}% of devices may fail"


def print_task_in_full(task: Document) -> None:
    counts = [
        f"{task['run_count']:,}",
        f"{task['runs_left']:,} left" if task["runs_left"] and task["next_run_at"] else None,
        f"the last {task['consecutive_failures']:,} failed" if task["consecutive_failures"] > 1 else None,
        f"{task['consecutive_skips']:,} skipped in a row" if task["consecutive_skips"] else None,
    ]
    coverage = task.get("coverage")
    output.say(styled(task["id"], "bold"), "  ", output.status(task["status"]))
    output.fields(
        [
            ("Name", None if task["name"] == task["instruction"] else task["name"]),
            ("Instruction", task["instruction"]),
            *_essentials(task),
            ("Coverage", coverage and styled(f"{coverage}; see `gateway retarget {task['id']}`", "yellow")),
            *(("Follow-up", joined(moment(run["due_at"]), f", {run['run_id']}")) for run in task["follow_ups"]),
            ("Last run", moment(task["last_run_at"])),
            ("Last error", task["last_error"] and styled(task["last_error"], "red")),
            ("Runs", joined(*counts, separator=", ")),
            ("Policies", "; ".join(_policies(task)) or None),
            ("Agent", task["agent"]),
            ("Model", task["model"]),
            ("Prompt", task["prompt"]),
            ("Key", task["key"]),
            ("Replaces", task.get("replaces")),
            ("Replaced by", task.get("replaced_by")),
            ("Created", moment(task["created_at"])),
        ]
    )


def _troubles(task: Document) -> list[Text]:
    found = [styled(f"Last run failed: {task['last_error']}", "red")] if task["last_error"] else []
    found += [styled("The next run will be skipped", "yellow")] if task["skips_next"] else []
    found += [joined("Resumes ", moment(task["resume_at"]))] if task["resume_at"] else []
    return found + ([styled(task["coverage"], "yellow")] if task.get("coverage") else [])


def print_tasks(tasks: Sequence[Document]) -> None:
    rows, narrow = [], output.narrow()
    for task in tasks:
        about = joined(task["schedule_summary"], _devices(task, 2), separator=" · ")
        about.stylize("dim")
        what = output.stacked(task["name"], about, *_troubles(task))
        which = (task["id"], output.status(task["status"]))
        rows.append((*([output.stacked(*which)] if narrow else which), output.moment_cell(task["next_run_at"]), what))
    output.table(["ID", *([] if narrow else ["Status"]), "Next run", "Task"], rows, wrap=["Task"])


def _asks_agent(node: object) -> bool:
    if isinstance(node, dict):
        return node.get("step") == "ask_agent" or any(
            _asks_agent(node.get(key)) for key in ("steps", "then", "otherwise")
        )
    return isinstance(node, list) and any(map(_asks_agent, node))


def print_preview(preview: Document) -> None:
    requests = [f"{one['device']}: {request_text(one)}" for one in preview["writes"] + preview["commands"]]
    requests += [
        f"{one['device']}: {request_text(one)}, {span_text(one['after_seconds'])} later"
        for one in preview["follow_ups"]
    ]
    if len(requests) > _SHOWN_WRITES:
        requests[_SHOWN_WRITES:] = [f"and {len(requests) - _SHOWN_WRITES:,} more"]
    if preview["plan"] and _asks_agent(preview["plan"]):
        requests.append("whatever the model decides in each run")
    elif preview["plan"] and not requests:
        requests.append("nothing, as things stand")
    output.fields(
        [
            ("Plan", preview["plan"] and preview["summary"]),
            ("Compiled by", preview.get("compiled_by")),
            ("Devices", listed(preview["devices"]) or None),
            ("Schedule", _schedule(preview)),
            ("Policies", "; ".join(_policies(preview["policies"]) if preview.get("policies") else ()) or None),
            *output.labelled("Next runs", map(moment, preview["next"])),
            *output.labelled("Would send", requests),
            *output.labelled("Would note", preview["notes"][:_SHOWN_WRITES]),
        ]
    )
    print_warnings(preview)
