"""Sun, days off and jitter, through the preview and a real run."""

from itertools import pairwise

import pytest

from tests.support.clock import instant

LONDON = {"latitude": 51.5074, "longitude": -0.1278}
DAILY = {"kind": "cron", "expression": "0 9 * * *"}


async def upcoming(rig, schedule, now="2027-01-04T08:00:00Z", **fields):
    return (await rig.call("POST", "/preview", {"schedule": schedule, "now": now, **fields}))["next"]


async def test_sunset_with_an_offset_on_chosen_days(rig):
    schedule = {"kind": "sun", "event": "sunset", "offset_seconds": -1800, "weekdays": [1], **LONDON}
    first, second = await upcoming(rig, schedule, "2027-06-20T00:00:00Z", timezone="Europe/London", count=2)
    # Almanacs give 21:21 for midsummer in London.
    assert abs(instant(first) - instant("2027-06-21T20:51:00+01:00")) < 120_000
    assert second.startswith("2027-06-28")


async def test_where_the_sun_does_not_rise_the_next_run_is_its_return(rig):
    tromso = {"kind": "sun", "event": "sunrise", "latitude": 69.65, "longitude": 18.96}
    assert "2027-01-14" <= (await upcoming(rig, tromso, "2026-12-10T00:00:00Z"))[0] < "2027-01-18"


async def test_a_sunset_that_crosses_midnight_loses_no_day(rig):
    reykjavik = {"kind": "sun", "event": "sunset", "latitude": 64.15, "longitude": -21.94}
    sunsets = [instant(text) for text in await upcoming(rig, reykjavik, "2027-06-01T00:00:00Z", count=45)]
    assert all(abs(later - earlier - 86_400_000) < 600_000 for earlier, later in pairwise(sunsets))


async def test_the_place_and_country_come_from_the_configuration_and_are_stored(rig):
    sunrise, workdays = {"kind": "sun", "event": "sunrise"}, DAILY | {"except_holidays": {}}
    assert "latitude" in await rig.refusal("POST", "/preview", {"schedule": sunrise})
    assert "country" in await rig.refusal("POST", "/preview", {"schedule": workdays})
    rig.settings |= LONDON | {"country": "DE", "region": "BY"}
    await rig.restart()
    assert [text[:10] for text in await upcoming(rig, workdays, count=3)] == ["2027-01-04", "2027-01-05", "2027-01-07"]
    hall = await rig.device()
    task = await rig.task("switch to eco mode", hall, schedule=sunrise)
    assert task["schedule"]["latitude"] == LONDON["latitude"]
    await rig.jump_to("2027-01-07T12:00:00Z")
    assert ([run["missed"] for run in await rig.runs(task)], len(hall.commands)) == ([3], 1)


@pytest.mark.parametrize(
    ("holidays", "words"),
    [({"country": "Germny"}, "Did you mean 'Germany'"), ({"country": "DE", "region": "Texas"}, "BY")],
)
async def test_an_unknown_country_or_region_is_refused(rig, holidays, words):
    assert words in await rig.refusal("POST", "/preview", {"schedule": DAILY | {"except_holidays": holidays}})


async def test_an_interval_keeps_its_phase_over_a_day_off(rig):
    schedule = {"kind": "interval", "seconds": 36_000, "except_dates": ["2027-01-05"]}
    assert [text[8:16] for text in await upcoming(rig, schedule, count=3)] == ["04T18:00", "06T00:00", "06T10:00"]


async def test_jitter_differs_from_day_to_day_and_runs_follow_the_preview(rig):
    task = await rig.task(
        "switch to eco mode", await rig.device(), schedule=DAILY | {"jitter_seconds": 900, "jitter_seed": 1}
    )
    planned = await upcoming(rig, task["schedule"])
    assert all("09:00:00" <= text[11:19] <= "09:15:00" for text in planned)
    assert len({text[11:19] for text in planned}) == len({text[:10] for text in planned}) == 5
    for moment in planned:
        await rig.jump_to(moment)
    assert [(run["due_at"], run["missed"]) for run in await rig.runs(task)] == [(moment, 0) for moment in planned]
    too_much = {"kind": "interval", "seconds": 300, "jitter_seconds": 300}
    assert "reorder" in await rig.refusal("POST", "/preview", {"schedule": too_much})
