"""The tasks in a YAML, JSON or CSV file, as a changeset takes them."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from gateway.cli import files
from gateway.cli.client import Document
from gateway.domain.errors import Refused, listed, quoted, suggestion
from gateway.domain.spreadsheet import Row, RowProblems, read_sheet

MAX_BYTES = 64 * 2**20
MAX_ROWS = 100_000

_COLUMNS = {
    "instruction": ("instructions", "action", "command", "what", "text", "sentence"),
    "device": ("devices", "device id", "device name"),
    "when": ("schedule", "time", "cron"),
    "zone": ("timezone", "tz"),
    "key": (),
    "name": ("task name",),
    "tags": ("tag",),
    "agent": (),
    "enabled": ("active",),
}


class TaskFile(NamedTuple):
    items: list[Document]
    warnings: list[str]


def read(path: Path) -> TaskFile:
    content, suffix = files.read(path, MAX_BYTES), path.suffix.lower()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Refused(f"{path} is a workbook or an archive; save the sheet as 'CSV UTF-8'.")
    is_document = suffix in (".yaml", ".yml", ".json") or (
        suffix not in (".csv", ".tsv") and re.search(rb'(?m)^\W*(tasks|key|instruction|text)"? *:', content) is not None
    )
    return _from_document(path, files.parsed(path, content, MAX_BYTES)) if is_document else _from_sheet(path, content)


def _from_document(path: Path, document: Any) -> TaskFile:
    tasks = document.get("tasks") if isinstance(document, dict) else document
    if not isinstance(tasks, list):
        raise Refused(
            f"{path} has no list of tasks. Begin it with `tasks:`, and each task with `- key:`, as `gateway export` "
            "does; for none at all, write `tasks: []`."
        )
    for name in document if isinstance(document, dict) else ():
        if name != "tasks" and not str(name).startswith("x-"):
            raise Refused(
                f"{path} has {quoted(name)} beside `tasks`; indent it under its task. "
                "A name that only holds anchors begins with `x-`."
            )
    return TaskFile([{"place": _place(number, task), "task": task} for number, task in enumerate(tasks, 1)], [])


def _place(number: int, task: Any) -> str:
    key = task.get("key") if isinstance(task, dict) else None
    return f"Task {number}" + (f" ({quoted(key, 18 if not str(key).isprintable() else 60)})" if key else "")


def _from_sheet(path: Path, content: bytes) -> TaskFile:
    sheet = read_sheet(content, _COLUMNS, MAX_ROWS)
    if not sheet.rows:
        raise Refused(f"{path} has no rows under its header; check that it is the right file.")
    unused = [name for column, others in _COLUMNS.items() if column not in sheet.columns for name in (column, *others)]
    for heading in sheet.ignored:
        # Leaving out a misspelt zone or device would give other tasks than were meant.
        if hint := suggestion(heading, unused):
            raise Refused(f"The column {quoted(heading)} is not known; rename or remove it.{hint}")
    items, problems = [], RowProblems()
    first_rows: dict[tuple[str, ...], int] = {}
    for row in sheet.rows:
        if "instruction" not in row.cells:
            problems.add(row.number, "its instruction is empty; say what to do, or remove the row")
        elif (first := first_rows.setdefault(tuple(map(str, sorted(row.cells.items()))), row.number)) != row.number:
            problems.add(row.number, f"it repeats row {first}; remove one")
        else:
            items.append({"place": f"Row {row.number}", "task": _task(row)})
    problems.refuse_if_any()
    return TaskFile(
        items, [f"These columns were not used: {listed(map(quoted, sheet.ignored))}."] * bool(sheet.ignored)
    )


def _task(row: Row) -> Document:
    task: Document = dict(row.cells)
    task["timezone"] = task.pop("zone", None)
    task["devices"] = _split(task.pop("device", ""), r"[;\n]")
    task["tags"] = _split(task.pop("tags", ""), r"[,;\n]")
    return task


def _split(cell: str, separators: str) -> list[str]:
    return [name for part in re.split(separators, cell) if (name := part.strip())]
