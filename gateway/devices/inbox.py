"""From MQTT messages to adapters' events, without letting one sender or one large message hold up the rest."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import structlog

from device_adapters.contract import Adapter
from device_adapters.events import Event, Message, Unrecognised
from gateway.devices.filters import Filters
from gateway.domain.time import Clock

MAX_MESSAGES_PER_TOPIC = 500  # a second, beyond the answers that our own commands call for
MAX_BACKLOG = 100_000  # messages that may wait for one adapter behind a large one

_SLICE_SECONDS = 0.003

log = structlog.get_logger()


class Inbox:
    def __init__(self, clock: Clock, handle: Callable[[Adapter, Event], None]) -> None:
        self._clock = clock
        self._handle = handle
        self.filters: Filters[Adapter] = Filters()
        self._counts: dict[str, int] = {}
        self._latest_dropped: dict[str, Message] = {}
        self._backlogs: dict[Adapter, deque[Message]] = {}
        self.allowance = 0

    @property
    def busy(self) -> bool:
        return bool(self._backlogs)

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        counts = self._counts
        if not counts:
            self._clock.call_later(1, self._next_second)
        count = counts[topic] = counts.get(topic, 0) + 1
        message = Message(topic, payload, retained)
        if count > MAX_MESSAGES_PER_TOPIC:
            if self.allowance <= 0:
                self._latest_dropped[topic] = message
                return
            self.allowance -= 1
            self._latest_dropped.pop(topic, None)
        for adapter in self.filters.matching(topic):
            self._decode(adapter, message)

    def _next_second(self) -> None:
        """Of a flood only the latest message is kept, so that a device's last word still counts."""
        dropped, self._latest_dropped = self._latest_dropped, {}
        self._counts = {}
        self.allowance //= 2
        for topic, message in dropped.items():
            for adapter in self.filters.matching(topic):
                reason = f"more than {MAX_MESSAGES_PER_TOPIC} messages in a second; of the rest only the last was read"
                self._handle(adapter, Unrecognised(topic, reason))
                self._decode(adapter, message)

    def _decode(self, adapter: Adapter, message: Message) -> None:
        if self._backlogs and (backlog := self._backlogs.get(adapter)) is not None:
            if len(backlog) < MAX_BACKLOG:
                backlog.append(message)
            else:
                self._handle(adapter, Unrecognised(message.topic, f"{MAX_BACKLOG:,} messages were already waiting"))
            return
        try:
            events = adapter.decode(message)
            if type(events) is list or type(events) is tuple:
                for event in events:
                    self._handle(adapter, event)
                return
        except Exception:
            log.exception("adapter.failed", adapter=adapter.name, topic=message.topic)
            return
        # Later, so that the link reads on and the answers to commands are not stuck behind this adapter's work.
        self._backlogs[adapter] = deque()
        asyncio.get_running_loop().call_soon(self._drain, adapter, iter(events))

    def _drain(self, adapter: Adapter, events: Iterator[Event]) -> None:
        backlog = self._backlogs[adapter]
        stop = time.perf_counter() + _SLICE_SECONDS
        while time.perf_counter() < stop:
            try:
                if (event := next(events, None)) is not None:
                    self._handle(adapter, event)
                elif backlog:
                    events = iter(adapter.decode(backlog.popleft()))
                else:
                    del self._backlogs[adapter]
                    return
            except Exception:
                log.exception("adapter.failed", adapter=adapter.name)
        # A real pause, in which the database thread has the interpreter to itself.
        asyncio.get_running_loop().call_later(0.001, self._drain, adapter, events)

    def take(self, adapter: Adapter, events: Iterable[Event]) -> None:
        """Events that no message caused."""
        for event in events:
            self._handle(adapter, event)
