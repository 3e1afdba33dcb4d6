import shutil
import sqlite3
from contextlib import closing

import pytest

from gateway.domain import ids
from gateway.domain.errors import Refused
from gateway.scheduler.restore import restore
from gateway.store import trimming
from gateway.store.backup import back_up
from tests.support.process import GatewayProcess


def database(rig):
    return rig.folder / "data" / "gateway.db"


def copy_of(rig):
    back_up(database(rig), rig.folder / "backup.db", rig.clock.now())
    return rig.folder / "backup.db"


async def go_back(rig, copy, *, lost):
    await rig.stop()
    if lost:
        shutil.rmtree(database(rig).parent)
    settled, _ = restore(copy, database(rig), rig.clock.now(), overwrite=True)
    await rig.start()
    return settled


@pytest.mark.parametrize("lost", [False, True])
async def test_nothing_since_the_backup_runs_again_and_no_id_is_reused(rig, lost):
    hall = await rig.device()
    often = await rig.task("Every 5 minutes, remind me to stretch", hall)
    await rig.advance(300)
    once = await rig.task("In 2 minutes, remind me to call", hall)
    later = await rig.task("In 18 minutes, remind me to leave", hall)
    copy = copy_of(rig)
    await rig.advance(910)
    newest_task = await rig.task("In 50 minutes, remind me to rest", hall)
    newest_run = (await rig.runs(often))[-1]
    assert len(hall.commands) == 5

    assert (await go_back(rig, copy, lost=lost)).skipped == 4
    hall.status("online")
    await rig.settle()
    assert len(hall.commands) == 5
    await rig.parts.database.write(trimming.trim_oldest, 100)
    kept, skipped = await rig.runs(often)
    assert kept["status"] == "succeeded"
    assert (skipped["status"], skipped["reason"], skipped["missed"]) == ("skipped", "restored", 2)
    assert skipped["due_at"] == newest_run["due_at"]
    assert ids.run_number(skipped["id"]) > ids.run_number(newest_run["id"])
    assert [(await rig.current(task))["status"] for task in (once, later)] == ["completed", "scheduled"]
    created = await rig.task("In 50 minutes, remind me to rest", hall)
    assert ids.task_number(created["id"]) > ids.task_number(newest_task["id"])

    await rig.advance(290)
    assert [params["text"].lower() for params in hall.received[5:]] == ["leave", "stretch"]


async def test_runs_under_way_are_closed_and_a_follow_up_stays(rig):
    away, mute, heater = (
        await rig.device("away"),
        await rig.device("mute"),
        await rig.device("heater", "switch", power=False),
    )
    away.status("offline")
    mute.behaviour = "silent"
    waiting, sent = [await rig.task("In 1 minute, set 25°C", device) for device in (away, mute)]
    boost = await rig.task("In 1 minute, turn it on for 10 minutes", heater)
    await rig.advance(61)
    await go_back(rig, copy_of(rig), lost=True)
    for device in (away, mute, heater):
        device.status("online")
    await rig.advance(600)
    assert [(run["status"], run["reason"]) for run in await rig.runs(waiting)] == [("skipped", "restored")]
    assert [(run["status"], run["reason"]) for run in await rig.runs(sent)] == [("failed", "interrupted")]
    assert (await rig.runs(boost))[-1]["trigger"] == "follow_up"
    assert (away.received, len(mute.received), heater.received) == ([], 1, [{"power": True}, {"power": False}])


async def test_what_may_have_run_counts_toward_a_limited_schedule(rig):
    hall, schedule = await rig.device(), {"kind": "interval", "seconds": 60, "count": 3}
    task = await rig.task(None, hall, instruction="remind me to stir", schedule=schedule)
    copy = copy_of(rig)
    await rig.advance(130)
    await go_back(rig, copy, lost=False)
    hall.status("online")
    await rig.advance(300)
    assert len(hall.commands) == 3 and (await rig.current(task))["status"] == "completed"


async def test_a_revoked_token_stays_revoked(rig):
    token = await rig.call("POST", "/tokens", {"name": "leaver", "kind": "admin"})
    copy = copy_of(rig)
    await rig.call("DELETE", f"/tokens/{token['id']}")
    await go_back(rig, copy, lost=False)
    await rig.refusal("GET", "/tasks", status=401, token=token["token"])


async def test_a_backup_copied_into_place_by_hand_repeats_nothing(rig):
    hall = await rig.device()
    task = await rig.task("In 1 minute, remind me to call", hall)
    copy = copy_of(rig)
    await rig.advance(70)
    await rig.stop()
    shutil.copy(copy, database(rig))
    await rig.start()
    assert [run["reason"] for run in await rig.runs(task)] == ["restored"] and len(hall.commands) == 1


def from_the_future(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


async def test_a_bad_backup_changes_nothing(rig):
    await rig.task("In 1 minute, set 24°C", await rig.device())
    copy, now = copy_of(rig), rig.clock.now()
    await rig.stop()
    good, before = copy.read_bytes(), sorted(database(rig).parent.iterdir())
    stored = database(rig).read_bytes()
    for content, complaint in (
        (good[: len(good) // 2], "malformed"),
        (good.replace(b'"value":24', b'"value":34'), "contents have changed"),
        (b"id,name\n" * 100, "not a database"),
        (b"", "not a gateway's database"),
    ):
        copy.write_bytes(content)
        with pytest.raises(Refused, match=complaint):
            restore(copy, database(rig), now, overwrite=True)
    copy.write_bytes(good)
    with pytest.raises(Refused, match="Set the clock"):
        restore(copy, database(rig), now - 60_000, overwrite=True)
    from_the_future(copy)
    with pytest.raises(Refused, match="newer release"):
        restore(copy, database(rig), now, overwrite=True)
    assert sorted(database(rig).parent.iterdir()) == before and database(rig).read_bytes() == stored


def test_the_commands_on_a_running_and_then_killed_gateway(invoke, tmp_path, broker, monkeypatch):
    copy = tmp_path / "copy.db"
    with GatewayProcess(tmp_path, broker.url) as gateway:
        monkeypatch.setenv("GATEWAY_DATA_DIR", str(gateway.data_dir))
        invoke("agents", "add", "before")
        assert "verified" in invoke("backup", copy).out
        assert copy.stat().st_mode & 0o777 == 0o600
        assert "--force" in invoke("backup", copy, code=1).err
        assert "database itself" in invoke("backup", gateway.data_dir / "gateway.db", "--force", code=1).err
        assert "No backup was written" in invoke("backup", tmp_path / "no" / "such.db", code=1).err
        invoke("agents", "add", "after")
        assert f"process {gateway.process.pid}" in invoke("restore", copy, "--force", code=1).err
        gateway.kill()

        assert "--force" in invoke("restore", copy, code=1).err
        kept = invoke("restore", copy, "--force", "--json").json()["kept"]
        assert not (gateway.data_dir / "gateway.db-wal").exists()
        with closing(sqlite3.connect(kept)) as old:
            assert old.execute("SELECT count(*) FROM documents WHERE id = 'after'").fetchone() == (1,)
        gateway.start()
        assert [agent["id"] for agent in invoke("agents", "--json").json()["items"]] == ["before", "default"]
