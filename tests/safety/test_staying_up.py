"""One fault does not take the rest down, and none goes unseen."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from gateway.scheduler.agenda import Agenda
from gateway.scheduler.recorder import Recorder
from gateway.scheduler.scheduler import Scheduler
from gateway.store import database
from tests.support.rig import eventually

EVERY_FIVE = "Every 5 minutes, set the temperature to 21°C"


def other_program(rig):
    return closing(sqlite3.connect(rig.parts.database.path, isolation_level=None))


async def health(rig, status):
    """Waits for that status, and gives the answer."""
    async with asyncio.timeout(20):
        while (answer := await rig.request("GET", "/healthz", token=None))[0] != status:
            rig.clock.pass_time(1000)
            await asyncio.sleep(0.01)
    return answer[1]


@pytest.mark.parametrize(
    "damage",
    [
        'plan = \'{"steps": [{"st\'',
        'schedule = \'{"kind": "lunar"}\'',
        "scope = '[1]'",
        "policies = x'fffe00'",
        "timezone = 'Mars/Olympus'",
        "plan = CAST(x'fffe00' AS TEXT)",
    ],
)
async def test_a_corrupt_task_is_set_aside_in_plain_sight_while_the_rest_run(rig, damage):
    hall, study = await rig.device("hall"), await rig.device("study")
    broken = await rig.task("*/5 * * * * set the temperature to 21°C", hall)
    await rig.task(EVERY_FIVE, study)
    with other_program(rig) as connection:
        connection.execute(f"UPDATE tasks SET {damage} WHERE id = 1")
    await rig.advance(601)

    assert (len(hall.commands), len(study.commands)) == (0, 2)
    shown = {task["id"]: task for task in (await rig.call("GET", "/tasks"))["items"]}[broken["id"]]
    assert shown["status"] == "paused"
    assert "damaged" in shown["last_error"]
    assert (await rig.request("GET", "/healthz"))[0] == 200
    for verb in ("resume", "run"):
        assert (await rig.request("POST", f"/tasks/{broken['id']}/{verb}"))[0] < 500
    await rig.call("DELETE", f"/tasks/{broken['id']}")


@pytest.mark.parametrize("damage", ["actions = '[{'", "actions = '[1]'", "plan = '{'"])
async def test_a_corrupt_waiting_run_holds_up_no_other_task(rig, damage):
    hall, study = await rig.device("hall"), await rig.device("study")
    hall.status("offline")
    await rig.task("In 1 minute, set the temperature to 21°C", hall)
    await rig.task(EVERY_FIVE, study)
    await rig.advance(61)
    await rig.stop()
    with other_program(rig) as connection:
        assert connection.execute(f"UPDATE runs SET {damage} WHERE status = 'queued'").rowcount == 1
    async with asyncio.timeout(5):
        await rig.start()
        await rig.advance(240)
    assert len(study.commands) == 1
    await rig.call("GET", "/runs")


async def test_health_fails_while_a_locked_database_holds_up_due_work_and_then_recovers(rig, monkeypatch):
    monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 0.01)
    await rig.restart()
    hall = await rig.device()
    task = await rig.task("In 1 minute, remind me to shut the window", hall)
    await rig.advance(59)
    with other_program(rig) as connection:
        connection.execute("BEGIN IMMEDIATE")
        assert "locked" in (await health(rig, 503))["detail"]
        assert (await rig.request("GET", "/readyz", token=None))[0] == 503
        await rig.refusal("POST", "/tasks", {"text": EVERY_FIVE, "devices": [hall.id]}, 503)
        assert hall.commands == []

    await health(rig, 200)
    await eventually(lambda: hall.commands)
    await rig.settle()
    assert [run["status"] for run in await rig.runs(task)] == ["succeeded"]
    assert len(hall.commands) == 1
    assert (await rig.request("GET", "/readyz", token=None))[0] == 200


@pytest.mark.parametrize(
    ("loop", "part", "step"),
    [
        ("scheduler", Scheduler, "_start"),
        ("agenda", Agenda, "_take_in"),
        ("recorder", Recorder, "tell"),
    ],
)
async def test_a_loop_that_crashes_with_work_in_hand_shows_in_health_restarts_and_loses_nothing(
    rig, monkeypatch, loop, part, step
):
    hall = await rig.device()
    task = await rig.task("In 30 seconds, remind me to shut the window", hall)
    real = getattr(part, step)

    def crash_once(self, work, *arguments, **options):
        if not work:
            return real(self, work, *arguments, **options)
        monkeypatch.setattr(part, step, real)
        raise ZeroDivisionError

    monkeypatch.setattr(part, step, crash_once)
    assert f"the {loop} loop" in (await health(rig, 503))["detail"]
    async with asyncio.timeout(20):
        while not hall.commands:
            await rig.advance(1)
    await rig.settle()
    assert [run["status"] for run in await rig.runs(task)] == ["succeeded"]
    assert len(hall.commands) == 1
