"""From "change timer-001 to ..." to an edit that changes only what was said."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time
from typing import Any, NamedTuple

from gateway.domain.errors import Refused, Unclear, quoted
from gateway.domain.occurrences import Recurring
from gateway.domain.plan import If, Plan, Temporarily, walk
from gateway.domain.schedule import Calendar, CronSchedule, Once, Schedule
from gateway.domain.time import Instant, to_datetime, to_instant, zone, zone_name
from gateway.domain.triggers import OnEvent, OnFolder, OnPresence, OnState
from gateway.language.management.answers import as_daily, completions
from gateway.language.readback import describe_schedule
from gateway.language.sentences import understand
from gateway.language.understanding import Context, Understanding
from gateway.language.words import Ambiguous
from gateway.service.agents import AgentDirectory
from gateway.service.chat.wording import SCHEDULE
from gateway.service.drafting import ONE_ZONE
from gateway.service.task_requests import TaskChange
from gateway.service.task_views import TaskView

_PROVISOS = ("until", "except_dates", "except_holidays", "jitter_seconds", "jitter_seed")


class Edit(NamedTuple):
    change: TaskChange
    doubt: str | None = None  # what would be lost that the user may not mean to lose


def edit_for(task: TaskView, words: str, directory: AgentDirectory, now: Instant) -> Edit:
    if task["schedule"] is None or task["scope"] is None or task["plan"] is None:
        raise Refused(f"Task {task['id']} is damaged; delete it and create it again.")
    old = SCHEDULE.validate_python(task["schedule"])
    if isinstance(old, Recurring) and old.count:
        old = old.model_copy(update={"count": task["runs_left"] or old.count})
    devices = [device for key in task["scope"]["devices"] if (device := directory.get(key))]
    context = Context(now, task["timezone"], devices, directory)
    if named_zone := _only_zone(words, context):
        return Edit(TaskChange(timezone=named_zone))
    if (clock := _time_of_day(words, context)) and (
        moved := _moved(old, clock[0], clock[1].timezone, task["timezone"])
    ):
        return Edit(TaskChange(schedule=moved, timezone=clock[1].timezone, **_policies(clock[1])))
    said = _understood(words, context, _usual_time(old, task["timezone"]))
    if said.schedule is None and said.plan is None and said.timezone is None:
        raise Unclear(f"What should change in {task['id']}? Give a time, a zone or an instruction.")
    losses = []
    if isinstance(old, Recurring) and isinstance(said.schedule, Once):
        once = describe_schedule(said.schedule, said.timezone or task["timezone"])
        losses.append(f"It would stop repeating, and run only this once: {once}.")
    elif said.schedule and isinstance(old, OnEvent | OnFolder | OnPresence | OnState):
        losses.append(f"That would replace its trigger, which is: {task['schedule_summary']}.")
    elif isinstance(old, Recurring) and isinstance(new := said.schedule, Recurring):
        # An end, a count or days off that were not mentioned stay.
        ends = {} if new.ends_at or new.count else {"ends_at": old.ends_at, "count": old.count}
        starts = old.starts_at if old.starts_at and to_instant(old.starts_at) > now else None
        kept = {name: getattr(old, name) for name in _PROVISOS if getattr(new, name) is None}
        said = replace(said, schedule=new.model_copy(update=kept | ends | {"starts_at": new.starts_at or starts}))
    if said.plan and _says_less(said.plan, Plan.model_validate(task["plan"])):
        losses.append(f"{quoted(said.instruction)} would replace the whole instruction, which is: {task['summary']}")
    instruction = (said.instruction if said.schedule else words) if said.plan else None
    change = TaskChange(instruction=instruction, schedule=said.schedule, timezone=said.timezone, **_policies(said))
    return Edit(change, " ".join(losses) or None)


def _policies(said: Understanding) -> dict[str, Any]:
    """Those that the words state. Raises Refused for local time, which no change can hold."""
    if said.local_time:
        raise Refused(ONE_ZONE)
    return dict(said.policies or {})


def _says_less(new: Plan, old: Plan) -> bool:
    """Fewer steps, or no longer a condition or an ending."""
    now, before = ([type(step) for step in walk(plan.steps)] for plan in (new, old))
    return len(now) < len(before) or any(kind in before and kind not in now for kind in (If, Temporarily))


def _understood(words: str, context: Context, usual: time | None) -> Understanding:
    """Days without a time, such as "weekends", keep the task's time."""
    try:
        return understand(words, context)
    except Ambiguous:
        raise
    except Unclear:
        for sentence in completions(words, f"{usual:%H:%M}") if usual else ():
            with suppress(Refused):
                said = understand(sentence, context)
                timezone = said.timezone or context.timezone
                if said.plan is None and said.schedule and _usual_time(said.schedule, timezone) == usual:
                    return said
        raise


def _only_zone(words: str, context: Context) -> str | None:
    with suppress(Refused):
        probe = time(13, 1)
        if (clock := _time_of_day(f"{probe:%H:%M} {words}", context)) and clock[0] == probe:
            return None if clock[1].policies else clock[1].timezone
    with suppress(Refused):
        return zone_name(words) if "/" in words else None
    return None


def _lines(schedule: Schedule) -> list[list[str]]:
    if isinstance(schedule, CronSchedule):
        return [schedule.expression.split()]
    return [line.split() for line in schedule.expressions] if isinstance(schedule, Calendar) else []


def _usual_time(schedule: Schedule, timezone: str) -> time | None:
    """The time of day of a schedule that has just one."""
    if isinstance(schedule, Once):
        return to_datetime(to_instant(schedule.at), timezone).time().replace(second=0, microsecond=0)
    times = {tuple(line[:2]) for line in _lines(schedule)}
    if len(times) != 1 or not "".join(fields := times.pop()).isdigit():
        return None
    return time(int(fields[1]), int(fields[0]))


def _time_of_day(words: str, context: Context) -> tuple[time, Understanding] | None:
    """The time and all that was said, if the words give no days and no instruction."""
    for sentence in as_daily(words):
        try:
            said = understand(sentence, context)
        except Ambiguous as question:
            added = len(sentence) - len(words)
            raise Ambiguous(str(question), {label: text[added:] for label, text in question.choices.items()}) from None
        except Refused:
            continue
        daily = said.schedule
        if said.plan is None and isinstance(daily, CronSchedule) and daily == CronSchedule(expression=daily.expression):
            minute, hour, *days = daily.expression.split()
            # "every day at 10" also fits, and is not just a time.
            if minute.isdigit() and hour.isdigit() and days == ["*"] * 3 and not _repeats(words, context):
                return time(int(hour), int(minute)), said
    return None


def _repeats(words: str, context: Context) -> bool:
    try:
        return isinstance(understand(words, context).schedule, Recurring)
    except Refused:
        return False


def _moved(old: Schedule, at: time, named_zone: str | None, old_zone: str) -> Schedule | None:
    """The same days at another time, for a schedule that has one time of day."""
    if isinstance(old, Once):
        day = to_datetime(to_instant(old.at), old_zone).date()
        return Once(at=datetime.combine(day, at, zone(named_zone or old_zone)))
    if _usual_time(old, old_zone) is None:
        return None
    moved = tuple(" ".join([str(at.minute), str(at.hour), *line[2:]]) for line in _lines(old))
    return old.model_copy(update={"expression": moved[0]} if isinstance(old, CronSchedule) else {"expressions": moved})
