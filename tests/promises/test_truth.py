"""Promises 11 to 14."""

import pytest

from tests.support.rig import eventually, outcomes

MANUAL = {"kind": "manual"}
SET = "set the target temperature to 21°C"
CHECK = "If the current temperature is above 30°C, set the target temperature to 24°C"


async def run_once(rig, instruction, *devices, wait=0, **fields):
    task = await rig.task(instruction, *devices, schedule=MANUAL, **fields)
    run = await rig.do("run", task)
    await rig.advance(wait)
    return await fetch(rig, run)


async def fetch(rig, run):
    await rig.settle()
    return await rig.call("GET", f"/runs/{run['id']}")


@pytest.mark.parametrize(
    ("behaviour", "outcome", "status"),
    [
        ("obey", "confirmed", "succeeded"),
        ("acknowledge", "acknowledged", "succeeded"),
        ("refuse", "rejected", "failed"),
        ("silent", "unanswered", "failed"),
    ],
)
async def test_the_outcome_is_what_the_device_did(rig, behaviour, outcome, status):
    hall = await rig.device(target_temperature=21)
    hall.behaviour = behaviour
    run = await run_once(rig, SET, hall, wait=10, timeout_seconds=10)
    assert (outcomes(run), run["status"]) == ([outcome], status)


async def test_another_devices_answer_and_a_wrong_id_prove_nothing(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    hall.behaviour = "silent"
    run = await run_once(rig, SET, hall, timeout_seconds=5)
    attic.answer(hall.commands[0])
    attic.report(target_temperature=21)
    hall.answer({"requestId": "another"})
    await rig.advance(5)
    assert outcomes(await fetch(rig, run)) == ["unanswered"]


async def test_a_lost_link_leaves_the_outcome_unknown_and_retained_state_proves_nothing(rig):
    hall = await rig.device()
    hall.behaviour = "silent"
    run = await run_once(rig, SET, hall, timeout_seconds=3)
    rig.broker.stop()
    await eventually(lambda: not rig.parts.hub.link.connected and not rig.stage.up.is_set())
    rig.broker.start()
    rig.retain_state(hall, target_temperature=21)  # before the gateway, in this thread, can reconnect
    await eventually(lambda: rig.parts.hub.link.connected and rig.stage.up.is_set())
    await rig.advance(30)
    assert (outcomes(await fetch(rig, run)), len(hall.commands)) == (["unknown"], 1)


@pytest.mark.parametrize(("delay", "outcome"), [(5, "confirmed"), (60, "acknowledged")])
async def test_state_soon_after_an_acknowledgement_raises_it(rig, delay, outcome):
    hall = await rig.device()
    hall.behaviour = "acknowledge"
    run = await run_once(rig, SET, hall, wait=delay)
    hall.report(target_temperature=21)
    assert outcomes(await fetch(rig, run)) == [outcome]
    assert (await rig.call("GET", f"/tasks/{run['task_id']}"))["run_count"] == 1


async def test_a_task_may_demand_confirmation(rig):
    hall = await rig.device()
    hall.behaviour = "acknowledge"
    run = await run_once(rig, SET, hall, wait=10, timeout_seconds=10, require_confirmed=True)
    assert (run["status"], run["reason"], outcomes(run)) == ("failed", "unconfirmed", ["acknowledged"])


@pytest.mark.parametrize(("share", "status"), [(0, "failed"), (0.19, "failed"), (0.2, "succeeded")])
async def test_a_fleet_task_may_allow_a_share_to_fail(rig, share, status):
    fleet = [await rig.device(f"room{number}") for number in range(5)]
    fleet[3].status("offline")
    run = await run_once(rig, SET, *fleet, wait=2, timeout_seconds=2, allowed_failure_share=share)
    assert (run["status"], run["result"]) == (status, "4 confirmed, 1 offline: thermostat:room3")


async def test_each_device_is_judged_alone_and_a_stale_reading_does_not_act(rig):
    old, patient = await rig.device("old", current_temperature=33), await rig.device("patient", current_temperature=33)
    await rig.call("PATCH", f"/devices/{patient.id}", {"stale_after_seconds": 7200})
    await rig.restart(at="2027-01-04T09:01:00+00:00")
    hot, cool = await rig.device("hot", current_temperature=31), await rig.device("cool", current_temperature=30)
    run = await run_once(rig, CHECK, old, patient, hot, cool)

    assert {action["device"]: action["outcome"] for action in run["actions"]} == {
        old.id: "not_sent",
        patient.id: "confirmed",
        hot.id: "confirmed",
    }
    assert (run["reason"], old.commands, cool.commands) == ("stale_reading", [], [])
    assert "61 min old" in run["error"]


async def test_a_retained_reading_has_no_age(rig):
    hall = await rig.device()
    await rig.stop()
    rig.retain_state(hall, current_temperature=33)
    await rig.start()
    run = await run_once(rig, CHECK, hall)
    assert (run["status"], run["reason"], hall.commands) == ("failed", "stale_reading", [])


@pytest.mark.parametrize(
    ("text", "devices", "words"),
    [
        ("In 5 minutes, set the target temperature to 90°C", ["hall"], ["90°C", "5°C to 35°C"]),
        ("In 5 minutes, set the target temperature to 21°C and frobnicate", ["hall"], ["frobnicate"]),
        ("In 5 minutes, " + SET, ["hal"], ["'hal'", "Did you mean 'hall'"]),
        ("In 5 minutes, " + SET, ["twin"], ["thermostat:a", "thermostat:b"]),
        ("In 5 minutes, set the thermostat to 21°C", [], ["hall"]),
        ("In 5 minutes, remind me to vent", ["plug"], ["plug", "notify"]),
        ("In 5 minutes, remind me to vent", [], ["no device"]),
        ("Every 30 seconds, " + SET, ["hall"], ["30 s", "60 s"]),
        (SET, ["hall"], ["When"]),
    ],
)
async def test_what_is_not_understood_in_full_is_refused_and_not_stored(rig, text, devices, words):
    await rig.device()
    await rig.device("plug", "switch", power=False)
    for name in "ab":
        await rig.call("PATCH", f"/devices/{(await rig.device(name)).id}", {"name": "twin"})
    detail = await rig.refusal("POST", "/tasks", {"text": text, "devices": devices})
    assert all(word in detail for word in words), detail
    assert (await rig.call("GET", "/tasks"))["items"] == []


async def test_units_are_converted_and_a_preview_sends_nothing(rig):
    hall = await rig.device()
    preview = await rig.call("POST", "/preview", {"text": "set the target temperature to 68°F", "devices": ["hall"]})
    assert preview["writes"] == [{"device": hall.id, "property": "target_temperature", "value": 20}]
    for reading, writes in ((31, 1), (29, 0)):
        body = {"instruction": CHECK, "devices": ["hall"], "state": {"current_temperature": reading}}
        assert len((await rig.call("POST", "/preview", body))["writes"]) == writes
    await rig.settle()
    assert hall.commands == []


async def test_only_a_device_with_a_steady_heartbeat_goes_offline_by_silence(rig):
    beating, quiet = await rig.device("beating"), await rig.device("quiet")
    for _ in range(3):
        beating.status("online")
        await rig.advance(30)
    await rig.advance(80)
    assert [(await rig.call("GET", f"/devices/{d.id}"))["online"] for d in (beating, quiet)] == [False, True]


async def test_an_acknowledgement_that_the_state_contradicts_says_so(rig):
    hall = await rig.device()
    hall.behaviour = "acknowledge"
    run = await run_once(rig, SET, hall)
    hall.report(target_temperature=20)
    assert "acknowledged (the device then reported target_temperature as '20" in (await fetch(rig, run))["result"]
