import pytest

from tests.task_files.changesets import actions, apply, export, stage, tasks

HEAT = {"key": "heat", "devices": "thermostat:hall", "when": "every 10 minutes", "instruction": "Set 21°C"}
ECO = HEAT | {"key": "eco", "when": "0 22 * * *", "instruction": "Switch to eco mode"}


@pytest.fixture
async def hall(rig):
    return await rig.device()


async def test_an_edit_keeps_the_id_and_the_rhythm_and_takes_effect(rig, hall):
    await apply(rig, [HEAT])
    await rig.advance(590)
    (change,) = (await apply(rig, [HEAT | {"instruction": "Set 23°C", "retries": 2}]))["changes"]
    assert (change["action"], change["id"]) == ("update", "timer-001")
    assert {"field": "retries", "old": "3", "new": "2"} in change["differences"]
    await rig.advance(10)
    assert hall.received == [{"target_temperature": 23}]
    assert len((await rig.call("GET", "/tasks?q=23"))["items"]) == 1
    assert "task.changed" in [line["event"] for line in (await rig.call("GET", "/logs?task_id=timer-001"))["items"]]


async def test_a_relative_time_counts_from_when_it_was_first_applied(rig, hall):
    await apply(rig, [HEAT | {"when": "in 2 minutes"}])
    await rig.advance(60)
    later = HEAT | {"when": "in 3 minutes"}
    assert await actions(rig, [later]) == [("update", "heat")]
    await rig.restart(at="2027-01-04T08:03:00Z")
    assert await actions(rig, [later]) == []
    await rig.advance(59)
    assert hall.received == []
    await rig.advance(30)
    assert await actions(rig, [later]) == await actions(rig, [later | {"name": "Renamed"}]) == []
    assert (len(hall.received), await tasks(rig)) == (1, [])
    assert await actions(rig, [HEAT]) == [("create", "heat")]


async def test_a_drawn_jitter_is_no_difference(rig, hall):
    entry = HEAT | {"when": None, "schedule": {"kind": "interval", "seconds": 3600, "jitter_seconds": 60}}
    await apply(rig, [entry])
    await rig.advance(5)
    assert await actions(rig, [entry]) == []


async def test_another_scope_is_a_replacement_that_takes_over_a_waiting_run(rig, hall):
    attic = await rig.device("attic")
    await apply(rig, [HEAT])
    hall.status("offline")
    await rig.advance(605)
    (change,) = (await apply(rig, [HEAT | {"devices": [attic.id]}]))["changes"]
    assert (change["action"], change["replaces"], change["id"]) == ("replace", "timer-001", "timer-002")
    assert change["differences"] == [{"field": "devices", "old": hall.id, "new": attic.id}]
    hall.status("online")
    await rig.settle()
    old, new = await tasks(rig, "all")
    assert (old["status"], new["key"], new["next_run_at"][11:19]) == ("cancelled", "heat", "08:20:00")
    assert (hall.received, attic.received) == ([], [{"target_temperature": 21}])


async def test_only_prune_removes_and_it_keeps_the_history(rig, hall):
    await apply(rig, [HEAT, ECO])
    await rig.advance(600)
    answer = await apply(rig, [ECO])
    assert (answer["changes"], answer["not_in_file"]) == ([], 1)
    assert await actions(rig, [ECO], prune=True) == [("remove", "heat")]
    await rig.advance(600)
    assert len(await rig.runs({"id": "timer-001"})) == 1
    assert await actions(rig, [HEAT, ECO]) == [("create", "heat")]


async def test_a_pause_stands_unless_the_file_says_otherwise(rig, hall):
    await apply(rig, [HEAT])
    await rig.do("pause", {"id": "timer-001"})
    await apply(rig, [HEAT | {"name": "Warm"}])
    assert (await tasks(rig))[0]["status"] == "paused"
    await apply(rig, [HEAT | {"enabled": "yes"}])
    await rig.advance(600)
    await apply(rig, [HEAT | {"enabled": "off"}])
    await rig.advance(600)
    assert len(await rig.runs({"id": "timer-001"})) == 1


async def test_a_pause_that_ends_by_itself_outlasts_a_replacement(rig, hall):
    attic = await rig.device("attic")
    await apply(rig, [HEAT])
    await rig.call("POST", "/tasks/timer-001/pause", {"until": "2027-01-04T08:01:00Z"})
    (entry,) = await export(rig)
    assert (entry["enabled"], await actions(rig, [entry])) == (True, [])
    await apply(rig, [entry | {"devices": [attic.id]}])
    assert (await tasks(rig))[0]["status"] == "paused"
    await rig.advance(120)
    assert (await tasks(rig))[0]["status"] == "scheduled"


async def test_every_mistake_is_named_with_its_place_and_nothing_changes(rig, hall):
    entries = [HEAT, HEAT, ECO | {"devices": "hal"}, {"key": "x"}, ECO | {"key": 5, "timzone": "UTC"}, "a sentence"]
    detail = await rig.refusal("POST", await stage(rig, entries) + "/apply")
    for part in ("Task 2: Task 1 has the key", "Task 3: ", "Task 4: What should", "'timezone'?", "Task 6: "):
        assert part in detail
    assert await tasks(rig, "all") == []


async def test_it_is_all_or_nothing_beyond_one_request(rig, hall):
    many = [HEAT | {"key": f"k{number}"} for number in range(1500)]
    detail = await rig.refusal("POST", await stage(rig, [*many, ECO | {"instruction": "Set 99°C"}]) + "/apply")
    assert detail.startswith("Task 1501: ")
    await apply(rig, [HEAT])
    path = await stage(rig, [HEAT | {"name": "Renamed"}, *many, ECO])
    await rig.task("Every hour, set 20°C", hall, key="eco")
    assert "meanwhile" in await rig.refusal("POST", f"{path}/apply", status=409)
    assert [(task["key"], task["name"] == "Renamed") for task in await tasks(rig, "all")] == [
        ("heat", False),
        ("eco", False),
    ]
    assert (await apply(rig, many))["counts"]["create"] == 1500


async def test_what_is_applied_is_what_was_shown(rig, hall):
    await apply(rig, [HEAT])
    path = await stage(rig, [], prune=True)
    await rig.call("GET", path)
    await rig.task("Every hour, set 20°C", hall)
    await rig.call("POST", f"{path}/apply")
    assert [task["id"] for task in await tasks(rig)] == ["timer-002"]
    await rig.refusal("POST", f"{path}/apply", status=404)

    path = await stage(rig, [], prune=True)
    await rig.call("GET", path)
    await rig.do("pause", {"id": "timer-002"})
    assert "timer-002 has changed" in await rig.refusal("POST", f"{path}/apply", status=409)


async def test_a_time_that_passes_before_the_confirmation_does_not_run_late(rig, hall):
    once, cron = [await stage(rig, [HEAT | {"when": when}]) for when in ("in 1 minute", "1 8 * * *")]
    await rig.advance(90)
    assert "in the past" in await rig.refusal("POST", f"{once}/apply", status=409)
    await rig.call("POST", f"{cron}/apply")
    assert (await tasks(rig))[0]["next_run_at"].startswith("2027-01-05T08:01")


async def test_a_schedule_does_not_change_under_a_run(rig, hall):
    hall.behaviour = "silent"
    await apply(rig, [HEAT])
    await rig.do("run", {"id": "timer-001"})
    path = await stage(rig, [ECO, HEAT | {"when": "every hour"}])
    assert "under way" in await rig.refusal("POST", f"{path}/apply", status=409)
    assert len(await tasks(rig)) == 1


async def test_rewording_beside_a_plan_warns_that_the_plan_decides(rig, hall):
    entry = HEAT | {"plan": {"steps": [{"step": "set", "property": "mode", "value": "off"}]}}
    await apply(rig, [entry])
    assert "`plan` decides" in (await apply(rig, [entry | {"instruction": "Set 5°C"}]))["warnings"][0]


async def test_local_time_is_a_task_for_each_zone(rig, hall):
    attic = await rig.device("attic")
    for device, zone in ((hall, "Asia/Tokyo"), (attic, "Europe/Paris")):
        await rig.call("PATCH", f"/devices/{device.id}", {"timezone": zone, "tags": ["all"]})
    entry = {"key": "nine", "text": "Every day at 9 AM local time, set 20°C", "tags": "all"}
    assert await actions(rig, [entry]) == [("create", "nine@Asia/Tokyo"), ("create", "nine@Europe/Paris")]
    assert await actions(rig, [entry], prune=True) == await actions(rig, await export(rig), prune=True) == []


async def test_a_row_without_a_key_goes_by_its_devices_and_its_time_however_they_are_written(rig, hall):
    def rows(*cells):
        return [{"devices": device, "when": when, "instruction": instruction} for device, when, instruction in cells]

    soon = ("hall", "in 5 minutes", "Set 20°C")
    await apply(rig, rows(("hall", "2027-06-01 08:00", "Set 21°C"), ("hall", "2027-06-01 08:00", "Turn off"), soon))
    await rig.advance(7)
    answer = await apply(rig, rows(soon, (hall.id, "1 Jun 2027 8:00:00", "Turn off")))
    assert [(change["action"], change["id"]) for change in answer["changes"]] == [("update", "timer-001")]
    assert answer["warnings"][0].startswith("Task 2: timer-002, which is not in the file, does the same")
