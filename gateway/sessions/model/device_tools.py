"""The tools that every model session has. Each docstring here is what the model reads."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from device_adapters.capabilities import Capabilities, Scalar
from device_adapters.contract import Call, Write
from gateway.devices.action import Action
from gateway.devices.device import Device
from gateway.domain.errors import Refused, Withdrawn
from gateway.domain.plan import Invoke, Remind, Set, Words, require_plain
from gateway.domain.values import find_property, value_text
from gateway.sessions.gate import Gate, names_for
from gateway.sessions.model.aside import time_limit
from gateway.sessions.model.catalogue import MAX_LISTED, catalogue
from gateway.sessions.model.history import MAX_HOURS, command_history, reading_history
from gateway.sessions.model.messages import Stop, Tool, attributed, tamed
from gateway.sessions.session import Session
from gateway.sessions.tools import Tools
from gateway.sessions.world import Stale
from gateway.store.database import Database

# After this the model goes on without the outcome. The run still waits for it.
OUTCOME_WAIT_SECONDS = 15
_LONGEST_READING = 300

Result = dict[str, Any]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="after")
    def _plain(self) -> Self:
        require_plain(dict(self))
        return self


class OnDevice(Arguments):
    device: str = Field(description="A device's id.")

    def aim(self, capabilities: Capabilities) -> list[str]:
        """The property or command to be changed, if the device has it."""
        return []


class ListDevices(Arguments):
    """List more of your devices."""

    offset: int = Field(ge=0, le=10**6, description="How many to skip.")


class ReadState(OnDevice):
    """Read a device's present values."""


class ReadHistory(OnDevice):
    """Read the past values of a numeric property or, with no property, the commands that the device was sent."""

    property: str | None = None
    hours: float = Field(24, gt=0, le=MAX_HOURS, description="How far back to go.")


class SetProperty(OnDevice):
    """Set a writable property."""

    property: str
    value: Scalar
    unit: str | None = Field(None, description="Only if it is not the property's own.")

    def aim(self, capabilities: Capabilities) -> list[str]:
        with suppress(Refused):
            return [find_property(capabilities, self.property, writable=True).name]
        return []


class SendCommand(OnDevice):
    """Send a command that the device declares."""

    command: str
    parameters: dict[str, Scalar] = Field(default_factory=dict)

    def aim(self, capabilities: Capabilities) -> list[str]:
        return [self.command] if self.command in capabilities.commands else []


class ShowReminder(OnDevice):
    """Show a text on a device that has the command `notify`."""

    text: Words


class NotifyUser(Arguments):
    """Tell the user something."""

    text: Words


def _subject(request: Write | Call) -> str:
    """A setting may return to an earlier value within a run. Any other command is sent once."""
    if isinstance(request, Write):
        return request.property
    if request.command.startswith("set_"):
        return request.command
    return repr((request.command, sorted(request.parameters.items())))


class DeviceTools:
    def __init__(self, session: Session, gate: Gate, database: Database) -> None:
        self._session = session
        self._world = session.world
        self._gate = gate
        self._database = database
        self._tools = Tools(session)
        self._scope = session.job.scope.capabilities
        self._latest: dict[tuple[str, str], tuple[object, Action | None]] = {}  # by device and subject
        self.by_name: dict[str, tuple[type[Arguments], Callable[[Any], Awaitable[Result]]]] = {}
        if len(self._scope) > MAX_LISTED:
            self.by_name["list_devices"] = (ListDevices, self._list_devices)
        if self._scope:
            self.by_name |= {
                "read_state": (ReadState, self._read_state),
                "read_history": (ReadHistory, self._read_history),
                "set_property": (SetProperty, self._set_property),
                "send_command": (SendCommand, self._send_command),
                "remind": (ShowReminder, self._remind),
            }
        self.by_name["notify"] = (NotifyUser, self._notify)

    def offer(self) -> list[Tool]:
        offered = []
        for name, (arguments, _) in self.by_name.items():
            schema = arguments.model_json_schema()
            if "device" in schema["properties"] and len(self._scope) <= MAX_LISTED:
                schema["properties"]["device"]["enum"] = list(self._scope)
            offered.append(Tool(name, schema.pop("description"), schema))
        return offered

    def devices(self, offset: int = 0) -> Result:
        """Raises Withdrawn if the task has lost one of these."""
        page = [self._session.permit(device_id) for device_id in islice(self._scope, offset, offset + MAX_LISTED)]
        more = len(self._scope) - offset - MAX_LISTED
        return {"groups": catalogue(page, self._allowed)} | ({"not_listed": more} if more > 0 else {})

    def _allowed(self, device: Device, name: str) -> bool:
        try:
            return bool(self._session.permit(device.id, name))
        except Withdrawn:
            return False

    async def _list_devices(self, asked: ListDevices) -> Result:
        return self.devices(asked.offset)

    async def _read_state(self, asked: ReadState) -> Result:
        device = self._session.permit(asked.device)
        names = [
            p.name for p in device.capabilities.properties.values() if p.readable and self._allowed(device, p.name)
        ]
        if stale := {name for name in names if self._world.can_refresh(device, name)}:
            refreshed = asyncio.Event()
            self._world.refresh(device, stale, refreshed.set)
            await self._briefly(refreshed.wait())
        state: Result = {}
        for name in filter(device.capabilities.properties.__contains__, names):
            try:
                value, age = self._world.reading(device, name)
                text = tamed(value_text(device.capabilities.properties[name], value), _LONGEST_READING)
                state[name] = {"value": text, "age_seconds": round(age)}
            except Stale as problem:
                state[name] = {"unknown": str(problem)}
        return {"online": device.online, "state": state}

    async def _read_history(self, asked: ReadHistory) -> Result:
        device, zone = self._session.permit(asked.device), self._session.job.task.timezone
        if asked.property is None:
            since = self._world.clock.now() - round(asked.hours * 3_600_000)
            visible = {name for name in self._scope[device.id] if self._allowed(device, name)}
            return {"commands": await self._database.read(command_history, device.id, since, zone, visible)}
        prop = self._tools.readable(device.id, asked.property)[1]
        if prop.type not in ("int", "float"):
            raise Refused(f"{prop.name} is not a number, and only numbers keep a history; use read_state")
        past = await reading_history(self._database, self._world, device.id, prop.name, asked.hours, zone)
        return {"unit": prop.unit, **past}

    async def _set_property(self, asked: SetProperty) -> Result:
        return await self._act(asked.device, Set(property=asked.property, value=asked.value, unit=asked.unit))

    async def _send_command(self, asked: SendCommand) -> Result:
        return await self._act(asked.device, Invoke(command=asked.command, parameters=asked.parameters))

    async def _remind(self, asked: ShowReminder) -> Result:
        return await self._act(asked.device, Remind(text=asked.text))

    async def _notify(self, asked: NotifyUser) -> Result:
        if (line := attributed(asked.text)) not in self._session.notes:
            self._session.note(line)
            self._session.transcribe("step.message", text=asked.text)
        return {"outcome": "noted"}

    async def _act(self, device_id: str, step: Set | Invoke | Remind) -> Result:
        device, action = self._tools.prepare(device_id, step)
        request = action.request
        key = (device_id, _subject(request))
        if key in self._latest and self._latest[key][0] == request:
            # Models loop, and try again when no proof comes; a device may well act twice.
            return self._outcome(self._latest[key][1]) | {"note": "asked for before in this run; not sent again"}
        # A property and the command that sets it undo each other.
        for name in names_for(request, device.capabilities) - {key[1]}:
            self._latest.pop((device_id, name), None)
        if self._gate.holds(device_id, step, partial(self._tools.act, device_id, step), by_model=True):
            self._latest[key] = (request, None)
            return self._outcome(None)
        self._latest[key] = (request, action)
        self._tools.submit(device, action)
        if self._world.hub.delivery.reachable(device):
            await self._briefly(self._session.settled(action))
        return self._outcome(action)

    def _outcome(self, action: Action | None) -> Result:
        if action is None:
            return {"outcome": "held", "detail": "it is sent only if a person approves; do not wait or ask again"}
        if action.outcome is None:
            return {"outcome": "pending", "detail": "the gateway is waiting for the device; do not wait or ask again"}
        return {"outcome": action.outcome} | ({"detail": action.detail} if action.detail else {})

    async def _briefly(self, wait: Awaitable[object]) -> None:
        with suppress(Stop):
            async with time_limit(self._world.clock, OUTCOME_WAIT_SECONDS, Stop("timeout", "")):
                await wait
