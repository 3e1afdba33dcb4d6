"""Messages that are not commands: queries and announcements. They use the room that commands leave."""

from collections import deque

import structlog

from device_adapters.events import Message
from gateway.mqtt.link import Link

_MAX_WAITING = 200_000

log = structlog.get_logger()


class Outbox:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._waiting: deque[Message] = deque(maxlen=_MAX_WAITING)

    def add(self, message: Message) -> None:
        # Copied, since a JSON encoder's result can hold on to kilobytes of spare room.
        self._waiting.append(Message(message.topic, bytes(memoryview(message.payload))))

    def flush(self) -> None:
        while self._waiting and self._link.room > 0:
            message = self._waiting.popleft()
            try:
                self._link.publish(message.topic, message.payload, expiry_seconds=300)
            except (ValueError, ConnectionError) as problem:
                log.warning("broker.publish_failed", topic=message.topic, reason=str(problem))
