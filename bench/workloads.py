"""Tasks to create, each with the command that its device must then get."""

import random
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones, reset_tzpath

from bench import thermostats
from bench.checks import Expected

# Zone rules come from the tzdata package, as the gateway's do; the system's copy is often older.
reset_tzpath(())

SETPOINT = {"target_temperature": 21}
GAP_SECONDS = 0.047  # between lone tasks; not round, so that they meet every phase of the gateway's own timers

_INSTRUCTION = "Set the target temperature to 21°C"


class Workload(NamedTuple):
    tasks: list[dict[str, Any]]
    expected: dict[str, Expected]


def _once(due: float) -> dict[str, str]:
    return {"kind": "once", "at": datetime.fromtimestamp(due, UTC).isoformat()}


def _schedule(due: float, cron: bool, form: str = "{minute} {hour} * * *", zone: str = "UTC") -> dict[str, Any]:
    wall = datetime.fromtimestamp(due, ZoneInfo(zone))
    fields = {"minute": wall.minute, "hour": wall.hour, "day": wall.day, "month": wall.month}
    expression = form.format(**fields, weekday=wall.isoweekday() % 7, other=(wall.minute + 30) % 60)
    return {"schedule": {"kind": "cron", "expression": expression} if cron else _once(due), "timezone": zone}


def plain(devices: Iterable[int], due: float, *, cron: bool) -> Workload:
    """A separate task for each device."""
    task, numbers = {"instruction": _INSTRUCTION, **_schedule(due, cron)}, list(devices)
    return Workload(
        [task | {"devices": [thermostats.device_id(number)]} for number in numbers],
        dict.fromkeys(map(thermostats.name, numbers), Expected(due, SETPOINT)),
    )


def one_for_all(count: int, due: float) -> Workload:
    tasks, expected = plain(range(count), due, cron=False)
    return Workload([tasks[0] | {"devices": [task["devices"][0] for task in tasks]}], expected)


def spread(count: int, first_due: float) -> Workload:
    """One-shot tasks that come due one at a time."""
    each = [plain([number], round(first_due + number * GAP_SECONDS, 3), cron=False) for number in range(count)]
    return Workload([one.tasks[0] for one in each], {name: due for one in each for name, due in one.expected.items()})


def idle(count: int, devices: int) -> list[dict[str, Any]]:
    """Daily tasks at many times of day, none of them in the next two hours."""
    chance, now = random.Random(0), time.time()
    return [
        {
            "instruction": f"Set the target temperature to {chance.randint(16, 25)}°C",
            "devices": [thermostats.device_id(number % devices)],
            **_schedule(now + chance.uniform(2, 22) * 3600, cron=True),
        }
        for number in range(count)
    ]


_CRON_FORMS = (
    "{minute} {hour} * * *",
    "{minute} * * * *",
    "{minute},{other} * * * *",
    "{minute} {hour} * * {weekday}",
    "{minute} {hour} {day} * *",
    "{minute} {hour} {day} {month} *",
    "{minute} 0-23 * 1-12 *",
)


def mixed(count: int, due: float, *, cron: bool) -> Workload:
    """Seven forms of cron in every city's zone, with many values. Half have a condition, which holds."""
    chance, workload = random.Random(0), Workload([], {})
    zones = sorted(zone for zone in available_timezones() if zone.startswith(("Africa", "America", "Asia", "Europe")))
    for number in range(count):
        degrees, mode = chance.randrange(32, 52) / 2, chance.choice(["eco", "cool", "auto"])
        parameters: dict[str, Any]
        if chance.random() < 0.75:
            action, parameters = f"set the target temperature to {degrees:g}°C", {"target_temperature": degrees}
        else:
            action, parameters = f"switch to {mode} mode", {"mode": mode}
        if chance.random() < 0.5:
            threshold = chance.randrange(20, int(thermostats.ROOM_TEMPERATURE))
            action = f"Check the current temperature. If it is above {threshold}°C, {action}"
        timing = _schedule(due, cron, chance.choice(_CRON_FORMS), chance.choice(zones))
        workload.tasks.append({"instruction": action, "devices": [thermostats.device_id(number)], **timing})
        workload.expected[thermostats.name(number)] = Expected(due, parameters)
    return workload
