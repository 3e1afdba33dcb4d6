"""Sentences that would work on a device. Each is proved by understanding it."""

from collections.abc import Iterator
from itertools import cycle, islice

from device_adapters.capabilities import Capabilities, Property, Role
from gateway.devices.device import Device
from gateway.domain.errors import Refused
from gateway.domain.units import number_text, unit_of
from gateway.service import drafting
from gateway.service.access import Caller
from gateway.service.agents import AgentDirectory, Agents
from gateway.service.fields import Page
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices
from gateway.service.task_requests import NewTask

MAX_EXAMPLES = 8

_TRIES = 40
_TIMES = ("Every day at 7 AM", "On weekdays at 10 PM", "In 10 minutes", "Tomorrow at 6:30 PM")
# Nothing here opens a lock or a door, since examples get pasted.
_BY_ROLE = {
    Role.POWER: ("turn it on", "turn it off"),
    Role.BRIGHTNESS: ("set the brightness to 50%",),
    Role.COLOR: ("set the color to orange",),
    Role.COLOR_TEMPERATURE: ("set the color temperature to 2700 K",),
    Role.SPEED: ("set the speed to 50%",),
    Role.POSITION: ("close it",),
    Role.LOCK: ("lock it",),
    Role.ECO: ("switch to eco mode",),
}


def _instructions(capabilities: Capabilities) -> Iterator[str]:
    """The most telling first."""
    properties = sorted(capabilities.properties.values(), key=lambda prop: prop.role is None)
    by_role = {prop.role: prop for prop in properties}
    for prop in (prop for prop in properties if prop.writable):
        if prop.role is Role.TARGET_TEMPERATURE:
            yield f"set the target temperature to {_degrees(prop, 21)}"
        elif prop.role in (Role.MODE, Role.PRESET) and prop.values:
            modes = [str(value) for value in prop.values if str(value).lower() not in ("off", "none")]
            yield from (f"switch to {mode} mode" for mode in sorted(modes, key=lambda mode: mode != "eco")[:1])
        elif prop.role in _BY_ROLE and (prop.role in (Role.LOCK, Role.POSITION) or not capabilities.guarded):
            yield from _BY_ROLE[prop.role]
    if (sensor := by_role.get(Role.TEMPERATURE)) and (target := by_role.get(Role.TARGET_TEMPERATURE)):
        yield f"if the temperature is below {_degrees(sensor, 17)}, set the target to {_degrees(target, 20)}"
    if "notify" in capabilities.commands:
        yield "remind me to open the window"
    for prop in properties:
        if prop.readable and not prop.writable:
            yield f"check the {_spoken(prop.role or prop.name)}"
        elif prop.writable and prop.role is None and not capabilities.guarded and (value := _sample(prop)):
            yield f"set {_spoken(prop.name)} to {value}"


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _degrees(prop: Property, celsius: int) -> str:
    return f"{round(celsius * 1.8 + 32)}°F" if prop.unit == "°F" else f"{celsius}°C"


def _sample(prop: Property) -> str | None:
    if prop.values:
        return str(prop.values[0])
    if prop.type == "bool":
        return "on"
    return None if prop.min is None else number_text(prop.min, unit_of(prop))


class Examples:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents

    async def of(self, caller: Caller, name: str) -> Page[str]:
        """To be used with this device selected."""
        directory = self._agents.directory(caller.agent)
        device = directory.find(name)
        found: list[str] = []
        instructions = islice(dict.fromkeys(_instructions(device.capabilities)), _TRIES)
        async for time, instruction in in_slices(zip(cycle(_TIMES), instructions)):
            if len(found) < MAX_EXAMPLES and self._works(sentence := f"{time}, {instruction}", device, directory):
                found.append(sentence)
        return {"items": found, "next_cursor": None}

    def _works(self, sentence: str, device: Device, directory: AgentDirectory) -> bool:
        request, now = NewTask.model_construct(text=sentence, devices=(device.id,)), self._parts.clock.now()
        try:
            meaning = drafting.interpret(request, directory, now, self._parts.timezone)
            drafting.draft(request, meaning, "", directory, now, None)
        except Refused:
            return False
        return True
