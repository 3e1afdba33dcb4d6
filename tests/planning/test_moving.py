import pytest

from tests.planning.support import cron, planned, target, targets_sent


def above(device, value):
    return {"test": "compare", "device": device.id, "property": "temperature", "operator": ">", "value": value}


@pytest.mark.parametrize("how", ["replace", "recreate"])
async def test_a_trigger_and_an_end_condition_follow_the_task_to_its_new_device(rig, how):
    old, new = await rig.device("old"), await rig.device("new")
    on_heat = await planned(rig, {"kind": "state", "condition": above(old, 30), "devices": [old.id]}, target(16), old)
    loop = await planned(rig, cron("* * * * *", until=above(old, 30)), target(25), old)
    if how == "replace":
        moved = (await rig.call("POST", "/devices/old/replace", {"successor": new.id}))["tasks"]
    else:
        answers = [await rig.call("POST", f"/tasks/{t['id']}/recreate", {"devices": [new.id]}) for t in (on_heat, loop)]
        moved = [answer["tasks"][0] for answer in answers]
    await rig.settle()
    old.report(current_temperature=35)
    await rig.advance(61)
    new.report(current_temperature=35)
    await rig.advance(60)
    assert (targets_sent(old), targets_sent(new)) == ([], [25, 16])
    assert (await rig.current(moved[1]))["status"] == "completed"


async def test_a_recreation_that_would_lose_the_watched_sensor_is_refused(rig):
    sensor, hall, loft = [await rig.device(name) for name in ("sensor", "hall", "loft")]
    task = await planned(rig, {"kind": "state", "condition": above(sensor, 30)}, target(16), sensor, hall)
    assert sensor.id in await rig.refusal("POST", f"/tasks/{task['id']}/recreate", {"devices": [loft.id]})


async def test_a_skip_and_a_holiday_pass_to_the_successor(rig):
    old, new = await rig.device("old"), await rig.device("new")
    await rig.do("skip", await planned(rig, cron("0 9 * * *"), target(21), old))
    await rig.call("POST", "/holidays", {"all": True, "until": "2027-01-04T08:30"})
    (moved,) = (await rig.call("POST", "/devices/old/replace", {"successor": new.id}))["tasks"]
    assert (await rig.call("DELETE", "/holidays/holiday"))["tasks"] == [moved["id"]]
    assert (await rig.current(moved))["skips_next"]


async def test_a_change_of_devices_points_to_retargeting(rig):
    task = await planned(rig, cron("0 9 * * *"), target(21), await rig.device())
    assert "retarget" in await rig.refusal("PATCH", f"/tasks/{task['id']}", {"devices": ["loft"]})
    await rig.call("PATCH", f"/tasks/{task['id']}", {"schedule": {"kind": "once", "at": "2027-02-01T09:00:00Z"}})
