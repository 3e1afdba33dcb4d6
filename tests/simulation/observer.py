"""The gateway's side of the wire, with nothing but a link and one adapter."""

import asyncio
import secrets
import time
from collections import defaultdict
from contextlib import asynccontextmanager

from device_adapters.contract import Envelope
from device_adapters.events import Described, Message, Presence, Query, Reported, Subscribe, TimeAsked
from gateway.mqtt.link import Link, LinkSettings


@asynccontextmanager
async def running(part):
    task = asyncio.create_task(part.run())
    try:
        yield part
    finally:
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled(), task.exception()


class Observer:
    def __init__(self, url, adapter, **settings):
        self.adapter = adapter
        self.link = Link(LinkSettings(url, "observer", status_topic="gateway/status", **settings), self)
        self.events = []
        self.descriptions = {}
        self.state = defaultdict(dict)
        self.online = set()
        self.skew_ms = 0
        self._changed = asyncio.Event()
        for pattern in adapter.subscriptions():
            self.link.subscribe(pattern)

    async def run(self):
        await self.link.run()

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                self._changed.clear()
                await self._changed.wait()

    def now(self):
        return int(time.time() * 1000) + self.skew_ms

    def send(self, device, request, request_id=None, lifetime_ms=60_000):
        envelope = Envelope(
            request_id or secrets.token_hex(8), "timer-001", "run-1", self.now(), self.now() + lifetime_ms
        )
        encoded = self.adapter.encode(device, request, envelope)
        for message in encoded.messages:
            self.link.publish(message.topic, message.payload)
        return encoded

    def received(self, topic, payload, retained):
        self._take(self.adapter.decode(Message(topic, payload, retained)))

    def link_up(self):
        self._take(self.adapter.start())

    def link_down(self, reason):
        self._changed.set()

    def has_room(self):
        self._changed.set()

    def _take(self, events):
        for event in events:
            self.events.append(event)
            match event:
                case Described(description):
                    self.descriptions[description.id] = description
                case Reported(device, values):
                    self.state[device].update(values)
                case Presence(device, online):
                    (self.online.add if online else self.online.discard)(device)
                case Subscribe(pattern):
                    self.link.subscribe(pattern)
                case Query(message):
                    self.link.publish(message.topic, message.payload)
                case TimeAsked(reply):
                    self.link.publish(*reply(self.now())[:2])
        self._changed.set()
