"""Failure handling, holds, end conditions and weekly programmes."""

import pytest

from tests.support.rig import outcomes

SET = "set the target temperature to 21°C"
EVERY_MINUTE = {"kind": "interval", "seconds": 60}


async def test_retries_back_off_are_on_record_and_survive_a_restart(rig):
    hall, fine = await rig.device(), await rig.device("fine")
    hall.behaviour = "refuse"
    task = await rig.task("In 1 minute, " + SET, hall, fine, on_failure="retry", retries=2, retry_after_seconds=10)
    await rig.advance(65)
    await rig.restart(crash=True)
    await rig.advance(100)

    runs = await rig.runs(task)
    assert [(run["trigger"], run["due_at"][14:19]) for run in runs] == [
        ("schedule", "01:00"),
        ("retry", "01:10"),
        ("retry", "01:30"),
    ]
    assert runs[2]["cause"] == {"retry_of": runs[1]["id"], "attempt": 3}
    assert (len(hall.commands), len(fine.commands)) == (3, 1)


async def test_neither_an_interrupted_run_nor_what_may_have_happened_is_retried(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    hall.behaviour = attic.behaviour = "silent"
    reminder = await rig.task("In 1 minute, remind me to vent", hall, on_failure="retry", timeout_seconds=2)
    setting = await rig.task("In 1 minute, " + SET, attic, on_failure="retry")
    await rig.advance(65)
    await rig.restart()
    await rig.advance(100)
    assert [len(await rig.runs(task)) for task in (reminder, setting)] == [1, 1]


@pytest.mark.parametrize("restart", [False, True])
async def test_a_retry_does_not_undo_a_later_write(rig, restart):
    hall = await rig.device()
    hall.behaviour = "refuse"
    task = await rig.task("In 1 minute, " + SET, hall, on_failure="retry")
    await rig.task("In 70 seconds, set the target temperature to 16°C", hall)
    await rig.advance(61)
    hall.behaviour = "obey"
    await rig.advance(10)
    if restart:
        await rig.restart()
    await rig.advance(30)
    assert (outcomes((await rig.runs(task))[1]), hall.state["target_temperature"]) == (["superseded"], 16)


async def test_a_pause_drops_a_waiting_retry(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    task = await rig.task(SET, hall, schedule=EVERY_MINUTE, on_failure="retry")
    await rig.advance(61)
    await rig.do("pause", task)
    await rig.advance(60)
    assert ([run["status"] for run in await rig.runs(task)], len(hall.commands)) == (["failed", "skipped"], 1)


async def test_a_task_may_pause_itself_on_failure(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    task = await rig.task(SET, hall, schedule=EVERY_MINUTE, on_failure="pause")
    await rig.advance(200)
    paused = await rig.current(task)
    assert (paused["status"], paused["consecutive_failures"], len(hall.commands)) == ("paused", 1, 1)
    hall.behaviour = "obey"
    await rig.do("resume", task)
    await rig.advance(60)
    assert (await rig.current(task))["last_error"] is None


@pytest.mark.parametrize(("hold", "checks_left_out"), [(None, 0), (100, 1), ("08:04", 2), ("next_change", 3)])
async def test_a_hold_leaves_a_change_by_hand_alone(rig, hold, checks_left_out):
    hall = await rig.device()
    check = await rig.task(SET, hall, schedule=EVERY_MINUTE, hold=hold)
    await rig.task("In 270 seconds, set the target temperature to 17°C", hall)
    await rig.advance(75)
    hall.report(target_temperature=25)
    await rig.settle()
    await rig.restart()
    await rig.advance(225)
    runs = await rig.runs(check)
    assert [not run["actions"] for run in runs] == [False, *[True] * checks_left_out, *[False] * (4 - checks_left_out)]
    assert hall.state["target_temperature"] == 21


async def test_a_loop_ends_when_its_condition_holds_on_every_device(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    warm = {"test": "compare", "property": "temperature", "operator": ">=", "value": 22}
    task = await rig.task("make it 1 degree warmer", hall, attic, schedule=EVERY_MINUTE | {"until": warm})
    for device in (hall, attic):
        await rig.advance(60)
        device.report(current_temperature=22)
    await rig.advance(120)
    assert (len(hall.commands), len(attic.commands), (await rig.current(task))["status"]) == (1, 2, "completed")
    assert "end condition" in (await rig.runs(task))[-1]["result"]


def slot(weekdays, at, degrees):
    return {
        "weekdays": weekdays,
        "at": at,
        "steps": [{"step": "set", "property": "target_temperature", "value": degrees}],
    }


async def test_a_weekly_programme_is_one_task_that_applies_the_slot_in_force(rig):
    hall = await rig.device()
    slots = [slot([1, 2, 3, 4, 5], "06:30", 21), slot([1, 2, 3, 4, 5], "09:00", 17), slot([6, 7], "08:00", 22)]
    body = {"plan": {"steps": [{"step": "programme", "slots": slots}]}, "devices": [hall.id]}
    task = await rig.call("POST", "/tasks", body)
    await rig.do("run", task)
    for moment in ("2027-01-04T09:00:00Z", "2027-01-09T07:00:00Z", "2027-01-11T03:00:00Z"):
        await rig.jump_to(moment)
    assert [params["target_temperature"] for params in hall.received] == [21, 17, 17, 22]

    slots[0]["at"] = "05:45"
    edited = await rig.call("PATCH", f"/tasks/{task['id']}", {"plan": body["plan"]})
    assert edited["next_run_at"] == "2027-01-11T05:45:00+00:00"
    assert "slots" in await rig.refusal("PATCH", f"/tasks/{task['id']}", {"schedule": EVERY_MINUTE})
    slots.append(slot([0], "08:00", 5))
    assert "same time" in await rig.refusal("POST", "/tasks", body)


@pytest.mark.parametrize("timing", ["In 1 minute, ", "Every day at 8:01, "])
async def test_every_retry_is_made_without_a_restart(rig, timing):
    hall = await rig.device()
    hall.behaviour = "refuse"
    task = await rig.task(timing + SET, hall, on_failure="retry", retry_after_seconds=10)
    await rig.advance(140)
    assert [run["trigger"] for run in await rig.runs(task)] == ["schedule", "retry", "retry", "retry"]


async def test_a_retry_waits_for_its_device_as_long_as_the_first_attempt(rig):
    hall = await rig.device()
    hall.status("offline")
    await rig.task("In 1 minute, " + SET, hall, on_failure="retry", retries=1, timeout_seconds=60)
    await rig.advance(60 + 60 + 30 + 50)
    hall.status("online")
    await rig.settle()
    assert len(hall.commands) == 1


async def test_a_retry_judges_the_end_condition_too(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    warm = {"test": "compare", "property": "temperature", "operator": ">=", "value": 22}
    task = await rig.task("make it 1 degree warmer", hall, schedule=EVERY_MINUTE | {"until": warm}, on_failure="retry")
    await rig.advance(61)
    hall.behaviour = "obey"
    hall.report(current_temperature=23)
    await rig.advance(40)
    assert (len(hall.commands), (await rig.current(task))["status"]) == (1, "completed")


async def test_a_retry_is_not_stranded_by_a_clock_that_went_back(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    task = await rig.task("In 1 minute, " + SET, hall, on_failure="retry")
    await rig.advance(61)
    hall.behaviour = "obey"
    await rig.jump_to("2020-01-01T00:00:00+00:00")
    await rig.advance(60)
    assert [run["status"] for run in await rig.runs(task)] == ["failed", "succeeded"]


@pytest.mark.parametrize("crash", [True, False])
async def test_a_stop_does_not_pause_a_task_that_pauses_on_failure(rig, crash):
    hall = await rig.device()
    hall.behaviour = "silent"
    task = await rig.task(SET, hall, schedule=EVERY_MINUTE, on_failure="pause")
    await rig.advance(61)
    await rig.restart(crash=crash)
    assert (await rig.current(task))["status"] == "scheduled"


async def test_a_retried_relative_boost_ends_although_a_later_write_came_first(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    await rig.task("In 1 minute, make it 2 degrees warmer for 2 minutes", hall, on_failure="retry")
    await rig.task("In 70 seconds, set the target temperature to 16°C", hall)
    await rig.advance(61)
    hall.behaviour = "obey"
    await rig.advance(200)
    assert [params["target_temperature"] for params in hall.received] == [20, 16, 18, 16]


async def test_a_run_that_late_state_confirms_is_counted_once(rig):
    hall = await rig.device()
    hall.behaviour = "acknowledge"
    task = await rig.task(SET, hall, schedule=EVERY_MINUTE, require_confirmed=True, timeout_seconds=5)
    await rig.advance(70)
    hall.report(target_temperature=21)
    await rig.settle()
    assert (await rig.current(task))["run_count"] == 1


async def test_a_retry_does_not_undo_a_change_by_hand(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    task = await rig.task("In 1 minute, " + SET, hall, on_failure="retry")
    await rig.advance(75)
    hall.report(target_temperature=25)
    await rig.advance(20)
    assert len(hall.commands) == 1
    assert "changed by hand" in (await rig.runs(task))[1]["result"]


async def test_timing_given_apart_keeps_its_policies_and_sees_the_selected_device(rig):
    hall, _ = await rig.device(), await rig.device("attic")
    body = {"instruction": SET, "devices": [hall.id], "when": "every hour, retry 2 times"}
    task = await rig.call("POST", "/tasks", body)
    assert (task["on_failure"], task["retries"]) == ("retry", 2)
    changed = await rig.call("PATCH", f"/tasks/{task['id']}", {"when": "when it reports overheat"})
    assert changed["schedule"]["event"] == "overheat"


async def test_after_downtime_a_programme_also_applies_what_only_a_missed_slot_set(rig):
    hall = await rig.device()
    slots = [slot([1], "09:00", 17), slot([1], "17:00", 22), slot([0], "12:00", 5)]
    slots[0]["steps"].append({"step": "set", "property": "mode", "value": "eco"})
    await rig.call("POST", "/tasks", {"plan": {"steps": [{"step": "programme", "slots": slots}]}, "devices": [hall.id]})
    await rig.restart(at="2027-01-04T18:00:00+00:00")
    assert hall.received == [{"mode": "eco"}, {"target_temperature": 22}]
