from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import connect
from gateway.cli.options import Json, completing

_complete = completing("/approvals", "id")


def command(
    approve: Annotated[
        str | None, typer.Option(metavar="ID", help="Let these commands leave.", autocompletion=_complete)
    ] = None,
    deny: Annotated[str | None, typer.Option(metavar="ID", help="Do not send them.", autocompletion=_complete)] = None,
    as_json: Json = False,
) -> None:
    """List the commands that wait for approval, or decide on one request."""
    if approve is not None and deny is not None:
        raise typer.BadParameter("give --approve or --deny, not both")
    if approve is not None:
        _decide("approve", approve, as_json)
    elif deny is not None:
        _decide("deny", deny, as_json)
    else:
        _list(as_json)


def _decide(verb: str, approval: str, as_json: bool) -> None:
    decided = connect().post("/approvals/{}/{}", None, approval, verb)
    if as_json:
        output.print_json(decided)
    else:
        output.say(decided["status"].capitalize(), " for ", decided["run_id"], ": ", decided["summary"])


def _list(as_json: bool) -> None:
    pending = connect().items("/approvals")
    if as_json:
        output.print_json({"items": pending, "next_cursor": None})
    elif pending:
        rows = [(one["id"], one["task_id"], one["summary"], output.relative(one["expires_at"])) for one in pending]
        output.table(["ID", "Task", "Wants to", "Expires"], rows, wrap=["Wants to"])
        output.note("Decide with `gateway approvals --approve ID` or `--deny ID`.")
    else:
        output.say("Nothing waits for approval.")
