"""A DeviceSpec lists properties and commands apart. This joins them into what a device can do."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from device_adapters.capabilities import Capabilities, Command, Property, Role
from device_adapters.device_agent.setters import NOT_A_SETTER, Setters, Writer, narrowed
from device_adapters.device_agent.two_states import Pairs, is_harmless_cover
from device_adapters.roles import fold, infer_kind, infer_role, is_guarded, name_words, unit_in_name, with_roles

_MAY_BE_SETPOINT = re.compile(r"set|target|desired|wanted|^temp(erature)?(c|f|celsius|fahrenheit)?$|温度")
_LEVELS = {Role.SPEED: re.compile(r"\bfan\b"), Role.BRIGHTNESS: re.compile(r"\b(light|lamp|bulb|dimmer)\b")}


@dataclass(frozen=True, slots=True)
class Product:
    capabilities: Capabilities
    setters: dict[str, Writer]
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
    pairs = Pairs(name, commands.values())
    unreported = _unreported_setpoint(declared, commands)
    reportable, declared = declared, declared | unreported
    meant = with_roles(declared.values())
    implied = {
        prop.name: role
        for prop in meant.values()
        if not prop.role and (role := pairs.role_in_context(prop, meant) or _free_role(prop, name, meant))
    }
    implied = {key: role for key, role in implied.items() if list(implied.values()).count(role) == 1}
    meant |= {key: replace(meant[key], role=role) for key, role in implied.items()}

    finder, setters, bound = Setters(meant, commands), {}, {}
    touched: dict[str, list[str]] = {key: [] for key in commands}
    for key, prop in meant.items():
        bound[key] = declared[key]
        if key not in read_only:
            pair = pairs.find(prop, meant)
            carriers = [carrier for rank in finder.carriers(prop) for carrier in rank]
            for command in {*(order.command for order in pair.values()), *(carrier.command for carrier in carriers)}:
                touched[command].append(key)
            if writer := finder.find(prop) or pair:
                setters[key] = writer
                bound[key] = _writable(declared[key], writer, commands)
    properties = with_roles(bound.values())
    for key, role in implied.items():
        is_contact = role is Role.POSITION and key not in setters
        properties[key] = replace(properties[key], role=Role.OPEN if is_contact else role)
        if role is Role.POWER and properties[key].type == "int":
            properties[key] = replace(properties[key], type="bool", on=1, off=0, values=(), min=None, max=None)

    # Calling a command by name must not be a way round a property's range.
    commands = {key: replace(_within_ranges(c, declared), sets=tuple(touched[key])) for key, c in commands.items()}
    for written, writer in setters.items():
        if not isinstance(writer, dict):
            key, parameters = writer.parameter, commands[writer.command].parameters
            limited = replace(properties[written], name=key, required=parameters[key].required, writable=False)
            commands[writer.command] = replace(commands[writer.command], parameters={**parameters, key: limited})

    # Something that only opens and closes may be a door, unless the product says that it is not.
    opens = {prop.type for prop in properties.values() if prop.writable and prop.role is Role.POSITION}
    may_be_door = bool(opens) and not opens & {"int", "float"} and not is_harmless_cover(" ".join([name, *commands]))
    capabilities = Capabilities(
        kind=infer_kind(properties.values(), name),
        model=name,
        properties=properties,
        commands=commands,
        events=events,
        guarded=may_be_door or is_guarded(properties.values(), name, commands=commands.keys() - {"notify"}),
    )
    return Product(capabilities, setters, reportable)


def _free_role(prop: Property, product: str, properties: dict[str, Property]) -> Role | None:
    """A role that the name only hints at, and so gets only if no other property has it."""
    role = None
    if unit_in_name(prop.name):
        role = infer_role(replace(prop, name=name_words(prop.name).rpartition(" ")[0]))
    elif prop.type in ("int", "float") and prop.unit in (None, "%"):
        levels = [level for level, nouns in _LEVELS.items() if nouns.search(name_words(product))]
        if fold(prop.name) in ("level", "percentage") and len(levels) == 1:
            role = levels[0]
        elif fold(prop.name) == "targetposition":
            role = Role.POSITION
    return role if all(other.role is not role for other in properties.values()) else None


def _unreported_setpoint(declared: dict[str, Property], commands: dict[str, Command]) -> dict[str, Property]:
    """An infrared remote takes a target temperature without having a property for it."""
    if any(_MAY_BE_SETPOINT.search(fold(name)) or p.role is Role.TARGET_TEMPERATURE for name, p in declared.items()):
        return {}
    target = Property(name="target_temperature", type="float", role=Role.TARGET_TEMPERATURE, readable=False)
    named = {key: c for key, c in commands.items() if re.fullmatch("set(target)?temp(erature)?", fold(key))}
    return {target.name: target} if Setters(with_roles([*declared.values(), target]), named).find(target) else {}


def _writable(prop: Property, writer: Writer, commands: dict[str, Command]) -> Property:
    if isinstance(writer, dict):
        settable = replace(prop, values=tuple(value for value in prop.values if value in writer))
    else:
        settable = narrowed(prop, commands[writer.command].parameters[writer.parameter], writer.command)
    return replace(settable, writable=True, only_reported=tuple(v for v in prop.values if v not in settable.values))


def _within_ranges(command: Command, properties: dict[str, Property]) -> Command:
    """A parameter that is named after a property and has no range or unit of its own takes the property's."""
    if NOT_A_SETTER.search(name_words(command.name)):
        return command
    parameters = {
        key: replace(parameter, min=prop.min, max=prop.max, step=prop.step, unit=prop.unit)
        if (prop := properties.get(key))
        and (parameter.min, parameter.max, parameter.step, parameter.unit) == (None,) * 4
        else parameter
        for key, parameter in command.parameters.items()
    }
    return replace(command, parameters=parameters)
