"""A sentence becomes a stored task that commands a device on time."""

import json

from tests.support.clock import instant
from tests.support.rig import outcomes


async def test_a_delayed_setting_is_sent_on_time_and_confirmed(rig):
    hall = await rig.device()
    task = await rig.task("In 1 minute, set the current thermostat target temperature to 24°C.", hall)
    assert (task["id"], task["next_run_at"]) == ("timer-001", "2027-01-04T08:01:00+00:00")
    await rig.advance(59.9)
    assert hall.commands == []
    await rig.advance(0.1)

    (command,), (run,) = hall.commands, await rig.runs(task)
    assert (command["cmd"], command["params"]) == ("set_target_temperature", {"target_temperature": 24})
    assert command["metadata"] == {
        "productId": "thermostat",
        "taskId": task["id"],
        "runId": run["id"],
        "expiresAt": instant("2027-01-04T08:06:00+00:00"),
    }
    assert (run["status"], run["trigger"], outcomes(run)) == ("succeeded", "schedule", ["confirmed"])
    after = await rig.current(task)
    assert (after["status"], after["run_count"], after["next_run_at"]) == ("completed", 1, None)
    announced = [json.loads(body) for topic, body in rig.stage.heard if topic == "gateway/tasks/timer-001/runs"]
    assert [(one["id"], one["status"]) for one in announced] == [(run["id"], "succeeded")]


async def test_a_check_acts_only_when_its_condition_holds(rig):
    hall = await rig.device()
    text = "Every 5 minutes, check the current temperature. If it is above 30°C, set the target temperature to 24°C."
    task = await rig.task(text, hall)
    await rig.advance(300)
    hall.report(current_temperature=30.5)
    await rig.advance(300)

    assert [(run["status"], outcomes(run)) for run in await rig.runs(task)] == [
        ("succeeded", []),
        ("succeeded", ["confirmed"]),
    ]
    assert hall.received == [{"target_temperature": 24}]


async def test_a_daily_task_follows_its_own_zone(rig):
    hall = await rig.device()
    task = await rig.task("Every morning at 9 AM in Asia/Shanghai, switch the current thermostat to eco mode.", hall)
    assert (task["timezone"], task["next_run_at"]) == ("Asia/Shanghai", "2027-01-05T09:00:00+08:00")
    await rig.jump_to("2027-01-05T00:59:50+00:00")
    await rig.advance(10)

    assert hall.received == [{"mode": "eco"}]
    assert (await rig.current(task))["next_run_at"] == "2027-01-06T09:00:00+08:00"


async def test_a_reminder_reaches_the_display_and_its_answer_is_the_receipt(rig):
    hall = await rig.device()
    task = await rig.task("Tomorrow at 7:30, remind me to open the window.", hall)
    await rig.jump_to("2027-01-05T07:30:00+00:00")

    assert [(command["cmd"], command["params"]) for command in hall.commands] == [
        ("notify", {"text": "open the window"})
    ]
    assert outcomes((await rig.runs(task))[0]) == ["acknowledged"]


async def test_log_lines_carry_their_ids_page_and_outlive_a_restart(rig):
    task = await rig.task("Every 60 minutes, set the target temperature to 21°C", await rig.device())
    run = await rig.do("run", task)
    await rig.advance(1)
    await rig.do("pause", task)
    await rig.restart()

    lines, cursor = [], ""
    while cursor is not None:
        page = await rig.call("GET", f"/logs?task_id={task['id']}&limit=2&cursor={cursor}")
        lines, cursor = lines + page["items"], page["next_cursor"]
    events = ["task.paused", "run.finished", "action.finished", "run.started", "task.created"]
    assert [line["event"] for line in lines] == events
    assert {line["task_id"] for line in lines} == {task["id"]}
    assert {(line["run_id"], line["session_id"]) for line in lines[1:4]} == {(run["id"], run["session_id"])}
    assert lines[2]["device_id"] == "thermostat:hall"


async def test_a_reminder_whose_text_sounds_like_a_request_schedules_nothing(rig):
    hall = await rig.device()
    task = await rig.task('In 1 minute, remind me "in 1 minute, remind me to drink"', hall)
    await rig.advance(200)
    assert hall.received == [{"text": "in 1 minute, remind me to drink"}]
    assert [(one["id"], one["status"]) for one in (await rig.call("GET", "/tasks"))["items"]] == [
        (task["id"], "completed")
    ]
