"""Each fault strikes a serving gateway that has work coming due, and leaves it serving again."""

import asyncio
import socket
import sqlite3
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from random import Random
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

from chaos.devices import Fleet
from chaos.disk import Disk
from chaos.process import TOKEN, GatewayProcess
from chaos.record import Record
from tests.support.mosquitto import Mosquitto
from tests.support.proxy import Proxy

KEEPALIVE_SECONDS = 2

_STOP_SECONDS = 30  # the grace of 10 s, with room for a busy machine
_PROGRESS_SECONDS = 30


@dataclass
class Faults:
    gateway: GatewayProcess
    broker: Mosquitto
    proxy: Proxy
    fleet: Fleet
    disk: Disk
    record: Record
    random: Random
    longest: float  # in seconds, for a fault that lasts
    counts: Counter[str] = field(default_factory=Counter)
    _startup_seconds: float = 0.3

    async def kill_at_random(self) -> None:
        await asyncio.sleep(self.random.uniform(0, 0.8))
        await self._kill("kill_at_random")
        await self._start()

    async def kill_in_mid_burst(self) -> None:
        await self._kill("kill_in_mid_burst" if await self._burst() else "kill_at_random")
        await self._start()

    async def kill_in_recovery(self) -> None:
        """A second kill falls between the start of the process and its first overdue commands."""
        await self._kill("kill_in_mid_burst" if await self._burst() else "kill_at_random")
        await self.gateway.start()
        await asyncio.sleep(self._startup_seconds * self.random.uniform(0.3, 1.3))
        await self._kill("kill_in_recovery")
        await self._start()

    async def long_outage(self) -> None:
        """Long enough for every recurring task to miss an occurrence."""
        await self._kill("long_outage")
        await asyncio.sleep(121)
        await self._start()

    async def terminate(self) -> None:
        await self._strike("terminate")
        status = await asyncio.wait_for(self.gateway.stop(SIGTERM), _STOP_SECONDS)
        if status != 0:
            self.record.incidents.append(f"after SIGTERM the gateway's exit status was {status}")
        await self._start()

    async def freeze(self) -> None:
        await self._strike("freeze")
        self.gateway.signal(SIGSTOP)
        await self._last(0.2)
        self.gateway.signal(SIGCONT)

    async def restart_broker(self) -> None:
        await self._strike("restart_broker")
        self.broker.stop()
        await asyncio.sleep(self.random.uniform(0, self.longest / 4))
        await asyncio.to_thread(self.broker.start)
        await self.gateway.serving("/readyz")
        self.fleet.announce_all()

    async def silence_link(self) -> None:
        """What the link held back is then either lost or delivered late."""
        await self._strike("silence_link")
        self.proxy.silence()
        await self._last(KEEPALIVE_SECONDS)
        if self.random.random() < 0.5:
            self.proxy.cut()
        self.proxy.resume()

    async def flap_devices(self) -> None:
        """A device that comes back is what tempts a gateway to send again."""
        await self._strike("flap_devices")
        await asyncio.sleep(0.3)
        self.fleet.choose_offline(self.random, 0.9)
        await asyncio.sleep(0.2)
        self.fleet.choose_offline(self.random, 0)
        await asyncio.sleep(0.5)

    async def fill_disk(self) -> None:
        await self._strike("fill_disk")
        with self.disk.full(self.gateway.pid):
            await self._last(1)

    async def lock_database(self) -> None:
        await self._strike("lock_database")
        with closing(sqlite3.connect(self.disk.database, timeout=30, check_same_thread=False)) as other:
            await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
            await self._last(3.2)  # the gateway waits 3 s for a lock

    async def stop_reading_logs(self) -> None:
        self.counts["stop_reading_logs"] += 1
        self.gateway.reading_logs.clear()
        await self._expect_progress("its logs were not read")
        self.gateway.reading_logs.set()

    async def stop_reading_api(self) -> None:
        self.counts["stop_reading_api"] += 1
        with ExitStack() as stack:
            for path in ("events", "runs?limit=1000", "tasks?limit=1000"):
                reader = stack.enter_context(socket.socket())
                reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
                reader.connect(("127.0.0.1", self.gateway.port))
                request = f"GET /api/v1/{path} HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"
                reader.sendall(request.encode() * 8)
            await self._expect_progress("its API's answers were not read")

    async def _expect_progress(self, trouble: str) -> None:
        # The log lines of this many runs are more than a pipe and its reader's buffer hold.
        if not await self.fleet.hears(400, _PROGRESS_SECONDS):
            self.record.incidents.append(f"the gateway stopped sending commands while {trouble}")

    async def _burst(self) -> bool:
        return await self.fleet.hears(self.random.randint(1, 60), 2)

    async def _strike(self, name: str) -> None:
        await self._burst()
        self.counts[name] += 1

    async def _last(self, at_least: float) -> None:
        await asyncio.sleep(self.random.uniform(at_least, max(at_least, self.longest)))

    async def _kill(self, name: str) -> None:
        self.counts[name] += 1
        self.counts["kills"] += 1
        if (status := await self.gateway.stop(SIGKILL)) != -SIGKILL:
            self.record.incidents.append(f"the gateway ended by itself, with status {status}")

    async def _start(self) -> None:
        began = time.monotonic()
        await self.gateway.start()
        await self.gateway.serving()
        self._startup_seconds = time.monotonic() - began


KILLS = {Faults.kill_at_random: 1, Faults.kill_in_mid_burst: 1, Faults.kill_in_recovery: 2}  # with the kills in each
OTHERS = (
    Faults.terminate,
    Faults.freeze,
    Faults.restart_broker,
    Faults.silence_link,
    Faults.flap_devices,
    Faults.fill_disk,
    Faults.lock_database,
    Faults.stop_reading_logs,
    Faults.stop_reading_api,
)
