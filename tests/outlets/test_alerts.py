import sqlite3
from contextlib import closing

from tests.support.rig import eventually

HEAT = {"step": "set", "property": "target_temperature", "value": 21}
EVERY_MINUTE = {"kind": "interval", "seconds": 60}


async def failing_task(rig, **fields):
    hall = await rig.device()
    hall.behaviour = "refuse"
    return hall, await rig.planned(HEAT, devices=[hall], **fields)


async def run(rig, task, seconds=120):
    await rig.do("run", task)
    await rig.told(seconds)


async def test_the_first_failure_and_the_recovery_are_told_once_each(rig, hook):
    hall, task = await failing_task(rig, name="Warm the hall")
    await run(rig, task)
    await run(rig, task)
    hall.behaviour = "obey"
    await run(rig, task)
    await run(rig, task)
    assert hook.titles == ["timer-001 failed", "timer-001 works again"]
    assert [alert["type"] for alert in hook.received] == ["failure", "success"]
    assert "Mon 08:00:00 timer-001 (Warm the hall): thermostat:hall" in hook.received[0]["message"]


async def test_a_fleet_tells_of_newly_failing_devices_even_within_its_allowed_share(rig, hook):
    devices = [await rig.device(name) for name in "abcd"]
    task = await rig.planned(HEAT, devices=devices, allowed_failure_share=0.5)
    for failing in ("a", "a", "ab", "b", ""):
        for device in devices:
            device.behaviour = "refuse" if device.name in failing else "acknowledge"
        await run(rig, task)
    assert hook.titles == [*["timer-001 has newly failing devices"] * 2, "timer-001 works again"]
    assert "thermostat:b" in hook.received[1]["message"]
    assert "thermostat:a" not in hook.received[1]["message"]


async def test_an_outage_is_one_message(rig, hook):
    hall = await rig.device()
    hall.behaviour = "refuse"
    step = {"step": "command", "command": "notify", "parameters": {"text": "x"}}
    body = {"plan": {"steps": [step]}, "devices": [hall.id]}
    times = [f"2027-01-04T08:01:{number % 10 * 2:02}+00:00" for number in range(300)]
    await rig.call("POST", "/tasks/batch", {"items": [body | {"schedule": {"kind": "once", "at": at}} for at in times]})
    await rig.told(59)
    for _ in range(6):
        await rig.told(4)
    await rig.told()
    assert hook.titles == ["300 task failures"]
    assert hook.received[0]["message"].endswith("And 290 more, which `gateway history` shows.")


async def test_repeated_skips_are_told_once(rig, hook):
    hall = await rig.device()
    await rig.planned(HEAT, devices=[hall], schedule=EVERY_MINUTE, max_late_seconds=1)
    for count in range(1, 6):
        rig.clock.pass_time(70_000 if count == 1 else 40_000)
        await rig.told()
        assert hook.titles == ["timer-001 keeps being skipped"] * (count >= 3)


async def test_a_skip_that_was_asked_for_is_no_news(rig, hook):
    hall = await rig.device()
    hall.status("offline")
    task = await rig.planned(HEAT, devices=[hall])
    for _ in range(4):
        for verb in ("run", "pause", "resume"):
            await rig.do(verb, task)
    await rig.told()
    assert [run["status"] for run in await rig.runs(task)] == ["skipped"] * 4
    assert hook.titles == []


async def test_a_pause_after_a_failure_is_told_and_a_persons_is_not(rig, hook):
    _, task = await failing_task(rig, on_failure="pause")
    await run(rig, task)
    assert hook.titles == ["timer-001 was paused; timer-001 failed"]
    await rig.do("resume", task)
    await rig.do("pause", task)
    await rig.told(120)
    assert len(hook.titles) == 1


async def test_a_task_that_is_set_aside_is_told_once(rig, hook):
    await rig.planned(HEAT, devices=[await rig.device()], schedule=EVERY_MINUTE)
    await rig.stop()
    with closing(sqlite3.connect(rig.folder / "data" / "gateway.db")) as database, database:
        database.execute("UPDATE tasks SET plan = '{'")
    await rig.start()
    await rig.told(200)
    await rig.restart()
    await rig.told(200)
    assert hook.titles == ["timer-001 was paused"]
    assert "damaged" in hook.received[0]["message"]


async def test_a_trigger_loop_is_told(rig, hook):
    lamp = await rig.device("lamp", "switch", power=False)
    for value in (True, False):
        condition = {"test": "compare", "property": "power", "operator": "==", "value": value}
        schedule = {"kind": "state", "condition": condition, "cooldown_seconds": 1}
        await rig.planned({"step": "set", "property": "power", "value": not value}, devices=[lamp], schedule=schedule)
    await rig.settle()
    lamp.report(power=True)
    await rig.advance(10)
    await rig.told()
    assert ["paused" in title for title in hook.titles] == [True]
    assert "loop" in hook.received[0]["message"]


async def test_a_lost_broker_is_told_once_across_a_restart_and_so_is_its_return(rig, hook, broker):
    broker.stop()
    await eventually(lambda: not rig.parts.hub.link.connected)
    await rig.told(20)
    assert hook.titles == []
    await rig.told(60)
    await rig.stop()
    await rig.start(connected=False)
    await rig.told(120)
    await rig.stop()
    broker.start()
    await rig.start()
    await rig.told(120)
    assert hook.titles == ["The broker is lost", "The broker is back"]


async def test_a_crash_before_the_alert_has_left_does_not_lose_it_and_one_after_does_not_repeat_it(rig, hook):
    _, task = await failing_task(rig)
    await run(rig, task, 0)
    assert hook.titles == []
    await rig.restart(crash=True)
    await rig.told()
    await rig.restart(crash=True)
    await run(rig, task)
    assert hook.titles == ["timer-001 failed"]


async def test_a_run_that_a_crash_cut_off_is_told_after_the_restart(rig, hook):
    hall, task = await failing_task(rig)
    hall.behaviour = "silent"
    await run(rig, task, 0)
    await rig.restart(crash=True)
    await rig.told()
    assert hook.titles == ["timer-001 failed"]
    assert "cut off" in hook.received[0]["message"]


async def test_what_happened_without_a_channel_is_not_told_later(rig, hook):
    channels = rig.settings.pop("channels")
    await rig.restart()
    _, task = await failing_task(rig, on_failure="pause")
    await rig.do("run", task)
    rig.settings["channels"] = channels
    await rig.restart()
    await rig.told(120)
    assert hook.titles == []
