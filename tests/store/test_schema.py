from importlib import import_module
from pkgutil import iter_modules

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import gateway.store
from gateway.store.database import Database
from gateway.store.tables import metadata


async def test_the_migrations_build_the_declared_schema(tmp_path):
    for module in iter_modules(gateway.store.__path__):
        import_module(f"gateway.store.{module.name}")
    database = Database(f"sqlite:///{tmp_path}/gateway.db")
    await database.open()
    try:
        assert await database.read(lambda conn: compare_metadata(MigrationContext.configure(conn), metadata)) == []
    finally:
        await database.close()
