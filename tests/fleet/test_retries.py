"""`only_failed` repeats what is safe to repeat, and nothing else."""

import pytest

from tests.fleet.support import ran
from tests.support.rig import outcomes

DAILY = "Every day at 7 AM, "


def path(task):
    return f"/tasks/{task['id']}/run?only_failed=true"


async def retry(rig, task, *devices):
    for device in devices:
        device.behaviour = "obey"
        device.commands.clear()
        device.status("online")
    await rig.settle()
    answer = await rig.call("POST", path(task))
    await rig.advance(1)
    return answer["left_out"], await rig.call("GET", f"/runs/{answer['id']}")


async def troubled(rig):
    fine, away, refusing, silent = devices = [await rig.device(name) for name in ("fine", "away", "refusing", "silent")]
    away.status("offline")
    refusing.behaviour, silent.behaviour = "refuse", "silent"
    await rig.settle()
    return fine, *devices[1:]


async def test_a_finished_one_shot_is_retried_for_every_unproved_setting(rig):
    devices = await troubled(rig)
    task = await rig.task("In 1 minute, set 21°C", *devices, timeout_seconds=10)
    await rig.advance(75)
    assert outcomes((await rig.runs(task))[0]) == ["confirmed", "not_sent", "rejected", "unanswered"]
    await rig.restart()
    left_out, run = await retry(rig, task, *devices)

    assert [len(device.commands) for device in devices] == [0, 1, 1, 1]
    assert (left_out, run["status"]) == ([], "succeeded")
    assert (await rig.current(task))["status"] == "completed"
    assert "No action failed" in await rig.refusal("POST", path(task), status=409)


@pytest.mark.parametrize("instruction", ["remind me to stretch", "raise the target temperature by 2 degrees"])
async def test_what_may_have_happened_is_not_repeated(rig, instruction):
    devices = await troubled(rig)
    task = await rig.task(DAILY + instruction, *devices, timeout_seconds=10)
    await ran(rig, task, 15)
    (left_out,), _ = await retry(rig, task, *devices)

    assert [len(device.commands) for device in devices] == [0, 1, 1, 0]
    assert "thermostat:silent" in left_out
    assert "may have happened" in left_out


async def test_a_condition_is_judged_afresh(rig):
    hot, cooled = [await rig.device(name, current_temperature=31) for name in ("hot", "cooled")]
    hot.behaviour = cooled.behaviour = "refuse"
    task = await rig.task(DAILY + "if the temperature is above 30°C, set the target to 24°C", hot, cooled)
    await ran(rig, task)
    cooled.report(current_temperature=22)
    await retry(rig, task, hot, cooled)

    assert (hot.received, cooled.received) == ([{"target_temperature": 24}], [])


async def test_a_retried_temporary_change_still_ends(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    task = await rig.task(DAILY + "set 25°C for 10 minutes", hall)
    await ran(rig, task)
    await retry(rig, task, hall)
    assert hall.state["target_temperature"] == 25
    await rig.advance(601)
    assert hall.state["target_temperature"] == 18


async def test_a_later_setting_is_not_undone(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    morning, evening = await rig.task(DAILY + "set 21°C", hall), await rig.task(DAILY + "set 16°C", hall)
    await ran(rig, morning)
    hall.behaviour = "obey"
    await ran(rig, evening)
    await rig.restart()

    assert "a later run of timer-002" in await rig.refusal("POST", path(morning), status=409)


async def test_it_needs_an_ended_run_of_the_same_instruction(rig):
    hall = await rig.device()
    hall.behaviour = "silent"
    task = await rig.task(DAILY + "set 21°C", hall, timeout_seconds=10)
    assert "not run yet" in await rig.refusal("POST", path(task), status=409)
    await ran(rig, task)
    assert "under way" in await rig.refusal("POST", path(task), status=409)
    await rig.advance(15)
    await rig.call("PATCH", f"/tasks/{task['id']}", {"instruction": "set 22°C"})
    assert "has changed" in await rig.refusal("POST", path(task), status=409)
    await rig.do("cancel", task)
    assert "cancelled" in await rig.refusal("POST", path(task), status=409)
