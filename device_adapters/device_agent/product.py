"""A DeviceSpec lists properties and commands apart. This works out which command writes which property."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from device_adapters.capabilities import Capabilities, Command, Property
from device_adapters.roles import infer_kind, is_guarded, name_words, with_roles

_FAMILIES = {"int": "float", "enum": "string"}
# A write may be resent, so a command that changes a value by some amount must never carry one.
_NOT_A_SETTER = re.compile(
    r"\b(notify|toggle|adjust|step|add|subtract|(in|de)cre(ase|ment)|inc|dec|raise|lower|reduce|up|down|by"
    r"|get|read|query|report|calibrate|delete|remove)\b"
)


class Setter(NamedTuple):
    command: str
    parameter: str


@dataclass(frozen=True, slots=True)
class Product:
    capabilities: Capabilities
    setters: dict[str, Setter]
    # The properties as declared. A device may report values that its setter does not take.
    reportable: dict[str, Property]


def build_product(
    name: str,
    declared: dict[str, Property],
    commands: dict[str, Command],
    *,
    events: tuple[str, ...],
    read_only: Collection[str],
) -> Product:
    setters: dict[str, Setter] = {}
    bound = dict(declared)
    for prop in declared.values():
        if prop.name not in read_only and (setter := _find_setter(prop, commands.values(), declared)):
            setters[prop.name] = setter
            parameter = commands[setter.command].parameters[setter.parameter]
            bound[prop.name] = replace(_narrowed(prop, parameter, setter.command), writable=True)
    properties = with_roles(bound.values())

    # Calling a command by name must not be a way round a property's range.
    commands = {key: _within_ranges(command, declared) for key, command in commands.items()}
    for written, (command, key) in setters.items():
        parameters = commands[command].parameters
        limited = replace(properties[written], name=key, required=parameters[key].required, writable=False)
        commands = {**commands, command: replace(commands[command], parameters={**parameters, key: limited})}

    capabilities = Capabilities(
        kind=infer_kind(properties.values(), name),
        model=name,
        properties=properties,
        commands=commands,
        events=events,
        guarded=is_guarded(properties.values(), name, commands=commands.keys() - {"notify"}),
    )
    return Product(capabilities, setters, declared)


def _within_ranges(command: Command, properties: dict[str, Property]) -> Command:
    """A parameter that is named after a property and has no range or unit of its own takes the property's."""
    if _NOT_A_SETTER.search(name_words(command.name)):
        return command
    parameters = {
        key: replace(parameter, min=prop.min, max=prop.max, step=prop.step, unit=prop.unit)
        if (prop := properties.get(key))
        and (parameter.min, parameter.max, parameter.step, parameter.unit) == (None,) * 4
        else parameter
        for key, parameter in command.parameters.items()
    }
    return replace(command, parameters=parameters)


def _find_setter(prop: Property, commands: Iterable[Command], properties: Collection[str]) -> Setter | None:
    found = [Setter(c.name, key) for c in commands if (key := _carrier(prop, c, properties))]
    for group in (
        [setter for setter in found if setter.command == f"set_{prop.name}"],
        [setter for setter in found if "set" in name_words(setter.command).split()],
        found,
    ):
        if group:
            # Between equally likely commands, picking one would be a guess.
            return group[0] if len(group) == 1 else None
    return None


def _carrier(prop: Property, command: Command, properties: Collection[str]) -> str | None:
    """The parameter through which this command, given nothing else, sets the property."""
    parameters = command.parameters
    required = [key for key, parameter in parameters.items() if parameter.required]
    if command.name == f"set_{prop.name}":
        keys = [prop.name] if prop.name in parameters else [k for k in required or parameters if k not in properties]
    else:
        keys = [prop.name] if prop.name in parameters and not _NOT_A_SETTER.search(name_words(command.name)) else []
    if len(keys) != 1 or set(required) - set(keys):
        return None
    own, its = prop.type, parameters[keys[0]].type
    return keys[0] if _FAMILIES.get(own, own) == _FAMILIES.get(its, its) else None


def _narrowed(prop: Property, parameter: Property, command: str) -> Property:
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
    return replace(
        prop,
        type="enum" if values and prop.type == "string" else prop.type,
        unit=prop.unit or parameter.unit,
        min=low,
        max=high,
        step=max(steps, default=None),
        values=values,
    )
