"""Tasks that devices set off."""

import pytest

SET = "set the target temperature to 24°C"
HOT = {"test": "compare", "property": "temperature", "operator": ">", "value": 30}


def when(condition=HOT, **fields):
    return {"kind": "state", "condition": condition, **fields}


def is_(name, value, device=None):
    return {"test": "compare", "property": name, "operator": "==", "value": value, "device": device}


async def report(rig, device, *temperatures):
    for temperature in temperatures:
        device.report(current_temperature=temperature)
        await rig.settle()


async def test_it_fires_on_the_edge_and_not_for_what_was_already_true(rig):
    hall = await rig.device(current_temperature=33)
    task = await rig.task(SET, hall, schedule=when(cooldown_seconds=0))
    await report(rig, hall, 34)
    assert hall.commands == []
    await report(rig, hall, 29, 31, 32)
    await rig.restart()
    await report(rig, hall, 33)

    (run,) = await rig.runs(task)
    assert (run["trigger"], run["status"], run["cause"]) == ("state", "succeeded", {"device": hall.id})
    await report(rig, hall, 20, 35)
    assert (len(hall.commands), (await rig.current(task))["status"]) == (2, "scheduled")


async def test_retained_state_sets_nothing_off(rig):
    hall = await rig.device()
    await rig.task(SET, hall, schedule=when())
    await rig.stop()
    rig.retain_state(hall, current_temperature=33)
    await rig.start()
    await rig.advance(5)
    assert hall.commands == []


@pytest.mark.parametrize("restart", [False, True])
async def test_it_must_stay_true_for_the_stated_time(rig, restart):
    hall = await rig.device()
    await rig.task(SET, hall, schedule=when(for_seconds=60))
    await report(rig, hall, 31)
    await rig.advance(50)
    await report(rig, hall, 29, 31)
    await rig.advance(50)
    if restart:
        await rig.restart()
    await rig.advance(9)
    assert hall.commands == []
    await rig.advance(1)
    assert len(hall.commands) == 1
    await rig.restart()
    await rig.advance(70)
    assert len(hall.commands) == 1


async def test_an_edge_in_the_cool_down_waits_for_its_end_if_it_is_still_true(rig):
    hall = await rig.device()
    await rig.task(SET, hall, schedule=when())
    await report(rig, hall, 31, 29, 31, 29, 31)
    await rig.advance(59)
    assert len(hall.commands) == 1
    await rig.advance(1)
    await report(rig, hall, 29, 31, 29)
    await rig.advance(100)
    assert len(hall.commands) == 2


@pytest.mark.parametrize(("acts_on", "others"), [("that_device", 0), ("all", 1)])
async def test_in_a_fleet_a_run_acts_on_the_device_that_set_it_off(rig, acts_on, others):
    hall, attic = await rig.device(), await rig.device("attic")
    await rig.task(SET, hall, attic, schedule=when(acts_on=acts_on))
    await report(rig, hall, 31)
    assert (len(hall.commands), len(attic.commands)) == (1, others)


async def test_devices_that_fire_together_each_get_their_run(rig):
    fleet = [await rig.device(f"room{number}") for number in range(5)]
    task = await rig.task(SET, *fleet, schedule=when())
    for device in fleet:
        device.report(current_temperature=31)
    await rig.settle()
    assert ([len(device.commands) for device in fleet], (await rig.current(task))["run_count"]) == ([1] * 5, 5)


async def test_an_event_fires_unless_the_task_is_paused(rig):
    hall = await rig.device()
    task = await rig.task(SET, hall, schedule={"kind": "event", "event": "overheat", "cooldown_seconds": 0})
    for verb in ("pause", "resume"):
        await rig.do(verb, task)
        hall.event("overheat", zone="A")
        await rig.settle()
    assert [run["cause"] for run in await rig.runs(task)] == [
        {"device": hall.id, "event": "overheat", "data": {"zone": "A"}}
    ]


async def test_being_offline_for_a_while_fires_once(rig):
    hall = await rig.device()
    plan = {"steps": [{"step": "notify", "text": "gone"}]}
    schedule = {"kind": "presence", "online": False, "for_seconds": 60}
    task = await rig.call("POST", "/tasks", {"plan": plan, "schedule": schedule, "devices": [hall.id]})
    for status, seconds in [("offline", 30), ("online", 40), ("offline", 200)]:
        hall.status(status)
        await rig.advance(seconds)
    assert [(run["due_at"][11:19], run["result"]) for run in await rig.runs(task)] == [("08:02:10", "gone")]


async def test_tasks_that_set_each_other_off_are_stopped_and_reported(rig):
    plug = await rig.device("plug", "switch", power=False)
    tasks = [
        await rig.task(f"turn it {word}", plug, schedule=when(is_("power", state), cooldown_seconds=1))
        for word, state in (("off", True), ("on", False))
    ]
    plug.report(power=True)
    await rig.advance(5)
    assert len(plug.commands) == 4
    for task in [await rig.current(task) for task in tasks]:
        assert task["status"] == "paused"
        assert "timer-001 -> timer-002 -> timer-001" in task["last_error"]


async def test_a_person_who_keeps_switching_is_no_loop(rig):
    plug = await rig.device("plug", "switch", power=False)
    task = await rig.task("turn it off", plug, schedule=when(is_("power", True), cooldown_seconds=0))
    for _ in range(5):
        plug.report(power=True)
        await rig.settle()
    assert (len(plug.commands), (await rig.current(task))["status"]) == (5, "scheduled")


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ({"kind": "event", "event": "overheet"}, "Did you mean 'overheat'"),
        (when(is_("brightness", 5)), "brightness"),
        (when(is_("mode", "off", "thermostat:attic")), "not among the task's devices"),
        ({"kind": "folder", "path": "/etc"}, "watch_roots"),
    ],
)
async def test_a_trigger_that_could_never_fire_is_refused_at_creation_and_at_update(rig, schedule, words):
    hall, _ = await rig.device(), await rig.device("attic")
    task = await rig.task(SET, hall, schedule=when())
    assert words in await rig.refusal(
        "POST", "/tasks", {"instruction": SET, "schedule": schedule, "devices": [hall.id]}
    )
    assert words in await rig.refusal("PATCH", f"/tasks/{task['id']}", {"schedule": schedule})


async def test_a_reading_that_hovers_is_no_loop_on_a_device_that_reports_its_whole_state(rig):
    hall = await rig.device()
    task = await rig.task(SET, hall, schedule=when())
    hall.report(current_temperature=31)
    await rig.settle()
    for _ in range(4):
        for temperature in (29, 31):
            hall.report(**hall.state | {"current_temperature": temperature})
            await rig.advance(1)
        await rig.advance(60)
    assert (await rig.current(task))["status"] == "scheduled"


@pytest.mark.parametrize("doubt", ["stale", "offline", "retained", "stopped for a day"])
async def test_a_wait_needs_a_live_reading_and_begins_with_the_next_one(rig, doubt):
    hall = await rig.device(current_temperature=33 if doubt in ("stale", "offline") else 20)
    if doubt == "stale":
        await rig.restart(at="2027-01-06T08:00:00Z")
    elif doubt == "offline":
        hall.status("offline")
        await rig.settle()
    task = await rig.task(SET, hall, schedule=when(for_seconds=20))
    if doubt == "retained":
        await rig.stop()
        rig.retain_state(hall, current_temperature=33)
        await rig.start()
    elif doubt == "stopped for a day":
        await report(rig, hall, 33)
        await rig.restart(at="2027-01-05T08:00:00Z")
    await rig.advance(25)
    assert await rig.runs(task) == []
    await rig.restart()
    hall.status("online", current_temperature=34)
    await rig.advance(20)
    assert len(hall.commands) == 1


async def test_each_device_cools_down_alone_also_after_a_restart(rig):
    hall, loft = await rig.device(), await rig.device("loft")
    await rig.task(SET, hall, loft, schedule={"kind": "event", "event": "overheat"})
    hall.event("overheat")
    await rig.advance(2)
    await rig.restart()
    for device in (hall, loft):
        device.event("overheat")
    await rig.settle()
    assert (len(hall.commands), len(loft.commands)) == (1, 1)


async def test_a_message_says_which_of_several_devices_set_it_off(rig):
    hall, loft = await rig.device(), await rig.device("loft")
    body = {"plan": {"steps": [{"step": "notify", "text": "Too hot"}]}, "devices": [hall.id, loft.id]}
    task = await rig.call("POST", "/tasks", body | {"schedule": {"kind": "event", "event": "overheat"}})
    await rig.settle()
    loft.event("overheat")
    await rig.settle()
    assert [run["result"] for run in await rig.runs(task)] == ["loft: Too hot"]
