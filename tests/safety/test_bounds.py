"""What grows with time is bounded, on disk and in memory."""

import asyncio
import gc
import sqlite3
from collections import Counter
from contextlib import closing
from functools import lru_cache
from threading import Thread
from types import FunctionType, ModuleType

from sqlalchemy import Engine

from gateway.devices.hub import MAX_UNRECOGNISED
from gateway.settings import Settings
from gateway.store.task_log import LINES_PER_TASK
from tests.support.rig import eventually

HOUR_MS = 3_600_000
_OUTSIDE = (type, ModuleType, FunctionType, asyncio.AbstractEventLoop, Engine, Thread)


def rows(rig, table):
    with closing(sqlite3.connect(rig.parts.database.path)) as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


async def with_settings(rig, **settings):
    rig.settings |= settings
    await rig.restart()


def test_the_bounds_that_the_manual_states_are_the_defaults():
    settings = Settings()
    assert (settings.history_runs_per_task, settings.history_runs, settings.max_devices) == (1000, 1_000_000, 100_000)


async def test_a_task_keeps_its_newest_runs_and_its_count(rig):
    hall = await rig.device()
    task = await rig.task("Every 2 minutes, set the temperature to 21°C", hall)
    await rig.advance(600)
    await with_settings(rig, history_runs_per_task=3)
    await rig.advance(40)
    await eventually(lambda: rows(rig, "runs") == 3)
    assert [run["due_at"][11:16] for run in await rig.runs(task)] == ["08:06", "08:08", "08:10"]
    assert (await rig.current(task))["run_count"] == len(hall.commands) == 5


async def test_the_whole_history_is_bounded_but_a_run_that_still_waits_is_kept(rig):
    await with_settings(rig, history_runs=100)
    hall, away = await rig.device("hall"), await rig.device("away")
    away.status("offline")
    waiting = await rig.task("In 1 second, remind me to stretch", away)
    write = {"text": "In 5 seconds, set the temperature to 21°C", "devices": [hall.id]}
    await rig.call("POST", "/tasks/batch", {"items": [write] * 700})
    await rig.advance(10)
    assert rows(rig, "runs") == 701
    await rig.advance(30)
    await eventually(lambda: rows(rig, "runs") == 101)
    assert [run["status"] for run in await rig.runs(waiting)] == ["queued"]


async def test_a_tasks_stored_log_is_bounded(rig):
    task = await rig.task("Every 2 hours, set the temperature to 21°C", await rig.device())
    for _ in range(LINES_PER_TASK // 2 + 5):
        for verb in ("pause", "resume"):
            await rig.call("POST", f"/tasks/{task['id']}/{verb}")
    assert rows(rig, "task_log") == LINES_PER_TASK


async def test_the_registry_and_the_list_of_strays_are_bounded_and_say_so(rig):
    await with_settings(rig, max_devices=5)
    hall = await rig.device()
    for number in range(MAX_UNRECOGNISED + 50):
        rig.stage.device("thermostat", f"extra{number}").status("online")
    hall.report(current_temperature=25)
    await rig.settle()
    assert len((await rig.call("GET", "/devices"))["items"]) == 5
    assert (await rig.call("GET", f"/devices/{hall.id}"))["state"]["current_temperature"] == 25
    strays = (await rig.call("GET", "/unrecognised"))["items"]
    assert MAX_UNRECOGNISED - 1 <= len(strays) <= MAX_UNRECOGNISED
    assert "max_devices" in strays[0]["reason"]


def held(root):
    """How many references are held by all that the gateway's parts can reach, short of code and modules."""
    seen, waiting, count = {id(root)}, [root], 0
    while waiting:
        for other in gc.get_referents(waiting.pop()):
            count += 1
            if id(other) not in seen and not isinstance(other, _OUTSIDE):
                seen.add(id(other))
                waiting.append(other)
    return count


def live_data():
    """Our objects and plain containers anywhere in the process, but for what caches of a fixed size hold."""
    cache = type(lru_cache(len))
    for one in gc.get_objects():
        if type(one) is cache and one.__module__.startswith("gateway") and one.cache_info().maxsize is not None:
            one.cache_clear()
    gc.collect()
    kinds = Counter(map(type, gc.get_objects()))
    ours = [kind for kind in kinds if str(kind.__module__).startswith(("gateway", "device_adapters"))]
    return sum(kinds[kind] for kind in (*ours, dict, list, set))


async def test_memory_is_flat_over_a_month(rig):
    """Runs that succeed, are refused, get no answer and find their device offline, twice a day."""
    devices = [await rig.device(name) for name in ("obey", "acknowledge", "refuse", "silent", "away")]
    for device in devices[:-1]:
        device.behaviour = device.name
    devices[-1].status("offline")
    for device in devices:
        await rig.task("0 */12 * * * set the temperature to 21°C", device, timeout_seconds=2)
        await rig.task("0 */12 * * * remind me to stretch", device, timeout_seconds=2)
    midnight, sizes = rig.clock.now() + 16 * HOUR_MS, []
    for turn in range(2 * 31):
        await rig.jump_to(midnight + turn * 12 * HOUR_MS)
        devices[0].report(current_temperature=15 + turn / 100)
        await rig.advance(4)
        if turn in (13, 14, 60, 61):
            for device in devices:
                device.commands.clear()
            rig.stage.heard.clear()
            sizes.append((live_data(), held(rig.gateway), rows(rig, "runs")))
    # The lesser of two looks, since one may catch work that is still in hand.
    (objects, references, runs), (more_objects, more_references, more_runs) = (
        map(min, *sizes[:2]),
        map(min, *sizes[2:]),
    )
    assert more_runs - runs == 470
    # Far less than one for each run.
    assert more_references - references < 100
    assert more_objects - objects < 100
