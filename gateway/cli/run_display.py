"""Runs and log lines, for people, and waiting for a run to end."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.text import Text

from gateway.cli import output
from gateway.cli.client import Client, Document
from gateway.cli.output import joined, moment, styled, value_text

_POLL_SECONDS = 0.1
_CONFIRMATION_SECONDS = 2
_SHOWN_ACTIONS = 20
_USAGE = "{model}: {input_tokens:,} tokens in, {output_tokens:,} out, {tool_calls} tool calls"
_SYNCS = {
    "asked": "sync of {device}, on request",
    "returned": "sync, as {device} came back",
    "resumed": "sync, as a pause ended",
}
_FINE = ("confirmed", "acknowledged", "sent", "unchanged", "superseded")


def request_text(action: Document) -> str:
    if "property" in action:
        return f"{action['property']} = {value_text(action.get('value'))}"
    parameters = ", ".join(f"{name}={value_text(value)}" for name, value in action.get("parameters", {}).items())
    return f"{action.get('command')}({parameters})"


def _awaits_state(run: Document) -> bool:
    return any(action["outcome"] == "acknowledged" and "property" in action for action in run["actions"])


def await_run(api: Client, run: Document) -> Document:
    """Until it has ended, saying what it waits for. State that follows an acknowledgement gets a moment to arrive."""
    said, pause = None, _POLL_SECONDS / 4
    while run["finished_at"] is None:
        time.sleep(pause)
        run, pause = api.get("/runs/{}", run["id"]), min(pause * 1.5, 5 * _POLL_SECONDS)
        if run["waiting_for"] not in (None, said):
            said = run["waiting_for"]
            output.note(styled(f"{run['id']} is waiting for {said}…", "yellow"))
    deadline = time.monotonic() + _CONFIRMATION_SECONDS
    while _awaits_state(run) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        run = api.get("/runs/{}", run["id"])
    return run


def _print_actions(actions: Sequence[Document], limit: int | None) -> None:
    failures_first = sorted(actions, key=lambda action: action["outcome"] in _FINE)
    shown = actions if limit is None or len(actions) <= limit else failures_first[:limit]
    rows = [
        (
            action["device"],
            request_text(action),
            joined(output.status(action["outcome"] or "under way"), action.get("detail"), separator=": "),
        )
        for action in shown
    ]
    output.table(["Device", "Command", "Outcome"], rows, wrap=["Device", "Command", "Outcome"])
    if len(shown) < len(actions):
        counts = Counter(action["outcome"] or "under way" for action in actions)
        output.say("In all: ", ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common()))


def _cause(run: Document) -> str | None:
    """What set a run off, unless that was the clock or a person."""
    cause = {name: value for name, value in (run["cause"] or {}).items() if name != "why"}
    if run["trigger"] == "retry":
        return joined(f"attempt {cause.get('attempt')}", cause.get("retry_of"), separator=", after ").plain
    if run["trigger"] == "sync":
        return _SYNCS.get((run["cause"] or {}).get("why", ""), "sync").format_map(defaultdict(str, cause))
    facts = ", ".join(f"{name} {value_text(value)}" for name, value in cause.items())
    return f"{run['trigger']}: {facts}" if facts else None


def print_run(run: Document, *, in_full: bool = False) -> None:
    took = None if run["duration_ms"] is None else f" in {_duration(run['duration_ms'])}"
    output.say(styled(run["id"], "bold"), f" of {run['task_id']} ", output.status(run["status"]), took)
    details = [
        ("Instruction", run["instruction"]),
        ("Trigger", run["trigger"]),
        ("Due", moment(run["due_at"])),
        ("Started", run["started_at"] and output.clock_time(run["started_at"], seconds=True)),
        ("Session", run["session_id"]),
        ("Reason", run["reason"]),
        ("Model", run["usage"] and _USAGE.format(**run["usage"])),
    ]
    output.fields(
        [
            *(details if in_full else ()),
            ("Cause", _cause(run)),
            ("Missed", f"{run['missed']:,} earlier" if run["missed"] else None),
            ("Waiting for", run["waiting_for"]),
            ("Result", run["result"]),
            ("Error", run["error"] and styled(run["error"], "red")),
        ]
    )
    if run["actions"]:
        output.say()
        _print_actions(run["actions"], None if in_full else _SHOWN_ACTIONS)
    if in_full and run["transcript"]:
        output.say()
        for entry in run["transcript"]:
            print_log_line({"timestamp": entry["at"], "level": "info"} | entry)


def _duration(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


def _gist(run: Document) -> Text:
    missed = styled(f"({run['missed']:,} earlier missed)", "yellow") if run["missed"] else None
    waiting = run["waiting_for"] and f"Waiting for {run['waiting_for']}"
    cause = styled(f"({why})", "dim") if (why := _cause(run)) else None
    return joined(run["error"] or run["result"] or waiting, missed, cause, separator=" ")


def print_runs(runs: Sequence[Document], *, of_one_task: bool) -> None:
    columns = ["Run", "Task", "Status", "Due", "What happened"]
    rows: list[list[object]] = [
        [run["id"], run["task_id"], output.status(run["status"]), output.moment_cell(run["due_at"]), _gist(run)]
        for run in runs
    ]
    if of_one_task:
        columns.remove("Task")
        rows = [[row[0], *row[2:]] for row in rows]
    output.table(columns, rows, wrap=["What happened"])


def print_log_line(line: Document) -> None:
    left_out = ("timestamp", "at", "level", "event", "task_id", "session_id")
    facts = [
        joined(styled(f"{name}=", "dim"), value_text(value, quote=True))
        for name, value in line.items()
        if name not in left_out and value is not None
    ]
    event = styled(line.get("event"), {"warning": "yellow", "error": "red"}.get(line["level"], "bold"))
    output.say(joined(styled(output.clock_time(line["timestamp"], seconds=True), "dim"), event, *facts, separator=" "))
