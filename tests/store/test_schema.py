import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gateway.store import facts
from gateway.store.database import open_engine
from gateway.store.migrate import declared_schema, migrate, revisions, stored_revision, upgrade


@pytest.mark.parametrize("build", [migrate, upgrade], ids=["a new database", "every migration in turn"])
def test_both_ways_build_the_declared_schema(tmp_path, build):
    engine = open_engine(tmp_path / "gateway.db")
    with engine.begin() as connection:
        build(connection)
        assert compare_metadata(MigrationContext.configure(connection), declared_schema()) == []
        assert stored_revision(connection) == revisions()[-1]
        assert facts.take_ids(connection, facts.LAST_RUN, 2) == range(1, 3)
    engine.dispose()
