"""A sentence becomes a schedule and a plan. Interim: only the core forms, until the phrase grammar lands."""

import re
from datetime import timedelta

from gateway.domain.errors import NotUnderstood, Refused, quoted
from gateway.domain.plan import Compare, If, Plan, Remind, Set, Step
from gateway.domain.schedule import CronSchedule, Interval, Once, Schedule
from gateway.domain.time import Instant, to_datetime, zone_name
from gateway.language.understanding import Context, Understanding

_SECONDS = {"second": 1, "minute": 60, "hour": 3600}


def _split(text: str, now: Instant, timezone: str) -> tuple[Schedule | None, str | None, str]:
    named, schedule = None, None
    if m := re.search(r" in (\w+/\w+)", text):
        named, text = zone_name(m[1]), text.replace(m[0], "")
    today = to_datetime(now, named or timezone)
    found: Schedule | None = schedule
    if m := re.match(r"(?i)(in|every) (\d{1,6}) (second|minute|hour)s?", text):
        seconds = int(m[2]) * _SECONDS[m[3].lower()]
        found = Once(at=to_datetime(now + seconds * 1000)) if m[1].lower() == "in" else Interval(seconds=seconds)
    elif m := re.match(r"(?i)every (?:morning|day) at (1[0-2]|\d) ?([ap])m", text):
        found = CronSchedule(expression=f"0 {int(m[1]) % 12 + 12 * (m[2].lower() == 'p')} * * *")
    elif m := re.match(r"(?i)tomorrow at ([01]?\d):([0-5]\d)", text):
        found = Once(at=today.replace(hour=int(m[1]), minute=int(m[2]), second=0, microsecond=0) + timedelta(days=1))
    elif m := re.match(r"([\d*/,-]+ ){4}[\d*/,-]+", text):
        found = CronSchedule(expression=m[0])
    return found, named, text[m.end() if m else 0 :].strip(" ,.")


def _step(text: str) -> Step:
    if m := re.fullmatch(r"(?i)(?:check the current temperature\. )?if it is above (\d+)°C, (.+)", text):
        return If(condition=Compare(property="temperature", operator=">", value=int(m[1]), unit="°C"), then=(_step(m[2]),))
    if m := re.fullmatch(r"(?i)set (?:the )?(?:current thermostat )?(?:target )?(?:temperature )?(?:to )?([\d.]+) ?(°[CF])?", text):
        return Set(property="target_temperature", value=float(m[1]), unit=m[2])
    if m := re.fullmatch(r"(?i)switch (?:the current thermostat )?to (\w+) mode", text):
        return Set(property="mode", value=m[1])
    if m := re.fullmatch(r"(?i)turn (?:it )?(on|off)", text):
        return Set(property="power", value=m[1] == "on")
    if m := re.fullmatch(r"(?i)remind me to (.+)", text):
        return Remind(text=m[1])
    raise NotUnderstood(f"I did not understand {quoted(text)}.")


def understand(text: str, context: Context) -> Understanding:
    if not text.strip():
        raise Refused("The text is empty; say what to do and when.")
    schedule, named, rest = _split(text, context.now, context.timezone)
    return Understanding(schedule, named, rest, Plan(steps=(_step(rest),)) if rest else None, context.selected)


def understand_timing(text: str, now: Instant, timezone: str) -> tuple[Schedule | None, str | None]:
    return _split(text, now, timezone)[:2]
