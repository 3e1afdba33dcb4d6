"""Promises 15 to 19, and creation by key and in batches."""

import pytest

from tests.support.devices import THERMOSTAT
from tests.support.rig import outcomes

SET = "set the target temperature to 21°C"


@pytest.mark.parametrize(("verb", "status"), [("pause", "paused"), ("cancel", "cancelled")])
async def test_pause_and_cancel_drop_queued_runs_and_let_an_active_one_finish(rig, verb, status):
    away, slow = await rig.device("away"), await rig.device("slow")
    away.status("offline")
    slow.behaviour = "silent"
    queued, active = [await rig.task("Every 10 minutes, " + SET, device) for device in (away, slow)]
    await rig.advance(600)
    for task in (queued, active):
        assert (await rig.do(verb, task))["status"] == status
    away.status("online")
    slow.answer(slow.commands[0])
    await rig.advance(600)

    assert [(run["status"], run["reason"]) for run in await rig.runs(queued)] == [("skipped", status)]
    assert [run["status"] for run in await rig.runs(active)] == ["succeeded"]
    assert (len(away.commands), len(slow.commands), (await rig.current(active))["status"]) == (0, 1, status)


async def test_a_pause_just_before_the_due_time_holds(rig):
    hall = await rig.device()
    task = await rig.task("In 1 minute, " + SET, hall)
    await rig.advance(59.99)
    await rig.do("pause", task)
    await rig.advance(5)
    assert (hall.commands, await rig.runs(task)) == ([], [])


async def test_on_resume_an_overdue_one_shot_is_due_and_a_recurring_task_starts_from_now(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    once, every = await rig.task("In 1 minute, " + SET, hall), await rig.task("Every 5 minutes, " + SET, attic)
    for task in (once, every):
        await rig.do("pause", task)
    await rig.jump_to("2027-01-04T10:02:00+00:00")
    await rig.do("resume", once)
    assert (await rig.do("resume", every))["next_run_at"] == "2027-01-04T10:07:00+00:00"
    assert (len(hall.commands), len(attic.commands), (await rig.current(once))["status"]) == (1, 0, "completed")


@pytest.mark.parametrize("started", [True, False])
async def test_a_one_shot_paused_and_resumed_around_its_run_acts_exactly_once(rig, started):
    hall = await rig.device()
    hall.behaviour = "silent"
    if not started:
        hall.status("offline")
    task = await rig.task("In 1 minute, remind me to vent", hall, timeout_seconds=20)
    await rig.advance(61)
    await rig.do("pause", task)
    await rig.do("resume", task)
    hall.status("online")
    await rig.advance(30)
    assert (len(hall.commands), (await rig.current(task))["status"]) == (1, "completed")


async def test_an_edit_changes_future_runs_only_also_across_a_restart(rig):
    hall = await rig.device()
    hall.status("offline")
    task = await rig.task("Every 5 minutes, " + SET, hall)
    await rig.advance(300)
    edited = await rig.call("PATCH", f"/tasks/{task['id']}", {"instruction": "switch to eco mode"})
    assert (edited["scope"], edited["schedule"]) == (task["scope"], task["schedule"])
    await rig.restart()
    hall.status("online")
    await rig.advance(300)
    assert hall.received == [{"target_temperature": 21}, {"mode": "eco"}]
    assert [run["instruction"] for run in await rig.runs(task)] == [task["instruction"], "switch to eco mode"]


async def test_a_schedule_changes_only_with_no_run_under_way_and_a_paused_task_stays_paused(rig):
    hall = await rig.device()
    hall.behaviour = "silent"
    task = await rig.task("Every 5 minutes, " + SET, hall)
    path, change = f"/tasks/{task['id']}", {"schedule": {"kind": "interval", "seconds": 120}}
    await rig.advance(310)
    for body in (change, {"timezone": "Asia/Tokyo"}):
        assert "under way" in await rig.refusal("PATCH", path, body, 409)
    hall.answer(hall.commands[0])
    await rig.settle()
    assert (await rig.call("PATCH", path, change))["next_run_at"] == "2027-01-04T08:07:10+00:00"
    await rig.do("pause", task)
    changed = await rig.call("PATCH", path, {"when": "0 10 * * *", "timezone": "Asia/Shanghai"})
    assert (changed["status"], changed["next_run_at"], changed["scope"]) == ("paused", None, task["scope"])
    assert (await rig.do("resume", task))["next_run_at"] == "2027-01-05T10:00:00+08:00"


async def test_scope_never_grows(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    await rig.call("PATCH", f"/devices/{hall.id}", {"tags": ["floor1"]})
    task = await rig.task("Every 5 minutes, " + SET, tags=["floor1"])
    await rig.call("PATCH", f"/devices/{attic.id}", {"tags": ["floor1"]})
    wider = {
        "properties": THERMOSTAT["properties"] | {"brightness": {"type": "int", "min": 0, "max": 100}},
        "commands": THERMOSTAT["commands"] | {"set_brightness": {"parameters": {"brightness": {"type": "int"}}}},
    }
    await rig.call("PUT", "/products/thermostat", wider)
    await rig.do("run", task)

    assert (len(hall.commands), attic.commands) == (1, [])
    path = f"/tasks/{task['id']}"
    assert "scope" in await rig.refusal("PATCH", path, {"instruction": "set the brightness to 50%"})
    assert "attic" in await rig.refusal("PATCH", path, {"instruction": "set attic to 20°C"})
    assert "devices" in await rig.refusal("PATCH", path, {"devices": [attic.id]})


WITHDRAWALS = {
    "device from the agent": ("PUT", "/agents/heating", {"devices": []}, "may no longer use"),
    "capability from the agent": ("PUT", "/agents/heating", {"capabilities": ["mode"]}, "target_temperature"),
    "agent": ("DELETE", "/agents/heating", None, "heating"),
    "device": ("DELETE", "/devices/thermostat:hall", None, "removed"),
    "command": ("PUT", "/products/thermostat", {"properties": THERMOSTAT["properties"]}, "target_temperature"),
}


@pytest.mark.parametrize("while_waiting", [False, True])
@pytest.mark.parametrize("what", WITHDRAWALS)
async def test_what_is_withdrawn_is_withdrawn_from_the_task(rig, what, while_waiting):
    hall = await rig.device()
    await rig.call("PUT", "/agents/heating", {"devices": ["hall"]})
    task = await rig.task("Every 5 minutes, " + SET, hall, agent="heating")
    hall.status("offline")
    await rig.settle()
    *request, cause = WITHDRAWALS[what]
    if not while_waiting:
        await rig.call(*request)
    await rig.do("run", task)
    if while_waiting:
        await rig.call(*request)
    hall.status("online")
    await rig.settle()

    (run,) = await rig.runs(task)
    assert (run["status"], run["reason"], outcomes(run), hall.commands) == ("failed", "withdrawn", ["not_sent"], [])
    assert cause in run["error"]


async def test_finished_tasks_are_read_only_and_their_ids_are_not_reused(rig):
    hall = await rig.device()
    completed, cancelled = await rig.task("In 1 minute, " + SET, hall), await rig.task("In 9 minutes, " + SET, hall)
    await rig.do("cancel", cancelled)
    await rig.advance(60)
    assert len((await rig.call("GET", "/tasks?view=completed"))["items"]) == 2
    assert (await rig.call("GET", "/tasks?view=active"))["items"] == []
    for path in (f"/tasks/{task['id']}" for task in (completed, cancelled)):
        for verb in ("pause", "resume", "cancel", "run"):
            assert "read-only" in await rig.refusal("POST", f"{path}/{verb}", status=409)
        await rig.refusal("PATCH", path, {"name": "new"}, 409)
        await rig.call("DELETE", path)
        await rig.refusal("GET", path, status=404)
    await rig.restart()
    assert (await rig.task("In 1 minute, " + SET, hall))["id"] == "timer-003"


@pytest.mark.parametrize("enabled", [True, False])
async def test_run_now_leaves_the_schedule_alone(rig, enabled):
    task = await rig.task("In 10 minutes, " + SET, await rig.device(), enabled=enabled)
    assert (await rig.request("POST", f"/tasks/{task['id']}/run"))[0] == 202
    await rig.settle()
    after = await rig.current(task)
    assert (after["status"], after["next_run_at"], after["run_count"]) == (task["status"], task["next_run_at"], 1)
    assert [(run["trigger"], run["status"]) for run in await rig.runs(task)] == [("manual", "succeeded")]


async def test_a_key_makes_creation_safe_to_repeat_even_after_the_time_has_passed(rig):
    await rig.device()
    body = {
        "instruction": SET,
        "schedule": {"kind": "once", "at": "2027-01-04T08:01:00Z"},
        "devices": ["hall"],
        "key": "k",
    }
    answers = [await rig.request("POST", "/tasks", body) for _ in range(2)]
    await rig.advance(61)
    answers.append(await rig.request("POST", "/tasks", body))
    assert [(status, task["id"]) for status, task in answers] == [
        (201, "timer-001"),
        (200, "timer-001"),
        (200, "timer-001"),
    ]
    assert "timer-001" in await rig.refusal("POST", "/tasks", body | {"name": "other"}, 409)


async def test_a_batch_is_stored_whole_or_not_at_all_and_lists_page_and_filter(rig):
    await rig.device()
    await rig.device("attic")
    items = [
        {"text": f"In {n} minutes, {SET}", "devices": [name], "name": f"{name} 100%"}
        for n, name in enumerate(["hall", "attic", "hall"], 2)
    ]
    assert "items[3]" in await rig.refusal("POST", "/tasks/batch", {"items": [*items, items[0] | {"devices": ["x"]}]})
    await rig.refusal("POST", "/tasks/batch", {"items": [item | {"key": "same"} for item in items]}, 409)
    await rig.call("POST", "/tasks/batch", {"items": items})

    async def numbers(query):
        page = await rig.call("GET", f"/tasks?{query}")
        return [int(task["id"][-3:]) for task in page["items"]], page["next_cursor"]

    first, cursor = await numbers("limit=2")
    assert (first, await numbers(f"limit=2&cursor={cursor}")) == ([1, 2], ([3], None))
    assert await numbers("device=hall&view=active") == ([1, 3], None)
    assert await numbers("q=ATTIC 100%25&view=active") == ([2], None)
    assert await numbers("q=h_ll") == ([], None)
