"""Clauses become actions. Every phrase must find a slot, each slot is filled once, and word order is mostly free."""

from collections.abc import Sequence
from typing import Any

from gateway.domain.errors import NotUnderstood, Refused, Unclear, quoted
from gateway.language.frames import Action, Reference
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import (
    HEADS,
    NAMING,
    Incomplete,
    ReferenceReader,
    names_something,
    naming_sense,
    not_understood,
    place_of,
)
from gateway.language.when import DAY
from gateway.language.words import name_words

SEPARATORS = ("and", "comma", "stop", "then")
_VALUES = ("amount", "state", "mode", "color", "level", "direction")
_NEEDS_VALUE = (None, "set")
_MAX_SECONDS = 366 * DAY


class _Clause:
    """The phrases between two separators."""

    def __init__(self, phrases: Sequence[Phrase], separators: set[str], language: Language) -> None:
        self.phrases, self.separators, self._language = phrases, separators, language
        self.action = Action(place_of(phrases))
        self.excepting = False
        self._target = self._reader = ReferenceReader()
        self._senses: list[str] = []
        self._spare: dict[str, Any] = {}  # values that count only if the clause has no other
        if left := [phrase for index, phrase in enumerate(phrases) if not self._take(index, phrase)]:
            raise not_understood([phrase for phrase in left if "unknown" in phrase] or left, language)
        values = self.action.values
        if not values.keys() - {"state"} and "mode" in self._spare and values.get("state") != "off":
            values["mode"] = self._spare["mode"]
        if not values and "state" in self._spare and self.action.verb in _NEEDS_VALUE:
            values["state"] = self._spare["state"]
        self.action.restore = "back" in self._senses and not values
        self.action.targets = [] if self._target.reference.vague else [self._target.reference]

    @property
    def only_names(self) -> bool:
        action = self.action
        return not (action.verb or action.values or action.property or action.own or action.command or action.restore)

    def _take(self, index: int, phrase: Phrase) -> bool:
        sense = self._sense(index, phrase)
        self._senses.append(sense)
        action = self.action
        value: Any = phrase.senses.get(sense)
        match sense:
            case "verb":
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
            case "property":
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
            case "to" | "padding" | "fully" | "back" | "with":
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
        if (
            "command" in phrase
            and not action.command
            and action.verb in (None, "run", "on", "set")
            and not phrase.any_of("verb", "state", *HEADS, "mode", "property")
        ):
            return "command"
        if "verb" in phrase and not action.verb and not (in_name and phrase.any_of(*HEADS, "property")):
            nominal = before in ("to", "link") or (following and following.senses.get("property") == "mode")
            if not (nominal and phrase.any_of("mode", "state", *HEADS)):
                return "verb"
        if "verb" in phrase and action.verb == "set" and not phrase.senses.keys() - {"verb"} and not action.values:
            return "verb" if not self._target.reference.vague or before == "verb" else ""  # "have it start", 把…调高
        if "is" in phrase and (before is None or action.verb in ("set", "read")):
            return "is"
        if "own" in phrase and not phrase.any_of("property", "verb", "state", "mode", "color", *HEADS, "to", "link"):
            return "own"
        return self._value_sense(index, phrase, before, following) or self._other_sense(index, phrase, before)

    def _argument_sense(self, phrase: Phrase, before: str | None) -> str | None:
        if "parameter" in phrase and before != "parameter":
            return "parameter"
        if (before in ("parameter", "to") and "to" not in phrase) or phrase.any_of("amount", "quote"):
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
            return "word" if numbers_a_name and not settles else "amount"
        if "state" in phrase:
            leads_a_name = following is not None and following.any_of("the", *NAMING) and "link" in phrase
            settled = before in ("property", "own", "command", *_VALUES) or (
                before in HEADS and following and "the" in following
            )
            if leads_a_name and settled:
                return "link"
            # "The open windows" picks devices by their state, which a plan cannot do.
            return "" if before in ("the", "all") and before_name else "state"
        if "mode" in phrase:
            named = not self._target.reference.vague or action.property in ("mode", "preset")
            if not phrase.any_of(*HEADS) or before == "to" or before_mode or (before == "state" and named):
                # "The away temperature" is some other setting, not a mode and a temperature.
                other = following is not None and "property" in following and not before_mode
                return "" if other else None if before_name and before != "to" else "mode"
            if named and before in (*HEADS, "property") and phrase.senses["mode"] != "fan_only":
                return "mode"
        if "color" in phrase:
            return "word" if before_name and before in ("the", "all") and action.verb != "set" else "color"
        if "level" in phrase:
            other = following is not None and following.senses.get("property", "").endswith("temperature")
            return "" if other or (before_name and before != "to") else "level"
        if "direction" in phrase:
            return "" if before in ("the", "all") and before_name else "direction"
        if phrase.any_of("unknown", "quote", "name") and not phrase.any_of("noun", "nouns", "room", "property"):
            last = all(later.any_of("unknown", "duration", "property") for later in self.phrases[index + 1 :])
            if (before in ("to", "text") and last and ("name" not in phrase or action.targets or before == "to")) or (
                before_mode and "name" not in phrase
            ):
                return "text"
        return None

    def _other_sense(self, index: int, phrase: Phrase, before: str | None) -> str:
        if "quote" in phrase:
            return "quote"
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


def _split(phrases: Sequence[Phrase]) -> list[tuple[list[Phrase], set[str]]]:
    """Each clause with the separators before it. A comma beside a bare place ("in the hall,") separates nothing."""
    clauses: list[tuple[list[Phrase], set[str]]] = []
    separators: set[str] = set()
    for phrase in phrases:
        commanding = (
            clauses and any("command" in p for p in clauses[-1][0]) and any("parameter" in p for p in clauses[-1][0])
        )
        if (found := set(SEPARATORS) & phrase.senses.keys()) and not (commanding and found <= {"and", "comma"}):
            separators |= found
        elif clauses and not separators and not _starts_anew(clauses[-1][0], phrase):
            clauses[-1][0].append(phrase)
        else:
            clauses.append(([phrase], separators or {"and"}))
            separators = set()
    joined: list[tuple[list[Phrase], set[str]]] = []
    for clause, separators in clauses:
        if joined and separators == {"comma"} and (_is_aside(clause) or _is_aside(joined[-1][0])):
            joined[-1][0].extend(clause)
        else:
            joined.append((clause, separators))
    return joined


def _starts_anew(clause: Sequence[Phrase], phrase: Phrase) -> bool:
    """Chinese needs no word between two commands: 关灯开风扇."""
    definite = ("open", "close")
    return (
        phrase.senses.keys() == {"verb"}
        and phrase.senses["verb"] in definite
        and clause[-1].any_of(*HEADS)
        and (clause[0].senses.get("verb") in definite)
    )


def _is_aside(clause: Sequence[Phrase]) -> bool:
    if all(phrase.any_of("remark", "duration") for phrase in clause) and "remark" in clause[0]:
        return True
    leads = clause[0].any_of("link", "except") and "state" not in clause[0]
    return leads and all(naming_sense(phrase) or "unknown" in phrase for phrase in clause[1:])


def read_actions(phrases: Sequence[Phrase], language: Language, about: Sequence[Reference] = ()) -> list[Action]:
    """`about` is what a clause that names no device goes on speaking of."""
    actions: list[Action] = []
    leading_seconds = None
    last: _Clause | None = None
    for words, separators in _split(phrases):
        clause = _Clause(words, separators, language)
        action, previous = clause.action, actions[-1] if actions else None
        listing = not separators & {"stop", "then"}
        if clause.only_names and not action.targets and action.seconds and not previous:
            leading_seconds = action.seconds
        elif all("remark" in phrase for phrase in words):
            continue
        elif previous and action.restore and not action.seconds:
            _restore(actions, action)
        elif previous and last and listing and _continues(previous, clause):
            _extend(previous, clause, excepting=last.excepting)
            clause.excepting |= last.excepting
        else:
            _inherit(action, previous, about, listing=listing)
            if (previous and previous.seconds and "then" in separators) or (previous and previous.afterwards):
                previous.afterwards.append(action)
            else:
                action.joins_previous = bool(previous) and listing
                actions.append(action)
                _share_duration(actions, own_verb=any(sense == "verb" for sense in clause._senses))
        last = clause
    for action in actions:
        action.seconds = action.seconds or leading_seconds
        for each in (action, *action.afterwards):
            _require_complete(each)
    if leading_seconds and not actions:
        raise Incomplete("What should happen for that long? Say, for example, 'turn on for 30 minutes'.")
    return actions


def _has_value(action: Action) -> bool:
    return bool(action.values or action.command or action.verb not in _NEEDS_VALUE)


def _continues(previous: Action, clause: _Clause) -> bool:
    """Whether a clause only adds devices to the one before, or gives it the value that it lacks."""
    action = clause.action
    if clause.only_names:
        return True
    if previous.values or previous.command or (previous.property and action.property):
        return False
    if not previous.verb:
        return "and" in clause.separators or not action.targets
    return not action.verb and previous.verb in ("set", "raise", "lower", "dim", "brighten")


def _extend(previous: Action, clause: _Clause, *, excepting: bool) -> None:
    action = clause.action
    if action.seconds and previous.seconds:
        raise Unclear(f"Which duration holds for {quoted(action.place.text)}? Give each device a verb of its own.")
    named = previous.targets[-1].without if excepting else previous.targets
    for earlier in named:  # "the kitchen and hall lights"
        if action.targets and not (earlier.nouns or earlier.name) and earlier.words:
            earlier.nouns, earlier.plural = action.targets[0].nouns, action.targets[0].plural
    for later in action.targets:  # "the lights in the kitchen and the hall"
        if named and not (later.nouns or later.name) and later.words:
            later.nouns, later.plural, later.quantifier = named[-1].nouns, named[-1].plural, named[-1].quantifier
    if action.targets and not named and previous.verb not in ("read", "check"):
        named.append(Reference())
    named.extend(action.targets)
    previous.place = previous.place.through(action.place)
    previous.values |= action.values
    for slot in ("verb", "property", "own", "command", "arguments", "seconds"):
        setattr(previous, slot, getattr(previous, slot) or getattr(action, slot))


def _inherit(action: Action, previous: Action | None, about: Sequence[Reference], *, listing: bool) -> None:
    action.targets = action.targets or list(previous.targets if previous else about)
    if previous and not action.verb and listing and not action.command:
        if previous.verb in ("read", "check") and not action.values:
            action.verb = previous.verb
        elif not action.values.keys() & {"state", "direction"}:  # "raise the lamp by 10% and the fan by 20%"
            moves = previous.verb in ("raise", "lower", "dim", "brighten") and "amount" in action.values
            action.verb = previous.verb if moves else None
            if "amount" in action.values and action.values["amount"].lead != "to" and "direction" in previous.values:
                action.values["direction"] = previous.values["direction"]


def _share_duration(actions: list[Action], *, own_verb: bool) -> None:
    """A duration at the end of "heat mode and 22°C for 2 hours" holds for both."""
    last = actions[-1]
    index = len(actions) - 1
    while last.seconds and actions[index].joins_previous and not actions[index - 1].seconds:
        index -= 1
        if actions[index].verb in ("read", "check"):
            break
        if own_verb and actions[index].targets != last.targets:
            raise Unclear(
                f"Is {quoted(actions[index].place.text)} only for that long too? "
                "Put the duration first if so, or join the two with 'then' if not."
            )
        actions[index].seconds = last.seconds


def _restore(actions: list[Action], back: Action) -> None:
    timed = [action for action in actions if action.seconds == actions[-1].seconds]
    if not actions[-1].seconds or actions[-1].afterwards or (back.targets and len(timed) > 1):
        raise Unclear(f"After how long should it go {quoted(back.place.text)}? Say 'for 2 hours, then back'.")
    for action in timed:
        action.restore = True


def _require_complete(action: Action) -> None:
    if action.restore and not action.seconds:
        raise NotUnderstood(f"I do not know what {quoted(action.place.text)} goes back to; give the value to set.")
    if not _has_value(action):
        raise Incomplete(f"What should {quoted(action.place.text)} do? Say on or off, or give a value.")
