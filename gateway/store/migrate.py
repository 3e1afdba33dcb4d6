"""Bring a database to this release's schema."""

import secrets
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from gateway.domain.errors import Refused, quoted
from gateway.store import facts
from gateway.store.tables import metadata

_MIGRATIONS = Path(__file__).with_name("migrations")
_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revisions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision."""
    return sorted(script.name.partition("_")[0] for script in _MIGRATIONS.glob("versions/[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_VERSION.name):
        return None
    revision: str | None = connection.scalar(select(_VERSION.c.version_num))
    return revision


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
    """Alembic is slow to import and stays in memory, so only an older database calls for it."""
    stored, newest = stored_revision(connection), revisions()[-1]
    if stored is None:
        _create(connection, newest)
    elif stored != newest:
        upgrade(connection)


def declared_schema() -> MetaData:
    """Each module of the store declares its own tables."""
    for module in iter_modules([str(_MIGRATIONS.parent)]):
        import_module(f"{__package__}.{module.name}")
    return metadata


def _create(connection: Connection, revision: str) -> None:
    declared_schema().create_all(connection)
    _VERSION.create(connection)
    connection.execute(insert(_VERSION).values(version_num=revision))
    for name, value in ((facts.LAST_TASK, 0), (facts.LAST_RUN, 0), (facts.GATEWAY_ID, secrets.randbits(48))):
        facts.put(connection, name, value)


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
