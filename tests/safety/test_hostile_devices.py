"""Whatever a device calls itself or says stays text, and speaks for that device alone."""

import asyncio
import json
from urllib.parse import quote

import pytest

from tests.support.process import GatewayProcess
from tests.support.rig import eventually, outcomes

FORGERY = '\x1b[2J\x1b]0;owned\x07\x9b31m\u202e\r\n{"event": "forged", "level": "info"}\n[bold red]x[/nope]'
REMIND = "In 1 second, remind me to stretch"


@pytest.mark.parametrize(
    "name", ["..", "{deviceId}", "%2F%23", "$SYS", "a:b", "'; DROP TABLE tasks;--", "<b>é", "%s{0}"]
)
async def test_an_odd_id_is_one_topic_level_and_one_device(rig, name):
    hall, odd = await rig.device("hall"), await rig.device(name)
    task = await rig.task(REMIND, odd)
    await rig.advance(1)
    assert (len(odd.commands), hall.commands) == (1, [])
    assert [run["status"] for run in await rig.runs(task)] == ["succeeded"]
    assert (await rig.call("GET", f"/devices/{quote(odd.id, safe='')}"))["id"] == odd.id


@pytest.mark.parametrize("name", ["", "x" * 129, "left\u202eright", "line\u2028break"])
async def test_an_unusable_id_makes_no_device_and_is_listed_with_the_reason(rig, name):
    await rig.device("hall")
    await rig.device(name)
    assert [device["name"] for device in (await rig.call("GET", "/devices"))["items"]] == ["hall"]
    assert len((await rig.call("GET", "/unrecognised"))["items"]) == 1


@pytest.mark.parametrize("product", ["a/b", "+", "#", "a:b", "tasmota"])
async def test_a_product_id_cannot_add_a_level_or_a_wildcard_or_take_another_protocols_ids(rig, product):
    spec = {"name": "Probe", "properties": {"level": {"type": "int"}}}
    await rig.refusal("PUT", f"/products/{quote(product, safe='')}", spec)


async def test_a_device_cannot_answer_or_report_for_another(rig):
    hall, rogue = await rig.device("hall"), await rig.device("rogue")
    hall.behaviour = "silent"
    task = await rig.task("In 1 second, set the temperature to 21°C", hall, timeout_seconds=5)
    await rig.advance(1)
    claim = {"deviceId": "hall", "device": hall.id, "productId": "thermostat"}
    claim |= {"metadata": dict(claim), "requestId": hall.commands[0]["requestId"]}
    rig.stage.publish("device-agent/thermostat/device/rogue/responses", claim | {"code": 0})
    rig.stage.publish("v1/thermostat/rogue/telemetry", claim | {"type": "state", "data": {"target_temperature": 21}})
    rig.stage.publish("v1/thermostat/rogue/telemetry", claim | {"type": "status", "data": {"status": "offline"}})
    await rig.advance(5)
    assert [outcomes(run) for run in await rig.runs(task)] == [["unanswered"]]
    shown = [await rig.call("GET", f"/devices/{device.id}") for device in (hall, rogue)]
    assert [(one["online"], one["state"]["target_temperature"]) for one in shown] == [(True, 18), (False, 21)]


@pytest.mark.parametrize(
    "reason",
    ['"\\ud800"', '"\\u0000"', "1e999", str(10**400), '{"a": [1]}', json.dumps("x" * 60_000)],
    ids=lambda r: r[:9],
)
async def test_no_refusal_is_odd_enough_to_spoil_its_runs_record(rig, reason):
    hall = await rig.device()
    hall.behaviour = "silent"
    task = await rig.task(REMIND, hall, timeout_seconds=2)
    await rig.advance(1)
    answer = f'{{"code": 1, "msg": {reason}, "requestId": "{hall.commands[0]["requestId"]}"}}'
    rig.stage.publish("device-agent/thermostat/device/hall/responses", answer.encode())
    await rig.advance(2)
    (run,) = await rig.runs(task)
    assert run["reason"] in ("rejected", "unanswered")
    assert len(json.dumps(run)) < 5000
    assert (await rig.current(task))["status"] == "completed"


async def test_a_devices_text_forges_no_log_line_and_steers_no_terminal(tmp_path, broker, stage):
    spec = {
        "name": "Display",
        "properties": {"shown": {"type": "string"}},
        "commands": {"notify": {"parameters": {"text": {"type": "string", "required": True}}}},
    }
    with GatewayProcess(tmp_path, broker.url, log_level="debug") as gateway:
        gateway.api.put("/products/display", spec)
        device = stage.device("display", "[red]sign[blink]")
        device.behaviour = "silent"
        device.status("online", shown=FORGERY)
        device.report(**{FORGERY: 1})
        await eventually(lambda: gateway.api.items("/unrecognised"))
        task = gateway.api.post("/tasks", {"text": REMIND, "devices": [device.id]})["id"]
        (command,) = await eventually(lambda: device.commands)
        refusal = {"code": 1, "msg": FORGERY, "requestId": command["requestId"]}
        stage.publish(f"device-agent/display/device/{device.name}/responses", refusal)
        await eventually(lambda: gateway.api.get(f"/tasks/{task}")["last_error"])
        commands = [["devices", device.id], ["devices", "--unrecognised"], ["list"]]
        commands += [[verb, task] for verb in ("show", "history", "logs")]
        said = await asyncio.gather(*(asyncio.to_thread(gateway.cli, *words) for words in commands))
        assert gateway.stop() == 0
    assert device.name in said[0].stdout and "forged" in said[0].stdout
    for done in said:
        assert [sign for sign in "\x1b\x07\x9b\u202e" if sign in done.stdout + done.stderr] == [], done.args
        assert '\n{"event"' not in done.stdout, done.args
    lines = gateway.log_file.read_bytes().splitlines()
    assert any(b"forged" in line for line in lines)
    assert "forged" not in {json.loads(line)["event"] for line in lines}
    assert not any(b"\x1b" in line for line in lines)
