"""A row of clauses becomes actions: what one leaves out, it takes from its neighbours."""

from collections.abc import Sequence

from gateway.domain.errors import NotUnderstood, Unclear, quoted
from gateway.language.clauses import NEEDS_VALUE, Clause
from gateway.language.frames import Action, Reference
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import (
    Incomplete,
)
from gateway.language.splitting import split_clauses


def read_actions(phrases: Sequence[Phrase], language: Language, about: Sequence[Reference] = ()) -> list[Action]:
    """`about` is what a clause that names no device goes on speaking of."""
    actions: list[Action] = []
    leading_seconds = None
    last: Clause | None = None
    for words, separators in split_clauses(phrases):
        clause = Clause(words, separators, language)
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
                _share_duration(actions, own_verb=clause.has_verb)
        last = clause
    for action in actions:
        action.seconds = action.seconds or leading_seconds
        for each in (action, *action.afterwards):
            _require_complete(each)
    if leading_seconds and not actions:
        raise Incomplete("What should happen for that long? Say, for example, 'turn on for 30 minutes'.")
    return actions


def _has_value(action: Action) -> bool:
    return bool(action.values or action.command or action.verb not in NEEDS_VALUE)


def _continues(previous: Action, clause: Clause) -> bool:
    """Whether a clause only adds devices to the one before, or gives it the value that it lacks."""
    action = clause.action
    if clause.only_names:
        return True
    if previous.values or previous.command or (previous.property and action.property):
        return False
    if not previous.verb:
        return "and" in clause.separators or not action.targets
    return not action.verb and previous.verb in ("set", "raise", "lower", "dim", "brighten")


def _extend(previous: Action, clause: Clause, *, excepting: bool) -> None:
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
