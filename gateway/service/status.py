"""How the gateway is doing."""

import os
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version

from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.domain.errors import Unavailable
from gateway.domain.time import iso
from gateway.service.access import Caller
from gateway.service.fields import Timestamp
from gateway.service.parts import Parts
from gateway.store import facts, runs, tasks


class HealthView(TypedDict):
    status: str


class BrokerView(TypedDict):
    address: str
    connected: bool
    embedded: bool
    protocol: str | None
    error: str | None


class StatusView(TypedDict):
    version: str
    pid: int
    started_at: Timestamp
    now: Timestamp
    timezone: str
    problems: list[str]
    broker: BrokerView
    tasks: dict[str, int]  # by status
    runs: dict[str, int]  # queued and running
    devices: dict[str, int]  # online and offline


class Status:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._started_at = parts.clock.now()
        self.failing_loops: dict[str, str] = {}  # kept by the supervisor
        self.notices: list[Callable[[], Iterable[str]]] = []  # troubles that do not make it unhealthy

    def _troubles(self) -> list[str]:
        troubles = [f"the {name} loop keeps failing ({error})" for name, error in self.failing_loops.items()]
        return troubles + [trouble for trouble in [self._parts.scheduler.trouble()] if trouble]

    def health(self) -> HealthView:
        if troubles := self._troubles():
            raise Unavailable(f"Not healthy: {'; '.join(troubles)}")
        return {"status": "ok"}

    async def readiness(self) -> HealthView:
        database = self._parts.database
        if database.last_error:
            # Only a write can show that the trouble has passed.
            await database.write(facts.put, facts.LAST_SEEN_AT, self._parts.clock.now())
        await database.read(facts.get, facts.LAST_RUN)
        if not self._parts.hub.link.connected:
            raise Unavailable("Not ready: the broker is not connected; `gateway status` says why.")
        return self.health()

    async def status(self, caller: Caller) -> StatusView:
        def count(connection: Connection) -> tuple[Mapping[str, int], Mapping[str, int]]:
            return tasks.count_by_status(connection), runs.count_active(connection)

        parts, link = self._parts, self._parts.hub.link
        # Totals would tell a limited caller about other agents' work.
        task_counts, run_counts = await parts.database.read(count) if caller.agent is None else ({}, {})
        online = [device.online for device in parts.hub.registry] if caller.agent is None else []
        problems = self._troubles() + ([parts.database.last_error] if parts.database.last_error else [])
        problems += [text for notice in self.notices for text in notice()]
        if link.last_error or not link.connected:
            problems.append(f"broker {link.address}: {link.last_error or 'connecting'}")
        return {
            "version": version("device-gateway"),
            "pid": os.getpid(),
            "started_at": iso(self._started_at, parts.timezone),
            "now": iso(parts.clock.now(), parts.timezone),
            "timezone": parts.timezone,
            "problems": problems,
            "broker": {
                "address": link.address,
                "connected": link.connected,
                "embedded": parts.settings.broker is None,
                "protocol": link.protocol,
                "error": link.last_error,
            },
            "tasks": dict(task_counts),
            "runs": {"queued": 0, "running": 0, **run_counts},
            "devices": {"online": sum(online), "offline": len(online) - sum(online)},
        }
