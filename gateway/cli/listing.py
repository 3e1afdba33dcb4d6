"""What the commands that list things share."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import Document

Limit = Annotated[int | None, typer.Option("--limit", "-n", metavar="N", min=1, help="Show at most this many.")]

SCREENFUL = 100


def page_size(limit: int | None, as_json: bool) -> int:
    return min((limit or (1000 if as_json else SCREENFUL)) + 1, 1000)


def print_list(
    items: Iterator[Document], show: Callable[[Sequence[Document]], None], empty: str, limit: int | None, as_json: bool
) -> None:
    """Without a limit, JSON has everything and a table has a screenful."""
    limit = limit or (None if as_json else SCREENFUL)
    found = list(islice(items, limit))
    if as_json:
        output.print_json({"items": found})
    elif not found:
        output.note(empty)
    else:
        show(found)
        if next(items, None):
            output.note(output.styled(f"There are more than these {len(found):,}; raise --limit to see them.", "dim"))
