from tests.planning.support import cron, ended_runs, planned, programme, target, targets_sent

ECO = {"step": "set", "property": "mode", "value": "eco"}


async def miss(rig, at):
    await rig.jump_to(at)
    await rig.advance(3)


async def test_a_device_that_missed_a_slot_gets_it_on_its_return_even_after_a_restart(rig):
    hall, loft = await rig.device(), await rig.device("loft")
    slots = {"09:00": [ECO, target(17)], "17:00": [target(22)]}
    weekly = await programme(rig, hall, loft, slots=slots, timeout_seconds=2)
    hall.status("offline")
    await miss(rig, "2027-01-04T09:00:00Z")
    await miss(rig, "2027-01-04T17:00:00Z")
    await rig.restart()
    for device in (loft, hall):
        device.status("offline")
        device.status("online")
    sync = (await ended_runs(rig, weekly, 3))[2]
    assert (sync["trigger"], sync["status"], sync["cause"]["device"]) == ("sync", "succeeded", hall.id)
    assert hall.received == [{"mode": "eco"}, {"target_temperature": 22}]
    assert targets_sent(loft) == [17, 22]


async def test_a_return_sends_nothing_that_arrived_was_overtaken_or_is_too_late(rig):
    devices = arrived, overtaken, late, control = [await rig.device(name) for name in "abcd"]
    tasks = [
        await programme(rig, one, timeout_seconds=2, max_late_seconds=2 if one is late else None) for one in devices
    ]
    overtaken.behaviour = "silent"
    for device in (late, control):
        device.status("offline")
    await miss(rig, "2027-01-04T09:00:00Z")
    overtaken.behaviour = "obey"
    await rig.do("run", await planned(rig, {"kind": "manual"}, target(30), overtaken))
    await rig.restart()
    for device in devices:
        device.status("offline")
        device.status("online")
    await ended_runs(rig, tasks[3], 2)
    assert (await ended_runs(rig, tasks[2], 2))[1]["reason"] == "too_late"
    assert [targets_sent(device)[-1:] for device in devices] == [[17], [30], [], [17]]
    assert len(arrived.received) == 1


async def test_sync_sends_the_latest_plain_setting_of_each_property(rig):
    hall, loft = await rig.device(), await rig.device("loft")
    hot = {"test": "compare", "property": "temperature", "operator": ">", "value": 0}
    morning = await planned(rig, cron("0 9 * * *"), [ECO, target(19)], hall, loft)
    noon = await planned(rig, cron("0 12 * * *"), target(23), hall)
    skipped = await planned(rig, cron("0 13 * * *"), target(24), hall)
    await planned(rig, cron("0 7 * * *"), target(25), hall)
    await planned(rig, cron("0 14 * * *"), {"step": "if", "condition": hot, "then": [target(26)]}, hall)
    await planned(rig, cron("0 14 * * *"), {"step": "adjust", "property": "target_temperature", "by": 1}, hall)
    await planned(rig, cron("0 14 * * *"), target(27), hall, enabled=False)
    await rig.do("skip", skipped)
    await rig.restart(at="2027-01-04T15:00:00Z")
    hall.commands.clear()
    loft.commands.clear()

    shown = await rig.call("POST", "/devices/hall/sync?dry_run=true")
    assert [(one["task_id"], one["value"]) for one in shown["settings"]] == [(morning["id"], "eco"), (noon["id"], 23)]
    assert len((await rig.call("POST", "/devices/hall/sync"))["runs"]) == 2
    await rig.settle()
    assert (hall.received, loft.received) == ([{"mode": "eco"}, {"target_temperature": 23}], [])


async def test_sync_locks_but_never_unlocks(rig):
    door = await rig.device("door", "lock", locked=True)
    for line, locked in (("0 9 * * *", False), ("0 18 * * *", True)):
        await planned(rig, cron(line), {"step": "set", "property": "locked", "value": locked}, door)
    await rig.restart(at="2027-01-04T12:00:00Z")
    answer = await rig.call("POST", "/devices/door/sync")
    assert (answer["runs"], "never unlocks" in answer["left_out"][0]) == ([], True)
    await rig.restart(at="2027-01-04T19:00:00Z")
    await rig.call("POST", "/devices/door/sync")
    await rig.settle()
    assert door.received == [{"locked": True}] * 2


async def test_a_programme_is_copied_to_another_room_as_a_task_of_its_own(rig):
    hall, loft, lamp = await rig.device(), await rig.device("loft"), await rig.device("lamp", "switch", power=True)
    slots = {"09:00": [target(17, devices=[hall.id])], "17:00": [target(22, devices=[hall.id])]}
    weekly = await programme(rig, hall, slots=slots, timezone="Europe/London", on_failure="pause")
    copy = await rig.call("POST", f"/tasks/{weekly['id']}/copy", {"devices": ["loft"]})
    assert (copy["timezone"], copy["on_failure"], "hall" in copy["name"]) == ("Europe/London", "pause", False)
    assert "lamp" in await rig.refusal("POST", f"/tasks/{weekly['id']}/copy", {"devices": [lamp.id]})
    await rig.do("cancel", weekly)
    await rig.jump_to("2027-01-04T09:00:00Z")
    assert (targets_sent(hall), targets_sent(loft)) == ([], [17])


async def test_a_device_that_missed_the_end_of_a_holiday_gets_the_slot_on_its_return(rig):
    hall = await rig.device()
    weekly = await programme(rig, hall, timeout_seconds=2)
    await rig.call("POST", "/holidays", {"all": True})
    hall.status("offline")
    await rig.jump_to("2027-01-04T12:00:00Z")
    await rig.call("DELETE", "/holidays/holiday")
    await rig.advance(3)
    hall.status("online")
    await ended_runs(rig, weekly, 2)
    assert targets_sent(hall) == [17]


async def test_a_return_leaves_alone_what_a_person_has_set_since_the_slot(rig):
    hall, control = await rig.device(), await rig.device("control")
    weekly = await programme(rig, hall, control, timeout_seconds=2)
    hall.behaviour = control.behaviour = "silent"
    await miss(rig, "2027-01-04T09:00:00Z")
    hall.behaviour = control.behaviour = "obey"
    hall.report(target_temperature=23)
    await rig.advance(1)
    for device in (hall, control):
        device.status("offline")
        device.status("online")
    await ended_runs(rig, weekly, 2)
    assert (hall.state["target_temperature"], control.state["target_temperature"]) == (23, 17)


async def test_a_holiday_that_ends_during_a_stop_does_not_undo_what_was_due_later(rig):
    hall = await rig.device()
    weekly = await programme(rig, hall)
    await planned(rig, cron("0 12 * * *"), target(25), hall)
    await rig.call("POST", "/holidays", {"all": True, "until": "2027-01-05T10:00:00"})
    await rig.restart(at="2027-01-05T13:00:00Z")
    await ended_runs(rig, weekly, 1)
    assert targets_sent(hall) == [25]


async def test_a_holiday_that_ends_during_a_stop_applies_the_settings_of_earlier_slots_too(rig):
    hall = await rig.device()
    weekly = await programme(rig, hall, slots={"09:00": [ECO, target(17)], "17:00": [target(22)]})
    await rig.call("POST", "/holidays", {"all": True, "until": "2027-01-05T10:00:00"})
    await rig.restart(at="2027-01-05T18:00:00Z")
    await ended_runs(rig, weekly, 1)
    assert hall.received == [{"mode": "eco"}, {"target_temperature": 22}]


async def test_a_later_write_that_was_missed_too_does_not_supersede_the_slot(rig):
    hall = await rig.device()
    weekly = await programme(rig, hall, timeout_seconds=2)
    await planned(rig, cron("0 12 * * *"), target(25), hall, timeout_seconds=2)
    hall.status("offline")
    await miss(rig, "2027-01-04T09:00:00Z")
    await miss(rig, "2027-01-04T12:00:00Z")
    hall.status("online")
    await ended_runs(rig, weekly, 2)
    assert targets_sent(hall) == [17]
