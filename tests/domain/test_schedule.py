import json
import zoneinfo
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from itertools import islice, takewhile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.domain.errors import Refused
from gateway.domain.schedule import Calendar, CronSchedule, Interval, Stride
from gateway.domain.time import iso, to_instant, zone, zone_names
from tests.support.clock import instant

CASES = Path(__file__).parents[3] / "shared" / "schedule-cases.json"
MINUTE = timedelta(minutes=1)


def upcoming(schedule, after, timezone="UTC"):
    return schedule.upcoming(schedule.first(after, timezone), timezone)


def dates(schedule, count=4):
    return [iso(due)[:16] for due in islice(upcoming(schedule, instant("2027-01-04T08:00Z")), count)]


@pytest.mark.skipif(not CASES.exists(), reason="the shared samples are not beside the checkout")
def test_every_shared_case_holds():
    cases = json.loads(CASES.read_text())["cases"]
    assert cases
    for case in cases:
        schedule, timezone = CronSchedule(expression=case["cron"]), case["timezone"]
        if "error" in case:
            with pytest.raises(Refused):
                schedule.check(instant("2027-01-01T00:00Z"), timezone)
        else:
            found = list(islice(upcoming(schedule, instant(case["after"]), timezone), 4))
            assert found == [instant(text) for text in case["next"]], case["id"]


def clock_changes(rules):
    """The UTC midnights after which the offset changes within a day, for two years."""
    days = [datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=number) for number in range(731)]
    offsets = [day.astimezone(rules).utcoffset() for day in days]
    return [
        (day, before, after) for day, before, after in zip(days, offsets, offsets[1:], strict=False) if before != after
    ]


def walk(walls, matches, fixed):
    """The firings, found a minute at a time from the promise's own words."""
    highest = walls[0][1]
    for moment, wall in walls[1:]:
        if not fixed:
            if matches(wall):
                yield moment
        elif wall > highest:
            if any(matches(highest + MINUTE * step) for step in range(1, (wall - highest) // MINUTE + 1)):
                yield moment
            highest = wall


WALKED = [
    ("30 2 * * *", True, lambda wall: (wall.hour, wall.minute) == (2, 30)),
    ("0,15,45 0-3,23 * * *", True, lambda wall: wall.hour in (0, 1, 2, 3, 23) and wall.minute in (0, 15, 45)),
    ("30 0,23 * * 0,5", True, lambda wall: wall.hour in (0, 23) and wall.minute == 30 and wall.weekday() in (4, 6)),
    ("*/20 * * * *", False, lambda wall: wall.minute % 20 == 0),
    ("10 */2 * * 0", False, lambda wall: wall.minute == 10 and wall.hour % 2 == 0 and wall.weekday() == 6),
]


def test_cron_agrees_with_a_minute_walk_around_the_clock_changes_of_every_zone():
    walked = {}
    for name in zone_names().values():
        for day, before, after in clock_changes(rules := zone(name)):
            # Zones that change at the same hour between the same offsets have the same minutes.
            shape = (day, before, after, *((day + timedelta(hours=hour)).astimezone(rules).hour for hour in range(25)))
            if shape not in walked:
                moments = (day + MINUTE * step for step in range(-360, 1800))
                walls = [
                    (to_instant(moment), moment.astimezone(rules).replace(tzinfo=None, fold=0)) for moment in moments
                ]
                walked[shape] = walls[0][0], walls[-1][0], [list(walk(walls, rule, fixed)) for _, fixed, rule in WALKED]
            start, end, expectations = walked[shape]
            for (expression, _, _), expected in zip(WALKED, expectations, strict=True):
                found = takewhile(end.__ge__, upcoming(CronSchedule(expression=expression), start, name))
                assert list(found) == expected, (name, day, expression)
    assert len(walked) > 50


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from([CronSchedule(expression=line) for line, _, _ in WALKED] + [Interval(seconds=5000)]),
    st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "America/Nuuk"]),
    st.integers(instant("2027-03-20T00:00Z"), instant("2027-04-05T00:00Z")),
    st.integers(0, 12 * 86_400_000),
)
def test_counting_missed_occurrences_equals_stepping_through_them(schedule, timezone, start, downtime):
    due = schedule.first(start, timezone)
    stepped = list(takewhile((due + downtime).__ge__, schedule.upcoming(due, timezone)))
    latest = schedule.latest(due, due + downtime, timezone)
    assert latest[:3] == (stepped[-1], len(stepped) - 1, schedule.following(stepped[-1], timezone))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0 9-9 * * mon-mon", ["2027-01-04T09:00", "2027-01-11T09:00"]),
        ("0 9 * * fri-sun", ["2027-01-08T09:00", "2027-01-09T09:00", "2027-01-10T09:00", "2027-01-15T09:00"]),
        ("0 9 */2 * 1", ["2027-01-11T09:00", "2027-01-25T09:00"]),
        ("0 9 1,L * *", ["2027-01-31T09:00", "2027-02-01T09:00", "2027-02-28T09:00"]),
        ("0 9 * * L5,tue#2", ["2027-01-12T09:00", "2027-01-29T09:00"]),
        ("0 9 31 2 mon", ["2027-02-01T09:00"]),
        ("@daily", ["2027-01-05T00:00"]),
    ],
)
def test_odd_forms_have_their_plain_meaning(expression, expected):
    assert dates(CronSchedule(expression=expression), len(expected)) == expected


@pytest.mark.parametrize(
    "expression", ["*/90 * * * *", "R 9 * * *", "0 22-2 * * *", "0 9 ? * *", "0 9 * * ٣", "0 9,,1 * * *"]
)
def test_forms_with_no_plain_meaning_are_refused(expression):
    with pytest.raises(Refused, match="0 9 \\* \\* 1-5"):
        CronSchedule(expression=expression).check(0, "UTC")


def test_a_calendar_joins_lines_and_keeps_to_its_weeks_and_bounds():
    every_other_week = Stride(unit="week", count=2, anchor="2027-01-13")
    calendar = Calendar(expressions=("0 7 * * 1", "30 8 * * 0,1"), every=every_other_week, ends_at="2027-01-25T07:00Z")
    assert dates(calendar, 9) == ["2027-01-11T07:00", "2027-01-11T08:30", "2027-01-17T08:30", "2027-01-25T07:00"]


def test_zone_rules_come_from_the_package_and_not_the_system(tmp_path):
    (tmp_path / "Asia").mkdir()
    (tmp_path / "Asia" / "Tokyo").write_bytes(files("tzdata.zoneinfo").joinpath("UTC").read_bytes())
    zoneinfo.reset_tzpath([tmp_path])
    zoneinfo.ZoneInfo.clear_cache()
    try:
        assert datetime(2027, 1, 1, tzinfo=zone.__wrapped__("Asia/Tokyo")).utcoffset() == timedelta(hours=9)
    finally:
        zoneinfo.reset_tzpath()
