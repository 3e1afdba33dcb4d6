import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli import files, output, task_file
from gateway.cli.client import Client, Document, connect
from gateway.cli.options import Json, Yes
from gateway.domain.errors import GatewayError

PANEL = "Manage"

_PART = 250
_SHOWN_CHANGES = 50
_SHOWN_WARNINGS = 10
_MARKS = {"create": ("+", "green"), "update": ("~", "yellow"), "replace": ("!", "magenta"), "remove": ("-", "red")}
_DONE = {"create": "created", "update": "updated", "replace": "replaced", "remove": "removed"}


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="YAML as from `gateway export`, or CSV; - for stdin.")],
    prune: Annotated[bool, typer.Option("--prune", help="Also cancel the tasks that are not in the file.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the whole difference, and stop.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Show how the tasks differ from a file's, and then make every change or none.

    Tasks are matched by `key`. A CSV file has the columns device, when, instruction and zone.
    """
    items, warnings = task_file.read(file)
    api = connect()
    changeset = api.post("/changesets", {"prune": prune})["id"]
    try:
        _send(api, changeset, items)
        answer = api.get("/changesets/{}", changeset)
        answer["warnings"][:0] = warnings
        if not as_json:
            _print_difference(answer, in_full=dry_run)
        if answer["changes"] and not dry_run:
            output.confirm(f"Make {output.counted(len(answer['changes']), 'change')}?", yes)
            answer = api.post("/changesets/{}/apply", None, changeset) | {"warnings": answer["warnings"]}
    finally:
        with suppress(GatewayError):
            api.delete("/changesets/{}", changeset)
    if as_json:
        output.print_json(answer)
    elif answer["applied"]:
        done = [f"{count:,} {word}" for action, word in _DONE.items() if (count := answer["counts"][action])]
        output.say(f"Applied: {', '.join(done)}.")


def _send(api: Client, changeset: str, items: Sequence[Document]) -> None:
    from rich.progress import MofNCompleteColumn, Progress

    columns, hidden = (*Progress.get_default_columns(), MofNCompleteColumn()), not sys.stderr.isatty()
    with Progress(*columns, console=output.console(stderr=True), transient=True, disable=hidden) as progress:
        bar = progress.add_task("Checking", total=len(items))
        for part in _parts(items):
            api.post("/changesets/{}/tasks", {"items": part}, changeset)
            progress.advance(bar, len(part))


def _parts(items: Sequence[Document]) -> Iterator[list[Document]]:
    """Well within what one request may hold, also where tasks are large."""
    part: list[Document] = []
    size = 0
    for item in items:
        length = len(json.dumps(item))
        if part and (len(part) == _PART or size + length > files.MAX_BYTES // 16):
            yield part
            part, size = [], 0
        part.append(item)
        size += length
    yield part


def _print_difference(answer: Document, *, in_full: bool) -> None:
    # What ends a task is the last to be left out.
    changes = sorted(answer["changes"], key=lambda change: -list(_MARKS).index(change["action"]))
    lines = [line for change in changes[: None if in_full else _SHOWN_CHANGES] for line in _lines(change)]
    if lines:
        text = output.joined(*lines, separator="\n")
        output.say(text) if sys.stdout.isatty() else print(text.plain, flush=True)
    if not in_full and len(changes) > _SHOWN_CHANGES:
        output.say(f"And {len(changes) - _SHOWN_CHANGES:,} more, which --dry-run shows.")
    for warning in answer["warnings"][:_SHOWN_WARNINGS]:
        output.warn(warning)
    if len(answer["warnings"]) > _SHOWN_WARNINGS:
        output.warn(f"There are {len(answer['warnings']) - _SHOWN_WARNINGS:,} more warnings, which --json shows.")
    counts = [f"{count:,} to {action}" for action in _MARKS if (count := answer["counts"][action])]
    output.say(f"{', '.join(counts) or 'No changes'}; {answer['counts']['keep']:,} unchanged.")
    if answer["not_in_file"]:
        output.say(
            f"Not in the file, and kept unless you add --prune: {output.counted(answer['not_in_file'], 'task')}."
        )


def _lines(change: Document) -> Iterator[object]:
    (mark, colour), task = _MARKS[change["action"]], change["id"] or change["replaces"]
    where = ", ".join(filter(None, (task, (change["place"] or "").lower() if "@" in change["key"] else None)))
    heading = output.styled(f"{mark} {change['action']} {change['key']}", colour)
    yield output.joined(heading, f" ({where})" if where else None, ", paused" if change["paused"] else None)
    for one in change["differences"]:
        if one["field"] == "devices":
            yield from (f"    {word} {one[side]}" for word, side in (("drops", "old"), ("adds", "new")) if one[side])
        else:
            yield f"    {one['field']}: {one['old'] or 'none'} -> {one['new'] or 'none'}"
    if not change["differences"]:
        parts = (change["schedule_summary"], change["summary"], change["devices"])
        yield "    " + " | ".join(filter(None, parts))
