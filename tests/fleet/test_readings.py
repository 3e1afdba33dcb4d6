"""The history of numeric readings."""

import random
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from device_adapters.events import Removed, Reported
from gateway.devices.readings import KEPT, MAX_SERIES_PER_DEVICE, Readings
from gateway.service.fleet import readings as history
from tests.fleet.support import ran
from tests.support.clock import FakeClock

DEVICE = SimpleNamespace(id="d")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def memory(clock):
    return Readings(clock)


def hold(memory, clock, value, seconds):
    memory.heard(DEVICE, Reported("d", {"t": value}))
    clock.pass_time(seconds * 1000)


def test_a_burst_of_reports_does_not_outweigh_a_long_quiet_spell(memory, clock):
    hold(memory, clock, 20, 3540)
    for _ in range(60):
        hold(memory, clock, 80, 1)
    assert memory.average("d", "t", 3600, 3600) == 21


def test_an_average_needs_half_of_its_time_covered(memory, clock):
    hold(memory, clock, 21.1, 1700)
    assert memory.average("d", "t", 3600, 3600) is None
    clock.pass_time(200_000)
    assert memory.average("d", "t", 3600, 3600) == 21.1
    clock.pass_time(7_200_000)
    assert memory.average("d", "t", 3600, 3600) is None


@pytest.mark.parametrize("longest_gap", [60, 900, 3000])
def test_averages_stay_near_the_exact_ones_in_bounded_memory(memory, clock, longest_gap):
    chance, seconds, value = random.Random(longest_gap), [], 20
    while len(seconds) < 3 * 86_400:
        value, gap = value + chance.uniform(-0.2, 0.2), chance.randint(1, longest_gap)
        hold(memory, clock, value, gap)
        seconds += [value] * gap
    for window in (1800, 3600, 6 * 3600, 86_400):
        assert memory.average("d", "t", window, 3600) == pytest.approx(sum(seconds[-window:]) / window, abs=0.05)
    assert all(len(memory.get("d", "t").buckets(length)) <= kept + 1 for length, kept in KEPT.items())


def test_a_clock_set_back_starts_afresh(memory, clock):
    start = clock.now()
    clock.set_wall(start + 10**11)
    hold(memory, clock, 99, 600)
    clock.set_wall(start)
    hold(memory, clock, 20, 3600)
    assert memory.average("d", "t", 3600, 3600) == 20


def test_only_live_numbers_are_kept_and_only_so_many(memory):
    memory.heard(DEVICE, Reported("d", {"old": 1}, fresh=False))
    memory.heard(DEVICE, Reported("d", {"on": True, "word": "1", "huge": 10**400, "nan": float("nan")}))
    assert memory.count == 0
    memory.heard(DEVICE, Reported("d", dict.fromkeys(map(str, range(100)), 1)))
    assert memory.count == MAX_SERIES_PER_DEVICE
    memory.heard(DEVICE, Removed("d"))
    assert (memory.count, memory.unsaved) == (0, set())


async def pass_minutes(rig, minutes):
    await rig.settle()
    rig.clock.pass_time(minutes * 60_000)
    await rig.service.fleet.readings.save()


async def test_history_outlives_a_restart_and_is_served_in_two_steps(rig):
    hall = await rig.device(current_temperature=20)
    await pass_minutes(rig, 6)
    hall.report(current_temperature=25)
    await pass_minutes(rig, 1)
    await rig.restart()

    fine = await rig.call("GET", "/devices/hall/readings?property=temperature&hours=1")
    assert (fine["property"], fine["unit"], fine["step_seconds"]) == ("current_temperature", "°C", 300)
    assert fine["points"] == [
        {"at": "2027-01-04T08:00:00+00:00", "mean": 20, "min": 20, "max": 20},
        {"at": "2027-01-04T08:05:00+00:00", "mean": 24, "min": 20, "max": 25},
    ]
    await pass_minutes(rig, 3 * 1440)
    await rig.restart()
    coarse = await rig.call("GET", "/devices/hall/readings?property=temperature&hours=100")
    assert coarse["points"] == [{"at": "2027-01-04T08:00:00+00:00", "mean": 24.5, "min": 20, "max": 25}]
    assert "not a number" in await rig.refusal("GET", "/devices/hall/readings?property=mode")


async def test_the_rows_on_disk_are_bounded(rig, monkeypatch):
    monkeypatch.setattr(history, "MAX_ROWS", 8)
    hall = await rig.device()
    for step in range(12):
        hall.report(current_temperature=step, target_temperature=20)
        await pass_minutes(rig, 5)
    with closing(sqlite3.connect(rig.parts.database.path)) as database:
        assert database.execute("SELECT count(*) FROM readings WHERE length = 300000").fetchone() == (8,)


async def test_a_condition_reads_the_average_also_after_a_crash(rig):
    hall = await rig.device(current_temperature=30)
    text = "Every day at 7 AM, if the average temperature over the last hour is above 25°C, set the target to 22°C"
    task = await rig.task(text, hall)
    assert "no average" in (await ran(rig, task))["error"]
    await pass_minutes(rig, 50)
    hall.report(current_temperature=20)
    await pass_minutes(rig, 10)
    await rig.restart(crash=True)
    hall.report(current_temperature=20)
    await rig.settle()
    await ran(rig, task)
    assert hall.received == [{"target_temperature": 22}]
    await pass_minutes(rig, 30)
    assert (await ran(rig, task))["actions"] == []
