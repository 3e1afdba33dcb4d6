"""What an action or a test means on one model of device. The steps name no devices yet."""

from collections.abc import Iterator
from functools import lru_cache

from device_adapters.capabilities import Capabilities, Kind, Property, Role, Scalar
from gateway.domain import values
from gateway.domain.checks import capability_used
from gateway.domain.errors import NotUnderstood, Refused, Unclear, listed, quoted
from gateway.domain.plan import Adjust, Combine, Compare, Condition, Invoke, Not, Read, Set, Toggle
from gateway.language.frames import Action, Key, Test
from gateway.language.meanings import Amount
from gateway.language.names import own_words
from gateway.language.nouns import NOUNS, head_of

Simple = Set | Adjust | Toggle | Invoke | Read

_LEVELS = (Role.BRIGHTNESS, Role.SPEED, Role.POSITION)
_MAIN_LEVEL = {
    Kind.THERMOSTAT: Role.TARGET_TEMPERATURE,
    Kind.LIGHT: Role.BRIGHTNESS,
    Kind.FAN: Role.SPEED,
    Kind.COVER: Role.POSITION,
}
_DEGREES = ("°", "°C", "°F")
_WHITES = {"warm white": 2700, "neutral white": 4000, "cool white": 6500}
_STATE_VERBS = ("on", "off", "open", "close", "lock", "unlock")
_MOVING_VERBS = {"raise": "+", "lower": "-", "brighten": "+ brightness", "dim": "- brightness"}
_COMMANDS = {"on": ("turn_on", "on", "start"), "off": ("turn_off", "off"), "stop": ("stop",)}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Unfit(Refused):
    """The device has nothing of the sort that the words are about. The text is a clause, as in `values`."""


def _having(model: Capabilities, name: str, *, writable: bool = True) -> list[Property]:
    usable = (prop for prop in model.properties.values() if (prop.writable if writable else prop.readable))
    return [prop for prop in usable if name in (prop.role, prop.name)]


def _own(model: Capabilities, sense: str, key: Key) -> str:
    if (name := own_words(model).get((sense, key))) is None:
        raise Unfit(f"there is no {quoted(' '.join(key))}")
    return name


def _takes(model: Capabilities, name: str, value: Scalar) -> bool:
    try:
        values.resolve_write(model, name, value, None)
    except Refused:
        return False
    return True


def _unit(amount: Amount) -> str | None:
    return None if amount.unit == "°" else amount.unit


@lru_cache(maxsize=4096)
def steps_for(action: Action, nouns: Key, model: Capabilities) -> tuple[Simple, ...]:
    steps = tuple(_Writer(action, nouns, model).steps())
    for step in steps:
        if not isinstance(step, Invoke) and not _having(model, step.property, writable=not isinstance(step, Read)):
            try:
                capability_used(step, model)
            except Unclear:
                pass  # it can, given an answer, which checking the plan asks for
            except Refused as problem:
                raise Unfit(str(problem)) from None
    return steps


class _Writer:
    def __init__(self, action: Action, nouns: Key, model: Capabilities) -> None:
        self._action, self._model, self._said = action, model, quoted(action.place.text)
        self._values, self._verb = dict(action.values), action.verb or "set"
        self._noun = head_of(nouns)
        self._property = _own(model, "own", action.own) if action.own else action.property
        if action.own and action.property not in (None, "mode", "status"):
            raise Unfit(f"there is no {action.property} of {quoted(' '.join(action.own))}")

    def steps(self) -> Iterator[Simple]:
        said, verb = self._values, self._verb
        if self._action.command:
            yield self._invocation()
        elif verb in ("read", "check"):
            yield from self._readings()
        elif verb == "toggle":
            if said:
                raise self._contradiction()
            roles = (role for role in (Role.POWER, Role.POSITION, Role.LOCK) if _having(self._model, role))
            name = self._property or next(roles, None)
            yield (
                Toggle(property=name or Role.POWER) if name or not self._command("toggle") else Invoke(command="toggle")
            )
        else:
            yield from self._writes()

    def _contradiction(self) -> Unclear:
        return Unclear(f"{self._said} asks for things that do not go together; which one is meant?")

    def _command(self, verb: str) -> str | None:
        return next((name for name in _COMMANDS.get(verb, (verb,)) if name in self._model.commands), None)

    def _invocation(self) -> Invoke:
        name = _own(self._model, "command", self._action.command)
        if self._values or self._property:
            raise NotUnderstood(f"I did not understand {self._said}; say 'run {name} with PARAMETER VALUE'.")
        declared, given = self._model.commands[name].parameters, {}
        for key, value in self._action.arguments:
            if value is None or (not key and len(declared) != 1):
                raise Unclear(f"{name} takes {listed(declared) or 'no parameters'}; give each name and then its value")
            parameter = _own(self._model, "parameter", key) if key else next(iter(declared))
            if parameter in given:
                raise self._contradiction()
            if isinstance(value, Amount) and _unit(value) and parameter in declared:
                prop = declared[parameter]
                if not prop.unit and not prop.role:  # a bare parameter is measured like the property of its name
                    prop = self._model.properties.get(parameter, prop)
                value = values.native_value(prop, value.number, _unit(value))
            given[parameter] = value.number if isinstance(value, Amount) else value
        return Invoke(command=name, parameters=given)

    def _readings(self) -> Iterator[Read]:
        if self._values.keys() - {"state"}:
            raise Unclear(f"Is {self._said} a question or a condition? Ask 'what is the …', or say 'if … then …'.")
        if self._property not in (None, "status"):
            yield Read(property=reading_name(self._property or "", self._model))
        elif state := self._values.get("state"):
            name = state_test(state, self._model)[0]
            yield Read(
                property=Role.MODE if name == Role.POWER and not _having(self._model, name, writable=False) else name
            )
        else:
            readable = [prop for prop in self._model.properties.values() if prop.readable]
            if not readable:
                raise Unfit("there is nothing to read")
            yield from (Read(property=prop.name) for prop in [p for p in readable if p.role] or readable)

    def _writes(self) -> Iterator[Simple]:
        said, verb = self._values, self._verb
        state, direction = said.pop("state", None), said.pop("direction", None)
        if verb in _MOVING_VERBS:
            if direction and direction[0] != _MOVING_VERBS[verb][0]:
                raise self._contradiction()
            direction = max(direction or "", _MOVING_VERBS[verb], key=len)
        elif verb in ("heat", "cool"):
            if said.keys() & {"amount", "level"} or (direction and state is None and said):
                relative = "amount" in said and (
                    said["amount"].lead == "by" or (direction and said["amount"].lead != "to")
                )
                direction = ("+" if verb == "heat" else "-") + " temperature" if relative else None
                self._property = self._property or "temperature"
            elif (direction and direction[0] != ("+" if verb == "heat" else "-")) or (
                direction and self._action.targets == []
            ):
                raise Unclear(f"By how much? Say, for example, '2 degrees warmer', instead of {self._said}.")
            elif state != "off":
                direction = None
                said.setdefault("mode", verb)
        elif verb in _STATE_VERBS:
            if state not in (None, verb) and (verb, state) != ("close", "off"):
                raise self._contradiction()
            state = state or verb
        elif verb == "stop":
            if not said and not state and (command := self._command("stop")):
                yield Invoke(command=command)
                return
            if _having(self._model, Role.POSITION) or state:
                raise Unfit("there is no stop command")
            state = "off"
        elif verb == "run" and not said.keys() - {"amount", "level"}:
            state = state or "on"
        if direction and not said and (moved := self._moves_cover(direction)):
            state, direction = (moved, None) if state in (None, moved) else (state, direction)
        yield from self._combined(state, direction)

    def _moves_cover(self, direction: str) -> str | None:
        is_cover = self._property in (None, "position") and self._level_role(None) == Role.POSITION
        return {"+": "open", "-": "close"}.get(direction) if is_cover else None

    def _combined(self, state: str | None, direction: str | None) -> Iterator[Simple]:
        said, model = self._values, self._model
        mode = said.pop("mode", None)
        if mode is None and "text" in said and self._property in ("mode", "preset"):
            mode = said.pop("text")
        if mode is not None and self._action.own:
            said["text"], mode = mode, None
        if len(said.keys() & {"amount", "level", "text"}) > 1:
            raise self._contradiction()
        quantity = "amount" in said or "level" in said
        if direction and not quantity:
            raise Unclear(f"By how much? Add an amount to {self._said}, such as 'by 2 degrees', 'by 10%' or 'to 40%'.")
        if mode is not None:
            yield self._mode(mode, state)
        elif state in ("open", "close") and quantity and _having(model, Role.POSITION):
            self._property = self._property or "position"
            yield from self._opening(state, direction)
            return
        elif state:
            if (said and state not in ("on", "open")) or (said and self._action.own):
                raise self._contradiction()
            if not said or _having(model, Role.POWER) or not quantity or self._noun_mode():
                yield from self._switching(state)
        if color := said.pop("color", None):
            yield self._color(color)
        if quantity:
            yield self._quantity(direction)
        elif "text" in said:
            yield self._choice(said["text"])
        elif self._property and not (state or color or mode):
            raise self._contradiction()
        elif (
            not self._action.own
            and self._property not in (None, "mode", "preset", "power", "status", "position")
            and (
                not (color and self._property in ("color", "color_temperature", "temperature"))
                and self._property != "speed"
            )
            and not (mode and self._property == "temperature")
        ):
            raise Unclear(f"What should the {self._property} be? {self._said} gives it no value.")

    def _opening(self, state: str, direction: str | None) -> Iterator[Simple]:
        amount = self._values.get("amount")
        if amount and amount.lead == "by":
            direction = "+" if state == "open" else "-"
        elif (
            state == "close"
            and self._values.get("level") != "half"
            and (not amount or (amount.lead != "to" and amount.number != 50))
        ):
            raise Unclear(f"How far open should it end up? Instead of {self._said}, say 'set it to 30%'.")
        if self._values.keys() - {"amount", "level"}:
            raise self._contradiction()
        yield self._quantity(direction)

    def _mode(self, mode: str, state: str | None) -> Set:
        name = "preset" if self._property == "preset" else "mode"
        if self._noun == "fan" and self._model.kind is not Kind.FAN and self._action.property == "mode":
            raise Unfit("there is no fan mode")
        if state in (None, "on", "open"):
            if not _takes(self._model, name, mode) and name == "mode" and (other := self._enum_with(mode)):
                return Set(property=other, value=mode)
            return Set(property=name, value=mode)
        if mode == "eco" and state in ("off", "close") and _having(self._model, Role.ECO):
            return Set(property=Role.ECO, value=False)
        raise Unclear(f"which mode should follow {mode}? Say 'switch to … mode', or 'turn it off'")

    def _noun_mode(self) -> str | None:
        mode = NOUNS[self._noun].mode if self._noun else None
        return mode if mode and _takes(self._model, Role.MODE, mode) else None

    def _switching(self, state: str) -> Iterator[Simple]:
        model, on = self._model, state in ("on", "open", "lock")
        if state in ("occupied", "vacant"):
            raise Unfit("occupancy is measured, not set")
        if self._action.own or (self._property == "mode" and state == "off"):
            yield Set(property=self._property or "", value=on if self._action.own else "off")
        elif state in ("lock", "unlock") and (_having(model, Role.LOCK) or not self._command(state)):
            yield Set(property=Role.LOCK, value=on)
        elif state in ("open", "close") and _having(model, Role.POSITION):
            yield Set(property=Role.POSITION, value=on)
        elif not _having(model, Role.POWER) and (command := self._command(state)):
            yield Invoke(command=command)
        elif state in ("open", "close") and _having(model, Role.LOCK) and model.kind in (Kind.LOCK, Kind.OTHER):
            yield Set(property=Role.LOCK, value=not on)
        elif state in ("open", "close") and self._noun in ("window", "door", "blind") and model.kind is not Kind.SWITCH:
            yield Set(property=Role.POSITION, value=on)
        elif on and (mode := self._noun_mode()):
            powered = bool(_having(model, Role.POWER))
            yield from [Set(property=Role.POWER, value=True)] * powered
            # An air conditioner with a switch of its own may be set to heat, and "on" leaves that alone.
            yield from [Set(property=Role.MODE, value=mode)] * (not powered or mode == "heat")
        elif (
            not _having(model, Role.POWER)
            and _having(model, Role.POSITION)
            and not model.guarded
            and not self._sweeps()
        ):
            yield Set(property=Role.POSITION, value=on)
        else:
            yield Set(property=Role.POWER, value=on)

    def _sweeps(self) -> bool:
        return self._noun in (None, "device") and any(
            target.quantifier or target.name for target in self._action.targets
        )

    def _color(self, color: str) -> Set:
        if color in _WHITES and (whites := _having(self._model, Role.COLOR_TEMPERATURE)):
            in_words = whites[0].type == "enum"
            return Set(
                property=Role.COLOR_TEMPERATURE,
                value=color.split()[0] if in_words else _WHITES[color],
                unit=None if in_words else "K",
            )
        return Set(property=self._property if self._action.own and self._property else Role.COLOR, value=color)

    def _enum_with(self, text: str) -> str | None:
        found = [p.name for p in self._model.properties.values() if p.values and _takes(self._model, p.name, text)]
        return found[0] if len(found) == 1 else None

    def _choice(self, text: str) -> Set:
        if self._property:
            return Set(property=self._writable_name(self._property, None), value=text)
        if name := self._enum_with(text):
            return Set(property=name, value=text)
        if values.is_color(text) and _having(self._model, Role.COLOR):
            return Set(property=Role.COLOR, value=text)
        raise NotUnderstood(f"I did not understand {quoted(text)}; say what to set to it, as in 'set the mode to …'.")

    def _writable_name(self, name: str, unit: str | None) -> str:
        if self._action.own:
            return name
        if name in ("temperature", "reading", "color"):
            lamp = _having(self._model, Role.COLOR_TEMPERATURE) and not _having(self._model, Role.TARGET_TEMPERATURE)
            if unit in ("K", "mired") or (lamp and name != "color" and unit not in _DEGREES):
                return Role.COLOR_TEMPERATURE
            return name if name == "color" else Role.TARGET_TEMPERATURE
        if name == "humidity" and _having(self._model, "target_humidity"):
            return "target_humidity"
        return name

    def _level_role(self, unit: str | None) -> str | None:
        """The property that a number is for when the sentence does not say."""
        model = self._model
        if unit in _DEGREES:
            return Role.TARGET_TEMPERATURE
        if unit in ("K", "mired"):
            return Role.COLOR_TEMPERATURE
        by_noun = (
            _MAIN_LEVEL.get(NOUNS[self._noun].kinds[0]) if self._noun not in (None, "device") and self._noun else None
        )
        main = by_noun or _MAIN_LEVEL.get(model.kind)
        if main and unit in (None, "%") and (main in _LEVELS or unit is None):
            return main
        numeric = [p for p in model.properties.values() if p.writable and p.type in ("int", "float")]
        found: list[str] = [
            p.role or p.name for p in numeric if unit in (None, p.unit) or (unit == "%" and p.role in _LEVELS)
        ]
        found = [name for name in found if name in _MAIN_LEVEL.values()] or found
        return found[0] if len(found) == 1 and not main else None

    def _quantity(self, direction: str | None) -> Set | Adjust:
        amount: Amount | None = self._values.get("amount")
        level, unit = self._values.get("level"), amount.unit if amount else None
        sign, _, implied = (direction or "").partition(" ")
        named = self._property if self._property not in ("status", "power") or self._action.own else None
        if named in ("color", "mode", "preset") and self._action.values.keys() & {"color", "mode", "text"}:
            named = None
        if implied and named and not self._action.own and not named.endswith(implied) and named != "reading":
            raise self._contradiction()
        name = self._writable_name(named or implied, unit) if named or implied else self._level_role(unit)
        if not name:
            raise Unfit(f"it is not clear what {self._said} sets; name the property")
        if amount is None:
            if level == "half":
                return Set(property=name, value=50, unit="%")
            numeric = any(prop.type in ("int", "float") and not prop.values for prop in _having(self._model, name))
            return Set(property=name, value="max" if level == "high" and numeric and name in _LEVELS else level or "")
        if unit == "°" and name in _LEVELS:
            raise Refused(f"{name} is not measured in degrees; use a percentage")
        if amount.lead == "by" and not sign:
            raise Unclear(f"Is {self._said} up or down? Say 'raise … by' or 'lower … by'.")
        if not sign or amount.lead in ("to", "at"):
            return Set(property=name, value=amount.number, unit=_unit(amount))
        if amount.lead != "by" and self._verb in _MOVING_VERBS and name in _LEVELS:
            raise Unclear(f"Does {self._said} mean by that much, or to that level? Add 'by' or 'to'.")
        if amount.number <= 0:
            raise Refused(f"a change must be more than zero, and {self._said} is not")
        return Adjust(property=name, by=amount.number * int(sign + "1"), unit=_unit(amount))


def reading_name(name: str, model: Capabilities) -> str:
    if name == "reading":
        return Role.TEMPERATURE
    return Role.OPEN if name == "position" and not _having(model, name, writable=False) else name


def state_test(state: str, model: Capabilities) -> tuple[str, bool]:
    if state in ("open", "close"):
        return Role.OPEN if _having(model, Role.OPEN, writable=False) else Role.POSITION, state == "open"
    if state in ("lock", "unlock"):
        return Role.LOCK, state == "lock"
    return (Role.POWER, state == "on") if state in ("on", "off") else (Role.OCCUPANCY, state == "occupied")


@lru_cache(maxsize=4096)
def condition_for(test: Test, model: Capabilities, device: str | None) -> Condition:
    name = _own(model, "own", test.own) if test.own else test.property and reading_name(test.property, model)
    name = None if name == "status" and not test.own else name
    operator, value = _OPPOSITE[test.operator] if test.negated else test.operator, test.value

    def compare(role: str, operator: str, value: Scalar, unit: str | None = None) -> Compare:
        found = Compare.model_validate(
            {"device": device, "property": role, "operator": operator, "value": value, "unit": unit}
        )
        found = found.model_copy(update={"average_over_seconds": test.average_over})
        if not _having(model, role, writable=False):
            try:
                capability_used(found, model)
            except Refused as problem:
                raise Unfit(str(problem)) from None
        return found

    if isinstance(value, Amount):
        return compare(name or _measured(test, value, model), operator, value.number, _unit(value))
    if isinstance(value, tuple):
        name = name or _measured(test, value[0], model)
        ends = (compare(name, sign, end.number, _unit(end)) for sign, end in zip((">=", "<="), value, strict=True))
        within = Combine(test="all", conditions=tuple(ends))
        return Not(condition=within) if test.negated else within
    if test.sense == "state":
        role, truth = state_test(value, model)
        noun = head_of(test.subject.nouns)
        mode = NOUNS[noun].mode if noun and role == Role.POWER and not name else None
        if mode and not _having(model, Role.POWER, writable=False) and _takes(model, Role.MODE, mode):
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
    if amount.unit in _DEGREES or (amount.unit is None and _having(model, Role.TEMPERATURE, writable=False)):
        return Role.TEMPERATURE
    main = _MAIN_LEVEL.get(model.kind)
    if main in _LEVELS and amount.unit in (None, "%"):
        return main or ""
    found = [prop for prop in numeric if amount.unit in (None, prop.unit)]
    if len(found) != 1:
        raise Unfit(f"it is not clear what {quoted(test.place.text)} compares; name the property")
    return found[0].role or found[0].name
