"""From one device's options to its capabilities and entities."""

from dataclasses import replace
from typing import Any, NamedTuple

from device_adapters.capabilities import Capabilities, Command, Property, Role
from device_adapters.contract import CannotEncode
from device_adapters.custom.options import AvailabilityOptions, DeviceOptions, PropertyOptions, Read
from device_adapters.events import Message
from device_adapters.homeassistant.components.basic import REMINDER
from device_adapters.homeassistant.entities import Action, Aspect, Availability, Entity, Probe, Reader, Source
from device_adapters.homeassistant.templates import NOT_JSON, BadTemplate, Lookup, Payload, shared_template
from device_adapters.homeassistant.wire import Outlet, typed
from device_adapters.payloads import shown
from device_adapters.roles import infer_kind, is_guarded, normal_unit, with_roles


class Wired(NamedTuple):
    name: str
    capabilities: Capabilities
    entities: list[Entity]
    availability: frozenset[Availability]
    polls: list[Message]


def _reader(options: Read) -> Reader:
    if options.template:
        return shared_template(options.template)
    steps = options.path.split(".") if options.path else ()
    return Lookup(*(int(step) if step.isdecimal() and str(int(step)) == step else step for step in steps))


def _examples(prop: Property) -> list[Any]:
    if prop.type in ("int", "float"):
        return [next((end for end in (prop.max, prop.min) if end is not None), 1)]
    if prop.type == "bool":
        return [prop.on, prop.off]
    return list(prop.values) or ["#ff8000" if prop.type == "color" else "text"]


def _outlet(place: str, topic: str, payload: str | None, trials: list[dict[str, Any]]) -> Outlet:
    """A payload is tried now, so that a slip in it stops the start and not a task at night."""
    outlet = Outlet(topic, shared_template(payload) if payload else None)
    for variables in trials if payload else ():
        try:
            text = outlet.with_text(variables)[0].payload.decode()
        except (CannotEncode, BadTemplate) as error:
            raise ValueError(f"{place}.payload: {error}; it can use {', '.join(variables) or 'no variable'}") from None
        if text.removeprefix("{").lstrip().startswith('"') and text.startswith("{") and Payload(text).json is NOT_JSON:
            raise ValueError(
                f"{place}.payload gives {shown(text)}, which is not JSON; write each value as {{{{ NAME | tojson }}}}"
            )
    return outlet


def _property(device: DeviceOptions, options: PropertyOptions, prop: Property) -> Entity:
    aspect = Aspect(prop, name=prop.name, tolerance=min(1e-4, (prop.step or 1) / 10))
    entity = Entity([aspect], echo=device.echo)
    if options.readable and (topic := options.state_topic or device.state_topic):
        aspect.source = Source(topic, _reader(options), typed(prop))
    if options.writable and (topic := options.command_topic or device.command_topic):
        trials = [{"value": value} for value in _examples(prop)]
        outlet = _outlet(f"properties.{prop.name}", topic, options.payload, trials)

        def write(value: Any) -> list[Message]:
            is_bare_truth = isinstance(value, bool) and not options.payload
            return outlet.with_text({"value": str(value).lower() if is_bare_truth else value})

        aspect.write, entity.command_topics = write, (topic,)
    return entity


def _command(place: str, name: str, topic: str, payload: str, parameters: dict[str, Property]) -> Entity:
    outlet = _outlet(place, topic, payload, [{key: _examples(prop)[0] for key, prop in parameters.items()}])
    return Entity(actions=[Action(name, outlet.with_text, parameters, name)], command_topics=(topic,))


def _properties(device: DeviceOptions, seen: dict[str, Property]) -> dict[str, Property]:
    given = [
        replace(
            options.described(name),
            role=options.role if isinstance(options.role, Role) else None,
            readable=options.readable,
            writable=options.writable,
            pollable=options.readable and device.poll is not None,
        )
        for name, options in device.properties.items()
    ]
    inferred = with_roles(prop for prop in given if device.properties[prop.name].role != "none")
    chosen = (inferred.get(prop.name) or replace(prop, unit=normal_unit(prop.unit)) for prop in given)
    # By `repr`, since a switch that spells its states 1 and 0 equals one that spells them true and false.
    return {prop.name: seen.setdefault(repr(prop), prop) for prop in chosen}


def wire(key: str, device: DeviceOptions, seen: dict[str, Property]) -> Wired:
    """Raises ValueError for a payload that does not work. `seen` lets like devices share their properties."""
    name, properties = device.name or key, _properties(device, seen)
    entities = [_property(device, device.properties[prop.name], prop) for prop in properties.values()]
    for command, options in device.commands.items():
        parameters = {given: typed_as.described(given) for given, typed_as in options.parameters.items()}
        topic = options.topic or device.command_topic or ""
        entities.append(_command(f"commands.{command}", command, topic, options.payload, parameters))
    if reminders := device.reminders:
        entities.append(_command("reminders", "notify", reminders.topic, reminders.payload, REMINDER))
    looks_guarded = (
        is_guarded(properties.values(), f"{name} {key}", commands=list(device.commands)) or device.kind == "lock"
    )
    capabilities = Capabilities(
        kind=device.kind or infer_kind(properties.values(), name),
        properties=properties,
        commands={a.name: Command(name=a.name, parameters=a.parameters) for e in entities for a in e.actions},
        guarded=looks_guarded if device.guarded is None else device.guarded,
        battery=device.battery,
    )
    availability = []
    if alive := device.availability:
        availability = [Availability((Probe(alive.topic, _reader(alive), *_spellings(alive)),))]
    polls = [Message(device.poll.topic, device.poll.payload.encode())] if device.poll else []
    if polls:
        entities.append(Entity(command_topics=(polls[0].topic,)))
    return Wired(name, capabilities, entities, frozenset(availability), polls)


def _spellings(alive: AvailabilityOptions) -> tuple[str, str]:
    """A JSON field is read as Python prints it; a bare payload as it is written."""
    is_bare = not (alive.path or alive.template)
    online, offline = (
        str(v).lower() if is_bare and isinstance(v, bool) else str(v) for v in (alive.online, alive.offline)
    )
    return online, offline
