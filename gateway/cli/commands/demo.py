from typing import Annotated

import typer

PANEL = "Start"


def command(
    listen: Annotated[
        str | None, typer.Option("--listen", metavar="HOST:PORT", help="A loopback address for HTTP and the console.")
    ] = None,
) -> None:
    """See it work, with simulated devices and nothing to set up.

    It has a broker and a temporary data folder of its own, and touches no real device or gateway.
    """
    from gateway.cli.demo import run_demo

    run_demo(listen)
