from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli import location, output
from gateway.cli.options import Database, Json
from gateway.domain.time import iso, to_instant


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A file, or a folder to put a dated one in.", show_default=False)
    ] = Path(),
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    database: Database = None,
    as_json: Json = False,
) -> None:
    """Copy the database, also while the gateway runs.

    Run it on the gateway's machine. The configuration and the admin token are not in the copy.
    """
    from gateway.store.backup import back_up

    source, now = location.database_file(database), datetime.now(UTC)
    target = file / f"gateway-{now:%Y%m%d-%H%M%S}.db" if file.is_dir() else file
    back_up(source, target, to_instant(now), overwrite=force)
    size = target.stat().st_size
    if as_json:
        output.print_json({"file": str(target.absolute()), "bytes": size, "copied_at": iso(to_instant(now))})
    else:
        output.say("Wrote ", output.styled(target, "bold"), f" ({size / 1e6:,.1f} MB, verified)")
        output.fields([("From", source)])
