"""What an action means on one model of device. The steps name no devices yet."""

from collections.abc import Iterator
from functools import lru_cache

from device_adapters.capabilities import Capabilities, Kind, Role
from gateway.domain import values
from gateway.domain.checks import capability_used
from gateway.domain.errors import NotUnderstood, Refused, Unclear, listed, quoted
from gateway.domain.plan import Adjust, Invoke, Read, Set, Toggle
from gateway.language.abilities import (
    LEVELS,
    Unfit,
    having,
    own_name,
    reading_name,
    state_test,
    stated_unit,
    takes,
    written_by,
)
from gateway.language.frames import Action, Key
from gateway.language.meanings import Amount
from gateway.language.names import SWITCHING, own_words
from gateway.language.nouns import NOUNS
from gateway.language.quantities import MOVING_VERBS, Setting
from gateway.language.words import name_words

Simple = Set | Adjust | Toggle | Invoke | Read

_WHITES = {"warm white": 2700, "neutral white": 4000, "cool white": 6500}
_STATE_VERBS = ("on", "off", "open", "close", "lock", "unlock")
_OPENED_BY_POWER = ("valve", "window", "door", "gate", "blind", "cover", "light", "fan")  # "shut the lights"


@lru_cache(maxsize=4096)
def steps_for(action: Action, nouns: Key, model: Capabilities) -> tuple[Simple, ...]:
    steps = tuple(_Writer(action, nouns, model).steps())
    for step in steps:
        if not isinstance(step, Invoke) and not having(model, step.property, writable=not isinstance(step, Read)):
            try:
                capability_used(step, model)
            except Unclear:
                pass  # it can, given an answer, which checking the plan asks for
            except Refused as problem:
                raise Unfit(str(problem)) from None
    return steps


class _Writer(Setting):
    def steps(self) -> Iterator[Simple]:
        said, verb = self._values, self._verb
        if self._action.command:
            yield self._invocation()
        elif verb in ("read", "check"):
            yield from self._readings()
        elif verb == "toggle" and said.keys() != {"state"}:
            if said:
                raise self._contradiction()
            roles = (role for role in (Role.POWER, Role.POSITION, Role.LOCK) if having(self._model, role))
            name = self._property or next(roles, None)
            yield (
                Toggle(property=name or Role.POWER) if name or not self._command("toggle") else Invoke(command="toggle")
            )
        else:
            yield from self._writes()

    def _command(self, verb: str) -> str | None:
        keys = (*SWITCHING.get(verb, ()), (verb,), *[("start",)] * (verb == "on"))
        return next(filter(None, (own_words(self._model).get(("command", key)) for key in keys)), None)

    def _invocation(self) -> Invoke | Set:
        name = own_name(self._model, "command", self._action.command)
        if self._values or self._property:
            raise NotUnderstood(f"I did not understand {self._said}; say 'run {name} with PARAMETER VALUE'.")
        declared, given = self._model.commands[name].parameters, {}
        for key, value in self._action.arguments:
            if value is None or (not key and len(declared) != 1):
                raise Unclear(f"{name} takes {listed(declared) or 'no parameters'}; give each name and then its value")
            parameter = own_name(self._model, "parameter", key) if key else next(iter(declared))
            if parameter in given:
                raise self._contradiction()
            written = written_by(self._model, self._model.commands[name], parameter)
            if written and len(self._action.arguments) == 1:
                number, unit = (value.number, stated_unit(value)) if isinstance(value, Amount) else (value, None)
                return Set(property=written, value=number, unit=unit)
            if isinstance(value, Amount) and stated_unit(value) and parameter in declared:
                prop = declared[parameter]
                if not prop.unit and not prop.role:  # a bare parameter is measured like the property of its name
                    prop = self._model.properties.get(parameter, prop)
                value = values.native_value(prop, value.number, stated_unit(value))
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
                property=Role.MODE if name == Role.POWER and not having(self._model, name, writable=False) else name
            )
        else:
            readable = [prop for prop in self._model.properties.values() if prop.readable]
            if not readable:
                raise Unfit("there is nothing to read")
            yield from (Read(property=prop.name) for prop in [p for p in readable if p.role] or readable)

    def _writes(self) -> Iterator[Simple]:
        said, verb = self._values, self._verb
        state, direction = said.pop("state", None), said.pop("direction", None)
        if verb in MOVING_VERBS:
            if direction and direction[0] != MOVING_VERBS[verb][0]:
                raise self._contradiction()
            direction = max(direction or "", MOVING_VERBS[verb], key=len)
        elif verb in ("heat", "cool"):
            if said.keys() & {"amount", "level"} or (direction and state is None and said):
                relative = "amount" in said and (
                    said["amount"].lead == "by" or (direction and said["amount"].lead != "to")
                )
                direction = ("+" if verb == "heat" else "-") + " temperature" if relative else None
                self._property = self._property or "temperature"
            elif (direction and direction[0] != ("+" if verb == "heat" else "-")) or (
                direction and not (self._action.targets or self._action.in_room)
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
            if having(self._model, Role.POSITION) or state:
                raise Unfit("there is no stop command")
            state = "off"
        elif verb == "run" and not said.keys() - {"amount", "level"}:
            state = state or "on"
        if direction and not said and (moved := self._moves_cover(direction)):
            state, direction = (moved, None) if state in (None, moved) else (state, direction)
        elif direction and not said and self._action.fully and self._moves_level():
            said["level"], direction = "max" if direction[0] == "+" else "min", None
        yield from self._combined(state, direction)

    def _moves_level(self) -> bool:
        return (self._property or self._level_role(None)) in LEVELS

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
        elif state in ("open", "close") and quantity and having(model, Role.POSITION):
            self._property = self._property or "position"
            yield from self._opening(state, direction)
            return
        elif state:
            if (said and state not in ("on", "open")) or (said and self._action.own):
                raise self._contradiction()
            if not said or having(model, Role.POWER) or not quantity or self._noun_mode():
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
            and (not amount or ((amount.lead != "to" or self._verb != "close") and amount.number != 50))
        ):
            raise Unclear(f"How far open should it end up? Instead of {self._said}, say 'set it to 30%'.")
        undone = amount and not direction and amount.number == (100 if state == "close" else 0)  # "close it to 100%"
        if undone or self._values.keys() - {"amount", "level"}:
            raise self._contradiction()
        yield self._quantity(direction)

    def _mode(self, mode: str, state: str | None) -> Set:
        name = "preset" if self._property == "preset" else "mode"
        if self._noun == "fan" and self._model.kind is not Kind.FAN and self._action.property == "mode":
            raise Unfit("there is no fan mode")
        if state in (None, "on", "open"):
            if not takes(self._model, name, mode) and name == "mode" and (other := self._enum_with(mode)):
                return Set(property=other, value=mode)
            return Set(property=name, value=mode)
        if mode == "eco" and state in ("off", "close") and having(self._model, Role.ECO):
            return Set(property=Role.ECO, value=False)
        raise Unclear(f"which mode should follow {mode}? Say 'switch to … mode', or 'turn it off'")

    def _noun_mode(self) -> str | None:
        mode = NOUNS[self._noun].mode if self._noun else None
        return mode if mode and takes(self._model, Role.MODE, mode) else None

    def _switching(self, state: str) -> Iterator[Simple]:
        model, on = self._model, state in ("on", "open", "lock")
        if state in ("occupied", "vacant"):
            raise Unfit("occupancy is measured, not set")
        if self._action.own or (self._property == "mode" and state == "off"):
            yield Set(property=self._property or "", value=on if self._action.own else "off")
        elif state in ("lock", "unlock") and (having(model, Role.LOCK) or not self._command(state)):
            yield Set(property=Role.LOCK, value=on)
        elif state in ("open", "close") and having(model, Role.POSITION):
            yield Set(property=Role.POSITION, value=on)
        elif not having(model, Role.POWER) and (command := self._command(state)):
            yield Invoke(command=command)
        elif state in ("open", "close") and having(model, Role.LOCK) and model.kind in (Kind.LOCK, Kind.OTHER):
            yield Set(property=Role.LOCK, value=not on)
        elif state in ("open", "close") and self._noun in ("window", "door", "blind") and model.kind is not Kind.SWITCH:
            yield Set(property=Role.POSITION, value=on)
        elif state in ("open", "close") and not (self._action.open_means_on or self._noun in _OPENED_BY_POWER):
            raise Unfit("there is nothing to open or close; say 'turn on' or 'turn off'")
        elif on and (mode := self._noun_mode()):
            powered = bool(having(model, Role.POWER))
            yield from [Set(property=Role.POWER, value=True)] * powered
            # An air conditioner with a switch of its own may be set to heat, and "on" leaves that alone.
            yield from [Set(property=Role.MODE, value=mode)] * (not powered or mode == "heat")
        elif (
            not having(model, Role.POWER) and having(model, Role.POSITION) and not model.guarded and not self._sweeps()
        ):
            yield Set(property=Role.POSITION, value=on)
        else:
            yield from (Set(property=name, value=on) for name in self._relays())

    def _relays(self) -> list[str]:
        """Of a device's several switches, the one that the noun names, or each for "all"."""
        words = {prop.name: name_words(prop.name) for prop in having(self._model, Role.POWER) if prop.role}
        if len(words) < 2:
            return [Role.POWER]
        found = list(words)
        if self._noun in ("fan", "light"):
            other = "light" if self._noun == "fan" else "fan"
            found = [n for n in words if self._noun in words[n]] or [n for n in words if other not in words[n]]
        every = any(target.quantifier == "all" for target in self._action.targets)
        return found if len(found) == 1 or (found and every) else [Role.POWER]

    def _sweeps(self) -> bool:
        return self._noun in (None, "device") and any(
            target.quantifier or target.name for target in self._action.targets
        )

    def _color(self, color: str) -> Set:
        if color in _WHITES and (whites := having(self._model, Role.COLOR_TEMPERATURE)):
            in_words = whites[0].type == "enum"
            return Set(
                property=Role.COLOR_TEMPERATURE,
                value=color.split()[0] if in_words else _WHITES[color],
                unit=None if in_words else "K",
            )
        return Set(property=self._property if self._action.own and self._property else Role.COLOR, value=color)

    def _enum_with(self, text: str) -> str | None:
        found = [p.name for p in self._model.properties.values() if p.values and takes(self._model, p.name, text)]
        return found[0] if len(found) == 1 else None

    def _choice(self, text: str) -> Set:
        if self._property:
            return Set(property=self._writable_name(self._property, None), value=text)
        if name := self._enum_with(text):
            return Set(property=name, value=text)
        if values.is_color(text) and having(self._model, Role.COLOR):
            return Set(property=Role.COLOR, value=text)
        raise NotUnderstood(f"I did not understand {quoted(text)}; say what to set to it, as in 'set the mode to …'.")
