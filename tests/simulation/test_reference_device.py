"""The example for device makers, run as a process against the adapter."""

import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from device_adapters.contract import Call, Write
from device_adapters.device_agent import DeviceAgentAdapter
from device_adapters.device_agent.spec import DeviceSpec
from device_adapters.events import Answered, Unrecognised
from tests.adapters.contract import only
from tests.simulation.observer import Observer, running

PROGRAM = [sys.executable, Path(__file__).parents[2] / "examples" / "reference_device.py"]
DESK = "lamp:desk"


@asynccontextmanager
async def lamp_and_gateway(broker, skew_ms=0):
    adapter = DeviceAgentAdapter({}, "g")
    adapter.set_product("lamp", DeviceSpec.model_validate_json(subprocess.check_output([*PROGRAM, "--spec"])))
    async with running(Observer(broker.url, adapter)) as gateway:
        gateway.skew_ms = skew_ms
        await gateway.until(lambda: gateway.link.connected)
        with subprocess.Popen([*PROGRAM, "--port", str(broker.port)], stdout=subprocess.PIPE, text=True) as lamp:
            try:
                await gateway.until(lambda: DESK in gateway.online)
                yield lamp, gateway
            finally:
                lamp.kill()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
async def test_it_obeys_once_survives_rubbish_and_is_seen_to_go(broker, stop):
    async with lamp_and_gateway(broker) as (lamp, gateway):
        for rubbish in (b"\xff", b"[]", b'{"requestId": []}', b'{"requestId": "x", "metadata": 1}'):
            gateway.link.publish("device-agent/lamp/device/desk/commands", rubbish)
        for _ in range(2):
            gateway.send(DESK, Call("notify", {"text": "Tea"}), request_id="same")
        gateway.send(DESK, Write("brightness", 400))
        gateway.send(DESK, Write("power", True))
        await gateway.until(lambda: gateway.state[DESK] == {"power": True, "brightness": 100})
        lamp.send_signal(stop)
        await gateway.until(lambda: not gateway.online)
        assert lamp.stdout.read().count("Reminder: 'Tea'") == 1
    assert [answer.ok for answer in only(Answered, gateway.events)] == [True, True, False, True]
    assert not only(Unrecognised, gateway.events)


@pytest.mark.parametrize("skew_ms", [-86_400_000, 86_400_000])
async def test_it_judges_expiry_by_the_gateways_clock(broker, skew_ms):
    async with lamp_and_gateway(broker, skew_ms) as (_, gateway):
        gateway.send(DESK, Write("power", True), lifetime_ms=-60_000)
        gateway.send(DESK, Write("brightness", 40))
        await gateway.until(lambda: gateway.state[DESK]["brightness"] == 40)
    assert [(answer.ok, answer.detail) for answer in only(Answered, gateway.events)] == [
        (False, "expired (code 408)"),
        (True, ""),
    ]
    assert gateway.state[DESK]["power"] is False
