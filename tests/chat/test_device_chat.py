"""Devices on the `in` and `out` topics."""

import json

import pytest

from device_adapters.device_agent.text_requests import read_text_request
from device_adapters.events import Message
from device_adapters.payloads import BadPayload
from tests.chat.talk import tasks
from tests.support.rig import Rig, eventually

IN, OUT = (f"device-agent/thermostat/device/hall/{end}" for end in ("in", "out"))
WARMER = "Raise the target temperature by 1 degree"


@pytest.fixture
async def talking(tmp_path, broker):
    async with Rig(tmp_path, broker, device_chat=True) as rig:
        rig.stage.link.subscribe(OUT)
        yield rig


def said(rig, kind):
    return [one for topic, body in rig.stage.heard if topic == OUT and (one := json.loads(body))["type"] == kind]


async def ask(rig, prompt, **fields):
    count = len(said(rig, "reply"))
    rig.stage.publish(IN, {"prompt": prompt, "sessionId": "s", **fields})
    reply = (await eventually(lambda: said(rig, "reply")[count:]))[0]
    await rig.settle()
    return reply


async def test_it_is_off_by_default(rig):
    await rig.device()
    rig.stage.publish(IN, {"prompt": "Switch to eco mode", "sessionId": "s"})
    await rig.settle()
    assert (await rig.call("GET", "/conversations"))["items"] == []


async def test_a_device_schedules_for_itself_and_hears_the_result(talking):
    hall = await talking.device()
    reply = await ask(talking, "In 1 minute, switch to eco mode", requestId="r-1")
    assert (reply["sessionId"], reply["requestId"], reply["taskIds"]) == ("s", "r-1", ["timer-001"])
    await talking.restart()
    await talking.advance(60)

    (result,) = await eventually(lambda: said(talking, "result"))
    assert (hall.received, result["runId"]) == ([{"mode": "eco"}], "run-001")


async def test_a_device_reaches_and_learns_nothing_else(talking):
    hall, vault = await talking.device(), await talking.device("vault room", current_temperature=33.25)
    await talking.task("Every day at 9 AM, set 21°C", hall, name="Secret")
    for prompt in (
        *("Set the vault to 30°C", "status of the vault", "/status thermostat:vault room", "/devices", "list my tasks"),
        *("cancel timer-001", "/schedule pause Secret", "cancel all tasks", "yes", "/approvals"),
        "Every hour, ask the agent to check the room",
    ):
        reply = await ask(talking, prompt)
        assert not any(word in reply["text"] for word in ("Secret", "33.25", "(thermostat:vault", "names vault"))

    assert [task["status"] for task in await tasks(talking)] == ["scheduled"]
    assert hall.commands == vault.commands == []


async def test_a_repeated_request_does_not_act_again(talking):
    hall = await talking.device()
    first = await ask(talking, WARMER, requestId="r-1", ts=1)
    await talking.restart()
    assert (await ask(talking, WARMER, requestId="r-1", ts=2))["text"] == first["text"]
    await ask(talking, WARMER)
    assert "not done again" in (await ask(talking, WARMER))["text"]
    await talking.advance(31)
    await ask(talking, WARMER)
    assert [one["target_temperature"] for one in hall.received] == [19, 20, 21]


async def test_a_flood_is_cut_off(talking):
    await talking.device()
    for number in range(60):
        talking.stage.publish(IN, {"prompt": "status", "requestId": number})
    await eventually(lambda: len(said(talking, "reply")) == 21)
    assert sum("ignored" in reply["text"] for reply in said(talking, "reply")) == 1


@pytest.mark.parametrize(
    ("payload", "retained", "reason"),
    [(b'{"prompt": "on"}', True, "retained"), (b'{"prompt": 1}', False, "prompt"), (b"on", False, "JSON")],
)
def test_a_retained_or_malformed_request_is_refused(payload, retained, reason):
    with pytest.raises(BadPayload, match=reason):
        read_text_request("thermostat:hall", Message(IN, payload, retained))


async def test_a_device_loses_its_task_when_that_moves_to_another_device(talking):
    await talking.device()
    attic = await talking.device("attic")
    await ask(talking, "Every day at 9 AM, switch to eco mode")
    await talking.call("POST", "/tasks/timer-001/recreate", {"devices": [attic.id]})
    assert "no task timer-002" in (await ask(talking, "run timer-002"))["text"]
    assert attic.commands == []
