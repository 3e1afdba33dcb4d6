from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer
from rich.text import Text

from gateway.cli import output
from gateway.cli.client import Document, connect
from gateway.cli.listing import Limit, page_size, print_list
from gateway.cli.options import Json, complete_device, task_id
from gateway.cli.run_display import request_text
from gateway.domain.errors import Refused, quoted
from gateway.domain.time import span_text

PANEL = "Tasks"

_KINDS = {"skip": "Skipped:", "retry": "Retry:", "resume": "Resumes:"}


def command(
    device: Annotated[
        str | None, typer.Argument(metavar="DEVICE", help="Only this device's part.", autocompletion=complete_device)
    ] = None,
    tag: Annotated[str | None, typer.Option("--tag", "-t", metavar="TAG", help="Only devices with this tag.")] = None,
    task: Annotated[str | None, typer.Option("--task", metavar="TASK", help="Only this task.", parser=task_id)] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="2027-03-01 or 2027-03-01T18:00. Default: now.")
    ] = None,
    days: Annotated[int, typer.Option("--days", metavar="N", min=1, max=366, help="How many days to cover.")] = 7,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Show what will happen, to one device or to all.

    For a calendar app, `gateway tokens add NAME --calendar` prints an address to subscribe to.
    """
    try:
        first = datetime.fromisoformat(start).astimezone() if start else datetime.now(UTC)
        period = {"start": start and first.isoformat(), "end": (first + timedelta(days=days)).isoformat()}
    except (ValueError, OverflowError):
        raise Refused(f"{quoted(start)} is not a date; write 2027-03-01 or 2027-03-01T18:00.") from None
    entries = connect().walk(
        "/agenda", page_size=page_size(limit, as_json), device=device, tag=tag, task=task, **period
    )
    empty = f"Nothing is scheduled in those {output.counted(days, 'day')}."
    print_list(entries, _print_entries, empty, limit, as_json)


def _requests(entry: Document) -> Iterator[str]:
    for one in entry["writes"] + entry["commands"]:
        text = request_text(one)
        if "property" in one and one["value"] is None:
            text = f"{one['property']} {'toggled' if one['by'] is None else format(one['by'], '+g')}"
        lasting = f" for {span_text(one['for_seconds'])}" if one.get("for_seconds") else ""
        yield text + lasting + " (perhaps)" * one["conditional"]


def _what(entry: Document) -> Text:
    kind = output.styled(_KINDS[entry["kind"]], "yellow") if entry["kind"] in _KINDS else None
    others = entry["device_count"] - 1
    where = entry["devices"][0] + (f" and {others:,} more" if others else "") if entry["devices"] else None
    detail = output.joined(where, ", ".join(dict.fromkeys(_requests(entry))) or None, separator=": ")
    detail.stylize("dim")
    return output.stacked(output.joined(kind, entry["summary"], separator=" "), *([detail] if detail else []))


def _print_entries(entries: Sequence[Document]) -> None:
    rows = [(output.moment_cell(entry["at"]), entry["task_id"], _what(entry)) for entry in entries]
    output.table(["When", "Task", "What"], rows, wrap=["What"])
