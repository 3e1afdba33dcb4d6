"""The tests that follow an "if"."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from gateway.domain.errors import Refused, Unclear, quoted
from gateway.language.frames import Action, Reference, Test
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import NAMING, ReferenceReader, names_something, naming_sense, not_understood, place_of
from gateway.language.when import DAY
from gateway.language.words import Ambiguous

_VALUES = ("amount", "range", "state", "mode", "color", "level")
_ENDS = ("and", "or", "comma", "stop", "then", "otherwise", "if", "unless", "if_so")


def read_condition(
    phrases: Sequence[Phrase], language: Language, checked: Action | None = None, heading: str | None = None
) -> tuple[list[list[Test]], Sequence[Phrase]]:
    """The tests that the phrases begin with, and the phrases after them.

    `checked` is what "it" would mean, and `heading` the operator that "reaches" would.
    """
    alternatives: list[list[Test]] = [[]]
    waiting: list[Test] = []  # "the window or the door is open"
    previous: Test | None = None
    while True:
        test, used = _read_test(phrases, language, heading)
        phrases = phrases[used:]
        if test.sense:
            for subject in waiting:
                subject.operator, subject.sense, subject.value = test.operator, test.sense, test.value
                subject.average_over, subject.happens = test.average_over, test.happens
                subject.negated, subject.property = test.negated, subject.property or test.property
            if waiting and test.negated:
                raise Unclear(f"Which of them is {quoted(test.place.text)} about? Give each a test of its own.")
            waiting = []
            _fill_subject(test, previous, checked)
        else:
            waiting.append(test)
        alternatives[-1].append(previous := test)
        skip = 1 if phrases and "comma" in phrases[0] else 0
        joiner = phrases[skip] if skip < len(phrases) else None
        if not joiner or not joiner.any_of("and", "or") or not _is_test(phrases[skip + 1 :]):
            break
        if "or" in joiner:
            if test.negated and _lacks_subject(phrases[skip + 1]):
                raise Unclear("Does the 'not' hold for both sides of the 'or'? Say 'is not … and is not …'.")
            alternatives.append([])
        phrases = phrases[skip + 1 :]
    if waiting:
        raise Unclear(f"What should {quoted(waiting[0].place.text)} be? Say, for example, 'above 30' or 'is open'.")
    return alternatives, phrases


def _lacks_subject(phrase: Phrase) -> bool:
    return phrase.any_of(*_VALUES, "comparator", "unknown")


def _is_test(phrases: Sequence[Phrase]) -> bool:
    return bool(phrases) and (
        not phrases[0].any_of("verb", "message", "then") or phrases[0].any_of("is", "property", "mode")
    )


def _fill_subject(test: Test, previous: Test | None, checked: Action | None) -> None:
    if not test.subject.vague or test.own:
        return
    if previous and not test.property:
        same_kind = (previous.sense in ("amount", "range")) == (test.sense in ("amount", "range"))
        test.subject = previous.subject
        if same_kind:
            test.property, test.own = previous.property, previous.own
            test.average_over = test.average_over or previous.average_over
    elif checked and test.property in (None, checked.property):
        test.property, test.own = checked.property, checked.own
        if len(checked.targets) > 1:
            raise Unclear(f"Which device is {quoted(test.place.text)} about? Name it in the condition.")
        test.subject = checked.targets[0] if checked.targets else test.subject


def _read_test(phrases: Sequence[Phrase], language: Language, heading: str | None) -> tuple[Test, int]:
    if not phrases or phrases[0].any_of(*_ENDS):
        raise Unclear("What is the condition? Say, for example, 'if the temperature is above 30°C'.")
    reader = ReferenceReader()
    test = Test(phrases[0].place, Reference())
    index, stated, compared, averaged = 0, False, False, False
    while index < len(phrases) and not phrases[index].any_of(*_ENDS):
        phrase = phrases[index]
        if test.property == "occupancy" and stated and not test.sense and _ends_bare_test(phrase):
            break
        if "average" in phrase:
            averaged = True
        elif "lookback" in phrase and test.average_over is None:
            test.average_over = phrase.senses["lookback"].roughly
        elif "comparator" in phrase and not compared:
            test.operator, _, role = phrase.senses["comparator"].partition(" ")
            test.property, compared = test.property or role or None, True
            if test.operator == "~":
                test.operator = heading or _ask_which_way(phrase, language)
        elif test.sense:
            if (more := _trailing(phrases, index, test, reader)) == 0:
                break
            index += more - 1
        elif "not" in phrase and not test.negated:
            test.negated = stated = True
        elif phrase.any_of("is", "stays", "becomes"):
            stated, test.happens = True, test.happens or "is" not in phrase
        elif used := _happening(phrases[index:], test):
            index += used - 1
        elif (
            "own" in phrase and not phrase.any_of("property", "state", "noun", "nouns") and not test.own and not stated
        ):
            test.own = phrase.senses["own"]
        elif "property" in phrase and not test.property:
            test.property = phrase.senses["property"]
        elif sense := _value_sense(phrase, stated=stated or compared, has_property=bool(test.property)):
            test.sense, test.value = sense, phrase.senses.get(sense, phrase.senses.get("quote", phrase.place.text))
        elif phrase.any_of("link", "padding"):
            reader.link()
        elif not _names(phrases, index, reader):
            raise not_understood([phrase], language)
        index += 1
    if averaged or test.average_over is not None:
        _check_average(test, averaged, quoted(place_of(phrases[:index]).text))
    if test.property == "occupancy" and not test.sense and stated:  # "there is motion"
        test.sense, test.value = "state", "occupied"
    return replace(test, subject=reader.reference, place=place_of(phrases[:index])), index


def _ends_bare_test(phrase: Phrase) -> bool:
    """ "There is no motion" needs no value."""
    return phrase.any_of("duration", "held", "message", "verb") and not phrase.any_of(*_VALUES, *NAMING)


def _ask_which_way(phrase: Phrase, language: Language) -> NoReturn:
    ways = [language.says[way] for way in ("rises", "falls") if way in language.says]
    question = f"Is {quoted(phrase.place.text)} on the way up or on the way down? Say 'rises to' or 'falls to'."
    raise Ambiguous(question, {way: phrase.place.replaced(way) for way in ways})


def _happening(phrases: Sequence[Phrase], test: Test) -> int:
    """How many phrases say that something happens: "opens", "offline", "reports an overheat event"."""
    first, used = phrases[0], 1
    if "change" in first:
        test.sense, test.value = "state", first.senses["change"]
    elif "presence" in first:
        test.sense, test.value = "presence", first.senses["presence"]
    elif "event" in first and not first.any_of("own", "property", "state", "mode", "noun", "name"):
        test.sense, test.value = "event", first.place.text
    elif "reports" in first:
        used = next((at for at in range(1, len(phrases)) if not _fills(phrases[at])), len(phrases)) + 1
        if used > len(phrases) or not phrases[used - 1].any_of("event", "unknown", "quote"):
            test.happens = used <= len(phrases)  # "reports a temperature above 30"
            return int(test.happens)
        test.sense, test.value = "event", phrases[used - 1].senses.get("quote", phrases[used - 1].place.text)
    else:
        return 0
    test.happens = True
    return used + (test.sense == "event" and used < len(phrases) and "event_word" in phrases[used])


def _fills(phrase: Phrase) -> bool:
    return phrase.any_of("the", "event_word") and "event" not in phrase


def _check_average(test: Test, averaged: bool, said: str) -> None:
    if not averaged or test.average_over is None or test.sense not in ("amount", "range"):
        raise Unclear(f"Is {said} about an average? Say 'the average temperature over the last hour is above 25°C'.")
    if not 300 <= test.average_over <= DAY:
        raise Refused(f"An average is over 5 minutes to 24 hours, which {said} is not; use a span in that range.")


def _value_sense(phrase: Phrase, *, stated: bool, has_property: bool) -> str | None:
    if phrase.any_of("noun", "nouns") and not (stated or has_property):
        return None
    sense = next((sense for sense in _VALUES if sense in phrase), None)
    return sense or ("text" if stated and phrase.any_of("quote", "unknown") else None)


def _names(phrases: Sequence[Phrase], index: int, reader: ReferenceReader) -> bool:
    phrase = phrases[index]
    unknown = "unknown" if "unknown" in phrase and names_something(phrases, index + 1) else None
    sense = naming_sense(phrase) or unknown or ("quote" if "quote" in phrase else None)
    return bool(sense and reader.take(phrase, sense))


def _trailing(phrases: Sequence[Phrase], index: int, test: Test, reader: ReferenceReader) -> int:
    """How many phrases after the value still belong to the test: "heat mode", "30 in the nursery"."""
    phrase = phrases[index]
    if phrase.senses.get("property") == "mode" and test.sense in ("mode", "text"):
        test.property = test.property or phrase.senses.get("property")
        return 1
    end = index + ("link" in phrase and "state" not in phrase)
    if end == index and not phrase.any_of("room"):
        return 0
    reader.link()
    while end < len(phrases) and phrases[end].any_of("the", *NAMING) and "verb" not in phrases[end]:
        if not _names(phrases, end, reader):
            break
        end += 1
    return end - index
