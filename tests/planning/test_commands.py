"""The command line, against a real process."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

from gateway.cli.task_display import print_preview
from tests.cli.conftest import cli, device, gateway, invoke, mosquitto, new_device  # noqa: F401
from tests.planning.support import EVERY_DAY, target

# ruff: noqa: F811


def test_options_for_policies_and_schedules_are_saved_shown_and_edited(cli, device):
    options = "--retries 2 --hold 7:30 --count 5 --ends 2100-01-01 --except-date 2099-12-24 --timezone Europe/Berlin"
    task = cli("add", "0 9 * * *", "Set 21°C", "-d", device.name, *options.split(), "--json").json()
    assert task["schedule"] == {
        "kind": "cron",
        "expression": "0 9 * * *",
        "count": 5,
        "ends_at": "2100-01-01T23:59:59+01:00",
        "except_dates": ["2099-12-24"],
    }
    shown = cli("show", task["id"]).out
    assert "retries 2 times" in shown and "until 07:30" in shown
    edited = cli("edit", task["id"], "--hold", "off", "--except-holidays", "DE-BY", "--json").json()
    assert edited["schedule"] == task["schedule"] | {"except_holidays": {"country": "DE", "region": "BY"}}
    assert (edited["hold"], edited["timezone"]) == (None, "Europe/Berlin")
    assert "--hold cannot be" in cli("edit", task["id"], "--hold", "soon", code=1).err


def test_a_trigger_is_given_as_json_and_its_runs_show_their_cause(cli, device):
    hot = {"test": "compare", "property": "temperature", "operator": ">", "value": 33}
    schedule = json.dumps({"kind": "state", "condition": hot})
    task = cli("add", schedule, "Set 16°C", "-d", device.name, "--cooldown", 5, "--json").json()
    assert task["schedule"]["cooldown_seconds"] == 5
    assert "when it is set off" in cli("show", task["id"]).out
    device.report({"current_temperature": 34})
    device.obey()
    assert f"state: device {device.id}" in cli("history", task["id"]).out


def test_skips_pauses_and_holidays_show_in_the_agenda(cli, device):
    task = cli("add", "every 2 hours", "Set 21°C", "-d", device.name, "--json").json()["id"]
    assert "will be skipped" in cli("skip", task).out
    first, second = cli("agenda", device.name, "-n", 2).out.splitlines()[1:]
    assert "Skipped:" in first and "target_temperature = 21" in second
    assert "will be skipped" not in cli("skip", task, "--undo").out
    assert "Resumes" in cli("pause", task, "--until", "in 3 hours").out
    assert "Resumes:" in cli("agenda", "--task", task, "-n", 1).out
    assert f"Resumed 1 task: {task}" in cli("resume", "-d", device.name).out
    assert f"Paused 1 task: {task}" in cli("holiday", "start", "trip", "-d", device.name).out
    assert "trip" in cli("holiday").out
    assert "Nothing is scheduled" in cli("agenda", device.name).err
    assert task in cli("holiday", "end", "trip").out
    assert "one way" in cli("pause", code=1).err
    with urlopen(cli("tokens", "add", "phone", "--calendar").out.strip() + f"&task={task}") as feed:
        assert task.encode() in feed.read()


def test_a_copied_programme_is_synced(cli, gateway, device, new_device):
    step = {"step": "programme", "slots": [{"weekdays": EVERY_DAY, "at": "00:00", "steps": [target(19)]}]}
    task, other = gateway.api.post("/tasks", {"plan": {"steps": [step]}, "devices": [device.id]}), new_device()
    assert "nothing was sent" in cli("sync", other.name).out
    assert other.id in cli("copy", task["id"], "-d", other.name).out
    assert "target_temperature = 19" in cli("sync", other.name, "--dry-run").out
    with ThreadPoolExecutor() as pool:
        command = pool.submit(other.obey)
        assert "confirmed" in cli("sync", other.name).out
    assert command.result()["params"] == {"target_temperature": 19}


def test_a_preview_does_not_promise_that_a_model_sends_nothing(gateway, device, capsys):
    preview = gateway.api.post("/preview", {"text": "Every 2 hours, set 21°C", "devices": [device.id]})
    print_preview(preview | {"plan": {"steps": [{"step": "ask_agent", "prompt": "Save power"}]}, "writes": []})
    shown = capsys.readouterr().out
    assert "whatever the model decides" in shown and "nothing" not in shown


def test_a_policy_in_a_sentence_is_read_back(cli, device):
    sentence = "Every day at 07:00 set 21°C unless it is more than 10 minutes late"
    for options in (["--dry-run"], []):
        assert "skipped if over 600 s late" in cli("add", sentence, "-d", device.name, *options).out
