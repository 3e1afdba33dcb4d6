import asyncio
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.models.scripted import ask_task, call, calls_in, finished, give_model, pending, run_once
from tests.support.mosquitto import free_port
from tests.support.process import environment, until

SERVER = [sys.executable, str(Path(__file__).with_name("weather_server.py"))]
WEATHER_KEY = "weather-key-123"
FORECAST = call("weather__forecast", city="Oslo")


@pytest.fixture
def variables(tmp_path):
    return {"CALLS": str(tmp_path / "calls"), "WEATHER_KEY": WEATHER_KEY}


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def settings(variables, port):
    servers = {
        "weather": {"url": f"http://127.0.0.1:{port}/mcp", "token": WEATHER_KEY},
        "program": {"command": SERVER, "env": variables},
    }
    return {"mcp_servers": servers}


@pytest.fixture
async def weather(variables, port):
    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*SERVER, str(port)], env=environment(**variables)) as process:
        try:
            await asyncio.to_thread(until, listening)
            yield Path(variables["CALLS"])
        finally:
            process.kill()


async def test_only_captured_tools_are_offered_and_they_obey_approval_and_withdrawal(rig, model, weather):
    await give_model(rig, tools=["weather/forecast"])
    task = await ask_task(rig)
    await give_model(rig, tools=["weather/forecast", "weather/seed_clouds"])
    model.will(call("weather__forecast"), FORECAST, FORECAST, "Frost.")
    run = await run_once(rig, task)
    assert (run["status"], model.tools) == ("succeeded", ["notify", "weather__forecast"])
    assert calls_in(run) == [("weather/forecast", worked) for worked in (False, True, True)]
    assert (model.results[-1], weather.read_text()) == ("Frost in Oslo, says [hidden]", "Oslo\n")

    model.will(call("weather__seed_clouds"))
    assert (await run_once(rig, task))["reason"] == "out_of_scope"

    await give_model(rig, tools=["weather/forecast"], needs_approval=["weather/forecast"])
    for verb, reason, calls in (("deny", "denied", 1), ("approve", None, 2)):
        model.will(FORECAST)
        await rig.do("run", task)
        (approval,) = await pending(rig)
        await rig.call("POST", f"/approvals/{approval['id']}/{verb}")
        assert ((await finished(rig, task))["reason"], weather.read_text().count("Oslo")) == (reason, calls)

    await give_model(rig)
    assert (await run_once(rig, task))["reason"] == "withdrawn"


async def test_a_server_can_be_a_program(rig, model):
    await give_model(rig, tools=["program/forecast"])
    model.will(call("program__forecast", city="Bergen"))
    assert (await run_once(rig, await ask_task(rig)))["status"] == "succeeded"
    assert model.results == ["Frost in Bergen, says [hidden]"]


async def test_a_server_that_is_down_or_not_configured_is_named(rig, model):
    assert "mcp_servers" in await rig.refusal("PUT", "/agents/default", {"tools": ["shell/run"]})
    assert "one tool" in await rig.refusal("PUT", "/agents/default", {"tools": ["weather/*"]})
    await give_model(rig, tools=["weather/forecast"])
    run = await run_once(rig, await ask_task(rig))
    assert (run["reason"], model.requests) == ("tool_unavailable", [])
    assert "'weather'" in run["error"]
