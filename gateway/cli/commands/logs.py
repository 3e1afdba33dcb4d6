import json
import time
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import Client, Document, connect
from gateway.cli.listing import Limit
from gateway.cli.options import TaskId
from gateway.cli.run_display import print_log_line
from gateway.domain.errors import Unavailable

PANEL = "History"

_POLL_SECONDS = 0.5
# A run that ends late adds lines behind those of newer runs, so following looks past the first line it knows.
_LOOK_BACK = 100


def command(
    task: TaskId,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new lines until Ctrl-C.")] = False,
    limit: Limit = 50,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object to a line.")] = False,
) -> None:
    """Print a task's latest log lines, oldest first, also from before a restart."""

    def show(lines: list[Document]) -> None:
        for line in reversed(lines):
            output.print_json(line, indent=None) if as_json else print_log_line(line)

    api = connect()
    latest = api.items("/logs", task_id=task, limit=(limit or 0) + (_LOOK_BACK if follow else 0))
    show(latest[:limit])
    if follow:
        for lines in _new_lines(api, task, Counter(map(json.dumps, latest))):
            show(lines)


def _new_lines(api: Client, task: str, known: Counter[str]) -> Iterator[list[Document]]:
    reachable = True
    while True:
        time.sleep(_POLL_SECONDS)
        fresh, seen = [], Counter[str]()
        try:
            lines = api.walk("/logs", task_id=task, page_size=2 * _LOOK_BACK)
            for line in _until_known(lines, known):
                seen[text := json.dumps(line)] += 1
                if seen[text] > known[text]:
                    fresh.append(line)
        except Unavailable as problem:
            if reachable:
                output.warn(f"{problem} Still trying.")
            reachable = False
            continue
        reachable = True
        known |= seen
        yield fresh


def _until_known(lines: Iterator[Document], known: Counter[str]) -> Iterator[Document]:
    old = 0
    for line in lines:
        yield line
        if (old := old + (json.dumps(line) in known)) >= _LOOK_BACK:
            return
