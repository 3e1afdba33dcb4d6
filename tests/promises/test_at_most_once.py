"""Promises 5 to 10."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.support.rig import eventually, outcomes

MANUAL = {"kind": "manual"}


def to(degrees):
    return f"set the target temperature to {degrees}°C"


async def daily(rig, device, at, instruction, **fields):
    hour, minute = at.split(":")
    return await rig.task(
        instruction, device, schedule={"kind": "cron", "expression": f"{minute} {hour} * * *"}, **fields
    )


def query(rig, sql):
    with closing(sqlite3.connect(rig.folder / "data" / "gateway.db")) as database:
        return database.execute(sql).fetchall()


async def test_a_run_is_on_disk_and_its_schedule_advanced_before_its_command_leaves(rig, monkeypatch):
    task = await daily(rig, await rig.device(), "8:01", to(21))
    assert query(rig, "SELECT count(*) FROM tasks") == [(1,)]
    link, seen = rig.parts.hub.link, []
    publish = link.publish

    def watched(topic, *args, **options):
        if topic.endswith("/commands"):
            seen.extend(query(rig, "SELECT runs.status, next_run_at - due_at FROM runs, tasks"))
        publish(topic, *args, **options)

    monkeypatch.setattr(link, "publish", watched)
    await rig.advance_to(task["next_run_at"])
    assert seen == [("running", 86_400_000)]


async def test_every_commit_is_synced(rig):
    pragmas = await rig.parts.database.write(
        lambda connection: [
            connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("synchronous", "journal_mode")
        ]
    )
    assert pragmas == [2, "wal"]


async def test_the_database_refuses_a_second_run_for_one_occurrence(rig):
    await daily(rig, await rig.device(), "8:01", to(21))
    await rig.advance(60)
    columns = "task_id, status, trigger, due_at, missed, occurrence, instruction, actions, transcript"
    with pytest.raises(sqlite3.IntegrityError, match="occurrence"):
        query(rig, f"INSERT INTO runs (id, {columns}) SELECT id + 1, {columns} FROM runs")


async def test_a_queued_run_folds_into_the_latest_occurrence(rig):
    hall = await rig.device()
    task = await rig.task("Every 10 minutes, " + to(21), hall)
    hall.status("offline")
    await rig.advance(601)
    assert [run["status"] for run in await rig.runs(task)] == ["queued"]
    await rig.restart(at="2027-01-04T08:31:00+00:00", crash=True)
    hall.status("online")
    await rig.settle()

    assert [(run["due_at"][11:16], run["missed"], run["status"]) for run in await rig.runs(task)] == [
        ("08:30", 2, "succeeded")
    ]
    assert len(hall.commands) == 1


async def test_a_run_past_its_lateness_limit_is_skipped_on_record(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    strict = await daily(rig, hall, "9:00", to(21), max_late_seconds=600)
    lenient = await daily(rig, attic, "9:00", to(21))
    await rig.restart(at="2027-01-04T23:00:00+00:00")

    assert [(run["status"], run["reason"]) for run in await rig.runs(strict)] == [("skipped", "too_late")]
    assert (len(hall.commands), len(attic.commands), lenient["max_late_seconds"]) == (0, 1, None)


async def test_a_door_is_not_unlocked_late_but_is_locked_late(rig):
    front, back = await rig.device("front", "lock", locked=True), await rig.device("back", "lock", locked=False)
    unlock, lock = await daily(rig, front, "9:00", "unlock the door"), await daily(rig, back, "9:00", "lock the door")
    assert (unlock["max_late_seconds"], lock["max_late_seconds"]) == (300, None)
    await rig.restart(at="2027-01-04T09:06:00+00:00")
    assert (front.received, back.received) == ([], [{"locked": True}])


async def test_after_downtime_a_room_ends_where_its_schedules_would_have_left_it(rig):
    hall = await rig.device()
    evening = await daily(rig, hall, "17:00", to(21))
    morning = await daily(rig, hall, "9:00", to(17) + " and switch to eco mode")
    noon = await daily(rig, hall, "12:00", to(19))
    await rig.restart(at="2027-01-04T18:00:00+00:00")

    assert hall.received == [{"mode": "eco"}, {"target_temperature": 21}]
    runs = [(await rig.runs(task))[0] for task in (morning, noon, evening)]
    assert [outcomes(run) for run in runs] == [["superseded", "confirmed"], ["superseded"], ["confirmed"]]
    assert {run["status"] for run in runs} == {"succeeded"}


async def test_ties_go_by_nominal_wall_time_and_then_by_task_id(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    await rig.jump_to("2027-03-28T00:59:00+00:00")
    for device, at, degrees in [(hall, "3:00", 23), (hall, "2:30", 22), (attic, "3:00", 16), (attic, "3:00", 15)]:
        await daily(rig, device, at, to(degrees), timezone="Europe/Berlin")
    await rig.advance(60)
    assert (hall.received, attic.received) == ([{"target_temperature": 23}], [{"target_temperature": 15}])


async def test_relative_writes_are_never_merged_and_build_on_each_other(rig):
    hall = await rig.device()
    hall.behaviour = "acknowledge"
    for at in ("8:10", "8:20"):
        await daily(rig, hall, at, "make it 2 degrees warmer")
    await rig.restart(at="2027-01-04T08:30:00+00:00")
    assert hall.received == [{"target_temperature": 20}, {"target_temperature": 22}]


async def test_a_run_queued_through_a_crash_does_not_undo_a_later_one(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    attic.status("offline")
    hall.status("offline")
    early = await rig.task(to(25), hall, attic, schedule=MANUAL)
    late = await rig.task(to(16), hall, schedule=MANUAL)
    await rig.do("run", early)
    await rig.advance(1)
    await rig.do("run", late)
    hall.status("online")
    await rig.settle()
    await rig.restart(crash=True)
    attic.status("online")
    await rig.settle()
    assert (hall.received, attic.received) == ([{"target_temperature": 16}], [{"target_temperature": 25}])


@pytest.mark.parametrize("crash", [True, False])
async def test_an_interrupted_run_fails_and_is_never_repeated(rig, crash):
    hall = await rig.device()
    hall.behaviour = "silent"
    task = await rig.task("Every 10 minutes, " + to(21), hall)
    await rig.advance(600)
    assert (await rig.current(task))["status"] == "running"
    await rig.restart(crash=crash)
    hall.behaviour = "obey"
    await rig.advance(600)

    first, second = await rig.runs(task)
    assert (first["status"], first["reason"], outcomes(first)) == ("failed", "interrupted", ["unknown"])
    assert [command["metadata"]["runId"] for command in hall.commands] == [first["id"], second["id"]]


async def test_a_stop_loses_no_run_that_had_not_started(rig):
    rig.settings["max_awaiting_replies"] = 1
    await rig.restart()
    first = await rig.device()
    devices = [first, *(rig.stage.device("thermostat", f"d{number}") for number in range(1500))]
    for device in devices:
        device.behaviour = "silent"
        device.status("online", mode="heat")
    await eventually(lambda: len(rig.parts.hub.registry.by_id) == len(devices))
    items = [{"text": "In 1 minute, remind me to air the room", "devices": [device.id]} for device in devices]
    for start in (0, 1000):
        await rig.call("POST", "/tasks/batch", {"items": items[start : start + 1000]})
    await rig.advance(59)
    rig.clock.pass_time(1000)
    await eventually(lambda: first.commands)
    rig.settings["max_awaiting_replies"] = 500
    for device in devices:
        device.behaviour = "obey"
    await rig.restart(crash=True)

    counts = dict(query(rig, "SELECT status, count(*) FROM runs GROUP BY status"))
    assert counts.keys() == {"failed", "succeeded"}
    assert counts["failed"] + counts["succeeded"] == len(devices)
    assert counts["failed"] <= 1000
    assert max(len(device.commands) for device in devices) == 1


async def test_a_run_waits_for_an_offline_device_and_shows_it(rig):
    hall = await rig.device()
    hall.status("offline")
    task = await rig.task("In 1 minute, " + to(21), hall)
    await rig.advance(200)
    (run,) = await rig.runs(task)
    assert (run["status"], run["waiting_for"], hall.commands) == ("queued", "hall to come online", [])
    hall.status("online")
    await rig.settle()
    assert outcomes((await rig.runs(task))[0]) == ["confirmed"]


async def test_nothing_is_published_for_a_run_that_timed_out(rig):
    hall = await rig.device()
    hall.status("offline")
    task = await rig.task("In 1 minute, " + to(21), hall, timeout_seconds=30)
    await rig.advance(90)
    (run,) = await rig.runs(task)
    assert (run["status"], run["reason"], outcomes(run)) == ("failed", "offline", ["not_sent"])
    hall.status("online")
    await rig.restart()
    await rig.advance(60)
    after = await rig.current(task)
    assert (hall.commands, after["status"]) == ([], "completed")
    assert "offline" in after["last_error"]


@pytest.mark.parametrize(("absence", "outcome"), [("offline", "not_sent"), ("silent", "unanswered")])
async def test_waiting_for_a_device_ends_at_the_next_occurrence_and_causes_no_skip(rig, absence, outcome):
    hall = await rig.device()
    task = await rig.task("Every minute, " + to(21), hall)
    hall.behaviour = "silent"
    if absence == "offline":
        hall.status("offline")
    await rig.advance(121)
    first, second = await rig.runs(task)
    assert (first["status"], outcomes(first), first["finished_at"]) == ("failed", [outcome], second["due_at"])
    assert second["finished_at"] is None


async def test_only_absolute_writes_are_resent_boundedly_and_with_the_same_id(rig):
    devices = [await rig.device(name) for name in ("absolute", "relative", "reminder")]
    for device, what in zip(devices, [to(21), "make it 1 degree warmer", "remind me to vent"], strict=True):
        device.behaviour = "silent"
        await rig.do("run", await rig.task(what, device, schedule=MANUAL))
        device.status("offline")
        device.status("online")
    await rig.advance(400)
    assert [len(device.commands) for device in devices] == [3, 1, 1]
    assert len({command["requestId"] for command in devices[0].commands}) == 1


async def test_resending_stops_when_someone_else_changes_the_value(rig):
    hall = await rig.device()
    hall.behaviour = "silent"
    await rig.do("run", await rig.task(to(21), hall, schedule=MANUAL))
    hall.report(target_temperature=25)
    await rig.advance(100)
    assert len(hall.commands) == 1


@pytest.mark.parametrize(("overlap", "second"), [("skip", "skipped"), ("parallel", "queued")])
async def test_a_task_still_at_work_skips_on_record_and_load_drops_nothing(rig, overlap, second):
    rig.settings["max_awaiting_replies"] = 1
    await rig.restart()
    devices = [await rig.device(f"room{number}") for number in range(70)]
    for device in devices:
        device.behaviour = "silent"
    task = await rig.task("Every minute, remind me to air the room", *devices, overlap=overlap, timeout_seconds=5)
    await rig.advance(120)
    assert (await rig.runs(task))[1]["status"] in (second, "running" if overlap == "parallel" else None)
    assert (await rig.current(task))["consecutive_skips"] == (overlap == "skip")
    await rig.advance(15)
    assert outcomes((await rig.runs(task))[0]) == ["unanswered"] * 70


async def test_a_dead_device_delays_no_other(rig):
    away, mute, fine = [await rig.device(name) for name in ("away", "mute", "fine")]
    away.status("offline")
    mute.behaviour = "silent"
    task = await rig.task(to(21) + " and switch to eco mode", away, mute, fine, schedule=MANUAL)
    await rig.do("run", task)
    assert fine.received == [{"target_temperature": 21}, {"mode": "eco"}]
    await rig.advance(1)
    assert (await rig.runs(task))[0]["waiting_for"] == "away to come online and an answer from mute"


async def test_a_relative_write_starts_from_the_newest_value_after_the_clock_went_back(rig):
    hall = await rig.device()
    await rig.do("run", await rig.task(to(21), hall, schedule=MANUAL))
    await rig.jump_to("2020-01-01T00:00:00+00:00")
    hall.report(target_temperature=16)
    await rig.do("run", await rig.task("make it 1 degree warmer", hall, schedule=MANUAL))
    assert hall.state["target_temperature"] == 17


async def test_a_stop_ends_although_the_broker_was_lost_in_the_middle_of_a_burst(rig):
    first = await rig.device()
    devices = [first, *(rig.stage.device("thermostat", f"d{number}") for number in range(1500))]
    for device in devices:
        device.behaviour = "silent"
        device.status("online", mode="heat")
    await eventually(lambda: len(rig.parts.hub.registry.by_id) == len(devices))
    items = [{"text": "In 1 minute, remind me to air the room", "devices": [device.id]} for device in devices]
    for start in (0, 1000):
        await rig.call("POST", "/tasks/batch", {"items": items[start : start + 1000]})
    await rig.advance(59)
    rig.clock.pass_time(1000)
    await eventually(lambda: sum(len(device.commands) for device in devices) == 500)
    await eventually(lambda: len(rig.parts.hub.delivery.ready) >= 500)
    rig.broker.stop()
    await eventually(lambda: not rig.parts.hub.link.connected)
    async with asyncio.timeout(10):
        await rig.stop()


async def test_a_crash_just_after_a_write_leaves_no_older_value_as_the_present_one(rig):
    hall = await rig.device(target_temperature=18)
    await rig.advance(5)
    warmer = await rig.task("make it 1 degree warmer", hall, schedule=MANUAL)
    await rig.do("run", await rig.task(to(25), hall, schedule=MANUAL))
    await rig.restart(crash=True)
    await rig.do("run", warmer)
    assert hall.received == [{"target_temperature": 25}, {"target_temperature": 26}]
