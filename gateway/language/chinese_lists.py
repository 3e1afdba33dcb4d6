"""Lists of devices in Chinese, and exceptions from them. What a list shares may stand before it or after it."""

from collections.abc import Sequence
from itertools import takewhile

from gateway.domain.errors import Unclear
from gateway.language.chinese_words import (
    JOINERS,
    NAMING,
    doubted,
    echo,
    meaning,
    silent,
    unwritten,
    with_neighbours,
)
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import not_understood

_BREAKS = (*JOINERS, "otherwise")
_PREDICATES = ("verb", "direction", "amount", "state", "mode", "color", "level")


def with_shared_rooms(phrases: Sequence[Phrase]) -> list[Phrase]:
    """In 卧室的灯和风扇 the fan is the bedroom's too."""
    done: list[Phrase] = []
    room: Phrase | None = None
    for before, phrase, after in with_neighbours(phrases):
        if "noun" in after and "lists" in phrase and room:
            done += [phrase, echo(room)]
            continue
        if "room" in phrase or ("name" in phrase and after.any_of("of", "noun") and "noun" not in before):
            room = phrase
        elif not phrase.any_of("of", "noun", "qualifier", "all", "the"):
            room = None
        done.append(phrase)
    return done


def with_lists_apart(phrases: Sequence[Phrase]) -> list[Phrase]:
    """A device with no verb belongs to the verb before it, but not in 打开风扇，客厅灯和卧室灯关掉."""
    done: list[Phrase] = []
    start = 0  # in `done`, of the clause under way, which an "and" between devices does not end
    for index, (before, phrase, after) in enumerate(with_neighbours(phrases)):
        if not phrase.any_of(*_BREAKS):
            done.append(phrase)
            continue
        said = [p for p in done[start:] if not p.any_of("timing", "courtesy")]
        in_list = "lists" in phrase and before.any_of(*NAMING) and after.any_of(*NAMING)
        only_names = bool(said) and all(p.any_of(*NAMING, "of", "object_mark") for p in said)
        if only_names and phrase.any_of("and", "comma") and _has_predicate(done[:start]):
            if done[start - 1].any_of("and", "comma"):
                lasts = any("duration" in p for p in done)  # "then" would wait for that to end
                done[start - 1] = meaning(done[start - 1], **{"stop" if lasts else "then": ""})
        elif in_list and said and (verb := said[0].senses.get("verb", "set")) != "set":
            rest = list(takewhile(lambda p: "lists" in p or not p.any_of(*_BREAKS), phrases[index + 1 :]))
            if _has_predicate(rest):  # 打开客厅灯和卧室灯调到50%: either verb may be for either lamp
                phrase = doubted(phrase)
            elif verb == "read":  # 告诉我客厅和卧室的温度
                done += [echo(p) for p in rest if "property" in p][:1]
        done.append(phrase)
        start = start if in_list else len(done)
    return done


def _has_predicate(phrases: Sequence[Phrase]) -> bool:
    return any(phrase.any_of(*_PREDICATES) for phrase in phrases)


def with_exception_last(phrases: list[Phrase], tongue: Language) -> list[Phrase]:
    """除了卧室，所有灯都关掉: the exception moves behind the clause that says "all"."""
    mark = next((index for index, phrase in enumerate(phrases) if phrase.any_of("except", "excepted")), None)
    if mark is None:
        return phrases
    opens = "except" in phrases[mark]
    names = list(takewhile(_is_excepted, phrases[mark + 1 :] if opens else reversed(phrases[:mark])))
    while opens and names and "lists" in names[-1]:
        names.pop()
    start, end = (mark, mark + 1 + len(names)) if opens else (mark - len(names), mark + 1)
    moved = [unwritten(phrases[mark], "except"), *(echo(p) for p in phrases[start:end] if p in names)]
    for closing in ("besides", "of"):
        end += any(closing in phrase for phrase in phrases[end : end + 1])
    others = phrases[:start] + phrases[end:]
    alls = [phrase for phrase in others if "all" in phrase]
    alls = alls or [phrase for before, phrase, _ in with_neighbours(others) if "both" in phrase and "noun" in before]
    if len(alls) != 1 or any(phrase.any_of("if", "unless") for phrase in _between(phrases, mark, alls[0])):
        raise not_understood(phrases[start:end], tongue)
    if any("lists" in phrase for phrase in others):
        raise Unclear("Which of those devices is the exception from? Give each kind a clause of its own.")
    phrases = [*phrases[:start], *map(silent, phrases[start:end]), *phrases[end:]]
    at = phrases.index(alls[0])
    at += len(list(takewhile(lambda phrase: not phrase.any_of(*JOINERS, "otherwise", "if", "unless"), phrases[at:])))
    return [*phrases[:at], *moved, *phrases[at:]]


def _is_excepted(phrase: Phrase) -> bool:
    return phrase.any_of("lists", "of", *NAMING) and "all" not in phrase


def _between(phrases: Sequence[Phrase], index: int, other: Phrase) -> Sequence[Phrase]:
    return phrases[slice(*sorted((index, phrases.index(other))))]
