"""Promises 1 to 4."""

import pytest

from tests.support.clock import instant
from tests.support.rig import eventually

SET = "set the target temperature to 21°C"


def cron(expression):
    return {"kind": "cron", "expression": expression}


async def scheduled(rig, device, schedule, **fields):
    return await rig.task(SET, device, schedule=schedule, **fields)


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ({"kind": "interval", "seconds": 30}, ["30 s", "60 s"]),
        (cron("0 0 30 2 *"), ["0 0 30 2 *", "never fires"]),
        (cron("0 0 9 * * *"), ["6 fields"]),
        ({"kind": "once", "at": "2027-01-04T07:59:00Z"}, ["07:59", "past"]),
        ({"kind": "once", "at": "2027-01-05T07:59:00"}, ["timezone"]),
        ({**cron("0 9 * * *"), "ends_at": "2027-01-04T08:30:00Z"}, ["no future occurrence"]),
    ],
)
async def test_a_schedule_that_cannot_run_is_refused_at_creation_and_at_update(rig, schedule, words):
    hall = await rig.device()
    task = await scheduled(rig, hall, cron("0 9 * * *"))
    created = await rig.refusal("POST", "/tasks", {"instruction": SET, "schedule": schedule, "devices": [hall.id]})
    updated = await rig.refusal("PATCH", f"/tasks/{task['id']}", {"schedule": schedule})
    assert all(word in created and word in updated for word in words)
    assert [one["schedule"] for one in (await rig.call("GET", "/tasks"))["items"]] == [cron("0 9 * * *")]


async def test_the_servers_zone_is_captured_with_a_warning_when_the_device_has_another(rig):
    rig.settings["timezone"] = "Europe/Berlin"
    await rig.restart()
    hall = await rig.device()
    await rig.call("PATCH", f"/devices/{hall.id}", {"timezone": "asia/tokyo"})
    task = await scheduled(rig, hall, cron("0 10 * * *"))
    assert "Asia/Tokyo" in task["warnings"][0]
    assert (await scheduled(rig, hall, cron("0 10 * * *"), timezone="UTC"))["warnings"] == []

    rig.settings["timezone"] = "America/Chicago"
    await rig.restart()
    await rig.jump_to("2027-01-04T10:00:00+01:00")
    after = await rig.current(task)
    assert (after["timezone"], after["next_run_at"]) == ("Europe/Berlin", "2027-01-05T10:00:00+01:00")


async def test_an_interval_keeps_its_phase_through_late_runs_and_clock_changes(rig):
    await rig.jump_to("2027-03-28T00:10:07+00:00")
    task = await scheduled(rig, await rig.device(), {"kind": "interval", "seconds": 1800}, timezone="Europe/Berlin")
    await rig.jump_to("2027-03-28T00:40:50+00:00")
    await rig.jump_to("2027-03-28T01:10:07+00:00")
    assert [run["due_at"] for run in await rig.runs(task)] == ["2027-03-28T01:40:07+01:00", "2027-03-28T03:10:07+02:00"]


async def test_a_year_of_a_daily_task_runs_once_a_day_through_both_clock_changes(rig):
    hall = await rig.device()
    task = await scheduled(rig, hall, cron("30 2 * * *"), timezone="Europe/Berlin")
    for _ in range(365):
        await rig.jump_to((await rig.current(task))["next_run_at"])
    runs = await rig.runs(task)
    assert len(hall.commands) == len({run["due_at"][:10] for run in runs}) == 365
    assert [run["due_at"] for run in runs if "T02:30" not in run["due_at"]] == ["2027-03-28T03:00:00+02:00"]
    assert "2027-10-31T02:30:00+02:00" in [run["due_at"] for run in runs]
    assert {(run["status"], run["missed"]) for run in runs} == {("succeeded", 0)}


async def stop_until(rig, when):
    await rig.restart(at=when)


async def suspend_until(rig, when):
    rig.clock.pass_time(instant(when) - rig.clock.now())


async def set_clock_to(rig, when):
    await rig.jump_to(when)


async def lose_broker_until(rig, when):
    rig.broker.stop()
    await eventually(lambda: not rig.parts.hub.link.connected and not rig.stage.up.is_set())
    await rig.jump_to(when)
    assert (await rig.request("GET", "/readyz"))[0] == 503
    assert (await rig.request("GET", "/healthz"))[0] == 200
    rig.broker.start()
    await eventually(lambda: rig.parts.hub.link.connected and rig.stage.up.is_set())
    await rig.advance(5)


@pytest.mark.parametrize("downtime", [stop_until, suspend_until, set_clock_to, lose_broker_until])
async def test_after_any_downtime_only_the_latest_occurrence_runs(rig, downtime):
    hall = await rig.device()
    task = await scheduled(rig, hall, cron("0 * * * *"))
    paused = await scheduled(rig, await rig.device("attic"), cron("0 * * * *"), enabled=False)
    await downtime(rig, "2027-01-04T13:20:00+00:00")
    await rig.settle()

    (run,) = await rig.runs(task)
    assert (run["trigger"], run["due_at"], run["missed"]) == ("catch_up", "2027-01-04T13:00:00+00:00", 4)
    assert run["started_at"].startswith("2027-01-04T13:20")
    assert len(hall.commands) == 1
    assert (await rig.runs(paused), (await rig.current(paused))["status"]) == ([], "paused")


async def test_after_a_clock_that_was_years_ahead_tasks_compute_again_from_now(rig):
    hall = await rig.device()
    daily = await scheduled(rig, hall, cron("0 9 * * *"))
    await rig.jump_to("2035-06-01T12:00:00+00:00")
    hourly = await scheduled(rig, await rig.device("attic"), {"kind": "interval", "seconds": 3600})
    await rig.jump_to("2027-01-04T08:30:00+00:00")

    assert (await rig.current(daily))["next_run_at"] == "2027-01-04T09:00:00+00:00"
    assert (await rig.current(hourly))["next_run_at"] == "2027-01-04T09:30:00+00:00"
    await rig.jump_to("2027-01-04T09:30:00+00:00")
    assert [run["status"] for run in await rig.runs(daily) + await rig.runs(hourly)] == ["succeeded"] * 3
    assert len(hall.commands) == 2


@pytest.mark.parametrize("go_back", [stop_until, set_clock_to])
async def test_a_clock_set_back_repeats_nothing(rig, go_back):
    hall = await rig.device()
    task = await scheduled(rig, hall, cron("* * * * *"))
    await rig.advance(150)
    await go_back(rig, "2027-01-04T08:00:30+00:00")
    await rig.advance(160)
    assert [run["due_at"][11:16] for run in await rig.runs(task)] == ["08:01", "08:02", "08:03"]
    assert len(hall.commands) == 3


@pytest.mark.parametrize("schedule", [cron("0 9 * * *"), {"kind": "interval", "seconds": 86_400}])
async def test_a_board_that_boots_in_1970_and_then_learns_the_time_repeats_nothing(rig, schedule):
    hall = await rig.device()
    ran = await scheduled(rig, hall, schedule)
    await rig.jump_to("2027-01-05T10:00:00+00:00")
    new = await scheduled(rig, hall, schedule)
    expected = [(await rig.current(task))["next_run_at"] for task in (ran, new)]
    await rig.restart(at="1970-01-01T00:00:20+00:00")
    await rig.jump_to("2027-01-05T10:05:00+00:00")

    assert len(hall.commands) == 1
    assert [(await rig.current(task))["next_run_at"] for task in (ran, new)] == expected


async def test_a_counted_schedule_ends_after_that_many_runs(rig):
    hall = await rig.device()
    task = await scheduled(rig, hall, {"kind": "interval", "seconds": 60, "count": 2})
    await rig.do("run", task)
    await rig.advance(200)
    assert (len(hall.commands), (await rig.current(task))["status"]) == (3, "completed")
