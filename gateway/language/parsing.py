"""A text becomes timing and frames. Nothing here depends on the time or on a device, so results are kept by text."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from gateway.domain.errors import NotUnderstood, Refused, Unclear, quoted
from gateway.language.frames import Action, Branch, Frame
from gateway.language.instructions import InstructionReader
from gateway.language.lattice import Lattice
from gateway.language.lexicon import Language, codes_for, language
from gateway.language.messages import with_messages
from gateway.language.phrases import Mention, Phrase, Phraser
from gateway.language.slots import Incomplete, near_miss, not_understood, place_of
from gateway.language.timing import Timing
from gateway.language.when import DAY, SECONDS, When
from gateway.language.words import Word, split_words

MAX_CHARACTERS = 2000
MAX_WORDS = 200
_JOINERS = ("and", "comma", "stop", "then")
_SILENT = ("courtesy", "now")
_TIME_WORDS = {"WEEKDAY", "WEEKDAYS", "WEEKEND", "WEEKENDS", "DAYS_AHEAD", "FREQUENCY", "PART", "THIS_PART", "EVERY"}
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_DANGLING = re.compile(r"^[\s,，、;；:：.。]+|[\s,，、;；:：]+(?=[.。!！?？]*$)")


@dataclass(frozen=True, slots=True, eq=False)
class Parsed:
    timing: Timing
    frames: tuple[Frame, ...]
    instruction: str
    language: Language


@lru_cache(maxsize=256)
def words_of(text: str) -> list[Word]:
    if len(text) > MAX_CHARACTERS:
        raise Refused(f"The text has {len(text):,} characters; use {MAX_CHARACTERS:,} or fewer.")
    if control := _CONTROL.search(text):
        raise Refused(f"The text holds the control character {quoted(control[0])}; take it out.")
    words = split_words(text)
    if not words:
        raise Refused("The text is empty; say what to do and when, such as 'In 10 minutes, turn off the lamp'.")
    if len(words) > MAX_WORDS:
        raise NotUnderstood(f"The sentence has over {MAX_WORDS} words; shorten it, or put a long text in quotes.")
    return words


def _phrasers(text: str, mentions: tuple[Mention, ...]) -> Iterator[tuple[Phraser, Language]]:
    words = words_of(text)
    for code in codes_for(words):
        yield Phraser(Lattice(text, words, language(code)), mentions), language(code)


@lru_cache(maxsize=256)
def parse(text: str, mentions: tuple[Mention, ...]) -> Parsed:
    problems = []
    for phraser, tongue in _phrasers(text, mentions):
        try:
            return _parse_in(phraser, tongue, mentions)
        except NotUnderstood as problem:
            problems.append(problem)
    # The language that knew the most words has the least to complain of.
    raise min(problems, key=lambda problem: len(str(problem).encode()))


def _parse_in(phraser: Phraser, tongue: Language, mentions: Sequence[Mention]) -> Parsed:
    phrases = phraser.phrases()
    try:
        return _sentence(phrases, tongue, mentions)
    except Incomplete:
        # Timing may have taken the "on" of "turn it on every day", or the whole of "set the heat at 22".
        for phrase in [phrase for phrase in phrases if "timing" in phrase][:4]:
            other = phraser.at(phrase.start, timing=False)
            if "state" in other or ("amount" in other and other.end == phrase.end):
                try:
                    return _sentence(phraser.phrases(not_timing=phrase.start), tongue, mentions)
                except Unclear:
                    continue
        raise


def _sentence(phrases: Sequence[Phrase], tongue: Language, mentions: Sequence[Mention]) -> Parsed:
    phrases = _with_lasting(with_messages(phrases, tongue))
    timed = [phrase for phrase in phrases if "timing" in phrase]
    content = [
        phrase for phrase in phrases if "timing" not in phrase and (not phrase.any_of(*_SILENT) or "name" in phrase)
    ]
    meaningful = [phrase for phrase in content if not phrase.any_of(*_JOINERS)]
    if timed and all(phrase.senses.get("verb") == "run" or "pronoun" in phrase for phrase in meaningful):
        content = meaningful = []
    frames = InstructionReader(tongue).read(content)
    if not frames and (meaningful or not timed):
        raise NotUnderstood(f"What should happen? {quoted(place_of(phrases).text)} asks for nothing; add an action.")
    _check_placing(phrases, frames, mentions)
    return Parsed(_timing(phrases), tuple(frames), _instruction(phrases, tongue) if frames else "", tongue)


def _with_lasting(phrases: Sequence[Phrase]) -> list[Phrase]:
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


def _in_condition(phrases: Sequence[Phrase], phrase: Phrase) -> bool:
    for earlier in reversed(phrases[: phrases.index(phrase)]):
        if earlier.any_of("if", "unless", "comma", "stop", "then"):
            return earlier.any_of("if", "unless")
    return False


def _timing(phrases: Sequence[Phrase]) -> Timing:
    groups: list[When] = []
    apart = joined = False  # what stands between this timing phrase and the last
    for phrase in phrases:
        if "timing" not in phrase:
            joined |= phrase.any_of("and", "comma")
            apart |= not phrase.any_of("and", "comma", "message")
            continue
        when: When = phrase.senses["timing"]
        complete = bool(groups) and groups[-1].has_time and groups[-1].has_day
        # "Weekdays at 7am and every day at 9pm" is two timings, though their fields do not clash.
        another = complete and joined and when.has_day and not when.said & {"not_weekdays"} and groups[-1].times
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


def _check_placing(phrases: Sequence[Phrase], frames: Sequence[Frame], mentions: Sequence[Mention]) -> None:
    """Refuse timing that may be meant for only a part of the instruction."""
    timed = [phrase for phrase in phrases if "timing" in phrase]
    for phrase in timed:
        when: When = phrase.senses["timing"]
        before = [p for p in phrases if p.start < phrase.start and not p.any_of("timing", "courtesy")]
        after = [p for p in phrases if p.start > phrase.start and not p.any_of("timing", "courtesy", *_JOINERS)]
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


def _first_condition(phrases: Sequence[Phrase]) -> int | None:
    return next((index for index, phrase in enumerate(phrases) if phrase.any_of("if", "unless")), None)


def _past_first_statement(before: Sequence[Phrase]) -> bool:
    first = next((index for index, phrase in enumerate(before) if not phrase.any_of(*_JOINERS)), len(before))
    return any(phrase.any_of(*_JOINERS) for phrase in before[first:])


def _instruction(phrases: Sequence[Phrase], tongue: Language) -> str:
    """The sentence without its timing, tidied."""
    dropped = [
        "timing" in phrase or (phrase.any_of("and", "comma") and _beside_timing(phrases, index))
        for index, phrase in enumerate(phrases)
    ]
    text, end = "", 0
    for phrase, drop in zip(phrases, dropped, strict=True):
        if not drop and (text or not phrase.any_of(*_JOINERS)):
            said = phrase.senses.get("wording", phrase.place.text)
            spaced = phrase.place.start > end and " " in phrase.place.sentence[end : phrase.place.start]
            text += " " * (spaced and not phrase.any_of("comma", "stop")) + said
            end = phrase.place.end
    text = _DANGLING.sub("", text)
    ends = text[-1:] in tuple(".。!！?？")
    return text[:1].upper() + text[1:] + tongue.says["stop"] * (not ends)


def _beside_timing(phrases: Sequence[Phrase], index: int) -> bool:
    """Whether a comma or "and" is there only for timing: it has timing or nothing on both sides, or brackets it."""
    before = [p for p in phrases[:index] if not p.any_of(*_JOINERS, "courtesy")]
    after = [p for p in phrases[index + 1 :] if not p.any_of(*_JOINERS, "courtesy")]
    edge = all("timing" in p for p in before) or all("timing" in p for p in after)
    return (edge and any("timing" in p for p in before[-1:] + after[:1])) or (
        "timing" in before[-1] and "timing" in after[0] if before and after else False
    )


def timing_only(text: str) -> Timing:
    """The timing of a sentence whose other words need not be understood, unless they too look like timing."""
    try:
        return parse(text, ()).timing
    except NotUnderstood:
        phraser, tongue = next(_phrasers(text, ()))
    phrases = _with_lasting(with_messages(phraser.phrases(), tongue))
    if not any("timing" in phrase for phrase in phrases) and not any(map(_looks_timely, phrases)):
        return ()
    if left := [phrase for phrase in phrases if _looks_timely(phrase)]:
        raise not_understood(left, tongue)
    for phrase, following in itertools.pairwise(phrases):
        # Words that lean on a timing phrase may change it: "not on Mondays", "the third of the month".
        if "timing" in following and phrase.any_of("not", "except", "hazard", "all", "or", "unless", "comparator"):
            raise not_understood([phrase], tongue)
        if "timing" in phrase and following.any_of("or", "except", "not"):
            raise not_understood([following], tongue)
    for phrase in phrases:
        if "unknown" in phrase and tongue.vocabulary.opens(near_miss(phrase.senses["unknown"], tongue), _TIME_WORDS):
            raise not_understood([phrase], tongue)
    return _timing(phrases)


def _looks_timely(phrase: Phrase) -> bool:
    amount = phrase.senses.get("amount")
    return phrase.any_of("stray", "untimely") or bool(amount and not amount.unit and amount.lead not in ("to", "by"))
