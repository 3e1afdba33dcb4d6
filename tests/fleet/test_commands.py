"""doctor, init, check-device and retarget, as processes."""

import asyncio
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from gateway.clock import SystemClock
from tests.fleet.support import DIMMER, create, label
from tests.support.mosquitto import Mosquitto, free_port, program
from tests.support.process import run_cli
from tests.support.rig import TOKEN, eventually

LAMP = [sys.executable, Path(__file__).parents[2] / "examples" / "reference_device.py"]
QUICK = ("--listen-seconds", 0.2, "--answer-seconds", 1, "--json")


async def cli(rig, *arguments, code=0):
    env = {"GATEWAY_URL": rig.gateway.url, "GATEWAY_TOKEN": TOKEN, "GATEWAY_DATA_DIR": rig.folder / "data"}
    return await asyncio.to_thread(run_cli, *arguments, code=code, env=env)


def findings(done):
    return {item["check"]: (item["verdict"], item["detail"]) for item in json.loads(done.stdout)["items"]}


def verdicts(done):
    return {check: verdict for check, (verdict, _) in findings(done).items()}


@pytest.fixture
def locked_broker(tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", passwords, "home", 'se"cret'], check=True)
    with Mosquitto("allow_anonymous false", f"password_file {passwords}") as broker:
        yield broker


def test_init_tests_the_password_lists_devices_and_writes_what_doctor_accepts(tmp_path, locked_broker):
    entry = {"ieee_address": "0x00000000000000a1", "friendly_name": "Lamp", "definition": {"exposes": [DIMMER]}}
    login = ["-h", "127.0.0.1", "-p", str(locked_broker.port), "-u", "home", "-P", 'se"cret']
    retained = ["-r", "-t", "zigbee2mqtt/bridge/devices", "-m", json.dumps([entry])]
    subprocess.run([program("mosquitto_pub"), *login, *retained], check=True)
    config = tmp_path / "gateway.toml"
    init = ("init", "--config", config, "--data-dir", tmp_path / "data", "--listen-seconds", 0.2)
    answers = f"127.0.0.1:{locked_broker.port}\nhome\n{{}}\nasia/tokyo\n"

    assert "Nothing was written" in run_cli(*init, stdin=answers.format("wrong"), code=1).stderr
    assert not config.exists()
    done = run_cli(*init, stdin=answers.format('se"cret'))
    assert "Lamp" in done.stdout
    assert "cret" not in done.stdout + done.stderr
    written = tomllib.loads(config.read_text())
    assert (written["broker"], written["timezone"]) == (locked_broker.url, "Asia/Tokyo")
    assert config.stat().st_mode & 0o777 == 0o600
    assert "exists already" in run_cli(*init, "--yes", code=1).stderr
    found = verdicts(run_cli("doctor", "--config", config, "--json", code=1))
    assert (found["configuration"], found["gateway"], found["broker"]) == ("ok", "failed", "ok")


def test_doctor_says_why_a_broker_cannot_be_reached(tmp_path):
    env = {"GATEWAY_BROKER": f"mqtt://127.0.0.1:{free_port()}", "GATEWAY_DATA_DIR": tmp_path}
    verdict, detail = findings(run_cli("doctor", "--json", env=env, code=1))["broker"]
    assert verdict == "failed"
    assert "refused" in detail


async def test_doctor_explains_a_wrong_clock_an_offline_device_and_one_that_never_appeared(rig):
    hall = await rig.device()
    hall.status("offline")
    await rig.device("porch", "unheard-of")
    await rig.jump_to("2040-01-01T00:00:00+00:00")
    found = findings(await cli(rig, "doctor", "hall", "--json", code=1))
    assert "ahead of this computer" in found["clock"][1]
    assert "is offline" in found["device"][1]
    assert "older than 1 h" in found["readings"][1]
    assert "add its DeviceSpec" in findings(await cli(rig, "doctor", "porch", "--json", code=1))["message"][1]


async def test_check_device_commands_nothing_unasked_and_finds_faults(rig):
    hall = await rig.device()
    hall.behaviour = "acknowledge"
    assert verdicts(await cli(rig, "check-device", "hall", *QUICK, code=None))["commands"] == "not checked"
    assert hall.commands == []

    found = verdicts(await cli(rig, "check-device", "hall", "--yes", *QUICK, code=1))
    assert [found[check] for check in ("unknown command", "write", "confirmation", "expired command", "reminder")] == [
        "failed",
        "ok",
        "failed",
        "warning",
        "ok",
    ]
    assert {command["params"].get("target_temperature") for command in hall.commands} == {None, 18}


async def test_the_reference_device_conforms(rig):
    await rig.jump_to(SystemClock().now())  # the lamp takes its time from the gateway
    await rig.call("PUT", "/products/lamp", json.loads(subprocess.check_output([*LAMP, "--spec"])))
    with subprocess.Popen([*LAMP, "--port", str(rig.broker.port)], stdout=subprocess.DEVNULL) as lamp:
        try:
            await eventually(lambda: rig.parts.hub.registry.get("lamp:desk"))
            found = verdicts(await cli(rig, "check-device", "desk", "--yes", *QUICK))
        finally:
            lamp.kill()
    assert found["expired command"] == "ok"
    assert {found[check] for check in ("messages", "unknown command", "write", "confirmation", "repeated request")} == {
        "ok"
    }


async def test_retarget_shows_the_change_and_needs_consent(rig):
    await label(rig, await rig.device(), tags=["floor"])
    task = await create(rig, "Every day at 7 AM, set 21°C", tags=["floor"])
    await label(rig, await rig.device("attic"), tags=["floor"])
    assert "thermostat:attic" in (await cli(rig, "retarget", task["id"], code=1)).stdout
    assert (await rig.current(task))["replaced_by"] is None
    assert "Created timer-002" in (await cli(rig, "retarget", task["id"], "--yes")).stdout
