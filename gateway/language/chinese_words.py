"""With no spaces between words, the longest match is sometimes the wrong one. Neighbours mend it, or refuse it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from gateway.language.lexicon import Language, language
from gateway.language.nouns import nouns_in
from gateway.language.phrases import Phrase
from gateway.language.when import When
from gateway.language.words import Place

JOINERS = ("and", "comma", "stop", "then")
NAMING = ("name", "quote", "noun", "room", "qualifier", "unknown", "all", "any", "the")
NOTHING = Phrase(0, 0, Place("", 0, 0), {})

_NUMERAL = re.compile(r"[零〇一二两三四五六七八九十百\d]")
# 两千七 is 2,700 and not 2,007; 半天 is "ages"; 早 and 晚 alone are "early" and "late".
_MISREAD = re.compile(r"[百千][一二三四五六七八九](?![十百])|半天|^[早晚](?:一点)?$")
_ENGLISH_NAMING = {"room", "qualifier", "noun", "nouns", "neutral", "mode", "color", "level"}


def meaning(phrase: Phrase, **senses: Any) -> Phrase:
    return replace(phrase, senses=senses)


def silent(phrase: Phrase) -> Phrase:
    return meaning(phrase, courtesy="")


def doubted(phrase: Phrase) -> Phrase:
    """With no sense that a reader takes, so that the sentence is refused and these words are quoted."""
    return replace(phrase, senses={"untimely" if phrase.any_of("timing", "duration") else "hazard": ""})


def unwritten(before: Phrase, sense: str, value: str = "") -> Phrase:
    """What Chinese leaves unsaid before this phrase."""
    return Phrase(before.start, before.start, before.place._replace(end=before.place.start), {sense: value})


def echo(phrase: Phrase) -> Phrase:
    """The phrase for use in another place, where it adds nothing to the instruction's text."""
    return replace(phrase, senses=phrase.senses | {"wording": ""})


def with_neighbours(phrases: Sequence[Phrase]) -> Iterator[tuple[Phrase, Phrase, Phrase]]:
    return zip([NOTHING, *phrases], phrases, [*phrases[1:], NOTHING], strict=False)


def noun_of(phrase: Phrase, tongue: Language) -> str | None:
    """What sort of device a noun or a name calls it."""
    if "noun" in phrase:
        return str(phrase.senses["noun"])
    name = phrase.place.text if "name" in phrase else ""
    return next(reversed(nouns_in(name, tongue) or nouns_in(name, language("en"))), None)


def with_sound_numbers(phrases: Sequence[Phrase]) -> list[Phrase]:
    return [
        doubted(phrase) if _misread(before, phrase, after) else _on_one_clock(phrase)
        for before, phrase, after in with_neighbours(phrases)
    ]


def _misread(before: Phrase, phrase: Phrase, after: Phrase) -> bool:
    if not phrase.any_of("timing", "duration", "amount", "range"):
        return False
    text = phrase.place.text
    if _MISREAD.search(text):
        return True
    if "amount" in phrase:  # 三四分钟 is "three or four minutes", and 2灯 two lamps
        touches = phrase.place.end == after.place.start and _NUMERAL.match(after.place.text)
        return bool(touches or "noun" in after) and not phrase.senses["amount"].unit
    if "timing" not in phrase:
        return False
    every, day = phrase.senses["timing"].every, before.senses.get("timing", When())
    small_hours = any(clock.part == "night" and clock.hour < 6 for clock in phrase.senses["timing"].times)
    return (
        (text == "一点" and before is not NOTHING and "timing" not in before)  # "a little"
        or (text.endswith("号") and after.any_of("name", "noun", "room"))  # 3号灯 is "lamp 3"
        or ("隔" in text and bool(every and every.in_days))  # 每隔一天 is daily to some, every other day to others
        or (text == "明" and not after.place.text.startswith(("早", "晚")))
        or (small_hours and bool(day.days_ahead or day.weekdays or day.monthdays))  # the night before, or after?
        or "amount" in after  # 22点5度
    )


def _on_one_clock(phrase: Phrase) -> Phrase:
    """In 下午2点和4:30 the 4:30 may be in the afternoon too, so it is asked about."""
    when: When | None = phrase.senses.get("timing")
    if not when or not any(clock.part for clock in when.times):
        return phrase
    times = tuple(clock._replace(written=clock.place.text[0] in "0０") for clock in when.times)
    return meaning(phrase, timing=replace(when, times=times))


def with_plain_names(phrases: Sequence[Phrase], tongue: Language) -> list[Phrase]:
    mended = [_mended(*three) for three in with_neighbours(phrases)]
    done: list[Phrase] = []
    for index, phrase in enumerate(mended):
        if "noun" in phrase and "qualifier" in phrase and "name" not in phrase:
            done += [echo(meaning(phrase, qualifier="")), meaning(phrase, noun=phrase.senses["noun"])]
        elif phrase.any_of("room", "name") and not noun_of(phrase, tongue):
            done += _place(phrase, mended[index + 1 :], tongue)
        elif "name" in phrase and "qualifier" in phrase:
            done.append(meaning(phrase, name=phrase.senses["name"]))
        else:
            done.append(phrase)
    return done


def _mended(before: Phrase, phrase: Phrase, after: Phrase) -> Phrase:
    text = phrase.place.text
    if "name" in before and "name" not in phrase:  # a name took the first half of 锁上, 锁着 or 灯光
        match before.place.text[-1] + text:
            case "锁上" | "锁好":
                return meaning(phrase, verb="lock", state="lock")
            case "锁着":
                return meaning(phrase, state="lock", standing="")
            case "灯光":
                return silent(phrase)
    if text == "锁":
        return meaning(phrase, verb="lock") if after.any_of(*NAMING) else meaning(phrase, noun="lock")
    if "unknown" in phrase:  # an English "not" or "tomorrow" is no part of a name
        kinds = {edge.kind for edge in language("en").vocabulary.at([phrase.senses["unknown"]], 0)}
        return doubted(phrase) if kinds and not kinds & _ENGLISH_NAMING else phrase
    return phrase


def _place(phrase: Phrase, later: Sequence[Phrase], tongue: Language) -> list[Phrase]:
    """A room or a tag: of the noun that follows it, of the one that ends its list (客厅和卧室的灯), or by itself."""
    alone = meaning(phrase, name=phrase.senses["name"]) if "name" in phrase else phrase
    run = list(takewhile(lambda p: p.any_of("lists", "of", *NAMING), later))
    head = next((p for p in run if noun_of(p, tongue)), None)
    if not head or "lists" not in run[0]:
        return [phrase if head else alone]
    owners = [p for p in run[: run.index(head)] if p.any_of("room", "name")]
    if "room" not in phrase:  # a tag, or a device whose name has no noun
        if not owners or "name" in head:
            return [alone]
        if "room" in owners[-1]:
            return [doubted(phrase)]  # 鱼缸和卧室的灯 is the tank, or its light
    kind = [echo(meaning(head, qualifier=""))] * ("qualifier" in head)
    return [phrase, *kind, echo(meaning(head, noun=noun_of(head, tongue)))]
