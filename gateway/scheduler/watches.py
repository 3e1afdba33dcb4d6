"""One task watching one device: the edge, how long it must last, and the cool-down."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from device_adapters.events import Happened, Presence, Reported
from gateway.devices.device import Device
from gateway.devices.hub import DeviceEvent
from gateway.domain import values
from gateway.domain.conditions import Verdict, decide
from gateway.domain.errors import Refused
from gateway.domain.plan import Compare, comparisons
from gateway.domain.time import Instant, Timer
from gateway.domain.triggers import Lasting, OnDevice, OnEvent, OnPresence, OnState
from gateway.sessions.job import Job
from gateway.sessions.world import World

_LINK_RETRY_SECONDS = 5

UNPROVEN: Instant = -1  # in place of a due time: the wait begins with the next live report

Chain = tuple[int, ...]  # the tasks whose runs led to a change, in order


class Edge(NamedTuple):
    cause: dict[str, Any]
    chain: Chain


class Dispatcher(Protocol):
    def chain_behind(self, device: Device, event: DeviceEvent) -> Chain: ...

    def fire(self, watch: "Watch", edge: Edge, due: Instant) -> None: ...

    def pending_changed(self, watch: "Watch") -> None: ...


@dataclass(slots=True, eq=False)
class Watch:
    job: Job
    trigger: OnDevice
    device_id: str
    world: World
    dispatcher: Dispatcher
    holds: bool = False
    due: Instant | None = None  # while it waits out `for_seconds` or the cool-down
    fired_at: float = -math.inf  # on the elapsed clock
    _timer: Timer | None = None
    _stops: list[Callable[[], None]] = field(default_factory=list)

    @property
    def key(self) -> str:
        return f"{self.job.task.id} {self.device_id}"

    def _sources(self) -> set[str]:
        if isinstance(self.trigger, OnState):
            return {test.device or self.device_id for test in comparisons(self.trigger.condition)}
        return {self.device_id}

    def start(self, last_fired: Instant | None) -> None:
        """What is already true is no edge."""
        self._stops = [self.world.hub.watch(source, self._heard) for source in self._sources()]
        self.holds = self._verdict(any_age=True) is True
        if last_fired is not None:
            self.fired_at = self.world.clock.elapsed() - max(0, self.world.clock.now() - last_fired) / 1000

    def is_proven(self) -> bool:
        """Whether it holds by fresh readings of devices that are online."""
        known = self.world.devices
        gone = any(source in known and not known[source].online for source in self._sources())
        return not (gone and isinstance(self.trigger, OnState)) and self._verdict(any_age=False) is True

    def await_proof(self) -> None:
        """Whether it lasts cannot be told, so the next live report begins anew, also after a restart."""
        self._cancel()
        self.holds, self.due = False, UNPROVEN
        self.dispatcher.pending_changed(self)

    def stop(self) -> None:
        for stop in self._stops:
            stop()
        self._cancel()

    def wait_until(self, due: Instant, edge: Edge | None = None) -> None:
        self.due = due
        self.dispatcher.pending_changed(self)
        longest = max(self.trigger.cooldown_seconds, getattr(self.trigger, "for_seconds", 0))
        self._expire_in(min(longest, max(0, due - self.world.clock.now()) / 1000), edge or Edge(self._cause(), ()))

    def _expire_in(self, seconds: float, edge: Edge) -> None:
        self._timer = self.world.clock.call_later(seconds, lambda: self._expired(edge))

    def _expired(self, edge: Edge) -> None:
        if not self.world.hub.link.connected:
            # Without the broker nobody knows whether it is still true.
            self._expire_in(_LINK_RETRY_SECONDS, edge)
        elif (due := self.due) is not None:
            self._cancel()
            self._fire(edge, min(due, self.world.clock.now()))

    def _cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self.due is not None:
            self._timer = self.due = None
            self.dispatcher.pending_changed(self)

    def _fire(self, edge: Edge, due: Instant) -> None:
        self.fired_at = self.world.clock.elapsed()
        self.dispatcher.fire(self, edge, due)

    def _heard(self, device: Device, event: DeviceEvent) -> None:
        trigger, clock = self.trigger, self.world.clock
        cooling = self.fired_at + trigger.cooldown_seconds - clock.elapsed()
        if isinstance(trigger, OnEvent):
            if isinstance(event, Happened) and event.event == trigger.event and cooling <= 0:
                self._fire(Edge({"device": device.id, "event": event.event, "data": event.data}, ()), clock.now())
        elif isinstance(trigger, Lasting) and self._rose(event):
            edge = Edge(self._cause(), self.dispatcher.chain_behind(device, event))
            if (delay := max(trigger.for_seconds, cooling)) > 0:
                self.wait_until(clock.now() + round(delay * 1000), edge)
            else:
                self._fire(edge, clock.now())

    def _rose(self, event: DeviceEvent) -> bool:
        """Follow the truth of the trigger, and say whether this event is a live edge."""
        if isinstance(self.trigger, OnState) and isinstance(event, Presence) and not event.online and self._timer:
            self.await_proof()
        if not isinstance(event, Reported if isinstance(self.trigger, OnState) else Presence):
            return False
        # A last will is retained, yet the device really has gone since the gateway last knew.
        live = event.fresh if isinstance(event, Reported) else True
        verdict = self._verdict(any_age=not live)
        if verdict is False:
            self._cancel()
        rose = verdict is True and not self.holds
        self.holds = verdict if isinstance(verdict, bool) else self.holds
        if rose and not live and isinstance(self.trigger, Lasting) and self.trigger.for_seconds:
            self.await_proof()
        return rose and live

    def _verdict(self, *, any_age: bool) -> Verdict:
        if isinstance(self.trigger, OnState):
            return decide(self.trigger.condition, lambda test: self._compare(test, any_age))
        device = self.world.devices.get(self.device_id)
        return isinstance(self.trigger, OnPresence) and device is not None and device.online == self.trigger.online

    def _compare(self, test: Compare, any_age: bool) -> Verdict:
        device = self.world.devices.get(test.device or self.device_id)
        agent = self.world.agents.get(self.job.task.agent)
        if device is None or agent is None or not agent.may_use(device):
            return Refused("the device has been withdrawn")
        try:
            prop, judge = values.resolve_test(device.capabilities, test.property, test.operator, test.value, test.unit)
            if test.average_over_seconds:
                return bool(judge(self.world.average(device, prop.name, test.average_over_seconds)))
            known = any_age and prop.name in device.state
            return bool(judge(device.state[prop.name] if known else self.world.reading(device, prop.name)[0]))
        except Refused as problem:
            return problem

    def _cause(self) -> dict[str, Any]:
        online = {"online": self.trigger.online} if isinstance(self.trigger, OnPresence) else {}
        return {"device": self.device_id, **online}
