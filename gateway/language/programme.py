"""A week of settings in one sentence: "Weekdays 21°C at 6:30 and 17 at 9; weekends 21 at 8 and 16 at 23"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from gateway.domain.errors import Unclear, quoted
from gateway.language.actions import read_actions
from gateway.language.bounds import BOUNDS
from gateway.language.clocks import clock_text, times_in_order
from gateway.language.cron_lines import kept_weekdays
from gateway.language.frames import Action, Week
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import SEPARATORS, place_of, trimmed
from gateway.language.when import DAY, Clock, When

_DAYS = {"weekdays", "not_weekdays", "repeats", "every"}
_LIMITS = BOUNDS - {"jitter"}


@dataclass
class _Slot:
    clocks: list[Clock] = field(default_factory=list)
    words: list[Phrase] = field(default_factory=list)
    days: When | None = None


def is_limit(phrase: Phrase) -> bool:
    """Whether a phrase is about the programme as a whole, as a zone or an end date is."""
    return "timing" in phrase and phrase.senses["timing"].said <= _LIMITS


def _role(phrase: Phrase) -> str:
    if "timing" not in phrase:
        return "gap" if phrase.any_of(*SEPARATORS, "colon") else "words"
    when: When = phrase.senses["timing"]
    if when.said == {"times"}:
        return "time"
    weekly = not when.every or (when.every.roughly in (DAY, 7 * DAY) and when.every.in_days)
    return "days" if when.said <= _DAYS and weekly else "other"


def read_week(phrases: Sequence[Phrase], language: Language) -> Week | None:
    """None unless the sentence is settings and times in turn, on days that repeat."""
    phrases = [phrase for phrase in phrases if not is_limit(phrase) and not phrase.any_of("courtesy", "policy")]
    roles = list(map(_role, phrases))
    turns = [role for role, _ in groupby(role for role in roles if role in ("time", "words"))]
    repeats = any(phrase.senses["timing"].recurs for phrase in phrases if "timing" in phrase)
    unfit = any(phrase.any_of("remind", "notify", "alarm", "agent", "message", "if", "unless") for phrase in phrases)
    if len(turns) < 4 or "other" in roles or not repeats or unfit:
        return None
    slots = _slots(phrases, roles, turns[0])
    if not slots:
        return None
    week, last = Week([]), None
    twenty_four = any(clock.hour > 12 and not clock.meridiem for slot in slots for clock in slot.clocks)
    for days, grouped in groupby(slots, key=lambda slot: slot.days):
        group, weekdays = list(grouped), _weekdays(days)
        times = iter(times_in_order([clock for slot in group for clock in slot.clocks], twenty_four=twenty_four))
        for slot in group:
            actions = read_actions(trimmed(slot.words), language, last.targets if last else ())
            for action in actions:
                _carry_on(action, last)
                last = action
            for time in (next(times) for _ in slot.clocks):
                week.slots.append(
                    (tuple(sorted((day + time // DAY) % 7 for day in weekdays)), clock_text(time), actions)
                )
    return week


def _slots(phrases: Sequence[Phrase], roles: Sequence[str], opener: str) -> list[_Slot]:
    """Days hold for the slots after them or, if the first come after a whole slot, for those before them."""
    slots, days, leading, previous = [_Slot()], None, None, ""
    for phrase, role in _with_days_joined(phrases, roles):
        slot = slots[-1]
        whole = bool(slot.clocks and trimmed(slot.words))
        if role == "days":
            leading, days = not whole if leading is None else leading, phrase.senses["timing"]
            if leading and whole and previous != "gap":
                raise Unclear(f"Which settings is {quoted(phrase.place.text)} for? Put the days before each group.")
            for each in slots if not leading else [] if whole else [slot]:
                each.days = days if leading else each.days or days
            slots += [_Slot(days=days if leading else None)] * whole
        elif role == "gap":
            slot.words += [replace(phrase, senses={"comma": ""}) if "colon" in phrase else phrase]
        else:
            if whole and role == opener:
                slots.append(slot := _Slot(days=days if leading else None))
            slot.clocks += phrase.senses["timing"].times if role == "time" else ()
            slot.words += [phrase] * (role == "words")
        previous = role
    slots = [slot for slot in slots if slot.clocks or trimmed(slot.words)]
    return slots if all(slot.clocks and trimmed(slot.words) for slot in slots) else []


def _with_days_joined(phrases: Sequence[Phrase], roles: Sequence[str]) -> Iterator[tuple[Phrase, str]]:
    """ "Every day" and "except Sunday" are one set of days."""
    for role, run in groupby(zip(phrases, roles, strict=True), key=lambda pair: pair[1]):
        together = [phrase for phrase, _ in run]
        if role != "days":
            yield from ((phrase, role) for phrase in together)
            continue
        days: When | None = When()
        for phrase in together:
            days = days and days.merged(phrase.senses["timing"])
        if not days:
            raise Unclear(f"The days in {quoted(place_of(together).text)} do not agree; which are meant?")
        yield replace(together[0], senses={"timing": days}), role


def _weekdays(days: When | None) -> set[int]:
    if not days or not ((named := kept_weekdays(days)) or (days.every and days.every.roughly == DAY)):
        raise Unclear("On which days does each setting hold? Put 'weekdays', 'weekends' or 'every day' before them.")
    return named or set(range(7))


def _carry_on(action: Action, last: Action | None) -> None:
    """In "70°F at 7, 62 at 22" the second number is like the first."""
    amount, earlier = action.values.get("amount"), last.values.get("amount") if last else None
    if last and amount and earlier and not (action.property or action.own) and amount.unit in (None, "°", earlier.unit):
        if action.targets == last.targets:
            action.property, action.own = last.property, last.own
        action.values["amount"] = amount._replace(unit=earlier.unit or amount.unit)
