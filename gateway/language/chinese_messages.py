"""Chinese reminders. No "to" marks where the text starts, so all after the cue is text, but for timing still owed."""

from collections.abc import Sequence
from itertools import takewhile

from gateway.domain.errors import Unclear, quoted
from gateway.language.chinese_words import JOINERS, noun_of
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import place_of
from gateway.language.words import Ambiguous, in_quotes

_CUES = ("remind", "notify", "agent")


def with_messages(phrases: Sequence[Phrase], tongue: Language) -> list[Phrase]:
    """The phrases, with each message folded into one, after the timing that stood around its text."""
    done: list[Phrase] = []
    rest = list(phrases)
    while rest:
        cue = rest.pop(0)
        kind = next((kind for kind in _CUES if kind in cue), None)
        if not kind:
            done.append(cue)
            continue
        while rest and not _has_time(done) and _is_timing(rest):
            done.append(rest.pop(0))
        if rest and done and done[-1].start > cue.start and rest[0].any_of("untimely", "of"):
            # 提醒我8点的会议 says when the meeting is, and not when to remind.
            raise Unclear(
                f"When should it be shown? Put the timing before {quoted(cue.place.text)}, and the text after."
            )
        body = _body(rest, done)
        text = _text(body, done, kind, tongue) or cue.senses[kind]
        rest = rest[len(body) :]
        senses = {"message": (kind, text), "wording": tongue.says[kind] + in_quotes(text)}
        done.append(Phrase(cue.start, [cue, *body][-1].end, place_of([cue, *body]), senses))
    return done


def _is_timing(rest: Sequence[Phrase]) -> bool:
    """Whether the text would begin with timing, which is more than a word such as 早 or 上午."""
    run = list(takewhile(lambda phrase: phrase.any_of("timing", "link", "of"), rest))
    return _has_time(run) or _has_day(run)


def _has_day(phrases: Sequence[Phrase]) -> bool:
    return any(when.has_day or when.delay for phrase in phrases if (when := phrase.senses.get("timing")))


def _has_time(phrases: Sequence[Phrase]) -> bool:
    return any(phrase.senses["timing"].has_time for phrase in phrases if "timing" in phrase)


def _body(rest: Sequence[Phrase], done: Sequence[Phrase]) -> Sequence[Phrase]:
    """The text with the marks that open it."""
    start = len(list(takewhile(lambda phrase: phrase.any_of("lead", "comma"), rest)))
    after_quote = rest[start + 1 : start + 2]
    if rest[start:] and "quote" in rest[start] and all(p.any_of(*JOINERS, "timing", "otherwise") for p in after_quote):
        return rest[: start + 1]
    conditional = any(phrase.any_of("if", "unless") for phrase in done)
    body = list(takewhile(lambda phrase: not (conditional and "otherwise" in phrase), rest))
    while body and ("comma" in body[-1] or body[-1].place.text in tuple(".。;；")):
        body.pop()
    tail = _timing_tail(body)
    return body[: -len(tail)] if _has_time(tail) and not _has_time(done) else body


def _timing_tail(body: Sequence[Phrase]) -> Sequence[Phrase]:
    """Timing that is set off at the end by a comma, with that comma."""
    tail = list(takewhile(lambda phrase: phrase.any_of("timing", "duration", "comma"), reversed(body)))[::-1]
    return tail[next((index for index, phrase in enumerate(tail) if "comma" in phrase), len(tail)) :]


def _text(body: Sequence[Phrase], done: Sequence[Phrase], kind: str, tongue: Language) -> str:
    tail = _timing_tail(body)
    while body and body[0].any_of("lead", "comma"):
        body = body[1:]
    if not body:
        return ""
    if len(body) == 1 and "quote" in body[0]:
        return str(body[0].senses["quote"])
    said = place_of(body).text
    if _has_day(body[:1]) and not _has_day(done):
        whole, day = place_of(body), body[0].place.text
        choices = {"part of the text": whole.replaced(in_quotes(said))}
        if body[1:]:
            choices["when to show it"] = day + whole.replaced(in_quotes(place_of(body[1:]).text))
        raise Ambiguous(f"Is {quoted(day)} part of the text, or when to show it? Put the text in quotes.", choices)
    timing = tail or (not _has_time(done) and _has_time(body)) or any(map(_bounds_a_schedule, body))
    timing = timing or any(p.any_of(*_CUES) for p in body if kind != "agent")
    condition = any(p.any_of("if", "unless") for p in body) and any(p.any_of("comparator", "state") for p in body)
    if timing or (kind != "agent" and (condition or _goes_on_to_command(body, tongue))):
        raise Unclear(f"Is all of {quoted(said)} the text to show? Put the timing first and the text in quotes.")
    return said


def _bounds_a_schedule(phrase: Phrase) -> bool:
    return "timing" in phrase and bool(phrase.senses["timing"].said & {"not_weekdays", "end", "count"})


def _goes_on_to_command(body: Sequence[Phrase], tongue: Language) -> bool:
    """提醒我吃药，然后开灯 may ask for the lamp to be switched on."""
    later = body[next((index for index, phrase in enumerate(body) if phrase.any_of(*JOINERS)), len(body)) :]
    return any(phrase.any_of("verb", "direction") for phrase in later) and any(
        noun_of(phrase, tongue) or phrase.any_of("name", "property") for phrase in later
    )
