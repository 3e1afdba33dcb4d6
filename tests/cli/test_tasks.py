import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.process import GATEWAY, environment, until

ECO = "Every morning at 9 AM, switch the current thermostat to eco mode."


@pytest.fixture
def meanwhile():
    with ThreadPoolExecutor() as threads:
        yield threads.submit


@pytest.fixture
def task(cli, device):
    return cli("add", ECO, "-d", device.name, "--json").json()["id"]


@pytest.fixture
def background(gateway):
    started = []

    def start(*arguments):
        variables = environment(GATEWAY_DATA_DIR=gateway.data_dir)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*GATEWAY, *arguments], env=variables, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(
    ("sentence", "params", "outcome"),
    [
        (
            "In 1 minute, set the current thermostat target temperature to 24°C.",
            {"target_temperature": 24},
            "confirmed",
        ),
        (
            "Every 5 minutes, check the current temperature. If it is above 30°C, set the target temperature to 24°C.",
            {"target_temperature": 24},
            "confirmed",
        ),
        (ECO, {"mode": "eco"}, "confirmed"),
        ("Tomorrow at 7:30, remind me to open the window.", {"text": "open the window"}, "acknowledged"),
    ],
)
def test_a_sentence_is_read_back_and_reaches_the_device(cli, gateway, device, meanwhile, sentence, params, outcome):
    answer = cli("add", sentence, "--device", device.name).out
    (task,) = gateway.api.items("/tasks", device=device.id)
    assert task["id"] in answer and task["summary"] in answer and "(in " in answer
    command = meanwhile(device.obey)
    shown = cli("run", task["id"]).out
    assert str(command.result()["params"]).lower() in (str(params), str(params).replace("24", "24.0"))
    assert "succeeded" in shown and shown.splitlines()[-1].endswith(outcome)


def test_times_are_in_the_tasks_zone(cli, device):
    answer = cli("add", "0 9 * * 1-5", "Set 21°C", "-d", device.id, "--timezone", "Pacific/Chatham").out
    assert "09:00 UTC+1" in answer and "Pacific/Chatham" in answer


def test_options_reach_the_task_and_a_key_makes_one(cli, device):
    options = "--name Nightly --key k1 --paused --timeout 7 --max-late 0 --overlap parallel --confirmed --json"
    arguments = ["add", ECO, "-d", device.name, "--allow-failures", "0.25", *options.split()]
    task = cli(*arguments).json()
    expected = {"name": "Nightly", "status": "paused", "timeout_seconds": 7, "max_late_seconds": 0}
    expected |= {"overlap": "parallel", "require_confirmed": True, "allowed_failure_share": 0.25}
    assert expected.items() <= task.items()
    assert cli(*arguments).json()["id"] == task["id"]
    edited = cli("edit", task["id"], "--no-confirmed", "--default-limits", "--json").json()
    assert (edited["require_confirmed"], edited["timeout_seconds"], edited["overlap"]) == (False, None, "parallel")


def test_a_dry_run_or_a_refusal_stores_nothing(cli, gateway, device):
    assert f"{device.id}: mode = eco" in cli("add", ECO, "-d", device.name, "--dry-run").out
    unclear = cli("add", "Every 5 minutes, set 21°C", "--dry-run", "--json", code=1)
    assert unclear.json()["question"] in unclear.err
    assert "60 s or more" in cli("add", "Every 30 seconds, set 21°C", "-d", device.name, code=1).err
    assert "35" in cli("add", "In 1 minute, set 90°C", "-d", device.name, code=1).err
    assert gateway.api.items("/tasks", device=device.id) == []


def test_a_tasks_life(cli, gateway, task):
    def status():
        return cli("show", task.removeprefix("timer-"), "--json").json()["status"]

    cli("pause", task, "timer-999999", code=1)
    assert status() == "scheduled"
    cli("pause", task)
    assert status() == "paused"
    assert "Next run" in cli("resume", task).out
    assert "Nothing to change" in cli("edit", task, code=1).err
    assert "22°C" in cli("edit", task, "--instruction", "Set 22°C", "--when", "every 10 minutes").out
    assert "Every 10 minutes" in cli("show", task).out
    assert "--yes" in cli("delete", task, code=1).err
    cli("cancel", task)
    assert task in cli("list", "--completed").out and task not in cli("list", "--active").out
    assert "read-only" in cli("resume", task, code=1).err
    cli("delete", task)
    assert "There is no task" in cli("show", task, code=1).err


def test_a_list_is_a_screenful_and_its_json_is_whole(cli, gateway, device):
    for size in (1000, 5):
        gateway.api.post("/tasks/batch", {"items": [{"text": ECO, "devices": [device.id], "enabled": False}] * size})
    table = cli("list", "-d", device.name)
    assert len(table.out.splitlines()) == 101 and "--limit" in table.err
    assert len({task["id"] for task in cli("list", "-d", device.name, "--json").json()["items"]}) == 1005


def test_a_refused_command_fails_the_run_and_shows_in_history(cli, device, task, meanwhile):
    meanwhile(device.answer, 500)
    run = cli("run", task, "--json", code=1).json()
    assert "valve stuck" in cli("history", task, "--status", "failed").out
    assert "rejected" in cli("history", run["id"]).out
    assert "Last run failed" in cli("list", task).out
    events = [json.loads(line)["event"] for line in cli("logs", task, "--json").out.splitlines()]
    assert events[0] == "task.created" and events[-1] == "run.finished"
    again = meanwhile(device.obey)
    assert "confirmed" in cli("run", task, "--only-failed").out
    assert again.result()["params"] == {"mode": "eco"}


def test_run_says_what_it_waits_for_and_lets_an_acknowledgement_ripen(gateway, device, task, background):
    device.say("offline")
    running = background("run", task)
    assert "is waiting for" in running.stderr.readline()
    device.say("online")
    command = device.answer()
    until(lambda: gateway.api.items("/tasks/{}/runs", task)[0]["finished_at"])
    device.report(command["params"])
    assert running.communicate()[0].endswith("confirmed\n") and running.returncode == 0


def test_following_prints_each_new_line_once(cli, task, background):
    following = background("logs", task, "--follow")
    assert "task.created" in following.stdout.readline()
    for verb, event in (("pause", "task.paused"), ("resume", "task.resumed")):
        cli(verb, task)
        assert event in following.stdout.readline()


def test_local_time_makes_a_task_for_each_zone(cli, new_device):
    devices = {zone: new_device() for zone in ("Asia/Tokyo", "Europe/Paris")}
    for zone, device in devices.items():
        cli("devices", "zone", device.name, zone)
        cli("devices", "tag", device.name, "shops")
    tasks = cli("add", "Every day at 7 AM local time, set 21°C", "--tag", "shops", "--json").json()["items"]
    assert {task["timezone"]: task["scope"]["devices"] for task in tasks} == {z: [d.id] for z, d in devices.items()}


def test_the_shell_completes_tasks_and_devices(gateway, device, task):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": len(line.split()) - 1}
        return gateway.cli(env={"_GATEWAY_COMPLETE": "complete_bash", **words}).stdout.split()

    assert task in complete(f"gateway pause {task[:-1]}")
    assert device.name in complete("gateway add --device room")


def test_list_imports_nothing_heavy(gateway):
    imported = gateway.cli("list", "--data-dir", gateway.data_dir, env={"PYTHONPROFILEIMPORTTIME": 1}).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in imported.splitlines()}
    assert "typer" in packages and not packages & {"pydantic", "aiohttp", "sqlalchemy", "paho", "structlog"}
