"""Retargeting, replacing a device, and changing a DeviceSpec under tasks."""

import copy

from tests.fleet.support import create, label, ran
from tests.support.devices import THERMOSTAT
from tests.support.rig import outcomes

DAILY = "Every day at 7 AM, "


async def tagged(rig, name, product="thermostat", **state):
    device = await rig.device(name, product, **state)
    await label(rig, device, tags=["floor"])
    return device


async def recreate(rig, task, **body):
    answer = await rig.call("POST", f"/tasks/{task['id']}/recreate", body)
    await rig.settle()
    return answer


async def test_retargeting_covers_new_devices_keeps_the_rhythm_and_links_the_tasks(rig):
    first = await tagged(rig, "first")
    old = await create(rig, "Every 10 minutes, set 21°C", tags=["floor"], name="Warm", timeout_seconds=30)
    await rig.advance(700)
    later = [await tagged(rig, name) for name in ("second", "third")]
    assert (await rig.call("GET", "/tasks"))["items"][0]["coverage"] == "2 matching devices not covered"

    preview = await recreate(rig, old, dry_run=True)
    assert preview["tasks"][0]["added"] == [device.id for device in later]
    assert (await rig.current(old))["status"] == "scheduled"
    (new,) = (await recreate(rig, old, expect=preview["digest"]))["tasks"]
    await rig.restart(crash=True)
    await rig.advance(500)

    old, new = await rig.current(old), await rig.current(new)
    assert (old["status"], old["replaced_by"], new["replaces"]) == ("cancelled", new["id"], old["id"])
    assert (new["name"], new["timeout_seconds"], new["not_covered"]) == ("Warm", 30, 0)
    assert [run["due_at"] for run in await rig.runs(new)] == ["2027-01-04T08:20:00+00:00"]
    assert [len(device.commands) for device in (first, *later)] == [2, 1, 1]
    assert "already covers" in await rig.refusal("POST", f"/tasks/{new['id']}/recreate", {}, 409)


async def test_a_stale_preview_or_an_unfit_device_changes_nothing(rig):
    await tagged(rig, "first")
    task = await create(rig, DAILY + "set 21°C", tags=["floor"])
    await tagged(rig, "second")
    preview, path = await recreate(rig, task, dry_run=True), f"/tasks/{task['id']}/recreate"
    await tagged(rig, "third")
    assert "preview it again" in await rig.refusal("POST", path, {"expect": preview["digest"]}, 409)
    await tagged(rig, "kettle", "switch", power=False)
    assert "kettle" in await rig.refusal("POST", path, {})
    assert [task["status"] for task in (await rig.call("GET", "/tasks"))["items"]] == ["scheduled"]


async def test_a_paused_task_stays_paused_on_other_devices(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    task = await rig.task(DAILY + "set 21°C", hall, enabled=False)
    (new,) = (await recreate(rig, task, devices=["attic"], instruction="set 19°C"))["tasks"]
    await ran(rig, new)

    assert (await rig.current(new))["status"] == "paused"
    assert (new["removed"], hall.received, attic.received) == ([hall.id], [], [{"target_temperature": 19}])


async def test_a_successor_takes_the_name_tags_tasks_and_the_run_that_was_waiting(rig):
    broken, spare, other = [await rig.device(name) for name in ("broken", "spare", "other")]
    await label(rig, broken, name="Study", tags=["floor"], timezone="Europe/Berlin")
    waiting = await rig.task("In 1 minute, set 23°C", broken)
    await create(rig, DAILY + "if the temperature of Study is below 25°C, set other to 19°C")
    broken.status("offline")
    await rig.advance(70)
    answer = await rig.call("POST", "/devices/Study/replace", {"successor": "spare"})
    await rig.advance(1)
    broken.status("online", current_temperature=30)
    await rig.advance(1)

    assert (broken.received, spare.received) == ([], [{"target_temperature": 23}])
    assert [run["status"] for run in await rig.runs(waiting)] == ["skipped"]
    assert (await rig.current(answer["tasks"][0]))["status"] == "completed"
    assert outcomes(await ran(rig, answer["tasks"][1])) == ["confirmed"]
    assert other.received == [{"target_temperature": 19}]
    await rig.restart()
    study = await rig.call("GET", "/devices/Study")
    assert (study["id"], study["tags"], study["timezone"]) == (spare.id, ["floor"], "Europe/Berlin")
    assert (await rig.call("GET", f"/devices/{broken.id}"))["tags"] == []


async def test_one_task_that_cannot_move_stops_the_whole_replacement(rig):
    hall, kettle = await rig.device(), await rig.device("kettle", "switch", power=True)
    await rig.task(DAILY + "turn it off", hall)
    await rig.task(DAILY + "set 21°C", hall)
    detail = await rig.refusal("POST", "/devices/hall/replace", {"successor": kettle.id})

    assert "timer-002" in detail
    assert "timer-001" not in detail
    assert [task["status"] for task in (await rig.call("GET", "/tasks"))["items"]] == ["scheduled"] * 2
    assert (await rig.call("GET", "/devices/hall"))["id"] == hall.id
    await rig.refusal("POST", "/devices/nothing/replace", {"successor": kettle.id}, 404)


async def test_a_deleted_device_can_still_be_replaced_by_its_id(rig):
    gone, spare = await rig.device("gone"), await rig.device("spare")
    await rig.task(DAILY + "set 21°C", gone)
    await rig.call("DELETE", f"/devices/{gone.id}")
    (new,) = (await rig.call("POST", f"/devices/{gone.id}/replace", {"successor": "spare"}))["tasks"]
    assert (await rig.current(new))["scope"]["devices"] == [spare.id]


async def test_a_changed_spec_lists_exactly_the_tasks_that_then_fail(rig):
    hall = await rig.device()
    tasks = [await rig.task(DAILY + text, hall) for text in ("set 21°C", "set 33°C", "remind me to stretch")]
    spec = copy.deepcopy(THERMOSTAT)
    spec["properties"]["target_temperature"]["max"] = 30
    del spec["commands"]["notify"]
    preview = await rig.call("PUT", "/products/thermostat?dry_run=true", spec)
    assert [broken["task_id"] for broken in preview["breaks"]] == ["timer-002", "timer-003"]
    assert "outside the range" in preview["breaks"][0]["reason"]
    assert "notify" in (await rig.call("GET", "/products/thermostat"))["commands"]

    assert (await rig.call("PUT", "/products/thermostat", spec))["breaks"] == preview["breaks"]
    assert [(await ran(rig, task))["status"] for task in tasks] == ["succeeded", "failed", "failed"]


async def test_a_tag_in_the_sentence_is_remembered_too(rig):
    await tagged(rig, "first")
    task = await create(rig, DAILY + "set floor to 21°C")
    second = await tagged(rig, "second")
    assert (await rig.current(task))["coverage"] == "1 matching device not covered"
    await ran(rig, (await recreate(rig, task))["tasks"][0])
    assert second.received == [{"target_temperature": 21}]


async def test_a_given_plan_is_kept_whatever_its_label_says(rig):
    await tagged(rig, "first")
    plan = {"steps": [{"step": "set", "property": "target_temperature", "value": 17}]}
    body = {"instruction": "turn it off", "plan": plan, "when": "0 7 * * *", "tags": ["floor"]}
    task = await rig.call("POST", "/tasks", body)
    second = await tagged(rig, "second")
    await ran(rig, (await recreate(rig, task))["tasks"][0])
    assert second.received == [{"target_temperature": 17}]
