"""Where the link, the adapters and the registry meet: it listens, and keeps what is known of devices current."""

import asyncio
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import structlog

from device_adapters.contract import Adapter
from device_adapters.events import (
    Answered,
    Described,
    Event,
    Happened,
    Message,
    Presence,
    Query,
    Removed,
    Reported,
    Subscribe,
    TimeAsked,
    Unrecognised,
)
from gateway.clock import sleep
from gateway.devices.action import Action
from gateway.devices.delivery import Delivery
from gateway.devices.device import Device
from gateway.devices.evidence import Evidence
from gateway.devices.inbox import Inbox
from gateway.devices.outbox import Outbox
from gateway.devices.registry import Registry
from gateway.devices.saver import Saver, stored_alike
from gateway.domain.errors import Refused
from gateway.domain.runs import Outcome
from gateway.domain.time import Clock, Instant, Timer
from gateway.mqtt.link import Link, LinkSettings
from gateway.settings import Settings
from gateway.store.database import Database

MAX_UNRECOGNISED = 200
# After the broker was down, devices may reconnect later than we do, and a command sent before then is lost.
RECONNECT_GRACE_SECONDS = 5

_PROMPT_CONNECTION_SECONDS = 1  # a first connection that takes longer found the broker down
_HEARTBEAT_CHECK_SECONDS = 15

log = structlog.get_logger()

DeviceEvent = Described | Removed | Reported | Presence | Happened
Watcher = Callable[[Device, DeviceEvent], None]


class Stray(NamedTuple):
    topic: str
    reason: str
    at: Instant
    times: int


class Hub:
    def __init__(
        self, link: LinkSettings, adapters: Mapping[str, Adapter], database: Database, clock: Clock, settings: Settings
    ) -> None:
        self._clock = clock
        self._settings = settings
        self.adapters = adapters
        self.registry = Registry({name for name, adapter in adapters.items() if adapter.generic})
        self.saver = Saver(self.registry, database, clock)
        self.inbox = Inbox(clock, self._handle)
        self.received = self.inbox.receive
        self.link = Link(link, self)
        self.outbox = Outbox(self.link)
        self.delivery = Delivery(self.link, adapters, clock, settings, self.saver.reported)
        self.delivery.on_sent.append(self._commands_sent)
        self._evidence = Evidence(self.delivery, clock)
        self.unrecognised: dict[str, Stray] = {}  # by topic, oldest first
        self.on_link: list[Callable[[bool], None]] = []
        self.watchers: list[Watcher] = []  # of every device; a Presence comes only when it changes
        self.handlers: dict[type, Callable[[Adapter, Any], None]] = {}  # for the events that others act on
        self._device_handlers: dict[type, Callable[[Device, Any], None]] = {
            Presence: self._presence,
            Reported: self._reported,
            Answered: self._answered,
            Happened: self._tell,
            Removed: lambda device, _event: self.remove(device),
        }
        self._device_watchers: dict[str, list[Watcher]] = {}
        self._broker_was_down = settings.broker is None  # the embedded one starts with us
        self._started_at = self._listening_since = math.inf
        self._grace: Timer | None = None

    def restore(self) -> None:
        """Hand the stored devices back to their adapters, and subscribe."""
        for device in list(self.registry.by_id.values()):
            if adapter := self.adapters.get(device.adapter):
                self.inbox.take(adapter, adapter.restore(device.description))
            else:
                device.online = False
        for adapter in self.adapters.values():
            self.inbox.take(adapter, map(Subscribe, adapter.subscriptions()))
            self.inbox.take(adapter, adapter.start())

    async def run(self) -> None:
        self._started_at = self._clock.elapsed()
        await self.link.run()

    def watch(self, device_id: str, watcher: Watcher) -> Callable[[], None]:
        """Returns the function that ends the watch."""
        self._device_watchers.setdefault(device_id, []).append(watcher)

        def stop() -> None:
            self._device_watchers[device_id].remove(watcher)
            if not self._device_watchers[device_id]:
                del self._device_watchers[device_id]

        return stop

    def publish(self, message: Message) -> None:
        """For anything but a command."""
        self.outbox.add(message)
        if not self.delivery.ready:
            self.outbox.flush()

    def poll(self, device: Device, name: str, asked: Callable[[], None]) -> None:
        def ask() -> None:
            if device.id in self.registry.by_id:
                for message in self.adapters[device.adapter].poll(device.id, name):
                    self.publish(message)
            asked()

        if mesh := self.delivery.mesh(device):
            mesh.wait_for_turn(None, ask)
        else:
            ask()

    def remove(self, device: Device) -> None:
        if lane := self.delivery.lanes.get(device.id):
            for action in (*lane.parked, *lane.queue, *lane.sent):
                if action.outcome is None and action.attempts:
                    self.delivery.give_up(action, "before it was removed")
                elif action.outcome is None:
                    self.delivery.settle(action, Outcome.NOT_SENT, "withdrawn", "the device was removed")
            del self.delivery.lanes[device.id]
        self.registry.remove(device)
        self.saver.described(device)
        self._tell(device, Removed(device.id))

    async def watch_heartbeats(self) -> None:
        while True:
            await sleep(self._clock, _HEARTBEAT_CHECK_SECONDS)
            elapsed = self._clock.elapsed()
            for device in [
                d for d in self.registry.by_id.values() if d.has_gone_silent(elapsed, self._listening_since)
            ]:
                self._presence(device, Presence(device.id, online=False))

    def woke_up(self) -> None:
        """Silence while the gateway was not listening says nothing about a device."""
        if self.link.connected:
            self._listening_since = self._clock.elapsed()

    def link_up(self) -> None:
        self._listening_since = self._clock.elapsed()
        self.delivery.connected_at = self._clock.now()
        if self._broker_was_down or self._listening_since - self._started_at > _PROMPT_CONNECTION_SECONDS:
            self.delivery.heard_since = self._listening_since - 1
            self._grace = self._clock.call_later(RECONNECT_GRACE_SECONDS, self._trust_last_known)
            self.delivery.advance_all()
        else:
            self._trust_last_known()
        self.has_room()
        for listener in self.on_link:
            listener(True)

    def _trust_last_known(self) -> None:
        self.delivery.heard_since = -math.inf
        for lane in self.delivery.lanes.values():
            for action in [action for action in lane.sent if action.link_lost]:
                self.delivery.resend(lane, action)
        self.delivery.advance_all()

    def link_down(self, reason: str) -> None:
        if self._grace:
            self._grace.cancel()
        self._broker_was_down = True
        self._listening_since = self.delivery.heard_since = math.inf
        for lane in self.delivery.lanes.values():
            self._evidence.link_lost(lane)
        self.delivery.link_down()
        for listener in self.on_link:
            listener(False)

    def has_room(self) -> None:
        if self.delivery.ready:
            self.delivery.pump_soon()
        else:
            self.outbox.flush()

    def _commands_sent(self, count: int) -> None:
        self.inbox.allowance += 4 * count
        self.outbox.flush()

    def refused(self, ticket: object, reason: str) -> None:
        assert isinstance(ticket, Action)
        self._evidence.refused_by_broker(ticket, reason)

    def oversized(self, topic: str, size: int) -> None:
        self._stray(topic, f"a message of {size:,} bytes is over the limit of {LinkSettings.max_payload_bytes:,}")

    def _handle(self, adapter: Adapter, event: Event) -> None:
        about_a_device = self._device_handlers.get(type(event))
        if about_a_device is not None:
            device = self.registry.by_id.get(event.device)  # type: ignore[union-attr]
            # An adapter speaks only for its own devices.
            if device is not None and device.adapter == adapter.name:
                about_a_device(device, event)
        elif isinstance(event, Described):
            self._described(adapter, event)
        elif isinstance(event, Unrecognised):
            self._stray(event.topic, event.reason)
        elif isinstance(event, Subscribe):
            self.inbox.filters.add(event.filter, adapter)
            self.link.subscribe(event.filter)
        elif isinstance(event, Query):
            self.publish(event.message)
        elif isinstance(event, TimeAsked):
            self.publish(event.reply(self._clock.now()))
        elif handler := self.handlers.get(type(event)):
            handler(adapter, event)

    def _reported(self, device: Device, event: Reported) -> None:
        if not event.values:
            return
        now, lane = self._clock.now(), self.delivery.lanes.get(device.id)
        for name in device.report(event.values, now, fresh=event.fresh, echo=event.echo):
            if event.fresh and not (lane and lane.explains(name, now)):
                device.by_hand[name] = now
        self.saver.reported(device)
        if event.fresh and lane and lane.sent:
            self._evidence.reported(lane, event)
        self._tell(device, event)

    def _answered(self, device: Device, event: Answered) -> None:
        if lane := self.delivery.lanes.get(device.id):
            self._evidence.answered(lane, event)

    def _presence(self, device: Device, event: Presence) -> None:
        was_reachable = self.delivery.reachable(device)
        device.heard_at = self._clock.elapsed()
        if event.heartbeat:
            device.beat(device.heard_at)
        if device.online != event.online:
            device.online = event.online
            if not event.online:
                device.lost_at = self._clock.now()
            self.saver.reported(device)
            log.debug("device.online" if event.online else "device.offline", device_id=device.id)
            self._tell(device, event)
        if was_reachable != event.online and (lane := self.delivery.lanes.get(device.id)):
            if event.online:
                # After the rest of this message, whose state may be the proof that was missing.
                asyncio.get_running_loop().call_soon(self.delivery.resume, lane)
            else:
                self.delivery.advance(lane)

    def _described(self, adapter: Adapter, event: Described) -> None:
        known = self.registry.get(event.description.id)
        is_news = known is None or not stored_alike(known.description, event.description)
        try:
            device = self.registry.put(adapter.name, event.description, self._settings.max_devices)
        except Refused as problem:
            adapter.forget(event.description.id)
            self._stray(event.description.id, str(problem))
            return
        if is_news:
            self.saver.described(device)
        self._tell(device, event)

    def _tell(self, device: Device, event: DeviceEvent) -> None:
        for watcher in self.watchers:
            watcher(device, event)
        if self._device_watchers:
            for watcher in tuple(self._device_watchers.get(device.id, ())):
                watcher(device, event)

    def _stray(self, topic: str, reason: str) -> None:
        topic = topic[:300]
        earlier = self.unrecognised.pop(topic, None)
        self.unrecognised[topic] = Stray(topic, reason[:500], self._clock.now(), earlier.times + 1 if earlier else 1)
        if len(self.unrecognised) > MAX_UNRECOGNISED:
            del self.unrecognised[next(iter(self.unrecognised))]
