"""What a test means on one model of device."""

from functools import lru_cache

from device_adapters.capabilities import Capabilities, Role, Scalar
from gateway.domain.checks import capability_used
from gateway.domain.errors import NotUnderstood, Refused, Unclear, quoted
from gateway.domain.plan import Combine, Compare, Condition, Not
from gateway.language.abilities import (
    DEGREES,
    LEVELS,
    MAIN_LEVEL,
    Unfit,
    having,
    own_name,
    reading_name,
    state_test,
    stated_unit,
    takes,
)
from gateway.language.finding import Devices, names_of
from gateway.language.frames import Test
from gateway.language.meanings import Amount
from gateway.language.nouns import NOUNS, head_of
from gateway.language.per_model import for_each_model, naming

_MOST_TESTED = 50
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


@lru_cache(maxsize=4096)
def condition_for(test: Test, model: Capabilities, device: str | None) -> Condition:
    name = own_name(model, "own", test.own) if test.own else test.property and reading_name(test.property, model)
    name = None if name == "status" and not test.own else name
    operator, value = _OPPOSITE[test.operator] if test.negated else test.operator, test.value

    def compare(role: str, operator: str, value: Scalar, unit: str | None = None) -> Compare:
        found = Compare.model_validate(
            {"device": device, "property": role, "operator": operator, "value": value, "unit": unit}
        )
        found = found.model_copy(update={"average_over_seconds": test.average_over})
        if not having(model, role, writable=False):
            try:
                capability_used(found, model)
            except Refused as problem:
                raise Unfit(str(problem)) from None
        return found

    if isinstance(value, Amount):
        return compare(name or _measured(test, value, model), operator, value.number, stated_unit(value))
    if isinstance(value, tuple):
        name = name or _measured(test, value[0], model)
        ends = (
            compare(name, sign, end.number, stated_unit(end)) for sign, end in zip((">=", "<="), value, strict=True)
        )
        within = Combine(test="all", conditions=tuple(ends))
        return Not(condition=within) if test.negated else within
    if test.sense == "state":
        role, truth = state_test(value, model)
        noun = head_of(test.subject.nouns)
        mode = NOUNS[noun].mode if noun and role == Role.POWER and not name else None
        if mode and not having(model, Role.POWER, writable=False) and takes(model, Role.MODE, mode):
            return compare(Role.MODE, operator if truth else _OPPOSITE[operator], mode)
        return compare(
            name if name and name != Role.POSITION else role, operator, value if name == Role.MODE else truth
        )
    if (
        name in (None, "temperature")
        and test.sense != "color"
        and value in ("heat", "cool")
        and test.place.text.split()[-1] in ("hot", "cold", "warm")
    ):
        raise Unclear(f"From what temperature on is it so that {quoted(test.place.text)}? Say 'above 26°C'.")
    if not name and test.sense not in ("mode", "color"):
        raise NotUnderstood(f"I did not understand {quoted(value)} in the condition; name a property and its value.")
    return compare(name or test.sense, operator, value)


def _measured(test: Test, amount: Amount, model: Capabilities) -> str:
    """The property that a number is compared with when the sentence does not say."""
    numeric = [prop for prop in model.properties.values() if prop.readable and prop.type in ("int", "float")]
    if amount.unit in DEGREES or (amount.unit is None and having(model, Role.TEMPERATURE, writable=False)):
        return Role.TEMPERATURE
    main = MAIN_LEVEL.get(model.kind)
    if main in LEVELS and amount.unit in (None, "%"):
        return main or ""
    found = [prop for prop in numeric if amount.unit in (None, prop.unit)]
    if len(found) != 1:
        raise Unfit(f"it is not clear what {quoted(test.place.text)} compares; name the property")
    return found[0].role or found[0].name


def combined(word: str, conditions: list[Condition]) -> Condition:
    if not conditions[1:]:
        return conditions[0]
    return Combine(test="all" if word == "all" else "any", conditions=tuple(conditions))


def alike_for(test: Test, devices: Devices) -> Condition:
    """The one condition by which each of these devices is judged alone."""
    found = {condition for condition, _ in for_each_model(devices, lambda model: condition_for(test, model, None))}
    if len(found) > 1:
        raise Unclear(f"{quoted(test.place.text)} means different things on these devices; name the property.")
    return found.pop()


def each_named(test: Test, devices: Devices) -> Condition:
    if len(devices) > 1 and not test.subject.quantifier:
        raise Unclear(f"Is {quoted(test.place.text)} about any or all of {names_of(devices)}? Say which, or name one.")
    if len(devices) > _MOST_TESTED:
        raise Refused(f"A condition can be about {_MOST_TESTED} devices at most, not {len(devices):,}; name fewer.")
    each = []
    for device in devices:
        with naming([device]):
            each.append(condition_for(test, device.capabilities, device.id))
    return combined(test.subject.quantifier or "all", each)
