"""What lies outside a session: the devices and the agents' present permissions."""

from collections.abc import Callable, Coroutine, Mapping
from typing import TYPE_CHECKING, Any

from device_adapters.contract import Write
from device_adapters.events import Reported
from gateway.devices.action import Action
from gateway.devices.device import Device
from gateway.devices.hub import DeviceEvent, Hub
from gateway.devices.readings import Readings
from gateway.domain.errors import Refused
from gateway.domain.plan import SaveResult, TakeBackup
from gateway.domain.scope import Agent
from gateway.domain.time import Clock, Instant, Timer, span_text
from gateway.sessions.approvals import Desk
from gateway.settings import Settings

if TYPE_CHECKING:
    from gateway.sessions.model.runner import ModelRunner
    from gateway.sessions.session import Session

POLL_WAIT_SECONDS = 10


class Stale(Refused):
    """A reading is missing or too old to act on."""


class World:
    pretend = False  # a rehearsal asks neither a model nor a person
    model_runner: "ModelRunner"  # given by the service, since it needs the database
    file_writer: Callable[["Session", SaveResult | TakeBackup], Coroutine[Any, Any, None]]  # likewise

    def __init__(self, hub: Hub, agents: Mapping[str, Agent], clock: Clock, settings: Settings) -> None:
        self.hub = hub
        self.agents = agents
        self.clock = clock
        self.settings = settings
        self.devices = hub.registry.by_id
        self.readings = Readings(clock)
        self.approvals = Desk(clock)

    def reading(self, device: Device, name: str) -> tuple[Any, float]:
        """A value that is fresh enough to act on, and its age in seconds."""
        age, limit = device.age_seconds(name, self.clock.now()), self.hub.delivery.stale_after(device)
        if name not in device.state:
            raise Stale(f"there is no reading of {name} yet")
        if (prop := device.capabilities.properties.get(name)) and prop.expires_after:
            limit = min(limit, prop.expires_after)
        if age is None:
            raise Stale(f"the reading of {name} is stale: it was retained or replayed, so its age is unknown")
        if age > limit:
            raise Stale(f"the reading of {name} is stale: {span_text(age)} old, and the limit is {span_text(limit)}")
        return device.state[name], age

    def average(self, device: Device, name: str, seconds: int) -> float:
        mean = self.readings.average(device.id, name, seconds, self.hub.delivery.stale_after(device))
        if mean is None:
            span = span_text(seconds)
            raise Stale(f"readings of {name} cover less than half of the last {span}, so there is no average")
        return mean

    def setting_to_restore(self, device: Device, name: str) -> Any:
        """What "back" means: the value from before any temporary change that is still in force."""
        lane = self.hub.delivery.lane(device)
        for action in (*reversed(lane.queue), *lane.parked):
            if action.ends_with and action.property == name:
                return action.ends_with.value
            if action.absolute and action.property == name and isinstance(action.request, Write):
                return action.request.value
        return self.hub.delivery.present_value(device, name)

    def can_refresh(self, device: Device, name: str) -> bool:
        if not device.capabilities.properties[name].pollable or not device.online:
            return False
        age = device.age_seconds(name, self.clock.now())
        return age is None or age > self.hub.delivery.stale_after(device)

    def refresh(self, device: Device, names: set[str], done: Callable[[], None]) -> None:
        """Poll for these readings, and call `done` when they have come or it is time to go on without."""
        missing = set(names)
        timer: Timer | None = None

        def finish() -> None:
            missing.clear()
            stop_watching()
            if timer:
                timer.cancel()
            done()

        def heard(_device: Device, event: DeviceEvent) -> None:
            if missing and isinstance(event, Reported) and event.fresh:
                missing.difference_update(event.values)
                if not missing:
                    finish()

        def asked() -> None:
            nonlocal timer
            if missing and timer is None:
                timer = self.clock.call_later(POLL_WAIT_SECONDS, finish)

        stop_watching = self.hub.watch(device.id, heard)
        for name in names:
            self.hub.poll(device, name, asked)

    def submit(self, device: Device, action: Action, now: Instant) -> None:
        self.hub.delivery.submit(device, action, now)
