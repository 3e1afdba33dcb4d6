"""Thermostats behind one socket, in a process of their own. Each answers its command and then reports its state."""

import gc
import select
import time
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from multiprocessing.connection import Connection

import orjson

from bench import thermostats, wire
from bench.checks import Arrival, Expected, exactly_once
from bench.children import Child, child

_QOS_1_PUBLISH = 0x32
_DUPLICATE = 0x08
_STALL_SECONDS = 30


def _play(pipe: Connection, port: int) -> None:
    """A number from the pipe is answered once that many commands have come; None is answered with the commands."""
    gc.disable()
    broker = wire.Connection(port)
    broker.subscribe(thermostats.COMMANDS.encode())
    pipe.send(None)
    arrivals: list[Arrival] = []
    awaited: int | None = None
    while True:
        ready, _, _ = select.select([broker.socket.fileno(), pipe.fileno()], [], [], _STALL_SECONDS)
        if broker.socket.fileno() in ready:
            now = time.time()
            replies: list[bytes] = []
            for header, body in broker.read():
                if header & ~_DUPLICATE == _QOS_1_PUBLISH:
                    topic, payload, acknowledgement = wire.parse_command(body)
                    command, device = orjson.loads(payload), topic.split(b"/")[3].decode()
                    arrivals.append(Arrival(now, device, command["params"]))
                    answer = orjson.dumps({"code": 0, "msg": "ok", "requestId": command["requestId"]})
                    response = wire.publish(topic.removesuffix(b"commands") + b"responses", answer)
                    replies += (acknowledgement, response, thermostats.report(device, command["params"]))
            broker.socket.sendall(b"".join(replies))
        if pipe.fileno() in ready and (awaited := pipe.recv()) is None:
            pipe.send(arrivals)
        if awaited is not None and (len(arrivals) >= awaited or not ready):
            awaited = None
            pipe.send(None)


class Fleet:
    def __init__(self, played_by: Child) -> None:
        self._child = played_by
        self.process = played_by.process

    def expect(self, count: int) -> None:
        """Call this when the first command is due."""
        self._child.send(count)

    def is_served(self) -> bool:
        """Whether the expected commands have come, or have stopped coming."""
        return self._child.has_answer()

    def wait(self) -> None:
        self._child.answer()

    def lateness(self, expected: Mapping[str, Expected], ignoring: Container[str] = ()) -> list[float]:
        """Seconds from due to arrival for each command, provided that each came exactly once."""
        self._child.send(None)
        arrivals = [arrival for arrival in self._child.answer() if arrival.device not in ignoring]
        exactly_once(arrivals, expected)
        return [arrival.at - expected[arrival.device].due for arrival in arrivals]


@contextmanager
def fleet(port: int) -> Iterator[Fleet]:
    with child(_play, port) as played_by:
        played_by.answer()
        yield Fleet(played_by)
