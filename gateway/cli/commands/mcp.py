from importlib.util import find_spec
from typing import Annotated

import typer

from gateway.cli.client import connect
from gateway.domain.errors import Refused


def command(
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Keep schedules and their results in this conversation only.")
    ] = None,
) -> None:
    """Serve MCP on standard input and output, for a model to use a running gateway.

    It can do what its token can. Give it an agent's token in GATEWAY_TOKEN to limit it to that agent's devices.
    """
    if find_spec("mcp") is None:
        raise Refused("The MCP SDK is not installed; install it with: pip install 'device-gateway[mcp]'")
    from gateway.mcp.server import make_server

    make_server(connect, conversation).run("stdio")
