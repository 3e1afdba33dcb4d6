"""What pages say of tasks and runs that are out of the ordinary, and whether the colours can be read."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gateway import console
from tests.console.visitor import DAILY
from tests.support.rig import TOKEN


async def read(visitor, path, **fields):
    status, text = await visitor.ask("GET", path, fields)
    assert status == 200, text
    return text


async def test_pages_tell_what_a_task_waits_for_and_lead_through_a_long_run(rig, visitor):
    await visitor.sign_in(token=TOKEN)
    assert "gateway simulate" in await read(visitor, "/new")
    hall = await rig.device()
    trigger = await rig.task("When the temperature goes above 28°C, set the mode to cool", hall)
    for path in ("/tasks", "/tasks/timer-001"):
        assert "On trigger" in await read(visitor, path)
    await rig.do("pause", trigger)
    assert "None while paused" in await read(visitor, "/tasks/timer-001")

    await rig.task(DAILY, hall)
    with closing(sqlite3.connect(rig.parts.database.path)) as connection, connection:
        connection.execute("UPDATE tasks SET plan = '{' WHERE id = 2")
    for path in ("/tasks", "/tasks/timer-002"):
        text = await read(visitor, path)
        assert "Damaged" in text
        assert "Today 09:00" not in text
        assert "Run now" not in text

    rooms = [rig.stage.device("thermostat", f"room{number}") for number in range(105)]
    for room in rooms:
        room.status("online", target_temperature=18)
    await rig.settle()
    path = "/runs/" + (await rig.do("run", await rig.task(DAILY, *rooms)))["id"]
    first, rest = await read(visitor, path), await read(visitor, path, start=100)
    assert f"{path}?start=100" in first
    assert "Show more" not in rest
    assert sorted(re.findall(r'/devices/(thermostat:room\d+)"', first + rest)) == sorted(room.id for room in rooms)
    assert (await visitor.ask("GET", path, {"start": "-1"}))[0] == 422

    await visitor.sign_in_as("read_only")
    assert "not write in them" in await read(visitor, "/chat")
    assert "cannot save" in await read(visitor, f"/devices/{hall.id}/programme")


def luminance(digits):
    full = digits if len(digits) == 6 else "".join(digit * 2 for digit in digits)
    parts = [byte / 255 for byte in bytes.fromhex(full)]
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("scheme", [0, 1], ids=["light", "dark"])
def test_colours_meet_wcag_aa(scheme):
    styles = "".join(path.read_text() for path in (Path(console.__file__).parent / "static").glob("*.css"))
    found = re.findall(r"(?:--([\w-]+)|\.([\w-]+) \{\s+fill): light-dark\(#(\w+), #(\w+)\)", styles)
    light = {name or band: luminance(both[scheme]) for name, band, *both in found}
    tones = ("accent", "good", "bad", "warn", "info")
    pairs = [(ink, back) for ink in ("ink", "muted", "heat", "edge", *tones) for back in ("ground", "card", "sunk")]
    pairs += [(tone, f"{tone}-soft") for tone in tones] + [("on-accent", "accent")]
    pairs += [("ink", band) for _, band, *_ in found if band]
    for ink, back in pairs:
        darker, lighter = sorted((light[ink], light[back]))
        assert (lighter + 0.05) / (darker + 0.05) >= (3 if ink == "edge" else 4.5), (ink, back)
