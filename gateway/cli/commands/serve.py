import gc
from typing import Annotated

import typer

from gateway.cli import location
from gateway.cli.options import Broker, Database, Timezone

PANEL = "Start"


def command(
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where to serve HTTP. Default: 127.0.0.1:8780.")
    ] = None,
    broker: Broker = None,
    database: Database = None,
    timezone: Timezone = None,
    log_level: Annotated[str | None, typer.Option(metavar="LEVEL", help="debug, info, warning or error.")] = None,
) -> None:
    """Run the gateway.

    Without --broker it starts the embedded one. Logs go to standard error. Ctrl-C stops it gracefully.
    """
    from gateway.language.lexicon import language

    # Building the grammar takes a moment and leaves megabytes free, which the imports below then fill.
    language("en")
    gc.collect()
    from gateway.app import serve

    serve(location.settings(listen=listen, broker=broker, database=database, timezone=timezone, log_level=log_level))
