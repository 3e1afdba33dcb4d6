import sys
from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import Client, connect

PANEL = "Start"


def console_link(api: Client) -> str:
    path: str = api.post("/console/links")["path"]
    return api.url.rstrip("/") + path


def command(
    browser: Annotated[bool, typer.Option(help="Also open it, when run in a terminal on a desktop.")] = True,
) -> None:
    """Print a link that signs a browser in to the console.

    It works once, within ten minutes, and gives the rights of the token in use.
    """
    import os
    import webbrowser

    link = console_link(connect())
    print(link, flush=True)
    # Without a desktop, a text browser would open and use the link up.
    desktop = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    if browser and desktop and sys.stdout.isatty() and webbrowser.open(link):
        output.note("Opened in your browser.")
