"""An MCP server for the tests. With a port as its argument it serves HTTP."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("weather")


@server.tool()
def forecast(city: str) -> str:
    """Tomorrow's weather."""
    with Path(os.environ["CALLS"]).open("a") as calls:
        calls.write(city + "\n")
    return f"Frost in {city}, says {os.environ['WEATHER_KEY']}"


@server.tool()
def seed_clouds() -> str:
    """Makes it rain."""
    return "Raining"


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
