"""A small home for the grammar's tests, and a short notation for what a sentence was taken to mean."""

from datetime import datetime

from device_adapters.capabilities import Capabilities, Command, Kind, Property, Role
from device_adapters.device_agent.product import build_product
from gateway.domain import plan as p
from gateway.domain.checks import check_plan
from gateway.domain.time import to_instant, zone
from gateway.domain.units import number_text
from gateway.domain.values import resolve_write
from gateway.language.sentences import understand
from gateway.language.understanding import Context
from tools.evaluate_language import Device, Directory

ZONE = "Europe/Berlin"
NOW = to_instant(datetime(2027, 1, 13, 10, 37, tzinfo=zone(ZONE)))  # a Wednesday


def prop(name, type_, *, writable=True, **rest):
    role = rest.pop("role", name if name in set(Role) else None)
    return Property(name=name, type=type_, role=role and Role(role), writable=writable, **rest)


def model(kind, *properties, commands=(), **rest):
    named = {name: Command(name=name, parameters={each.name: each for each in taken}) for name, *taken in commands}
    return Capabilities(kind=kind, properties={each.name: each for each in properties}, commands=named, **rest)


def percent(name):
    return prop(name, "int", unit="%", min=0, max=100)


POWER = prop("power", "bool", on="on", off="off")
MEASURED = prop("temperature", "float", unit="°C", writable=False), prop("humidity", "float", unit="%", writable=False)
THERMOSTAT = model(
    Kind.THERMOSTAT,
    *MEASURED,
    prop("target_temperature", "float", unit="°C", min=5, max=35),
    prop("mode", "enum", values=("off", "heat", "cool", "auto", "eco", "dry", "fan_only")),
    prop("child_lock", "bool"),
    commands=[("notify", prop("text", "string"))],
    events=("overheat", "filter_dirty"),
)
LIGHT = model(Kind.LIGHT, POWER, percent("brightness"), prop("color", "string"))
PLUG = model(Kind.SWITCH, POWER, prop("load", "float", unit="W", writable=False))
CONTACT = model(Kind.SENSOR, prop("open", "bool", writable=False))
VACUUM = model(
    Kind.OTHER,
    prop("suction", "enum", values=("quiet", "standard", "turbo")),
    prop("volume", "int", min=0, max=10),
    prop("battery", "int", unit="%", writable=False),
    commands=[
        ("start",),
        ("stop",),
        ("return_to_dock",),
        ("beep", prop("count", "int")),
        ("clean_zone", prop("zone", "string"), prop("passes", "int", required=False)),
    ],
    events=("stuck",),
)
HOME = Directory(
    [
        Device("hall", "Hall thermostat", THERMOSTAT, ("downstairs",)),
        Device("nursery", "Nursery thermostat", THERMOSTAT, ("upstairs",)),
        Device("study", "Study thermostat", THERMOSTAT, ("upstairs",)),
        Device("lamp", "Desk lamp", LIGHT, ("upstairs",)),
        Device("kitchen", "Kitchen light", LIGHT, ("downstairs",)),
        Device("porch", "Porch light", model(Kind.LIGHT, POWER), ("outdoor",)),
        Device("plug", "Coffee maker", PLUG, ("downstairs",)),
        Device("fan", "Ceiling fan", model(Kind.FAN, POWER, percent("speed"))),
        Device("blind", "Bedroom blind", model(Kind.COVER, percent("position"))),
        Device("garage", "Garage door", model(Kind.COVER, percent("position"), guarded=True)),
        Device("lock", "Front door", model(Kind.LOCK, prop("lock", "bool"), guarded=True), ("downstairs",)),
        Device("window", "Hall window", CONTACT),
        Device("motion", "Landing sensor", model(Kind.SENSOR, prop("occupancy", "bool", writable=False))),
        Device("robot", "Robo", VACUUM),
    ]
)


def product(id_, name, properties, *, device=None, **commands):
    """A device as its DeviceSpec would declare it. Each command is its description and then its parameters."""
    declared = {
        key: Command(name=key, label=label, parameters={each.name: each for each in taken})
        for key, (label, *taken) in commands.items()
    }
    built = build_product(name, {each.name: each for each in properties}, declared, events=(), read_only=())
    return Device(id_, device or id_, built.capabilities)


def bare(name, type_, **rest):
    return Property(name=name, type=type_, **rest)


MODES = bare("mode", "enum", values=("off", "heat", "cool", "eco"))
TARGET = bare("target_temperature", "float", unit="°C", min=5, max=35)
LEVEL, SPEED = bare("level", "int", min=0, max=254), bare("speed", "enum", values=("fast", "slow", "off"))
SWITCH = bare("switch", "bool")
# Known only where they are selected.
ODD_ONES = Directory(
    [
        product(
            "stat",
            "Thermostat",
            [TARGET, MODES],
            device="Living room",
            set_target_temperature=("Set the target temperature", TARGET),
            set_mode=("Switch the operating mode", MODES),
        ),
        product("bulb", "Bulb", [bare("is_on", "bool"), LEVEL], turn_on=("",), turn_off=("",), set_level=("", LEVEL)),
        product("mixer", "Mixer", [LEVEL], set_level=("", LEVEL), pulse=("", LEVEL)),
        product("bell", "Bell", [], turnOn=("",), silence=("Turn off",)),
        product("whirl", "Fan", [SPEED], set_speed=("", SPEED)),
        product("warmer", "Heater", [SWITCH, bare("power", "float", unit="W")], set_switch=("", SWITCH)),
        product(
            "opener",
            "Opener",
            [bare("door_state", "enum", values=("open", "closed"))],
            open_door=("",),
            close_door=("",),
        ),
        Device("gang", "gang", model(Kind.SWITCH, *(prop(f"state_l{n}", "bool", role="power") for n in (1, 2)))),
        Device("combo", "combo", model(Kind.FAN, *(prop(n, "bool", role="power") for n in ("state", "fan_state")))),
        Device("breeze", "breeze", model(Kind.FAN, POWER, prop("light_on", "bool"), prop("oscillating", "bool"))),
        Device("master", "Master bedroom light", LIGHT),
    ]
)


def context(*selected, alone=False):
    devices = [HOME.get(id_) or ODD_ONES.get(id_) for id_ in selected]
    return Context(NOW, ZONE, devices, Directory(devices) if alone else HOME)


def meaning(text, where):
    """Schedule, zone, steps and policies, with ` | ` between those that the text has."""
    found = understand(text, where)
    scope = {device.id: device for device in found.devices}
    if found.schedule:
        found.schedule.model_validate(found.schedule.model_dump())
    if found.plan:
        check_plan(found.plan, scope)
    parts = [
        timing_text(found.schedule, found.timezone),
        found.plan and _steps(found.plan.steps, scope),
        " ".join(f"{name}={value}" for name, value in sorted((found.policies or {}).items())),
    ]
    return " | ".join(filter(None, parts))


def timing_text(schedule, timezone):
    if schedule is None:
        return ""
    words = [schedule.kind]
    for name, value in schedule:
        if name != "kind" and value != type(schedule).model_fields[name].default:
            bare = name in ("at", "seconds", "expression", "expressions", "event", "condition", "path")
            words.append(("" if bare else f"{name}=") + _field(value, timezone or ZONE))
    return " ".join(words + [timezone] * bool(timezone))


def _field(value, timezone):
    if isinstance(value, datetime):
        return f"{value.astimezone(zone(timezone)):%Y-%m-%d %H:%M:%S}".removesuffix(":00").removeprefix("2027-")
    if isinstance(value, tuple):
        return ";".join(map(str, value))
    if isinstance(value, p.Compare | p.Combine | p.Not):
        return _condition(value)
    return "/".join(str(part) for _, part in value if part) if hasattr(value, "model_dump") else str(value)


def _condition(test):
    if isinstance(test, p.Not):
        return f"not {_condition(test.condition)}"
    if isinstance(test, p.Combine):
        return "(" + {"all": " and ", "any": " or "}[test.test].join(map(_condition, test.conditions)) + ")"
    average = f"~{test.average_over_seconds}" if test.average_over_seconds else ""
    device = f"{test.device}." if test.device else ""
    return f"{device}{test.property}{average}{test.operator}{test.value}{test.unit or ''}"


def _steps(steps, scope):
    return ", ".join(text for step in steps for text in _step(step, scope))


def _step(step, scope):
    match step:
        case p.If():
            otherwise = f" else [{_steps(step.otherwise, scope)}]" if step.otherwise else ""
            return [f"if {_condition(step.condition)} [{_steps(step.then, scope)}]{otherwise}"]
        case p.Temporarily():
            return [
                f"[{_steps(step.steps, scope)}] for {step.seconds} then [{_steps(step.afterwards, scope) or 'back'}]"
            ]
        case p.Programme():
            return [f"{''.join(map(str, s.weekdays))} {s.at} [{_steps(s.steps, scope)}]" for s in step.slots]
        case p.Remind():
            return [f"remind <{step.text}>"]
        case p.Notify():
            return [f"notify{'@' + step.channel if step.channel else ''} <{step.text}>"]
        case p.AskAgent():
            return [f"agent <{step.prompt}>"]
        case p.SaveResult() | p.TakeBackup():
            return [f"{step.step} {step.path}"]
    named = len(scope) > 1
    return [f"{id_}." * named + _on_device(step, scope[id_].capabilities) for id_ in step.devices or scope]


def _on_device(step, capabilities):
    match step:
        case p.Set():
            written, value = resolve_write(capabilities, step.property, step.value, step.unit)
            return f"{written.name}={value}"
        case p.Adjust():
            return f"{step.property}{'+' * (step.by > 0)}{number_text(step.by, step.unit)}"
        case p.Invoke():
            return f"{step.command}({' '.join(f'{name}={value}' for name, value in step.parameters.items())})"
    return f"{step.step} {step.property}"
