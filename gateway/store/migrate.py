"""Bring a database to this release's schema."""

from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

from gateway.domain.errors import Refused, quoted

_MIGRATIONS = Path(__file__).with_name("migrations")


def revisions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision."""
    return sorted(script.name.partition("_")[0] for script in _MIGRATIONS.glob("versions/[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(select(column("version_num")).select_from(table("alembic_version")))


def check_known(connection: Connection, name: object) -> None:
    """Refuse, before anything is written, a database that this release does not understand."""
    revision = stored_revision(connection)
    if revision is None and inspect(connection).get_table_names():
        raise Refused(f"The database {name} belongs to another program; choose a new file.")
    if revision is not None and revision not in revisions():
        raise Refused(
            f"The database {name} has format {quoted(revision)}, from a newer release; this one reads up to "
            f"{revisions()[-1]}. It was left untouched. Upgrade device-gateway, or restore an older backup."
        )


def migrate(connection: Connection) -> None:
    if stored_revision(connection) == revisions()[-1]:
        return
    # Alembic is slow to import, and most starts do not need it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
