import aiohttp
from icalendar import Calendar

from tests.planning.support import agenda, cron, planned, programme, target


def brief(entries):
    return [(e["at"][5:16], e["kind"], [write["value"] for write in e["writes"]]) for e in entries]


async def test_the_agenda_foretells_exactly_the_runs_that_then_happen(rig):
    hall = await rig.device()
    schedules = [
        cron("*/4 8 * * *"),
        cron("*/5 * * * *", count=2),
        cron("*/3 * * * *", jitter_seconds=60),
        {"kind": "interval", "seconds": 130, "count": 3},
        {"kind": "interval", "seconds": 200},
        {"kind": "once", "at": "2027-01-04T08:07:00Z"},
        {"kind": "manual"},
    ]
    tasks = [await planned(rig, schedule, target(15 + n), hall) for n, schedule in enumerate(schedules)]
    await rig.do("skip", tasks[1])
    await rig.call("POST", f"/tasks/{tasks[0]['id']}/pause", {"until": "2027-01-04T08:08"})
    await rig.call("POST", f"/tasks/{tasks[4]['id']}/pause", {"until": "2027-01-04T08:03"})
    end = "2027-01-04T08:16:30Z"
    foretold = await agenda(rig, end=end)
    for limit in (1, 2, 5):
        assert await agenda(rig, end=end, limit=limit) == foretold
    later = await agenda(rig, start="2027-01-04T08:06:00Z", end=end)
    assert later == [entry for entry in foretold if entry["at"] >= "2027-01-04T08:06"]

    for minute in ("03", "08"):
        await rig.advance_to(f"2027-01-04T08:{minute}:00Z")
        await rig.service.planning.resuming.resume_due()
    await rig.advance_to(end)
    runs = (await rig.call("GET", "/runs"))["items"]
    happened = sorted((r["due_at"], r["task_id"], "skip" if r["status"] == "skipped" else "run") for r in runs)
    assert len(happened) > 15
    assert [(e["at"], e["task_id"], e["kind"]) for e in foretold if e["kind"] != "resume"] == happened


async def test_a_programme_shows_each_slot_and_a_device_sees_only_its_own_part(rig):
    hall, loft = await rig.device(), await rig.device("loft")
    await programme(rig, hall)
    await planned(
        rig, cron("0 12 * * *"), [target(68, unit="°F", devices=[hall.id]), target(9, devices=[loft.id])], hall, loft
    )
    assert brief(await agenda(rig, device="hall", end="2027-01-05T08:00:00Z")) == [
        ("01-04T09:00", "run", [17]),
        ("01-04T12:00", "run", [20]),
        ("01-04T17:00", "run", [22]),
        ("01-05T06:30", "run", [21]),
    ]


async def test_conditional_relative_and_temporary_writes_are_marked(rig):
    hall = await rig.device()
    hot = {"test": "compare", "property": "temperature", "operator": ">", "value": 30}
    steps = [
        {"step": "if", "condition": hot, "then": [target(24)]},
        {"step": "adjust", "property": "target_temperature", "by": -2},
        {"step": "temporarily", "steps": [target(25)], "seconds": 600},
        {"step": "remind", "text": "Air the room"},
    ]
    await planned(rig, {"kind": "once", "at": "2027-01-04T09:00:00Z"}, steps, hall)
    (entry,) = await agenda(rig)
    assert [(w["value"], w["by"], w["for_seconds"], w["conditional"]) for w in entry["writes"]] == [
        (24, None, None, True),
        (None, -2, None, False),
        (25, None, 600, False),
    ]
    assert entry["commands"][0]["parameters"] == {"text": "Air the room"}


async def test_pending_follow_ups_and_retries_are_listed(rig):
    hall, loft = await rig.device(), await rig.device("loft")
    loft.behaviour = "refuse"
    boost = {"step": "temporarily", "steps": [target(25)], "seconds": 600}
    await rig.do("run", await planned(rig, {"kind": "manual"}, boost, hall))
    await rig.do(
        "run", await planned(rig, {"kind": "manual"}, target(9), loft, on_failure="retry", retry_after_seconds=60)
    )
    assert brief(await agenda(rig)) == [("01-04T08:01", "retry", [9]), ("01-04T08:10", "follow_up", [18])]
    assert [entry["kind"] for entry in await agenda(rig, device="loft")] == ["retry"]


async def test_a_period_that_is_backwards_or_too_long_is_refused(rig):
    assert "not after" in await rig.refusal("GET", "/agenda?start=2027-02-02T00:00:00Z&end=2027-02-01T00:00:00Z")
    assert "366 days" in await rig.refusal("GET", "/agenda?end=2029-01-01T00:00:00Z")
    assert "366 days" in await rig.refusal("GET", "/agenda?start=9999-12-31T00:00:00Z")
    assert await agenda(rig, cursor="999999999999999999.1.1") == []


async def test_the_feed_takes_its_own_revocable_token_in_the_address_and_no_other(rig):
    hall = await rig.device()
    await rig.call("PATCH", f"/devices/{hall.id}", {"name": "Hall; east, upper"})
    await rig.do("skip", await planned(rig, cron("0 9 * * *"), target(21), hall, timezone="Europe/Berlin"))
    made = await rig.call("POST", "/tokens", {"name": "phone", "kind": "calendar"})
    reader = await rig.call("POST", "/tokens", {"name": "wall", "kind": "read_only"})

    async def fetch(token):
        url = f"{rig.gateway.url}/api/v1/agenda.ics?days=3&token={token}"
        async with aiohttp.ClientSession() as client, client.get(url) as response:
            return response.status, await response.read()

    status, body = await fetch(made["token"])
    events = Calendar.from_ical(body).walk("VEVENT")
    assert [event.decoded("dtstart").isoformat() for event in events] == [
        "2027-01-05T08:00:00+00:00",
        "2027-01-06T08:00:00+00:00",
    ]
    assert [event["summary"].startswith("Skipped") for event in events] == [True, False]
    assert (status, events[0]["location"], len({event["uid"] for event in events})) == (200, "Hall; east, upper", 2)
    assert (await fetch(reader["token"]))[0] == 403
    await rig.call("DELETE", f"/tokens/{made['id']}")
    assert (await fetch(made["token"]))[0] == 401
