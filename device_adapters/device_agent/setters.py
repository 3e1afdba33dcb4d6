"""Which command writes a property. Where two readings of a DeviceSpec are possible, none does."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from device_adapters.capabilities import Command, Property, Role, Scalar
from device_adapters.device_agent.two_states import Order, family, poles
from device_adapters.roles import fold, name_words, normal_unit

_FAMILIES = {"int": "float", "enum": "string"}
# A write may be resent, so a command that changes a value by some amount must never carry one.
_RELATIVE = r"toggle|adjust|step|delta|add|subtract|(in|de)cre(ase|ment)|inc|dec|raise|lower|reduce|up|down|by"
_NOT_A_VALUE = re.compile(rf"\b({_RELATIVE})\b")
NOT_A_SETTER = re.compile(rf"\b({_RELATIVE}|notify|get|read|query|report|calibrate|delete|remove)\b")
_NOT_THE_PRESENT_VALUE = re.compile(r"\b(schedule|timer|alarm|max(imum)?|min(imum)?|limit|threshold|default|offset)\b")
_SETS_ANYTHING = re.compile(r"(set|update|control|configure)(state|all|settings|ac|climate|thermostat|fan|light)?")
# What commands and parameters call a property that has the role, whatever its own name.
_ALIASES: dict[Role | None, tuple[str, ...]] = {
    Role.TARGET_TEMPERATURE: ("temperature", "temp", "targettemperature", "targettemp", "setpoint"),
    Role.POWER: ("power", "powerstate", "on", "onoff", "switch", "state"),
    Role.BRIGHTNESS: ("brightness",),
    Role.COLOR_TEMPERATURE: ("colortemperature", "colortemp"),
    Role.SPEED: ("speed", "fanspeed"),
    Role.MODE: ("mode", "hvacmode"),
    Role.POSITION: ("position", "targetposition"),
    Role.LOCK: ("lock", "locked", "lockstate"),
}
# Commands that set a property without saying "set".
_VERBS: dict[Role | None, tuple[str, ...]] = {
    Role.POWER: ("power", "switch", "turn"),
    Role.POSITION: ("moveto", "goto", "movetoposition", "gotoposition"),
}
_SENSORS = (Role.TEMPERATURE, Role.HUMIDITY)
_SECOND_SETPOINT = re.compile(r"cool.*(setpoint|temp|target)|(setpoint|target).*(cool|high|low)")
# A bool parameter of any other name, such as `off` or `unlock`, may mean the opposite of its property.
_AFFIRMING = ("value", "state", "status", "on", "ison", "enable", "enabled", "power", "lock", "locked", "open")
_UNIT_NAMES = ("celsius", "fahrenheit", "kelvin", "mired", "mireds", "percent", "percentage", "pct")


class Setter(NamedTuple):
    command: str
    parameter: str


class Dimmer(NamedTuple):
    """A command that needs the power beside the brightness. The brightness decides both, so no state is used."""

    command: str
    parameter: str
    switch: str
    ends: tuple[Scalar, Scalar]


Writer = Setter | Dimmer | dict[Scalar, Order]


def order_for(writer: Writer, value: Any) -> Order | None:
    if isinstance(writer, dict):
        return writer.get(value) if isinstance(value, Scalar) else None
    power = {writer.switch: writer.ends[value == 0]} if isinstance(writer, Dimmer) else {}
    return Order(writer.command, {**power, writer.parameter: value})


class Setters:
    def __init__(self, properties: Mapping[str, Property], commands: Mapping[str, Command]) -> None:
        """The properties have their roles."""
        self._properties, self._commands = properties, commands
        self._folded = [fold(name) for name in properties]
        has_setpoint = any(prop.role is Role.TARGET_TEMPERATURE for prop in properties.values())
        # Beside a target, `set_temperature` cannot mean the thermometer.
        self._measured = {
            prop.name
            for prop in properties.values()
            if (prop.role is Role.TEMPERATURE and has_setpoint)
            or (prop.role in _SENSORS and f"target{fold(prop.name)}" in self._folded)
        }
        self._taken = {fold(name) for name in properties.keys() - self._measured}
        self._keys = {name: set(map(fold, command.parameters)) for name, command in commands.items()}
        self._stems = [_stem(name) for name in properties]

    def _aliases(self, prop: Property) -> set[str]:
        if fold(prop.name) == "targethumidity":
            return {"humidity"} - self._taken
        alike = [other for other in self._properties.values() if other.role is prop.role]
        if prop.role is Role.POSITION:
            alike = [other for other in alike if other.type in ("int", "float")]
        if alike != [prop] or (
            prop.role is Role.TARGET_TEMPERATURE and any(map(_SECOND_SETPOINT.search, self._folded))
        ):
            return set()
        # A cover is sent to its target, and has arrived when its position says so.
        return set(_ALIASES.get(prop.role, ())) - (self._taken - {"targetposition"})

    def carriers(self, prop: Property) -> list[list[Setter]]:
        """Parameters that stand for the property, best first, whatever else their commands need."""
        if prop.name in self._measured:
            return []
        own = {fold(prop.name)} if self._folded.count(fold(prop.name)) == 1 else set()
        aliases = self._aliases(prop)
        verbs = _VERBS.get(prop.role, ()) if aliases else ()
        if self._stems.count(stem := _stem(prop.name)) == 1 and stem not in self._folded and stem:
            aliases.add(stem)
        ranks: list[list[Setter]] = [[], [], [], [], []]
        spellings = {fold(prop.name), *aliases}
        names = {*verbs, *(f"set{spelling}" for spelling in spellings)}
        for command in self._commands.values():
            if fold(command.name) not in names and spellings.isdisjoint(self._keys[command.name]):
                continue
            words, name, parameters = name_words(command.name), fold(command.name), command.parameters
            about = name[3:] if name.startswith("set") else None
            keys = [prop.name] if prop.name in parameters else [key for key in parameters if fold(key) in own]
            other_names = [key for key in parameters if fold(key) in aliases]
            if command.name == f"set_{prop.name}" or about in own | aliases or name in verbs:
                rank = 0 if command.name == f"set_{prop.name}" else 1 if about in own else 2
                keys = keys or other_names or self._only_value(command)
                if about == "state" and rank == 2:  # says too little for any parameter to be the one
                    keys = [key for key in keys if fold(key) in (*own, *aliases, "value")]
            elif NOT_A_SETTER.search(words) or _NOT_THE_PRESENT_VALUE.search(words):
                continue
            elif about in self._taken and len(parameters) == 1:
                continue  # `set_eco_temperature(temperature)` is another property's
            else:
                rank = 3 if "set" in words.split() else 4
                keys = keys or (other_names if _SETS_ANYTHING.fullmatch(name) else [])
            if len(keys) == 1:
                ranks[rank].append(Setter(command.name, keys[0]))
        return ranks

    def _only_value(self, command: Command) -> list[str]:
        required = [key for key, parameter in command.parameters.items() if parameter.required]
        keys = (key for key in required or command.parameters if fold(key) not in self._taken)
        return [key for key in keys if not _NOT_A_VALUE.search(name_words(key))]

    def find(self, prop: Property) -> Writer | None:
        for carriers in self.carriers(prop):
            if found := [writer for carrier in carriers if (writer := self._writer(prop, carrier))]:
                # Between equally likely commands, picking one would be a guess.
                return found[0] if len(found) == 1 else None
        return None

    def _writer(self, prop: Property, carrier: Setter) -> Writer | None:
        command, key = carrier
        parameters = self._commands[command].parameters
        parameter = parameters[key]
        others = [other for other in parameters.values() if other.required and other.name != key]
        if not others and (orders := _respelled(prop, parameter, command)):
            return orders
        if _FAMILIES.get(prop.type, prop.type) != _FAMILIES.get(parameter.type, parameter.type):
            return None
        if prop.type == "bool" and not _affirms(prop, key):
            return None
        is_exact = not others and (key == prop.name or command == f"set_{prop.name}")
        if _other_scale(prop, parameter) or not (is_exact or _agree(prop, parameter, command)):
            return None
        if not others:
            return carrier
        switch = self._properties.get(others[0].name)
        if prop.role is Role.BRIGHTNESS and len(others) == 1 and switch and switch.role is Role.POWER:
            ends = poles(others[0], Role.POWER)
            return Dimmer(command, key, switch.name, ends) if ends else None
        return None


def _stem(name: str) -> str:
    """`relay_state` is set by `set_relay`, and `setpoint_c` by `set_setpoint`."""
    stem = re.sub(r"^is | (state|status|on|c|f|celsius|fahrenheit)$", "", name_words(name))
    return fold(stem + re.sub(r"\D", "", name))


def _affirms(prop: Property, key: str) -> bool:
    opposite = "open" if prop.role is Role.LOCK else "lock" if prop.role in (Role.OPEN, Role.POSITION) else None
    if opposite and fold(key).startswith(opposite):
        return False
    return not re.search(r"\b(off|disabled?|unlock(ed)?|closed?)\b", name_words(key)) or fold(key) in fold(prop.name)


def _respelled(prop: Property, parameter: Property, command: str) -> dict[Scalar, Order]:
    """For a bool that is set with "on" and "off", or a `locked` that is set with "lock"."""
    own, its = poles(prop, family(prop)), poles(parameter, family(prop))
    if not (own and its) or repr(own) == repr(its) or (len(prop.values) > 2 and prop.role is not family(prop)):
        return {}
    if parameter.type == "bool" and not (
        fold(parameter.name) in (fold(prop.name), *_AFFIRMING) and _affirms(prop, parameter.name)
    ):
        return {}
    return {state: Order(command, {parameter.name: sent}) for state, sent in zip(own, its, strict=True)}


def _named_unit(parameter: Property) -> str | None:
    return normal_unit(parameter.name) if fold(parameter.name) in _UNIT_NAMES else None


def _other_scale(prop: Property, parameter: Property) -> bool:
    """A brightness of 0 to 255 cannot be sent as a `percent`, nor degrees Celsius as `fahrenheit`."""
    if unit := _named_unit(parameter):
        return prop.unit not in (None, unit) or (unit == "%" and prop.max not in (None, 100))
    return {prop.max, parameter.max} in ({100, 254}, {100, 255})


def _agree(prop: Property, parameter: Property, command: str) -> bool:
    try:
        narrowed(prop, parameter, command)
    except ValueError:
        return False
    return True


def narrowed(prop: Property, parameter: Property, command: str) -> Property:
    """The property within the limits of both itself and the parameter that sets it."""
    pair = f"the property {prop.name} and the parameter {parameter.name} of {command}"
    if prop.unit and parameter.unit and prop.unit != parameter.unit:
        raise ValueError(f"{pair} are in {prop.unit} and {parameter.unit}; give them one unit")
    low = max((end for end in (prop.min, parameter.min) if end is not None), default=None)
    high = min((end for end in (prop.max, parameter.max) if end is not None), default=None)
    values = tuple(v for v in prop.values or parameter.values if not parameter.values or v in parameter.values)
    if (low is not None and high is not None and low > high) or (prop.values and not values):
        raise ValueError(f"{pair} have no value in common; make their ranges or choices overlap")
    steps = [step for step in (prop.step, parameter.step) if step]
    if (prop.type, parameter.type) == ("float", "int"):
        steps.append(1)
    wants_hex = fold(parameter.name) == "hex" or "#rrggbb" in f"{prop.label} {parameter.label}".casefold()
    return replace(
        prop,
        type=prop.type if prop.type != "string" else "enum" if values else "color" if wants_hex else "string",
        unit=prop.unit or parameter.unit or _named_unit(parameter),
        min=low,
        max=high,
        step=max(steps, default=None),
        values=values,
    )
