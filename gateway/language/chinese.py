"""Chinese phrases, put in the shape that the readers of actions and conditions expect.

A verb does not show whether it commands or describes (窗户打开 is both), and clauses need no word between them.
So particles are read by where they stand, and whatever stands in the wrong place is refused.
"""

from collections.abc import Sequence
from itertools import takewhile

from gateway.domain.errors import Unclear, quoted
from gateway.language.chinese_conditions import Condition, with_plain_unless
from gateway.language.chinese_lists import with_exception_last, with_lists_apart, with_shared_rooms
from gateway.language.chinese_messages import with_messages
from gateway.language.chinese_words import (
    JOINERS,
    NAMING,
    NOTHING,
    doubted,
    echo,
    meaning,
    noun_of,
    silent,
    unwritten,
    with_neighbours,
    with_plain_names,
    with_sound_numbers,
)
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase, Phraser

_VALUES = ("amount", "mode", "color", "level", "state")
_READING = ("read", "check")
_PARTS_OF_DEVICES = ("switch", "device", "sensor", "lock")  # may follow another noun: 门锁, 窗户传感器
_PARTICLES = ("object_mark", "both", "so", "done", "question", "asks")
_SWITCHING = {"open": "on", "close": "off"}


class ChinesePhraser(Phraser):
    def phrases(self, not_timing: int = -1) -> list[Phrase]:
        tongue = self._lattice.language
        phrases = with_plain_names(with_messages(with_sound_numbers(super().phrases(not_timing)), tongue), tongue)
        if any("hazard" in phrase and phrase.place.text.isalpha() for phrase in phrases):
            # It is refused for that word alone, or is English.
            return [silent(phrase) if phrase.any_of(*_PARTICLES) else phrase for phrase in phrases]
        phrases = with_exception_last(with_shared_rooms(with_plain_unless(phrases)), tongue)
        return with_lists_apart(_Sentence(tongue).read(phrases))


class _Sentence:
    """Reads a phrase at a time, and knows what the clause under way holds so far."""

    def __init__(self, tongue: Language) -> None:
        self._tongue = tongue
        self._done: list[Phrase] = []
        self._start = 0  # of the clause under way
        self._condition: Condition | None = None
        self._awaits_action = False  # straight after a condition or an "otherwise"
        self._acted: Sequence[Phrase] = ()  # the last clause that asked for something

    def read(self, phrases: Sequence[Phrase]) -> list[Phrase]:
        for index, (before, phrase, after) in enumerate(with_neighbours(phrases)):
            if self._condition and (tested := self._condition.read(phrase, after)):
                self._done.append(self._particle(before, tested, after))
                self._start = len(self._done) if self._condition.complete else self._start
                continue
            if self._condition:
                self._condition, self._start, self._awaits_action = None, len(self._done), True
            self._take(before, phrase, phrases[index + 1 :])
            self._awaits_action = "otherwise" in phrase or (self._awaits_action and phrase.any_of("comma", "so"))
        self._end_clause()
        return self._done

    @property
    def _clause(self) -> list[Phrase]:
        return self._done[self._start :]

    @property
    def _verb(self) -> str | None:
        return next((phrase.senses["verb"] for phrase in self._clause if "verb" in phrase), None)

    @property
    def _complete(self) -> bool:
        return self._verb not in (None, "set") or any(p.any_of("message", "back", *_VALUES) for p in self._clause)

    def _take(self, before: Phrase, phrase: Phrase, later: Sequence[Phrase]) -> None:
        after = later[0] if later else NOTHING
        if phrase.any_of("if", "unless"):
            if "if" in phrase and "comma" in before and self._acted and any("so" in p for p in later):
                self._done[-1] = meaning(
                    self._done[-1], **{"and": "", "comma": ""}
                )  # 就 shows what the condition guards
            self._end_clause()
            self._condition = Condition()
        elif "so" in phrase:  # 窗户打开就关空调 has a condition with no "if"
            if self._awaits_action:
                phrase = meaning(phrase, then="")
            else:
                phrase = echo(silent(phrase)) if "timing" in before and phrase.place.text == "就" else doubted(phrase)
        elif "comma" in phrase and "duration" in after:
            phrase = silent(phrase)
        elif phrase.any_of(*JOINERS, "otherwise"):
            self._end_clause()
        elif "timing" in phrase and (self._complete or self._acted):
            if self._late_timing(phrase, later):
                return
        elif self._starts_clause(before, phrase):
            self._end_clause()
            self._done.append(unwritten(phrase, "and"))
        self._done.append(self._in_action(before, self._particle(before, phrase, after), after))

    def _end_clause(self) -> None:
        clause = self._clause
        nouns = {noun_of(phrase, self._tongue) for phrase in clause} - {None}
        if nouns == {"device"} or (not nouns and any("all" in phrase for phrase in clause)):
            # 关闭所有设备 switches things off; it does not draw the curtains.
            self._done[self._start :] = [
                meaning(p, verb=_SWITCHING[p.senses["verb"]]) if p.senses.get("verb") in _SWITCHING else p
                for p in clause
            ]
        self._acted = clause if self._complete else self._acted
        self._start = len(self._done)

    def _starts_clause(self, before: Phrase, phrase: Phrase) -> bool:
        """关灯开风扇, 打开空调调到26度, 打开空调制热."""
        if not self._complete or self._verb in _READING or "duration" in before:
            return False
        if phrase.any_of("verb", "object_mark") or ("direction" in phrase and "amount" not in before):
            return self._verb is not None or any("direction" in p for p in self._clause)
        setting = phrase.senses.get("mode", phrase.senses.get("property")) not in (None, "eco", "power", "status")
        return setting and self._verb in ("open", "on") and before.any_of("name", "noun")

    def _late_timing(self, phrase: Phrase, later: Sequence[Phrase]) -> bool:
        """Timing holds for what follows it. True for 开灯，10分钟后关闭, where it is how long the first part lasts."""
        if all(p.any_of("timing", "duration", "courtesy", *JOINERS) for p in later):
            return False
        self._end_clause()
        ending = list(takewhile(lambda p: not p.any_of("stop", "otherwise"), later))
        named, renamed = ([p.place.text for p in each if p.any_of(*NAMING)] for each in (self._acted, ending))
        when = phrase.senses["timing"]
        elsewhere = renamed not in ([], named) or any("message" in p for p in ending)
        if when.said != {"delay"} or elsewhere or self._done[-1].any_of("otherwise", "stop"):
            raise Unclear(
                f"Is {quoted(phrase.place.text)} for the whole sentence? Put it first if so; "
                "if not, make a task for each part."
            )
        at = self._done.index(self._acted[-1]) + 1
        self._done.insert(at, echo(meaning(phrase, duration=when.delay)))
        self._done.append(meaning(phrase, then=""))
        self._start = len(self._done)
        return True

    def _particle(self, before: Phrase, phrase: Phrase, after: Phrase) -> Phrase:
        """What holds alike in conditions and in actions."""
        if "of" in phrase and not before.any_of(*NAMING, "of"):  # 开着的灯 picks devices by their state
            return echo(silent(phrase)) if "timing" in before and "timing" in after else doubted(phrase)
        if "of" in phrase and not (after.any_of(*NAMING, "property", "own", "mode", "average") or "wording" in phrase):
            return doubted(phrase)  # 卧室的 leaves out its noun, and is not the whole bedroom
        if "link" in phrase and "timing" in after:
            return echo(silent(phrase))
        if "both" in phrase:  # 灯都 is all the lights, and 客厅灯和卧室灯都 is just those two
            every = before.any_of("noun", "of") and not any("all" in p for p in self._clause)
            return meaning(phrase, all="") if every else doubted(phrase) if "not" in before else silent(phrase)
        if "all" in phrase and "name" in before and noun_of(before, self._tongue):
            return silent(phrase)
        return phrase

    def _in_action(self, before: Phrase, phrase: Phrase, after: Phrase) -> Phrase:
        if "object_mark" in phrase:
            return meaning(phrase, padding="", object_mark="")
        if "done" in phrase:  # 把灯关了 commands, and 灯关了 describes
            return (
                silent(phrase)
                if "verb" in before and any("object_mark" in p for p in self._clause)
                else doubted(phrase)
            )
        if "asks" in phrase:  # 能帮我开灯吗 is a request, and 开灯吗 a question
            return silent(phrase) if any(p.senses.get("courtesy") == "could" for p in self._done) else doubted(phrase)
        if "question" in phrase:
            return self._question(phrase)
        misplaced = (
            ("standing" in phrase and self._verb != "set")
            or "is" in phrase
            or (phrase.senses.get("verb") == "stop" and after.any_of("verb", "direction"))  # 停止关灯
            or ("to" in phrase and not after.any_of(*_VALUES, "unknown", "quote", "name"))
            or (
                "duration" in phrase
                and not (self._complete or self._acted or phrase.place.text.startswith(("持续", "连续")))
            )
            or ("duration" in before and phrase.any_of("verb", "direction") and self._complete)
            or ("direction" in before and phrase.place.text == "一半")  # by half, and not to it
            or self._is_second_device(phrase)
        )
        return doubted(phrase) if misplaced else phrase

    def _question(self, phrase: Phrase) -> Phrase:
        if self._verb not in (None, *_READING):
            return doubted(phrase)
        if phrase.senses["question"] != "any" and not any(p.any_of("property", "own") for p in self._clause):
            return meaning(phrase, asking=phrase.senses["question"])
        return silent(phrase) if self._verb else meaning(phrase, verb="read")

    def _is_second_device(self, phrase: Phrase) -> bool:
        """The noun ends a device's description, so 客厅灯风扇 is two devices with no word between them."""
        noun = noun_of(phrase, self._tongue)
        if not (noun or "room" in phrase) or ("name" not in phrase and noun in _PARTS_OF_DEVICES):
            return False
        earlier = takewhile(lambda p: "except" not in p, reversed(self._clause))
        return any(noun_of(p, self._tongue) for p in earlier)
