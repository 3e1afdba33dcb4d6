"""One sentence in local time, and a task for each zone."""

from tests.fleet.support import create, label

ZONES = {"berlin": "Europe/Berlin", "bonn": "Europe/Berlin", "tokyo": "Asia/Tokyo"}
BODY = {"text": "Every day at 7 AM local time, set 21°C", "tags": ["shop"]}


async def shop(rig, name, zone):
    device = await rig.device(name)
    await label(rig, device, tags=["shop"], timezone=zone)
    return device


async def test_the_batch_call_makes_one_task_per_zone_and_is_safe_to_repeat(rig):
    berlin, bonn, tokyo = [await shop(rig, *pair) for pair in ZONES.items()]
    assert "/tasks/batch" in await rig.refusal("POST", "/tasks", BODY)
    previews = (await rig.call("POST", "/preview/zones", BODY))["items"]
    made, again = [(await rig.call("POST", "/tasks/batch", {"items": [BODY | {"key": "k"}]}))["items"] for _ in "12"]

    assert [(task["next_run_at"], task["scope"]["devices"]) for task in made] == [
        ("2027-01-05T07:00:00+09:00", [tokyo.id]),
        ("2027-01-05T07:00:00+01:00", [berlin.id, bonn.id]),
    ]
    assert [preview["next"][0] for preview in previews] == [task["next_run_at"] for task in made]
    assert [task["id"] for task in again] == [task["id"] for task in made]
    await rig.jump_to("2027-01-05T07:00:00+09:00")
    assert [len(device.commands) for device in (berlin, bonn, tokyo)] == [0, 0, 1]
    await shop(rig, "osaka", "Asia/Tokyo")
    assert [(await rig.current(task))["not_covered"] for task in made] == [1, 0]


async def test_one_zone_needs_no_batch_and_a_device_without_one_is_named(rig):
    await shop(rig, "tokyo", "Asia/Tokyo")
    assert (await create(rig, BODY["text"], tags=["shop"]))["timezone"] == "Asia/Tokyo"
    await shop(rig, "nowhere", None)
    assert "'nowhere'" in await rig.refusal("POST", "/tasks/batch", {"items": [BODY]})


async def test_devices_that_the_sentence_names_each_keep_their_own_step(rig):
    await shop(rig, "boiler", "Europe/Berlin")
    await shop(rig, "cellar", "Asia/Tokyo")
    body = {"text": "Tomorrow at 7 AM local time, set boiler to 21°C and set cellar to 18°C"}
    previews = (await rig.call("POST", "/preview/zones", body))["items"]
    assert [(one["next"], [(write["device"], write["value"]) for write in one["writes"]]) for one in previews] == [
        (["2027-01-05T07:00:00+09:00"], [("thermostat:cellar", 18)]),
        (["2027-01-05T07:00:00+01:00"], [("thermostat:boiler", 21)]),
    ]


async def test_a_refusal_gives_the_item_as_it_was_sent(rig):
    for pair in ZONES.items():
        await shop(rig, *pair)
    assert "items[1]" in await rig.refusal("POST", "/tasks/batch", {"items": [BODY, {"text": "gibberish"}]})
    assert (await rig.call("GET", "/tasks"))["items"] == []
