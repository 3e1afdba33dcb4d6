import pytest

from tests.planning.support import cron, planned, programme, target

HOT = {"test": "compare", "property": "temperature", "operator": ">", "value": 30}


async def test_only_another_value_for_the_same_property_device_and_time_is_a_conflict(rig):
    hall, loft = await rig.device(), await rig.device("loft")
    await planned(rig, cron("0 9 * * 1-5"), target(20), hall)
    await planned(rig, cron("0 10 * * *"), target(20), hall, enabled=False)
    cases = [
        (cron("0 9 * * 5"), target(21), {}, "sets target_temperature of hall to 20°C at the same time, first on Fri"),
        (cron("0 9 13 * *"), target(21), {}, "2027-01-13"),
        (cron("0 10 * * *"), target(21), {"timezone": "Europe/Berlin"}, "timer-001"),
        ({"kind": "once", "at": "2027-02-01T09:00:00Z"}, target(21), {}, "2027-02-01"),
        (cron("0 9 * * *"), {"step": "if", "condition": HOT, "then": [target(21)]}, {}, "may set"),
        (cron("0 9 * * 0,6"), target(21), {}, None),
        (cron("1 9 * * *"), target(21), {}, None),
        (cron("0 10 * * *"), target(21), {}, None),
        (cron("0 9 * * *"), target(68, unit="°F"), {}, None),
        (cron("0 9 * * *"), {"step": "set", "property": "mode", "value": "eco"}, {}, None),
        (cron("0 9 * * *"), target(21, devices=[loft.id]), {"devices": [hall.id, loft.id]}, None),
    ]
    for schedule, step, more, expected in cases:
        body = {"schedule": schedule, "plan": {"steps": [step]}, "devices": [hall.id], **more}
        warnings = (await rig.call("POST", "/preview", body))["warnings"]
        assert [expected in warning for warning in warnings] == [True] if expected else not warnings, body


@pytest.mark.parametrize(("value", "warned"), [(22, False), (21, True)])
async def test_a_programme_is_compared_by_the_slot_of_that_time(rig, value, warned):
    hall = await rig.device()
    await programme(rig, hall)
    assert bool((await planned(rig, cron("0 17 * * 6"), target(value), hall))["warnings"]) == warned


async def test_items_of_one_batch_are_compared_with_each_other(rig):
    hall = await rig.device()
    items = [{"schedule": cron("0 9 * * *"), "plan": {"steps": [target(v)]}, "devices": [hall.id]} for v in (20, 21)]
    first, second = (await rig.call("POST", "/tasks/batch", {"items": items}))["items"]
    assert (first["warnings"], "An earlier item" in second["warnings"][0]) == ([], True)


async def test_another_agents_task_is_not_named(rig):
    hall = await rig.device()
    await rig.call("PUT", "/agents/tenant", {"devices": [hall.id]})
    await planned(rig, cron("0 9 * * *"), target(13), hall)
    (warning,) = (await planned(rig, cron("0 9 * * *"), target(21), hall, agent="tenant"))["warnings"]
    assert "another agent" in warning and "timer" not in warning and "13" not in warning


async def test_a_preview_refuses_a_pretended_reading_that_no_device_has(rig):
    body = {"plan": {"steps": [target(21)]}, "devices": [(await rig.device()).id], "state": {"temprature": 30}}
    assert "Did you mean 'temperature'?" in await rig.refusal("POST", "/preview", body)
