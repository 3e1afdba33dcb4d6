"""A heater is never left on."""

import pytest

from tests.support.rig import outcomes

ON, OFF = {"power": True}, {"power": False}


async def start(rig, text, device, **fields):
    task = await rig.task(text, device, schedule={"kind": "manual"}, **fields)
    await rig.do("run", task)
    return task


@pytest.mark.parametrize("upset", ["nothing", "crash", "pause", "cancel", "clock back"])
async def test_the_ending_comes_whatever_happens_meanwhile(rig, upset):
    heater = await rig.device("heater", "switch", power=False)
    task = await start(rig, "turn it on for 2 minutes", heater)
    assert [one["due_at"] for one in (await rig.current(task))["follow_ups"]] == ["2027-01-04T08:02:00+00:00"]
    if upset == "crash":
        await rig.restart(crash=True)
    elif upset == "clock back":
        await rig.jump_to("2020-01-01T00:00:00+00:00")
    elif upset != "nothing":
        await rig.do(upset, task)
    await rig.advance(119)
    assert upset == "clock back" or heater.received == [ON]
    await rig.advance(1)
    assert (heater.received, (await rig.current(task))["follow_ups"]) == ([ON, OFF], [])


async def test_the_ending_is_on_disk_before_the_first_command_is_answered(rig):
    heater = await rig.device("heater", "switch", power=False)
    heater.behaviour = "silent"
    await start(rig, "turn it on for 2 minutes", heater)
    heater.behaviour = "obey"
    await rig.restart(at="2027-01-05T00:00:00+00:00", crash=True)
    assert heater.received == [ON, OFF]


@pytest.mark.parametrize("trouble", ["offline", "silent", "refuse"])
async def test_the_ending_stays_pending_until_it_is_proved(rig, trouble):
    heater = await rig.device("heater", "switch", power=False)
    task = await start(rig, "turn it on for 1 minute", heater, timeout_seconds=10)
    heater.behaviour = trouble
    if trouble == "offline":
        heater.status("offline")
    await rig.advance(145)
    await rig.restart(crash=True)
    pending = await rig.current(task)
    assert pending["follow_ups"]
    assert pending["last_error"]
    heater.behaviour = "obey"
    heater.status("online")
    await rig.advance(45)
    assert (heater.state["power"], (await rig.current(task))["follow_ups"]) == (False, [])


async def test_back_means_the_value_before_the_first_of_two_boosts(rig):
    hall = await rig.device(target_temperature=18)
    first = await start(rig, "set the target temperature to 22°C for 2 minutes, then back", hall)
    await rig.advance(60)
    await start(rig, "set the target temperature to 24°C for 2 minutes, then back", hall)
    await rig.advance(120)
    assert [params["target_temperature"] for params in hall.received] == [22, 24, 18]
    assert outcomes((await rig.runs(first))[1]) == ["superseded"]


async def test_a_later_write_that_failed_does_not_supersede_the_ending(rig):
    heater = await rig.device("heater", "switch", power=False)
    await start(rig, "turn it on for 2 minutes", heater)
    heater.status("offline")
    await rig.advance(1)
    await start(rig, "turn it off", heater, timeout_seconds=5)
    await rig.advance(150)
    heater.status("online")
    await rig.settle()
    assert heater.received == [ON, OFF]


async def test_deleting_the_task_needs_the_ending_dropped_explicitly(rig):
    heater = await rig.device("heater", "switch", power=False)
    task = await start(rig, "turn it on for 1 minute", heater)
    assert "drop_follow_ups" in await rig.refusal("DELETE", f"/tasks/{task['id']}", status=409)
    await rig.call("DELETE", f"/tasks/{task['id']}?drop_follow_ups=true")
    await rig.advance(70)
    assert heater.received == [ON]


async def test_an_unanswered_beginning_is_not_resent_after_its_ending(rig):
    heater = await rig.device("heater", "switch", power=False)
    heater.behaviour = "silent"
    await start(rig, "turn it on for 30 seconds", heater)
    await rig.advance(29)
    heater.behaviour = "obey"
    await rig.advance(60)
    assert heater.received == [ON, ON, OFF]


async def test_back_does_not_mean_a_boost_that_is_still_queued(rig):
    hall = await rig.device(target_temperature=18)
    hall.status("offline")
    for degrees in (22, 24):
        await start(rig, f"set the target temperature to {degrees}°C for 2 minutes, then back", hall)
        await rig.advance(1)
    hall.status("online")
    await rig.advance(130)
    assert [params["target_temperature"] for params in hall.received] == [24, 18]


async def test_after_downtime_back_means_what_the_schedules_would_have_left(rig):
    hall = await rig.device(target_temperature=18)
    await start(rig, "set the target temperature to 22°C for 2 minutes, then back", hall)
    await rig.task("In 10 minutes, set the target temperature to 20°C", hall)
    await rig.task("In 30 minutes, set the target temperature to 24°C for 2 minutes, then back", hall)
    await rig.restart(at="2027-01-04T08:31:00+00:00")
    await rig.advance(130)
    assert hall.state["target_temperature"] == 20


async def test_a_refused_ending_keeps_its_pace_after_the_clock_went_back(rig):
    heater = await rig.device("heater", "switch", power=False)
    await start(rig, "turn it on for 2 minutes", heater)
    heater.behaviour = "refuse"
    take = heater.take

    def relent(command):
        heater.behaviour = "obey" if len(heater.commands) > 20 else "refuse"
        take(command)

    heater.take = relent
    await rig.jump_to("2027-01-04T07:00:00+00:00")
    await rig.advance(40)
    assert heater.received == [ON, OFF, OFF]


async def test_a_superseded_write_does_not_supersede_the_ending_after_a_restart(rig):
    heater, away = await rig.device("heater", "switch", power=False), await rig.device("away")
    await start(rig, "turn it on for 2 minutes", heater)
    for device in (heater, away):
        device.status("offline")
    await rig.advance(1)
    await start(rig, "switch to eco mode", away)
    for _ in range(2):
        await rig.advance(1)
        await start(rig, "turn it off", heater, timeout_seconds=5)
    await rig.advance(10)
    await rig.restart()
    heater.status("online")
    await rig.advance(120)
    assert heater.received == [ON, OFF]


async def test_an_ending_that_is_tried_again_after_a_restart_does_not_undo_a_later_write(rig):
    hall = await rig.device(target_temperature=18)
    await start(rig, "set the target temperature to 22°C for 1 minute, then back", hall)
    hall.behaviour = "silent"
    await rig.advance(65)
    hall.behaviour = "obey"
    await start(rig, "set the target temperature to 21°C", hall)
    await rig.restart()
    await rig.advance(40)
    assert hall.state["target_temperature"] == 21


async def test_an_acknowledged_ending_is_no_failure_of_a_task_that_demands_confirmation(rig):
    heater = await rig.device("heater", "switch", power=False)
    task = await start(rig, "turn it on for 1 minute", heater, require_confirmed=True, on_failure="pause")
    heater.behaviour = "acknowledge"
    await rig.advance(61)
    heater.report(power=False)
    await rig.settle()
    after = await rig.current(task)
    assert (after["status"], after["last_error"]) == ("scheduled", None)


async def refused_ending_beside_a_dead_device(rig):
    hall, den = await rig.device(target_temperature=18), await rig.device("den")
    task = await rig.task("set 30°C for 1 minute, then back", hall, den, schedule={"kind": "manual"})
    await rig.do("run", task)
    hall.behaviour, den.behaviour = "refuse", "silent"
    await rig.advance(65)
    hall.behaviour = "obey"
    return hall


async def test_back_does_not_mean_a_boost_whose_ending_was_refused(rig):
    hall = await refused_ending_beside_a_dead_device(rig)
    await start(rig, "set 25°C for 1 minute, then back", hall)
    await rig.advance(400)
    assert hall.state["target_temperature"] == 18


async def test_a_refused_ending_does_not_undo_a_later_write_after_a_restart(rig):
    hall = await refused_ending_beside_a_dead_device(rig)
    await start(rig, "set 21°C", hall)
    await rig.restart()
    await rig.advance(40)
    assert hall.state["target_temperature"] == 21


@pytest.mark.parametrize("crash", [False, True])
async def test_an_acknowledged_ending_is_remembered_through_a_restart(rig, crash):
    hall = await rig.device(target_temperature=18)
    task = await start(rig, "set 30°C for 1 minute, then back", hall)
    hall.behaviour = "acknowledge"
    await rig.advance(65)
    await rig.parts.hub.saver.save_all()
    await rig.restart(crash=crash)
    await rig.do("run", task)
    await rig.advance(65)
    assert [params["target_temperature"] for params in hall.received] == [30, 18, 30, 18]


@pytest.mark.parametrize("trouble", ["silent", "refuse"])
async def test_the_endings_of_a_recurring_task_do_not_pile_up(rig, trouble):
    heater = await rig.device("heater", "switch", power=False)
    heater.behaviour = trouble
    task = await rig.task("Every minute, turn it on for 10 seconds", heater)
    await rig.advance(375)
    assert len((await rig.current(task))["follow_ups"]) == 1
    await rig.do("pause", task)
    heater.behaviour = "obey"
    await rig.advance(45)
    assert (heater.received[-1], (await rig.current(task))["follow_ups"]) == (OFF, [])


async def test_a_refused_write_does_not_hide_the_acknowledged_one_before_it(rig):
    hall = await rig.device(target_temperature=30)
    for hall.behaviour, text in (
        ("acknowledge", "set 18°C"),
        ("refuse", "set 20°C"),
        ("obey", "make it 1 degree warmer"),
    ):
        await rig.advance(1)
        await start(rig, text, hall)
    assert hall.state["target_temperature"] == 19
