import os

import pytest

from gateway.settings import load_settings
from gateway.store import backup, tasks
from tests.models.scripted import ScriptedModel, call, give_model, run_once

READ = {"step": "read", "property": "temperature"}
HEAT = {"step": "set", "property": "target_temperature", "value": 21}
BACKUP = {"step": "backup"}


def save(path="reports/daily-{YYYYMMDD}.md"):
    return {"step": "save_result", "path": path}


@pytest.fixture
def results(rig):
    return rig.settings["results_dir"]


async def test_each_run_adds_its_whole_result_to_the_file_of_its_own_day(rig, results):
    hall = await rig.device()
    task = await rig.planned(save(), READ, HEAT, devices=[hall], name="Daily", timezone="Pacific/Honolulu")
    first = await run_once(rig, task)
    hall.behaviour = "refuse"
    second = await run_once(rig, task)
    assert (first["status"], second["status"]) == ("succeeded", "failed")
    assert "Wrote reports/daily-20270103.md." in first["result"]
    _, good, bad = (results / "reports/daily-20270103.md").read_text().split("## 2027-01-03 22:00:00 HST, Daily")
    assert "current_temperature is 20" in good
    assert "target_temperature to 21" in good
    assert f"Failed: {second['error']}" in bad


async def test_a_models_answer_is_in_the_file_and_its_message_is_sent(rig, results, hook):
    async with ScriptedModel() as model:
        rig.settings["models"] = {"scripted": {"model": "scripted-1", "base_url": model.url}}
        await rig.restart()
        await give_model(rig)
        model.will(call("notify", text="The report is ready"), "All rooms are fine.")
        run = await run_once(rig, await rig.planned(save("a.md"), {"step": "ask_agent", "prompt": "Report."}))
    assert run["status"] == "succeeded"
    assert "All rooms are fine." in (results / "a.md").read_text()
    await rig.told()
    assert [alert["message"] for alert in hook.received] == ["The report is ready"]


async def test_two_files_in_one_run_and_outside_text_stays_text(rig, results):
    text = "<script>x</script> ![a](http://example.org/a)\n## 2027 forged"
    task = await rig.planned({"step": "notify", "text": text}, save("a.md"), save("a.txt"))
    assert (await run_once(rig, task))["status"] == "succeeded"
    assert "\\<script>x\\</script> !\\[a](http://example.org/a)  \n### 2027 forged" in (results / "a.md").read_text()
    assert "\n    ## 2027 forged" in (results / "a.txt").read_text()


@pytest.mark.parametrize("step", [save("out/a.md"), save("out/new/a.md"), save("a.md"), BACKUP | {"path": "out/a.db"}])
async def test_a_link_cannot_lead_out(rig, results, tmp_path, step):
    (outside := tmp_path / "outside").mkdir()
    results.mkdir()
    (results / "out").symlink_to(outside)
    (results / "a.md").symlink_to(outside / "a.md")
    run = await run_once(rig, await rig.planned(step))
    assert (run["status"], run["reason"]) == ("failed", "not_written")
    assert "link" in run["error"]
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
async def test_a_file_that_cannot_be_written_fails_the_run_and_alerts(rig, results, hook, make):
    results.mkdir()
    make(results / "a.md")
    run = await run_once(rig, await rig.planned(save("a.md"), HEAT, devices=[await rig.device()]))
    assert (run["status"], run["actions"][0]["outcome"]) == ("failed", "confirmed")
    assert run["error"].startswith("a.md was not written: ")
    await rig.told()
    assert hook.titles == ["timer-001 failed"]


@pytest.mark.parametrize(
    "path", ["../a.md", "/a.md", "a/../../b.md", "gateway.toml", "token", "a.db", "a.csv", ".a.md"]
)
async def test_a_path_is_plain_and_names_a_text_file(rig, path):
    body = {"plan": {"steps": [save(path)]}, "schedule": {"kind": "manual"}}
    assert path in await rig.refusal("POST", "/tasks", body)


async def test_backups_are_sound_and_only_the_newest_of_its_own_are_kept(rig, results):
    rig.settings["backups_kept"] = 2
    await rig.restart()
    task = await rig.planned(BACKUP)
    (results / "backups").mkdir(parents=True)
    (results / "backups/gateway-20200101-000000.db").write_text("by hand")
    for _ in range(4):
        assert (await run_once(rig, task))["status"] == "succeeded"
        await rig.advance(1)
    kept = sorted((results / "backups").iterdir())
    assert [path.stem[8:] for path in kept] == ["20200101-000000", "20270104-080002", "20270104-080003"]
    assert kept[-1].stat().st_mode & 0o077 == 0
    with backup.transaction(kept[-1]) as connection:
        backup.verify(connection, kept[-1])
        assert tasks.get(connection, 1).name == task["name"]


async def test_a_backup_replaces_its_own_file_and_no_other(rig, results):
    results.mkdir()
    (results / "theirs.db").write_text("keep")
    own, other = [await rig.planned(BACKUP | {"path": path}) for path in ("own.db", "theirs.db")]
    statuses = [(await run_once(rig, task))["status"] for task in (own, own, other, other)]
    assert statuses == ["succeeded", "succeeded", "failed", "failed"]
    assert (results / "theirs.db").read_text() == "keep"


async def test_only_an_admin_schedules_a_backup(rig):
    token = (await rig.call("POST", "/tokens", {"name": "t", "kind": "agent", "agent": "default"}))["token"]
    plan, harmless, admins = {"steps": [BACKUP]}, await rig.planned(save()), await rig.planned(BACKUP)
    for method, path, body in (
        ("POST", "/tasks", {"plan": plan, "when": "every minute"}),
        ("PATCH", f"/tasks/{harmless['id']}", {"plan": plan}),
        ("PATCH", f"/tasks/{admins['id']}", {"when": "every minute"}),
        ("POST", "/changesets", {}),
    ):
        assert "admin" in await rig.refusal(method, path, body, 403, token=token)


def test_folders_in_the_configuration_start_at_its_own(tmp_path):
    (tmp_path / "gateway.toml").write_text('results_dir = "out"\nwatch_roots = ["in", "/srv/in"]')
    settings = load_settings(tmp_path / "gateway.toml")
    assert settings.results_dir == tmp_path / "out"
    assert list(map(str, settings.watch_roots)) == [str(tmp_path / "in"), "/srv/in"]
