"""Reminders, notifications and prompts: their text is kept exactly, and only timing is read out of it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from gateway.domain.errors import NotUnderstood, Refused, Unclear, quoted
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import SEPARATORS, place_of
from gateway.language.when import When
from gateway.language.words import Ambiguous, in_quotes

_KINDS = {"remind": "remind", "alarm": "remind", "notify": "notify", "tell": "notify", "agent": "agent"}

NO_ADDRESSES = "A sentence cannot hold an address. Add it as a channel in the configuration, and name that."
_PROVISOS = ("policy", "cooldown")
_TESTING = ("comparator", "state", "range", "mode", "change", "presence", "event")
_UNSPACED = re.compile(r"[^\s,;]*[^\s,;.:!?]")
_ADDRESS = re.compile(r"@|://")


def with_messages(phrases: Sequence[Phrase], language: Language) -> list[Phrase]:
    """The phrases, with each message folded into one whose senses are `message` and its clean `wording`."""
    done: list[Phrase] = []
    phrases = [_as_cue(phrase, following) for phrase, following in zip_longest(phrases, phrases[1:])]
    while (found := _cue(phrases)) is not None:
        first, cue = found
        done += phrases[:first]
        done += [phrase for phrase in phrases[first:cue] if "timing" in phrase]
        message, phrases = _Message(phrases, first, cue, done, language).read()
        done += message
    return [*done, *phrases]


def _as_cue(phrase: Phrase, following: Phrase | None) -> Phrase:
    """ "Notify phone" is "notify me on phone"."""
    names_a_channel = "notifies" in phrase and following and "unknown" in following and "parameter" not in following
    return replace(phrase, senses={"notify": "Notification", "via": ""}) if names_a_channel else phrase


def _cue(phrases: Sequence[Phrase]) -> tuple[int, int] | None:
    """Where the first message's clause begins, and where its cue is."""
    for index, phrase in enumerate(phrases):
        following = phrases[index + 1] if index + 1 < len(phrases) else None
        if phrase.any_of("remind", "notify", "agent"):
            return index, index
        if (
            "tell" in phrase
            and following
            and (following.any_of("if", "when", "quote") or following.place.text in ("that", "to", ":"))
        ):
            return index, index
        ends = following is None or following.any_of(*SEPARATORS, *_PROVISOS)
        if "tell" in phrase and ends and any(earlier.any_of("if", "when") for earlier in phrases[:index]):
            return index, index
        if "alarm" in phrase:
            # Only "set an alarm": "turn off the alarm" and "set the alarm volume" are about a device.
            labelled = index > 1 and "unknown" in phrases[index - 1] and phrases[index - 2].place.text in ("a", "an")
            first = index - labelled  # "a dinner alarm"
            while first and (_makes_alarm(phrases[first - 1]) or _turns_on_a_new_one(phrases[first - 1 : first + 1])):
                first -= 1
            opens = first == 0 or phrases[first - 1].any_of(*SEPARATORS)
            if opens and not (following and following.any_of("state", "property", "own", "noun", "amount")):
                return first, index
    return None


def _makes_alarm(phrase: Phrase) -> bool:
    return phrase.senses.get("verb") in ("set", "run", "on") or phrase.any_of(
        "the", "courtesy", "timing", "duration", "length", "alarm_verb"
    )


def _turns_on_a_new_one(pair: Sequence[Phrase]) -> bool:
    return pair[0].senses.get("state") == "on" and pair[1].place.text in ("a", "an")


def _when(phrase: Phrase) -> When:
    when: When = phrase.senses["timing"]
    return when


class _Message:
    def __init__(
        self, phrases: Sequence[Phrase], first: int, cue: int, done: Sequence[Phrase], language: Language
    ) -> None:
        self._phrases, self._first, self._cue, self._language = phrases, first, cue, language
        self._sense = next(sense for sense in _KINDS if sense in phrases[cue])
        self._earlier = [phrase for phrase in done if "timing" in phrase]
        self._conditional = any(phrase.any_of("if", "unless") for phrase in done)
        self._timing: list[Phrase] = []
        self._channel: str | None = None
        self._via = ""  # the words that name the channel

    def read(self) -> tuple[list[Phrase], Sequence[Phrase]]:
        """The message with any timing found in it, and the phrases that come after it."""
        phrases, kind = self._phrases, _KINDS[self._sense]
        self._timing += [self._as_timing(p) for p in phrases[self._first : self._cue] if p.any_of("duration", "length")]
        lead, start = self._preamble()
        text: str = phrases[self._cue].senses[self._sense]
        if self._first < self._cue and "unknown" in phrases[self._cue - 1]:
            text = place_of(phrases[self._cue - 1 : self._cue + 1]).text
        body, end, unworded = phrases[start:start], start, kind == "notify"
        if start < len(phrases) and "quote" in phrases[start] and self._closes(start + 1):
            text, end, unworded = phrases[start].senses["quote"], self._past_channel(start + 1), False
        elif start < len(phrases) and not (lead == start and self._follows_no_text(start)):
            end = self._end_of_text(start)
            if body := self._without_timing(self._stripped(phrases[start:end])):
                text, unworded = place_of(body).text, False
        elif start < len(phrases):
            end = self._before_separators(start)
        if kind == "agent" and not text:
            raise Unclear("What should the agent do? Say 'ask the agent to …'.")
        cue = phrases[self._cue].place.text + self._via
        if unworded and self._sense != "alarm":
            wording = cue
        elif self._via:
            wording = f"{cue}: {in_quotes(text)}"
        elif body and self._sense != "alarm" and not any(p.any_of("timing", "if", "unless", "when") for p in body):
            said = place_of([phrases[lead], body[-1]]).text
            wording = cue + " " * (cue.isascii() and said[0] != ":") + said
        else:
            wording = self._language.says[kind] + in_quotes(text)
        covered = phrases[self._first : max(end, self._cue + 1)]
        message = Phrase(
            covered[0].start,
            covered[-1].end,
            place_of(covered),
            {"message": (kind, text, self._channel, unworded), "wording": wording},
        )
        return [message, *self._timing], phrases[max(end, self._cue + 1) :]

    def _follows_no_text(self, start: int) -> bool:
        """ "Notify me if …" and "notify me and turn it off" give no text."""
        phrase = self._phrases[start]
        joined = self._sense == "notify" and (phrase.any_of("and", "then") or "comma" in self._phrases[start - 1])
        return phrase.any_of("if", "unless", "when", "until", "otherwise", *_PROVISOS) or (
            joined and phrase.any_of("verb", "and", "then", "message")
        )

    def _before_separators(self, index: int) -> int:
        while index > self._cue + 1 and self._phrases[index - 1].any_of(*SEPARATORS):
            index -= 1
        return index

    def _end_of_text(self, start: int) -> int:
        for index, phrase in enumerate(self._phrases[start + 1 :], start + 1):
            saves = self._sense == "agent" and phrase.senses.get("message", ("",))[0] == "save"
            if self._conditional and "otherwise" in phrase:
                return index
            if saves or phrase.any_of(*_PROVISOS):
                return max(self._before_separators(index), start + 1)
        return len(self._phrases)

    def _past_channel(self, index: int) -> int:
        """Takes "on the ops channel", if that stands here."""
        phrases, first = self._phrases, index + 1
        if _KINDS[self._sense] != "notify" or first >= len(phrases) or not phrases[index].any_of("via", "link", "to"):
            return index
        while first + 1 < len(phrases) and phrases[first].any_of("the", "channel_word"):
            first += 1
        place = phrases[first].place
        name = phrases[first].senses.get("quote") or _UNSPACED.findall(place.sentence[place.start :] + " _")[0]
        if _ADDRESS.search(name):
            raise Refused(NO_ADDRESSES)
        if "via" not in phrases[index] or self._channel:
            return index
        end = next(
            (at for at, p in enumerate(phrases) if p.place.start >= place.start + len(name) and at > first), None
        )
        end = len(phrases) if end is None else end + ("channel_word" in phrases[end])
        self._channel, self._via = name, " " + place_of(phrases[max(index, self._cue + 1) : end]).text
        return end

    def _closes(self, index: int) -> bool:
        later = self._phrases[index : index + 1]
        return not later or later[0].any_of(
            *SEPARATORS,
            *_PROVISOS,
            "when",
            "until",
            "via",
            "timing",
            "duration",
            "if",
            "unless",
            "otherwise",
            "courtesy",
        )

    def _as_timing(self, phrase: Phrase) -> Phrase:
        """An alarm "for 20 minutes" is one in 20 minutes; a repeated reminder "for 5 days" ends then."""
        if "timing" in phrase:
            return phrase
        span = phrase.senses.get("duration") or phrase.senses["length"]
        recurs = any(_when(other).recurs for other in self._phrases if "timing" in other)
        if not recurs and self._sense != "alarm":
            raise NotUnderstood(f"A reminder does not last {quoted(phrase.place.text)}; say 'in …' or 'every …'.")
        return replace(phrase, senses={"timing": When(lasting=span) if recurs else When(delay=span)})

    def _preamble(self) -> tuple[int, int]:
        """Pass the timing and courtesies after the cue. Gives where the lead ("to") is, and where the text starts."""
        phrases, index = self._phrases, self._cue + 1
        if "via" in phrases[self._cue]:
            index = self._past_channel(self._cue)
        for at in range(index, len(phrases)):
            phrase = phrases[at]
            if at < index:
                continue
            if (past := self._past_channel(at)) > at:
                index = past
                continue
            if phrase.any_of("timing", "duration"):
                self._timing.append(self._as_timing(phrase))
            elif (
                phrase.any_of("remind", "alarm")
                and self._sense == "alarm"
                and any("and" in p for p in phrases[index:at])
            ):
                pass
            elif not phrase.any_of("courtesy", "and", "comma", "stop", "now"):
                break
            elif not all(p.any_of("courtesy", "stop", "comma", "now") for p in phrases[at:]):
                continue
            index = at + 1
        while index < len(phrases) and phrases[index].any_of("comma", "stop"):
            index += 1
        return index, index + (index + 1 < len(phrases) and "lead" in phrases[index])

    def _stripped(self, body: Sequence[Phrase]) -> Sequence[Phrase]:
        """Without the sentence's own closing marks."""
        asks = any("courtesy" in phrase for phrase in self._phrases[: self._cue])
        while body and ("comma" in body[-1] or body[-1].place.text in (".", "。", ";", "；", "?" * asks)):
            body = body[:-1]
        return body

    def _without_timing(self, body: Sequence[Phrase]) -> Sequence[Phrase]:
        """Take from the text whatever timing the rest of the sentence lacks."""
        outer = [_when(phrase) for phrase in (*self._earlier, *self._timing)]
        timed, dated = any(when.has_time for when in outer), any(when.has_day or when.delay for when in outer)
        self._refuse_conditions(body)
        runs = _runs(body)
        if not runs:
            return body
        first, last = runs[-1]
        trailing = all(phrase.any_of("courtesy", "comma", "stop") for phrase in body[last:])
        found = [phrase for phrase in body[first:last] if phrase.any_of("timing", "duration")]
        inner = [_when(phrase) for phrase in found if "timing" in phrase]
        if timed:
            repeats, ends = any(when.recurs for when in inner), any(when.end for when in inner)
            if dated and not (ends and trailing and any(when.recurs for when in outer)):
                return body
            if not trailing or not any(when.has_day or when.end for when in inner) or self._sense == "agent":
                return body
            if not repeats or dated:
                raise self._text_or_timing(body, first, last)
        elif not trailing and not any(when.has_time for when in inner):
            return body
        elif len(runs) > 1 or any("untimely" in p or (not trailing and "duration" in p) for p in body):
            raise Unclear(
                f"When should {quoted(place_of(body).text)} be shown? Put the timing first and the text in quotes."
            )
        self._timing += map(self._as_timing, found)
        return self._stripped(body[:first]) if trailing else body[last:] if first == 0 else body

    def _text_or_timing(self, body: Sequence[Phrase], first: int, last: int) -> Unclear:
        whole, words = place_of(body), place_of(body[first:last]).text
        choices = {"part of the text": whole.replaced(in_quotes(whole.text))}
        if first:
            choices["when to show it"] = whole.replaced(f"{in_quotes(place_of(body[:first]).text)} {words}")
        return Ambiguous(f"Is {quoted(words)} part of the text, or when to show it? Put the text in quotes.", choices)

    def _refuse_conditions(self, body: Sequence[Phrase]) -> None:
        at = next((index for index, phrase in enumerate(body) if phrase.any_of("if", "unless", "when")), 0)
        if at and self._sense != "agent" and any(p.any_of(*_TESTING) for p in body[at:]):
            whole, condition = place_of(body), place_of(body[at:]).text
            text = in_quotes(place_of(self._stripped(body[:at]) or body[:at]).text)
            raise Ambiguous(
                f"Is {quoted(condition)} part of the text, or a condition to check? Put the text in quotes.",
                {
                    "part of the text": whole.replaced(in_quotes(whole.text)),
                    "a condition": whole.replaced(f"{text} {condition}"),
                },
            )


def _runs(body: Sequence[Phrase]) -> list[tuple[int, int]]:
    """Each unbroken stretch of timing that is more than a word such as "morning" or a city."""
    runs: list[tuple[int, int]] = []
    for index, phrase in enumerate(body):
        joins = bool(runs) and all(between.any_of("comma", "and") for between in body[runs[-1][1] : index])
        if joins and (
            "timing" in phrase or ("duration" in phrase and any(_when(p).recurs for p in body if "timing" in p))
        ):
            runs[-1] = runs[-1][0], index + 1
        elif "timing" in phrase:
            runs.append((index, index + 1))
    weak = {"parts", "zone", "count", "months", "year"}
    return [run for run in runs if any("timing" in p and not _when(p).said <= weak for p in body[run[0] : run[1]])]
