from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli import location, output
from gateway.cli.options import Database, Json
from gateway.domain.time import iso, to_instant


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `gateway backup` wrote.")],
    force: Annotated[bool, typer.Option("--force", help="Replace an existing database, keeping it beside.")] = False,
    database: Database = None,
    as_json: Json = False,
) -> None:
    """Go back to a backup, with the gateway stopped.

    Whatever came due since the backup is recorded as skipped, because it may have run.
    """
    from gateway.scheduler.restore import restore

    target = location.database_file(database)
    settled, kept = restore(file, target, to_instant(datetime.now(UTC)), overwrite=force)
    copied_at = iso(settled.copied_at)
    if as_json:
        output.print_json(
            settled._asdict() | {"copied_at": copied_at, "database": str(target), "kept": kept and str(kept)}
        )
    else:
        output.say(f"Restored {output.counted(settled.tasks, 'task')} to ", output.styled(target, "bold"))
        output.fields(
            [
                ("Taken", output.moment(copied_at)),
                ("Skipped", f"{output.counted(settled.skipped, 'run')} that came due since, and may have happened"),
                ("Interrupted", output.counted(settled.interrupted, "run") if settled.interrupted else None),
                ("Old database", kept),
                ("Take care", "Tasks are as they were then: one that was paused or cancelled since will run again."),
            ]
        )
    if settled.unchecked_tokens:
        output.warn("A token that was revoked since the backup works again; check `gateway tokens`.")
