"""A weekly programme's schedule, and the settings that are in force at a time."""

from collections.abc import Iterable

from gateway.domain.plan import Plan, Programme, Set, Slot
from gateway.domain.time import Instant, to_datetime

_MINUTES_A_WEEK = 7 * 1440


def programme_of(plan: Plan) -> Programme | None:
    return plan.steps[0] if isinstance(plan.steps[0], Programme) else None


def starts(slot: Slot) -> list[int]:
    """In minutes after the midnight that begins Sunday."""
    return [day % 7 * 1440 + int(slot.at[:2]) * 60 + int(slot.at[3:]) for day in slot.weekdays]


def cron_lines(slots: Iterable[Slot]) -> tuple[str, ...]:
    days_at: dict[str, set[int]] = {}
    for slot in slots:
        days_at.setdefault(slot.at, set()).update(day % 7 for day in slot.weekdays)
    return tuple(
        f"{int(at[3:])} {int(at[:2])} * * {','.join(map(str, sorted(days)))}" for at, days in sorted(days_at.items())
    )


def steps_in_force(programme: Programme, now: Instant, timezone: str, missed: int = 0) -> tuple[Set, ...]:
    """The present slot's steps, after those of the `missed` slots before it that nothing since has replaced."""
    wall = to_datetime(now, timezone)
    minute = wall.isoweekday() % 7 * 1440 + wall.hour * 60 + wall.minute
    by_age = {(minute - start) % _MINUTES_A_WEEK: slot for slot in programme.slots for start in starts(slot)}
    present, *earlier = sorted(by_age)
    steps = by_age[present].steps
    for age in earlier[:missed]:
        replaced = {(step.devices, step.property) for step in steps}
        steps = (*(step for step in by_age[age].steps if (step.devices, step.property) not in replaced), *steps)
    return steps
