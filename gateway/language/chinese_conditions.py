"""Where a Chinese condition ends, and what its words mean inside it."""

from collections.abc import Sequence

from gateway.language.chinese_words import doubted, meaning, silent
from gateway.language.phrases import Phrase

_VALUES = ("amount", "range", "state", "mode", "color", "level")


def with_plain_unless(phrases: Sequence[Phrase]) -> list[Phrase]:
    """除非A，否则B is "unless A, B". With 才 or 就 in place of 否则 it can mean the opposite, and is refused."""
    done = list(phrases)
    for index, phrase in enumerate(phrases):
        if "unless" not in phrase:
            continue
        turns = (at for at in range(index + 1, len(phrases)) if phrases[at].any_of("otherwise", "so", "if", "unless"))
        turn = next(turns, None)
        if turn is not None and "otherwise" in phrases[turn]:
            done[turn] = meaning(phrases[turn], so="")
        elif turn is not None or not any(p.any_of("verb", "direction", "mode", "message") for p in phrases[:index]):
            done[index] = doubted(phrase)
    return done


class Condition:
    def __init__(self) -> None:
        self.complete = False  # the test under way has its value
        self._begun = False

    def read(self, phrase: Phrase, after: Phrase) -> Phrase | None:
        """The phrase as part of the condition, or None if that has ended."""
        if phrase.any_of("and", "or") or ("comma" in phrase and after.any_of("and", "or")):
            self.complete = self._begun = False
            return phrase
        if self.complete:
            if phrase.any_of("done", "of") or phrase.senses.get("property") == "status":
                return silent(phrase)
            return phrase if "comparator" in phrase or phrase.senses.get("property") == "mode" else None
        if phrase.any_of("so", "comma", "stop", "then", "otherwise"):
            return None
        if "timing" in phrase:  # 如果晚上10点门没锁 says when to look
            return doubted(phrase) if self._begun else phrase
        begun, self._begun = self._begun, True
        if "object_mark" in phrase or ("verb" in phrase and not (begun and "state" in phrase)):
            return doubted(phrase)  # 如果打开窗户 is about an event
        self.complete = phrase.any_of(*_VALUES)
        if "verb" in phrase:
            return meaning(phrase, state=phrase.senses["state"])
        if phrase.place.text == "为":
            return meaning(phrase, **{"is": ""})
        # 温度到30度 is "reaches", which is not "equals".
        return doubted(phrase) if "amount" in phrase and phrase.place.text[0] in "到至" else phrase
