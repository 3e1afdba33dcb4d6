"""A watch meets its devices and becomes a trigger, or the condition that ends a schedule."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from device_adapters.capabilities import Capabilities
from gateway.domain import plan as p
from gateway.domain.errors import Unclear, listed, quoted
from gateway.domain.triggers import OnEvent, OnPresence, OnState
from gateway.language.abilities import Unfit
from gateway.language.comparisons import alike_for, combined, condition_for, each_named
from gateway.language.finding import Devices, names_of
from gateway.language.frames import Test, Watch
from gateway.language.names import own_words
from gateway.language.per_model import for_each_model
from gateway.language.provisos import built
from gateway.language.words import name_words

Trigger = OnState | OnEvent | OnPresence
Subjects = Mapping[Test, Devices]


def watchable(test: Test, model: Capabilities) -> object:
    """Refuses a test that this model cannot give."""
    if test.sense == "event":
        if (event := own_words(model).get(("event", name_words(str(test.value))))) is None:
            known = f"it has {listed(model.events)}" if model.events else "it declares none"
            raise Unfit(f"there is no event {quoted(test.value)}; {known}")
        return event
    return None if test.sense == "presence" else condition_for(test, model, None)


def _ids(devices: Devices) -> tuple[str, ...]:
    return tuple(device.id for device in devices)


def trigger_for(watch: Watch, subjects: Subjects, scope: Devices, aimed_at: set[str]) -> Trigger:
    """`aimed_at` holds the devices that an action names, which it reaches whichever device set it off."""
    first = watch.tests[0]
    fields: dict[str, Any] = {} if watch.cooldown is None else {"cooldown_seconds": watch.cooldown}
    kind: type[Trigger]
    if any(test.sense in ("event", "presence") for test in watch.tests):
        watched = subjects[first]
        kind = OnEvent if first.sense == "event" else OnPresence
        fields |= _happening(watch, watched)
    else:
        # Devices that one test is about are watched each alone; any other test names its own.
        several = (subjects[t] for t in watch.tests if len(subjects[t]) > 1 and t.subject.quantifier != "all")
        watched = next(several, subjects[first])
        kind, alone = OnState, watched if len(watched) == 1 or first.subject.quantifier != "all" else ()
        fields |= {"condition": _condition(watch, subjects, alone), "for_seconds": watch.seconds}
        if len(watched) > 1 and not alone:
            aimed_at = set(_ids(watched))
    whole = len(watched) == len(scope)
    reaches_all = (len(watched) == 1 and not whole) or (len(watched) > 1 and not aimed_at.isdisjoint(_ids(watched)))
    return built(
        kind, devices=None if whole else _ids(watched), acts_on="all" if reaches_all else "that_device", **fields
    )


def _happening(watch: Watch, watched: Devices) -> dict[str, Any]:
    test, said = watch.tests[0], quoted(watch.tests[0].place.text)
    if watch.tests[1:] or test.negated or test.property or (test.subject.quantifier == "all" and watched[1:]):
        raise Unclear(
            f"An event or a lost link is a trigger by itself, for any one device; reword {said}, or add 'if …'."
        )
    if test.sense == "presence":
        return {"online": test.value == "online", "for_seconds": watch.seconds}
    events = {event for event, _ in for_each_model(watched, partial(watchable, test))}
    if watch.seconds or len(events) > 1:
        raise Unclear(f"{said} must be one event of {names_of(watched)}, and an event does not last; reword it.")
    return {"event": events.pop()}


def end_for(watch: Watch, subjects: Subjects, scope: Devices) -> p.Condition:
    for test in watch.tests:
        if test.sense in ("event", "presence"):
            raise Unclear(f"{quoted(test.place.text)} cannot end a schedule; give a reading, such as 'above 22°C'.")
    return _condition(watch, subjects, () if any(test.subject.quantifier == "any" for test in watch.tests) else scope)


def _condition(watch: Watch, subjects: Subjects, alone: Devices) -> p.Condition:
    """A test about just the devices in `alone` names none, so that each is judged by itself."""

    def bound(test: Test) -> p.Condition:
        devices = subjects[test]
        if set(_ids(devices)) == set(_ids(alone)):
            return alike_for(test, devices)
        return each_named(test, devices)

    return combined("any", [combined("all", list(map(bound, tests))) for tests in watch.alternatives])
