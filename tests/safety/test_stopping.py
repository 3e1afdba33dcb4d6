"""SIGTERM, to a real process."""

import asyncio

from gateway.settings import Settings
from tests.support.devices import THERMOSTAT
from tests.support.process import GatewayProcess, until
from tests.support.rig import eventually, outcomes


async def test_sigterm_starts_nothing_lets_active_runs_finish_and_records_the_rest_as_they_stand(
    tmp_path, broker, stage
):
    assert Settings().shutdown_grace_seconds == 10
    with GatewayProcess(tmp_path, broker.url, shutdown_grace_seconds=3) as gateway:
        api = gateway.api
        api.put("/products/thermostat", THERMOSTAT)
        slow, mute, away, later = devices = [stage.device("thermostat", n) for n in ("a", "b", "c", "d")]
        slow.behaviour = mute.behaviour = "silent"
        for device in devices:
            device.status("online")
        away.status("offline")
        await eventually(lambda: api.get("/status")["devices"] == {"online": 3, "offline": 1})

        def remind(device, seconds):
            body = {"text": f"In {seconds} seconds, remind me to stretch", "devices": [device.id]}
            return api.post("/tasks", body)["id"]

        tasks = [remind(device, 1) for device in (away, slow, mute)]
        await eventually(lambda: slow.commands and mute.commands)
        tasks.append(remind(later, 2))
        gateway.process.terminate()
        await eventually(lambda: "gateway.stopping" in gateway.log_file.read_text())
        slow.answer(slow.commands[0])
        away.status("online")
        assert await asyncio.to_thread(gateway.process.wait, 30) == 0
        assert away.commands == later.commands == []

        gateway.start()
        await eventually(lambda: away.commands and later.commands)
        await asyncio.to_thread(until, lambda: api.get("/status")["runs"] == {"queued": 0, "running": 0})
        runs = [api.get(f"/tasks/{task}/runs")["items"] for task in tasks]
    assert [(run["status"], run["reason"], outcomes(run)) for (run,) in runs] == [
        ("succeeded", None, ["acknowledged"]),
        ("succeeded", None, ["acknowledged"]),
        ("failed", "interrupted", ["unknown"]),
        ("succeeded", None, ["acknowledged"]),
    ]
    assert [len(device.commands) for device in devices] == [1, 1, 1, 1]
