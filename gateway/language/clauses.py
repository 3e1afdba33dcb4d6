"""One clause becomes one action. Every phrase must find a slot, each is filled once, and word order is mostly free."""

from collections.abc import Sequence
from typing import Any

from gateway.domain.errors import Refused, quoted
from gateway.language.frames import Action
from gateway.language.lexicon import Language
from gateway.language.nouns import head_of
from gateway.language.phrases import Phrase
from gateway.language.slots import (
    HEADS,
    NAMING,
    ReferenceReader,
    names_something,
    naming_sense,
    not_understood,
    place_of,
)
from gateway.language.when import DAY
from gateway.language.words import name_words

_VALUES = ("amount", "state", "mode", "color", "level", "direction")
NEEDS_VALUE = (None, "set")
_ONLY_A_VERB = {"verb", "switching", "wanting", "unplugging"}
_RUNNING = ("light", "fan", "heating", "cooling", "switch", "appliance")
_MAX_SECONDS = 366 * DAY


class Clause:
    """The phrases between two separators."""

    def __init__(self, phrases: Sequence[Phrase], separators: set[str], language: Language) -> None:
        self.phrases, self.separators, self._language = phrases, separators, language
        self.action = Action(place_of(phrases), open_means_on=language.open_means_on)
        self.excepting = False
        self._target = self._reader = ReferenceReader()
        self._senses: list[str] = []
        self._spare: dict[str, Any] = {}  # values that count only if the clause has no other
        if left := [phrase for index, phrase in enumerate(phrases) if not self._take(index, phrase)]:
            raise not_understood([phrase for phrase in left if "unknown" in phrase] or left, language)
        values = self.action.values
        if not values.keys() - {"state"} and "mode" in self._spare and values.get("state") != "off":
            values["mode"] = self._spare["mode"]
        if not values and "state" in self._spare and self.action.verb in NEEDS_VALUE:
            values["state"] = self._spare["state"]
        self._complete_switching()
        self.action.restore = "back" in self._senses and not values
        self.action.says_it = "pronoun" in self._senses
        self.action.in_room = bool(self._target.reference.neutral)
        self.action.targets = [] if self._target.reference.vague else [self._target.reference]

    def _complete_switching(self) -> None:
        """On and off where no word says them: "shut it down", "power the socket"."""
        action, values = self.action, self.action.values
        verbs = [phrase for phrase, sense in zip(self.phrases, self._senses, strict=True) if sense == "verb"]
        noun = head_of(self._target.reference.nouns)
        if verbs and "unplugging" in verbs[0] and noun not in ("switch", "appliance"):
            raise not_understood(verbs[:1], self._language)
        if verbs and "switching" in verbs[0] and values in ({"direction": "+"}, {"direction": "-"}):
            if (state := "on" if values["direction"] == "+" else "off") == "off" or action.verb != "close":
                action.values = {"state": state}
        elif verbs and "switching" in verbs[0] and action.verb == "close" and not values and noun in _RUNNING:
            action.verb = "off"  # "shut the socket"
        elif not (values or action.property or action.own) and action.verb in NEEDS_VALUE:
            values |= (
                {"state": "on"} if noun in _RUNNING and any("wanting" in phrase for phrase in self.phrases) else {}
            )
        ends = action.values.get("state", action.verb) in ("off", "close", "lock", "stop")
        if "for_now" in self._senses and not ends:
            raise not_understood([phrase for phrase in self.phrases if "for_now" in phrase], self._language)

    @property
    def only_names(self) -> bool:
        action = self.action
        return not (action.verb or action.values or action.property or action.own or action.command or action.restore)

    @property
    def has_verb(self) -> bool:
        return "verb" in self._senses

    def _take(self, index: int, phrase: Phrase) -> bool:
        sense = self._sense(index, phrase)
        self._senses.append(sense)
        action = self.action
        value: Any = phrase.senses.get(sense)
        match sense:
            case "verb" | "leading":
                action.verb = value
            case "is":
                action.verb = action.verb or "read"
            case "asking":
                action.verb, action.property = "read", value
            case "property" if {action.property, value} == {"target_temperature", "temperature"}:
                action.property = "target_temperature"
            case "property" if value in ("status", "position") and (action.property or "state" in action.values):
                pass  # "the off position"
            case "property" if action.property not in (None, value, "status"):
                return False
            case "measured" if action.property not in (None, value):
                return False
            case "property" | "measured":
                action.property = value
            case "own" | "command":
                if action.own or action.command:
                    return False
                action.own, action.command = (value, ()) if sense == "own" else ((), value)
            case "parameter":
                action.arguments.append((name_words(phrase.place.text), None))
            case "duration":
                if action.seconds or value.months or not 0 < value.seconds <= _MAX_SECONDS:
                    raise Refused(
                        f"{quoted(phrase.place.text)} cannot be used; give one time, from 1 second to 366 days."
                    )
                action.seconds = value.seconds
            case "except":
                self._reader, self.excepting = ReferenceReader(), True
                self._target.reference.without.append(self._reader.reference)
            case "link":
                self._reader.link()
                self._spare |= {"state": "on"} if phrase.senses.get("state") == "on" else {}
            case "remark":
                self._spare |= {"mode": value} if value else {}
            case "fully":
                action.fully = True
            case "to" | "padding" | "back" | "with" | "source" | "former" | "for_now":
                pass
            case "text" | "argument":
                return self._value(sense, phrase)
            case _ if sense in _VALUES:
                return self._value(sense, phrase)
            case "":
                return False
            case _:
                return self._reader.take(
                    phrase, "unknown" if sense == "word" and "unknown" in phrase else self._as(sense, phrase)
                )
        return True

    @staticmethod
    def _as(sense: str, phrase: Phrase) -> str:
        return next(iter(phrase.senses.keys() & {"color", "amount"})) if sense == "word" else sense

    def _value(self, sense: str, phrase: Phrase) -> bool:
        action = self.action
        said = phrase.senses.get("quote", phrase.place.text)
        if sense == "argument":
            value = phrase.senses.get("amount", said)
            unfilled = action.arguments.pop()[0] if action.arguments and action.arguments[-1][1] is None else ()
            action.arguments.append((unfilled, value))
        elif sense == "text" and self._senses[-2:-1] == ["text"]:
            action.values["text"] += " " * (self.phrases[len(self._senses) - 2].place.end < phrase.place.start) + said
        elif sense in action.values:
            return sense == "state" and action.values[sense] == phrase.senses[sense]
        else:
            action.values[sense] = said if sense == "text" else phrase.senses[sense]
        return True

    def _sense(self, index: int, phrase: Phrase) -> str:
        """Which of its senses a phrase has here, or "" for none."""
        action, before = self.action, self._senses[-1] if self._senses else None
        following = self.phrases[index + 1] if index + 1 < len(self.phrases) else None
        in_name = before in ("the", "all", "word", "room", "qualifier", "neutral")
        if action.command and (sense := self._argument_sense(phrase, before)):
            return sense
        leads = phrase.senses.get("leading") if index == 0 and phrase.start < 2 else None
        if leads and following and following.any_of(*(("the",) if leads == "on" else HEADS)):
            return "leading"
        if before == "source":
            return "former"
        if "source" in phrase and self._leads_to_a_change(index):
            return "source"
        if "source" in phrase and following and following.any_of("verb", "amount", *_VALUES):
            return ""  # "keep it from turning on", "switch from eco"
        if "command" in phrase and not action.command and action.verb in (None, "run", "on", "set"):
            plain = phrase.any_of("verb", "state", *HEADS, "mode", "property")
            if not plain or (action.verb == "run" and "verb" in phrase):
                return "command"
        if "verb" in phrase and not action.verb and not (in_name and phrase.any_of(*HEADS, "property")):
            nominal = before in ("to", "link") or (following and following.senses.get("property") == "mode")
            if not (nominal and phrase.any_of("mode", "state", *HEADS)):
                return "verb"
        if "verb" in phrase and action.verb == "set" and phrase.senses.keys() <= _ONLY_A_VERB and not action.values:
            follows = not self._target.reference.vague or before in ("verb", "pronoun", "neutral")
            return "verb" if follows else ""  # "have it start", 把…调高
        if "is" in phrase and (before is None or action.verb in ("set", "read")):
            return "is"
        if "own" in phrase and not phrase.any_of("property", "verb", "state", "mode", "color", *HEADS, "to", "link"):
            return "own"
        return self._value_sense(index, phrase, before, following) or self._other_sense(index, phrase, before)

    def _leads_to_a_change(self, index: int) -> bool:
        """ "From cool to heat" sets heat. Bare numbers could be hours, unless their property was named."""
        former, later = [*self.phrases[index + 1 : index + 3], None, None][:2]
        if not former or not later or not former.any_of(*_VALUES):
            return False
        if amount := later.senses.get("amount"):
            return bool(amount.lead == "to" and (amount.unit or self.action.property))
        return "to" in later

    def _argument_sense(self, phrase: Phrase, before: str | None) -> str | None:
        if "parameter" in phrase and before != "parameter":
            return "parameter"
        if (before in ("parameter", "to") and "to" not in phrase) or phrase.any_of("amount", "quote"):
            return "argument"
        if before == "command" and phrase.any_of("mode", "color", "level") and "with" not in phrase:
            return "argument"
        return "with" if phrase.any_of("with", "and", "comma") else None

    def _value_sense(self, index: int, phrase: Phrase, before: str | None, following: Phrase | None) -> str | None:
        action = self.action
        before_name = following is not None and following.any_of(*NAMING) and not following.any_of("property", "verb")
        before_mode = following is not None and following.senses.get("property") in ("mode", "preset")
        if "amount" in phrase:
            amount = phrase.senses["amount"]
            numbers_a_name = not (amount.lead or amount.unit) and before in (*HEADS, "room", "neutral", "word")
            settles = action.verb == "set" and not action.values and following is None
            if numbers_a_name and not settles:
                return "word"
            return "" if self._counts_something_else(index, before, following) else "amount"
        if "state" in phrase:
            leads_a_name = following is not None and following.any_of("the", *NAMING) and "link" in phrase
            settled = before in ("property", "own", "command", *_VALUES) or (
                before in HEADS and following and "the" in following
            )
            amount = following.senses.get("amount") if following else None
            leads_a_value = amount and not amount.lead and amount.unit != "%" and before in HEADS and "link" in phrase
            if (leads_a_name and settled) or leads_a_value:  # "put the heating on 21"
                return "link"
            # "The open windows" picks devices by their state, which a plan cannot do.
            return "" if before in ("the", "all") and before_name else "state"
        if "mode" in phrase:
            named = not self._target.reference.vague or action.property in ("mode", "preset")
            valued = before == "to" or (named and self._spells_a_mode(index))
            if not phrase.any_of(*HEADS) or valued or before_mode or (before == "state" and named):
                # "The away temperature" is some other setting, not a mode and a temperature.
                other = following is not None and "property" in following and not before_mode
                return "" if other else None if before_name and before != "to" else "mode"
            if named and before in (*HEADS, "property") and phrase.senses["mode"] != "fan_only":
                return "mode"
        if "color" in phrase:
            return "word" if before_name and before in ("the", "all") and action.verb != "set" else "color"
        if "level" in phrase:
            other = following is not None and following.senses.get("property", "").endswith("temperature")
            # "Maximum fan speed" is a value, but "the low lamp" is a name.
            extreme = phrase.senses["level"] in ("max", "min") and not any("state" in p for p in self.phrases)
            valued = before == "to" or (before is None and extreme)
            valued |= any(p.senses.get("property") in ("speed", "brightness") for p in self.phrases[index + 2 :][:1])
            return "" if other or (before_name and not valued) else "level"
        if "direction" in phrase:
            return "" if before in ("the", "all") and before_name else "direction"
        if phrase.any_of("unknown", "quote", "name") and not phrase.any_of("noun", "nouns", "room", "property"):
            last = all(later.any_of("unknown", "duration", "property") for later in self.phrases[index + 1 :])
            if (
                before in ("to", "text", "own") and last and ("name" not in phrase or action.targets or before == "to")
            ) or (before_mode and "name" not in phrase):
                return "text"
        return None

    def _counts_something_else(self, index: int, before: str | None, following: Phrase | None) -> bool:
        """ "Turn on two lights", "turn it on in 5", "on for 5" and "set it back 6 degrees" give no value."""
        amount, action = self.phrases[index].senses["amount"], self.action
        if amount.unit or action.property or action.own:
            return before == "back" and not amount.lead
        if amount.lead:
            return bool(amount.lead == "for" and (action.verb != "set" or "state" in action.values))
        counts = following is not None and following.any_of("noun", "nouns") and "mode" not in following
        return counts or before == "back" or (before == "link" and "state" not in self.phrases[index - 1])

    def _spells_a_mode(self, index: int) -> bool:
        """ "Put the thermostat in heat", "… to the heat setting"; but not "turn on the switch for the heat"."""
        rest = self.phrases[index + 1 :]
        led = self._senses[-2:] == ["to", "the"] or self._senses[-1:] == ["link"]
        return led and self.action.verb == "set" and not self.action.values and all("padding" in p for p in rest)

    def _other_sense(self, index: int, phrase: Phrase, before: str | None) -> str:
        if "quote" in phrase:
            return "quote"
        if "measured" in phrase and before == "amount":
            return "measured"
        if "for_now" in phrase:
            return "for_now"
        if "so_that" in phrase and self.action.verb == "set" and not self.action.values:
            return "padding"
        if phrase.senses.keys() == {"wanting"}:
            return "padding"
        if "back" in phrase and not names_something(self.phrases, index + 1):
            return "back"
        if "padding" in phrase and before in ("property", "own") and "property" not in phrase:
            return "padding"
        for sense in ("property", "asking", "duration", "remark", "to", "link", "fully"):
            if sense in phrase:
                return sense
        if "except" in phrase and not self.excepting and not self._target.reference.vague:
            return "except"
        if sense := naming_sense(phrase) or "":
            return sense
        # An unknown word that opens a clause may be a verb, as in "blink lights red".
        if "unknown" in phrase and before is not None and names_something(self.phrases, index + 1):
            return "word" if before not in HEADS or self.phrases[index + 1].any_of(*HEADS) else ""
        return "padding" if "padding" in phrase else ""
