from collections.abc import Sequence
from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import Document, connect
from gateway.cli.groups import collection
from gateway.cli.listing import print_list
from gateway.cli.options import Json, complete_agent, completing, task_id
from gateway.domain.errors import Refused

app = collection("List, create or revoke API tokens.")


@app.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List tokens, without their secrets."""
    empty = "No tokens besides the gateway's own. Create one with `gateway tokens add NAME`."
    print_list(connect().walk("/tokens"), _print_tokens, empty, None, as_json)


def _print_tokens(tokens: Sequence[Document]) -> None:
    rows = [
        (
            one["id"],
            one["name"],
            output.joined(one["kind"], one["agent"], one["task"], separator=" "),
            output.moment(one["created_at"]),
        )
        for one in tokens
    ]
    output.table(["ID", "Name", "Kind", "Created"], rows, wrap=["Name", "Kind"])


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who or what it is for.")],
    admin: Annotated[bool, typer.Option("--admin", help="It may do everything.")] = False,
    agent: Annotated[
        str | None,
        typer.Option(
            "--agent", metavar="AGENT", help="It may manage this agent's tasks.", autocompletion=complete_agent
        ),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option("--task", metavar="TASK", help="It may only run this task and read its runs.", parser=task_id),
    ] = None,
    calendar: Annotated[
        bool, typer.Option("--calendar", help="It may only read the calendar feed, whose address is printed.")
    ] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="It may only look. This is the default.")] = False,
    as_json: Json = False,
) -> None:
    """Create a token. Only the secret goes to standard output, and only this once."""
    asked = {"admin": admin, "read_only": read_only, "calendar": calendar, "task": task is not None}
    kinds = [kind for kind, on in (asked | {"agent": agent is not None and not calendar}).items() if on]
    if len(kinds) > 1:
        raise Refused("A token is of one kind; give only one of --admin, --agent, --task, --calendar and --read-only.")
    api, kind = connect(), kinds[0] if kinds else "read_only"
    token = api.post("/tokens", {"name": name, "kind": kind, "agent": agent, "task": task})
    if as_json:
        output.print_json(token)
    else:
        output.note("Created ", output.styled(token["id"], "bold"), f" ({kind}). Copy it now; it is not shown again.")
        output.say(f"{api.url}/api/v1/agenda.ics?token=" if calendar else None, token["token"])


@app.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID", help="Its id.", autocompletion=completing("/tokens", "id"))],
    as_json: Json = False,
) -> None:
    """Revoke a token, at once."""
    connect().delete("/tokens/{}", token)
    output.done("Revoked", token, as_json)
