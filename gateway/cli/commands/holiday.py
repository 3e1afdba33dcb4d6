from collections.abc import Sequence
from typing import Annotated

import typer

from gateway.cli import output, transitions
from gateway.cli.client import Document, connect, given
from gateway.cli.groups import collection
from gateway.cli.listing import print_list
from gateway.cli.options import Devices, Json, Tags, Timezone
from gateway.domain.errors import Refused

PANEL = "Tasks"

app = collection("Pause many tasks while you are away.")

HolidayName = Annotated[str, typer.Argument(metavar="NAME", help="Tells several holidays apart.")]


@app.command("list")
def list_holidays(as_json: Json = False) -> None:
    """List the holidays that are on."""
    empty = "No holiday is on. Start one with `gateway holiday start --tag TAG --until DATE`."
    print_list(connect().walk("/holidays"), _print_holidays, empty, None, as_json)


def _print_holidays(holidays: Sequence[Document]) -> None:
    rows = [(one["name"], f"{one['tasks']:,}", output.moment(one["resume_at"]) or "it is ended") for one in holidays]
    output.table(["Name", "Tasks", "Until"], rows, wrap=["Name"])


@app.command()
def start(
    name: HolidayName = "holiday",
    device: Devices = None,
    tag: Tags = None,
    everything: transitions.Everything = False,
    until: transitions.Until = None,
    timezone: Timezone = None,
    as_json: Json = False,
) -> None:
    """Pause the tasks of some devices. Those that are paused already stay so afterwards.

    gateway holiday start --tag heating --until 2027-03-01
    """
    if not (device or tag or everything):
        raise Refused("Whose tasks should be paused? Give --tag, --device or --all.")
    body = transitions.selection(None, device, tag, everything) | given(name=name, until=until, timezone=timezone)
    transitions.print_switched("Paused", connect().post("/holidays", body), as_json)


@app.command()
def end(name: HolidayName = "holiday", as_json: Json = False) -> None:
    """Resume a holiday's tasks now. Weekly programmes apply their current slot."""
    transitions.print_switched("Resumed", connect().call("DELETE", "/holidays/{}", name), as_json)
