"""A database has one gateway, and one that this release cannot read is left alone."""

import sqlite3
from contextlib import closing

import pytest

from gateway.app import running
from gateway.domain.errors import Refused
from gateway.settings import Settings
from tests.support.process import GatewayProcess, run_cli


def test_a_second_gateway_is_refused_by_any_path_and_told_who_holds_the_file(tmp_path, broker):
    with GatewayProcess(tmp_path, broker.url) as first:
        (tmp_path / "alias.db").symlink_to(first.data_dir / "gateway.db")
        second = {"GATEWAY_DATA_DIR": tmp_path / "other", "GATEWAY_DATABASE": f"sqlite:///{tmp_path / 'alias.db'}"}
        refused = run_cli("serve", "--listen", "127.0.0.1:0", "--broker", broker.url, env=second, code=None)
        assert refused.returncode != 0
        assert f"process {first.process.pid} " in " ".join(refused.stderr.split())
        assert first.api.get("/status")["problems"] == []

        first.kill()
        assert first.start().api.get("/status")["problems"] == []


def from_a_newer_release(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


def from_another_program(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE recipes (name)")


def not_a_database(path):
    path.write_text("Dear diary\n" * 1000)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(from_a_newer_release, "newer release"), (from_another_program, "another program"), (not_a_database, "restore")],
)
async def test_an_unreadable_database_is_refused_and_stays_the_same_byte_for_byte(rig, spoil, cause):
    await rig.task("In 5 minutes, set the temperature to 21°C", await rig.device())
    await rig.stop()
    path = rig.parts.database.path
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(Refused, match=cause):
        async with running(Settings(data_dir=path.parent, listen="127.0.0.1:0", broker=rig.broker.url)):
            pass
    assert path.read_bytes() == before
    assert not path.with_name("gateway.db-wal").exists()
