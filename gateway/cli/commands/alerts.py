from collections.abc import Sequence
from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import Document, connect
from gateway.cli.groups import collection
from gateway.cli.listing import print_list
from gateway.cli.options import Json

app = collection("List or test the alert channels.")


@app.command("list")
def list_channels(as_json: Json = False) -> None:
    """List the channels, and how delivery to each is going."""
    empty = "No alert channels. Add one under [channels] in the configuration."
    print_list(connect().walk("/channels"), _print_channels, empty, None, as_json)


def _print_channels(channels: Sequence[Document]) -> None:
    rows = [
        (one["name"], output.moment(one["last_delivered_at"]), one["waiting"], one["given_up"], one["error"])
        for one in channels
    ]
    output.table(["Channel", "Last delivery", "Waiting", "Given up", "Problem"], rows, wrap=["Problem"])


@app.command()
def test(
    channel: Annotated[str | None, typer.Argument(metavar="CHANNEL", help="By default every one.")] = None,
    as_json: Json = False,
) -> None:
    """Have the gateway send a test message. The exit status is 1 if a channel does not take it."""
    answer = connect().post("/channels/test", {"channel": channel})
    if as_json:
        output.print_json(answer)
    else:
        for one in answer["items"]:
            outcome = ("delivered", "green") if one["delivered"] else (f"failed, since {one['error']}", "red")
            output.say(one["name"], ": ", output.styled(*outcome))
    if not all(one["delivered"] for one in answer["items"]):
        raise typer.Exit(1)
