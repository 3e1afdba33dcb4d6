import pytest

from tests.planning.support import cron, ended_runs, planned, programme, target, targets_sent


async def test_a_skip_survives_a_crash_goes_on_record_and_uses_none_of_a_count(rig):
    hall = await rig.device()
    task = await planned(rig, cron("0 9 * * *", count=1), target(21), hall)
    assert (await rig.do("skip", task))["skips_next"]
    await rig.restart(crash=True)
    await rig.jump_to("2027-01-04T09:00:00Z")
    assert [(run["status"], run["reason"]) for run in await rig.runs(task)] == [("skipped", "on_request")]
    assert "run it now" in await rig.refusal("DELETE", f"/tasks/{task['id']}/skip", status=409)
    assert (hall.received, (await rig.current(task))["skips_next"]) == ([], False)
    await rig.jump_to("2027-01-05T09:00:00Z")
    assert targets_sent(hall) == [21]


async def test_a_skip_can_be_asked_for_and_undone_in_the_last_second(rig):
    hall = await rig.device()
    skipped, kept = [await planned(rig, cron("1 8 * * *"), target(value), hall) for value in (20, 21)]
    await rig.do("skip", kept)
    await rig.advance(59.5)
    await rig.do("skip", skipped)
    await rig.call("DELETE", f"/tasks/{kept['id']}/skip")
    await rig.advance(1)
    assert [(await rig.runs(task))[0]["status"] for task in (skipped, kept)] == ["skipped", "succeeded"]


async def test_a_skip_holds_through_downtime_and_through_a_pause(rig):
    hall = await rig.device()
    daily = await planned(rig, cron("0 9 * * *"), target(21), hall)
    once = await planned(rig, {"kind": "once", "at": "2027-01-04T09:00:00Z"}, target(22), hall)
    for verb, task in (("skip", daily), ("skip", once), ("pause", once)):
        await rig.do(verb, task)
    assert "resume it first" in await rig.refusal("POST", f"/tasks/{once['id']}/skip", status=409)
    await rig.restart(at="2027-01-04T12:00:00Z")
    await rig.do("resume", once)
    assert [(await rig.runs(task))[0]["reason"] for task in (daily, once)] == ["on_request"] * 2
    assert hall.received == []


@pytest.mark.parametrize(
    ("until", "expected"),
    [
        ("2027-01-06", "2027-01-06T00:00:00+01:00"),
        ("2027-01-06T10:00:00Z", "2027-01-06T11:00:00+01:00"),
        ("Friday", "2027-01-08T00:00:00+01:00"),
        ("tomorrow at 6 PM", "2027-01-05T18:00:00+01:00"),
        ("March 1", "2027-03-01T00:00:00+01:00"),
        ("in 2 hours", "2027-01-04T11:00:00+01:00"),
        ("6 PM", "2027-01-04T18:00:00+01:00"),
        ("in 3 days", "2027-01-07T09:00:00+01:00"),
    ],
)
async def test_the_end_of_a_pause_is_in_the_tasks_zone(rig, until, expected):
    task = await planned(rig, cron("0 9 * * *"), target(21), await rig.device(), timezone="Europe/Berlin")
    assert (await rig.call("POST", f"/tasks/{task['id']}/pause", {"until": until}))["resume_at"] == expected


async def test_a_pause_with_an_unclear_or_past_end_changes_nothing(rig):
    task = await planned(rig, cron("0 9 * * *"), target(21), await rig.device())
    for until in ("2026-01-01", "9999-12-31", "0001-01-01", "every day", "soonish", "Monday, set 21°C"):
        await rig.refusal("POST", f"/tasks/{task['id']}/pause", {"until": until})
    assert (await rig.current(task))["status"] == "scheduled"


async def test_a_pause_ends_by_itself_in_time_for_a_run_at_that_moment(rig):
    hall = await rig.device()
    task = await planned(rig, cron("* * * * *"), target(21), hall)
    await rig.call("POST", f"/tasks/{task['id']}/pause", {"until": "2027-01-04T08:03"})
    await rig.advance(180)
    assert [run["due_at"] for run in await ended_runs(rig, task, 1)] == ["2027-01-04T08:03:00+00:00"]
    assert (await rig.current(task))["resume_at"] is None


async def test_a_pause_that_ended_during_downtime_catches_up_only_what_came_after_it(rig):
    hall = await rig.device()
    daily, weekly, stays = [
        await planned(rig, cron(line), target(21), hall) for line in ("0 9 * * *", "0 9 * * 2", "0 7 * * *")
    ]
    for task in (daily, weekly, stays):
        await rig.call("POST", f"/tasks/{task['id']}/pause", {"until": "2027-01-06"})
    await rig.do("pause", stays)
    await rig.restart(at="2027-01-07T12:00:00Z", crash=True)
    assert [(run["trigger"], run["missed"]) for run in await rig.runs(daily)] == [("catch_up", 1)]
    assert await rig.runs(weekly) == []
    assert [(await rig.current(task))["status"] for task in (weekly, stays)] == ["scheduled", "paused"]


async def test_a_holiday_pauses_by_tag_and_its_end_restores_only_what_it_paused(rig):
    hall, loft = await rig.device(), await rig.device("loft")
    await rig.call("PATCH", f"/devices/{hall.id}", {"tags": ["heating"]})
    weekly, untagged = await programme(rig, hall), await planned(rig, cron("0 0 1 6 *"), target(5), loft)
    already = await planned(rig, cron("0 9 * * *"), target(30), hall, enabled=False)
    shared = await planned(rig, cron("0 0 1 7 *"), target(6), hall, loft)
    begun = await rig.call("POST", "/holidays", {"tags": ["heating"], "until": "2027-01-08"})
    assert (begun["tasks"], begun["unchanged"]) == ([weekly["id"], shared["id"]], 1)
    assert shared["id"] in begun["warnings"][0]
    await rig.call("POST", "/holidays", {"tags": ["heating"], "until": "2027-01-10T10:00"})
    await rig.restart(at="2027-01-09T12:00:00Z")
    assert (await rig.call("GET", "/holidays"))["items"] == [
        {"name": "holiday", "tasks": 2, "resume_at": "2027-01-10T10:00:00+00:00"}
    ]
    assert hall.received == []

    await rig.jump_to("2027-01-10T10:00:00Z")
    assert [run["trigger"] for run in await ended_runs(rig, weekly, 1)] == ["sync"]
    assert targets_sent(hall) == [17]
    statuses = [(await rig.current(task))["status"] for task in (weekly, shared, untagged, already)]
    assert statuses == ["scheduled", "scheduled", "scheduled", "paused"]
    assert "No holiday" in await rig.refusal("DELETE", "/holidays/holiday", status=404)


@pytest.mark.parametrize(("back", "trigger", "value"), [("T12:00", "sync", 17), ("T18:00", "catch_up", 22)])
async def test_a_holiday_that_ended_during_downtime_applies_the_current_slot_once(rig, back, trigger, value):
    hall = await rig.device()
    weekly = await programme(rig, hall)
    await rig.call("POST", "/holidays", {"all": True, "until": "2027-01-08T10:00"})
    await rig.restart(at=f"2027-01-08{back}:00Z")
    assert [run["trigger"] for run in await ended_runs(rig, weekly, 1)] == [trigger]
    assert targets_sent(hall) == [value]


async def test_a_holiday_can_be_ended_early(rig):
    hall = await rig.device()
    weekly = await programme(rig, hall)
    await rig.call("POST", "/holidays", {"all": True, "name": "ski trip"})
    assert (await rig.call("DELETE", "/holidays/ski trip"))["changed"] == 1
    await ended_runs(rig, weekly, 1)
    assert targets_sent(hall) == [21]


async def test_bulk_pause_drops_queued_runs_and_a_wrong_id_changes_nothing(rig):
    hall = await rig.device()
    item = {"schedule": cron("0 9 * * *"), "plan": {"steps": [target(21)]}, "devices": [hall.id]}
    tasks = (await rig.call("POST", "/tasks/batch", {"items": [item] * 600}))["items"]
    hall.status("offline")
    await rig.settle()
    await rig.do("run", tasks[550])
    assert "timer-999" in await rig.refusal("POST", "/tasks/pause", {"tasks": ["timer-001", "timer-999"]})
    assert "one way" in await rig.refusal("POST", "/tasks/pause", {})
    assert (await rig.call("POST", "/tasks/pause", {"devices": ["hall"]}))["changed"] == 600
    hall.status("online")
    await rig.jump_to("2027-01-04T09:00:00Z")
    assert (hall.received, (await rig.runs(tasks[550]))[0]["reason"]) == ([], "paused")
    assert (await rig.call("POST", "/tasks/resume", {"tasks": ["timer-001"]}))["tasks"] == ["timer-001"]
    await rig.jump_to("2027-01-05T09:00:00Z")
    assert targets_sent(hall) == [21]
    logged = (await rig.call("GET", "/logs?task_id=timer-001"))["items"]
    assert {"task.paused", "task.resumed"} <= {line["event"] for line in logged}


async def test_a_holiday_warns_that_it_silences_tasks_that_watch_devices(rig):
    alarm = await rig.task("When it reports overheat, set 16°C", await rig.device())
    (warning,) = (await rig.call("POST", "/holidays", {"all": True}))["warnings"]
    assert alarm["id"] in warning
