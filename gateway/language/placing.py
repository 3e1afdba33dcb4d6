"""Which part of a sentence each timing phrase is for."""

from collections.abc import Sequence
from dataclasses import replace

from gateway.domain.errors import Unclear, quoted
from gateway.language.clocks import clock_text
from gateway.language.frames import Action, Branch, Frame
from gateway.language.phrases import Mention, Phrase, Phraser
from gateway.language.slots import SEPARATORS
from gateway.language.timing import Timing
from gateway.language.when import DAY, EXCEPTIONS, SECONDS, When
from gateway.language.words import Ambiguous


def with_lasting(phrases: Sequence[Phrase]) -> list[Phrase]:
    """ "For 2 hours" ends the schedule if it outlasts the gap between runs, and otherwise ends each run's change."""
    whens: list[When] = [phrase.senses["timing"] for phrase in phrases if "timing" in phrase]
    if not any(when.recurs for when in whens):
        return list(phrases)
    gaps = [when.every.roughly // (when.per or 1) for when in whens if when.every]
    gaps += [SECONDS["week"] if len(when.weekdays) == 1 else DAY for when in whens if when.weekdays]
    gaps += [30 * DAY for when in whens if when.monthdays]
    gap = min(gaps, default=DAY)
    return [
        replace(phrase, senses={"timing": When(lasting=phrase.senses["duration"])})
        if "duration" in phrase and phrase.senses["duration"].roughly > gap and not _in_condition(phrases, phrase)
        else phrase
        for phrase in phrases
    ]


def with_colons(phrases: list[Phrase]) -> list[Phrase]:
    """A colon after the timing is as good as a comma."""
    return [
        replace(phrase, senses={"comma": ""})
        if index and "colon" in phrase and "timing" in phrases[index - 1]
        else phrase
        for index, phrase in enumerate(phrases)
    ]


def with_reversal(phrases: list[Phrase]) -> list[Phrase]:
    """In "turn it on, then off after 30 minutes", the delay is how long the first change lasts."""
    words = [phrase for phrase in phrases if "courtesy" not in phrase]
    ends = [index for index, phrase in enumerate(words[:-1]) if phrase.any_of(*SEPARATORS)]
    if not ends or not any(p.any_of("verb", "state", "amount") for p in words[: ends[-1]]):
        return phrases
    last = words[ends[-1] + 1 :]
    delays = [p for p in last if "timing" in p and p.senses["timing"].said == {"delay"}]
    rest = [p for p in last if p not in delays and not p.any_of("pronoun", "stop") and p.senses.get("verb") != "set"]
    meanings = [p.senses.get("state") or p.senses.get("verb") or "back" * ("back" in p) for p in rest]
    if len(delays) != 1 or not meanings or not {"off", "close", "lock", "stop", "back"}.issuperset(meanings):
        return phrases
    lasts = replace(delays[0], senses={"duration": delays[0].senses["timing"].delay, "reversal": ""})
    return [lasts if phrase is delays[0] else phrase for phrase in phrases]


def duration_first(content: list[Phrase]) -> list[Phrase]:
    """Moves what `with_reversal` found to the change that it times."""
    if (lasts := next((phrase for phrase in content if "reversal" in phrase), None)) is None:
        return content
    end = start = max(i for i, p in enumerate(content) if p.any_of(*SEPARATORS) and p.start < lasts.start)
    while start and content[start - 1].any_of(*SEPARATORS):
        start -= 1
    then = replace(content[end], senses={"then": ""})
    return [*content[:start], lasts, then, *(phrase for phrase in content[end + 1 :] if phrase is not lasts)]


def _in_condition(phrases: Sequence[Phrase], phrase: Phrase) -> bool:
    for earlier in reversed(phrases[: phrases.index(phrase)]):
        if earlier.any_of("if", "unless", "comma", "stop", "then"):
            return earlier.any_of("if", "unless")
    return False


def timing_in(phrases: Sequence[Phrase]) -> Timing:
    groups: list[When] = []
    apart = joined = False  # what stands between this timing phrase and the last
    for phrase in phrases:
        if "timing" not in phrase:
            joined |= phrase.any_of("and", "comma")
            apart |= not phrase.any_of("and", "comma", "message")
            continue
        when: When = phrase.senses["timing"]
        if when.recurs and (count := _count_before(phrase, phrases)):
            raise Unclear(
                f"Is {quoted(count.place.text)} in all, or each time? Put it last if in all, or leave it out."
            )
        complete = bool(groups) and groups[-1].has_time and groups[-1].has_day
        # "Weekdays at 7am and every day at 9pm" is two timings, though their fields do not clash.
        another = complete and joined and when.has_day and not when.said & EXCEPTIONS and bool(groups[-1].times)
        if groups and when.every and when.said <= {"every", "repeats"} and not groups[-1].every:  # "Tuesday, weekly"
            another = another and not (groups[-1].weekdays and when.every.roughly == SECONDS["week"])
        if groups and not another and (merged := groups[-1].merged(when)):
            groups[-1] = merged
        elif not groups or (complete and joined and not apart):
            groups.append(when)
        else:
            raise Unclear(
                f"{quoted(phrase.place.text)} is a second timing, and a task has one. Make a task for each, "
                "or say 'for 2 hours' for a change that ends by itself."
            )
        apart = joined = False
    return tuple(groups)


def _count_before(phrase: Phrase, phrases: Sequence[Phrase]) -> Phrase | None:
    earlier = (p for p in phrases if p.end == phrase.start and "timing" in p)
    return next((p for p in earlier if p.senses["timing"].said == {"count"}), None)


def check_bare_numbers(phrases: Sequence[Phrase]) -> None:
    """The 30 of "in 2 hours 30" and the 20 of "20 hourly" may belong to the time."""
    for index, phrase in enumerate(phrases):
        if not (amount := phrase.senses.get("amount")) or amount.unit or amount.lead:
            continue
        before = phrases[index - 1] if index else None
        opens = before is None or before.any_of(*SEPARATORS, "courtesy")
        beside = phrases[index + 1] if opens and phrases[index + 1 :] else before
        when = beside and beside.senses.get("timing")
        if beside and ((when and (when.every or when.delay)) or (beside is before and "duration" in beside)):
            raise Unclear(f"Is {quoted(phrase.place.text)} a value, or part of the timing? Add its unit.")


def check_placing(phrases: Sequence[Phrase], frames: Sequence[Frame], mentions: Sequence[Mention]) -> None:
    """Refuse timing that may be meant for only a part of the instruction."""
    timed = [phrase for phrase in phrases if "timing" in phrase]
    for phrase in timed:
        when: When = phrase.senses["timing"]
        before = [p for p in phrases if p.start < phrase.start and not p.any_of("timing", "courtesy")]
        after = [p for p in phrases if p.start > phrase.start and not p.any_of("timing", "courtesy", *SEPARATORS)]
        said = quoted(phrase.place.text)
        if (
            when.zone
            and "/" not in when.zone[1].text
            and any(phrase.start < m.start < m.end == phrase.end for m in mentions)
        ):
            raise Unclear(
                f"Is {said} a time zone or a device's name or tag? Give the zone's IANA name, or quote the name."
            )
        if when.local and not any("timing" in p and 0 <= phrase.start - p.end <= 1 for p in phrases):
            raise Unclear(f"Is {said} about when it happens? Put it straight after the time, or put a text in quotes.")
        if any("now" in p for p in phrases):
            raise Unclear(f"Should it happen now or {said}? A task has one timing; make a task for each.")
        if when.delay and frames and isinstance(frames[-1], Branch) and _first_condition(before) is not None:
            raise Unclear(f"Is the condition checked now or {said}? Put the timing first to check it then.")
        if len(frames) < 2 or not _past_first_statement(before):
            continue
        if after or when.delay or not isinstance(frames[-1], Action) or any(p.any_of("then", "stop") for p in before):
            raise Unclear(f"Is {said} for the whole sentence? Put it first if so; if not, make a task for each part.")


def check_hour_or_degrees(phrases: Sequence[Phrase], phraser: Phraser) -> None:
    """ "Turn on the heating at 22" may give a temperature."""
    timed = [phrase for phrase in phrases if "timing" in phrase]
    if len(timed) != 1 or any("amount" in phrase for phrase in phrases):
        return
    said = {phrase.senses.get(sense) for phrase in phrases for sense in ("noun", "nouns", "verb", "mode", "state")}
    if said.isdisjoint({"thermostat", "heating", "cooling", "heat", "cool"}) or not said.isdisjoint({"off", "stop"}):
        return
    other, clocks = phraser.at(timed[0].start, timing=False), timed[0].senses["timing"].times
    if "amount" in other and other.end == timed[0].end and clocks and 12 < clocks[0].hour <= 24:
        number = other.senses["amount"].number
        hour = clock_text(clocks[0].hour * 3600 + clocks[0].seconds)
        choices = {label: clocks[0].place.replaced(label) for label in (hour, f"{number}°")}
        raise Ambiguous(f"Is {quoted(other.place.text)} a time or a temperature: {' or '.join(choices)}?", choices)


def _first_condition(phrases: Sequence[Phrase]) -> int | None:
    return next((index for index, phrase in enumerate(phrases) if phrase.any_of("if", "unless")), None)


def _past_first_statement(before: Sequence[Phrase]) -> bool:
    first = next((index for index, phrase in enumerate(before) if not phrase.any_of(*SEPARATORS)), len(before))
    return any(phrase.any_of(*SEPARATORS) for phrase in before[first:])
