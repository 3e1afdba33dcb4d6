import json

import pytest

from gateway.scheduler import restore
from gateway.store.database import open_engine
from tests.models.scripted import ScriptedModel, call, finished, give_model
from tests.planning.support import planned, target
from tests.support.rig import Rig, eventually


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "watched" / "inbox").mkdir(parents=True)
    (tmp_path / "secret.txt").write_text("the secret")
    return folder


@pytest.fixture
async def model():
    async with ScriptedModel() as started:
        yield started


@pytest.fixture
async def rig(tmp_path, broker, inbox, model):
    models = {"scripted": {"model": "scripted-1", "base_url": model.url}}
    async with Rig(tmp_path, broker, watch_roots=[inbox.parent], results_dir=inbox, models=models) as started:
        yield started


async def watching(rig, step=None, policies=None, **trigger):
    schedule = {"kind": "folder", "path": "inbox", **trigger}
    task = await planned(rig, schedule, step or target(21), await rig.device(), **policies or {})
    await rig.service.planning.folders.look()
    return task


async def wait_out(rig, seconds=2):
    await rig.service.planning.folders.look()
    await rig.advance(seconds)
    await rig.service.planning.folders.look()
    await rig.settle()


async def fired(rig, task):
    return [(run["cause"]["file"], run["cause"]["change"]) for run in await rig.runs(task)]


async def test_a_matching_file_fires_once_when_it_has_stopped_changing(rig, inbox):
    (inbox / "old.csv").write_text("there before")
    task = await watching(rig, pattern="*.csv")
    for name in ("notes.txt", ".partial.csv"):
        (inbox / name).write_text("x")
    (inbox / "folder.csv").mkdir()
    for size in range(1, 5):
        (inbox / "Prices.CSV").write_text("x" * size)
        await wait_out(rig, 1)
    assert await rig.runs(task) == []
    await wait_out(rig)
    (inbox / "Prices.CSV").write_text("changed later")
    await wait_out(rig)
    (run,) = await rig.runs(task)
    assert (run["trigger"], run["status"]) == ("folder", "succeeded")
    assert "Prices.CSV was created" in run["result"]


async def test_the_system_reports_a_new_file_without_any_time_passing(rig, inbox):
    await watching(rig)
    (watch,) = rig.service.planning.folders._watches.values()
    for name in ("first", "second"):
        (inbox / name).write_text("x")
        await eventually(lambda name=name: name in watch.unsettled)
    assert watch.unsettled.keys() == {"first", "second"}


async def test_changes_made_while_the_gateway_was_stopped_fire_once(rig, inbox):
    for name in ("edited", "removed", "kept"):
        (inbox / name).write_text("x")
    task = await watching(rig, changes=["created", "modified", "deleted"])
    await rig.crash()
    (inbox / "edited").write_text("longer")
    (inbox / "removed").unlink()
    (inbox / "added").write_text("x")
    await rig.start()
    await wait_out(rig)
    await rig.restart(crash=True)
    await wait_out(rig)
    assert sorted(await fired(rig, task)) == [("added", "created"), ("edited", "modified"), ("removed", "deleted")]


async def test_files_from_a_pause_or_from_before_a_recreation_do_not_fire(rig, inbox):
    task = await watching(rig)
    await rig.do("pause", task)
    (inbox / "during").write_text("x")
    await rig.do("resume", task)
    await wait_out(rig)
    loft = await rig.device("loft")
    (new,) = (await rig.call("POST", f"/tasks/{task['id']}/recreate", {"devices": [loft.id]}))["tasks"]
    await rig.settle()
    await wait_out(rig)
    (inbox / "after").write_text("x")
    await wait_out(rig)
    assert (await fired(rig, task), await fired(rig, new)) == ([], [("after", "created")])


async def test_links_count_only_within_the_roots_and_a_lost_folder_deletes_nothing(rig, inbox, tmp_path):
    task = await watching(rig, changes=["created", "deleted"])
    (inbox.parent / "beside.txt").write_text("x")
    (inbox / "inside").symlink_to(inbox.parent / "beside.txt")
    (inbox / "outside").symlink_to(tmp_path / "secret.txt")
    (inbox / "loop").symlink_to(inbox / "loop")
    await wait_out(rig)
    inbox.rename(inbox.with_name("moved"))
    inbox.symlink_to(tmp_path)
    await wait_out(rig)
    assert await fired(rig, task) == [("inside", "created")]
    assert "cannot watch its folder" in json.dumps(await rig.call("GET", "/status"))


async def test_a_task_is_not_set_off_by_its_own_result_file(rig, inbox):
    task = await watching(rig, {"step": "save_result", "path": "result.md"})
    await rig.do("run", task)
    await finished(rig, task)
    await wait_out(rig)
    assert ((inbox / "result.md").exists(), len(await rig.runs(task))) == (True, 1)


async def test_a_model_is_told_the_name_and_reads_that_file_alone(rig, inbox, model, tmp_path):
    await give_model(rig)
    task = await watching(rig, {"step": "ask_agent", "prompt": "Sum up the file"})
    model.will(call("read_file"), call("read_file", path=str(tmp_path / "secret.txt")), call("read_file"), "Done.")
    (inbox / "prices.txt").write_text("\ufeffcheap until 6", encoding="utf-8")
    await wait_out(rig)
    assert (await finished(rig, task))["status"] == "succeeded"
    assert "prices.txt" in json.dumps(model.requests[0])
    assert json.loads(model.results[0])["text"] == "cheap until 6"
    assert "the secret" not in json.dumps(model.requests)


async def test_more_files_than_a_task_may_have_runs_all_fire_in_turn(rig, inbox):
    task = await watching(rig, {"step": "notify", "text": "Arrived"})
    for number in range(130):
        (inbox / f"{number:03}").write_text("x")
    await wait_out(rig)
    await wait_out(rig)
    assert sorted(await fired(rig, task)) == [(f"{number:03}", "created") for number in range(130)]


async def test_a_restored_backup_does_not_fire_a_file_again(rig, inbox):
    task = await watching(rig)
    await rig.advance(1)
    await rig.stop()
    (inbox / "handled-since-the-backup").write_text("x")
    engine = open_engine(rig.parts.database.path)
    with engine.begin() as connection:
        restore.settle(connection, rig.clock.now())
    engine.dispose()
    await rig.start()
    await wait_out(rig)
    assert await fired(rig, task) == []
