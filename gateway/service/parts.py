"""What the use cases work with."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from gateway.devices.hub import Hub
from gateway.domain.scope import Agent
from gateway.domain.time import Clock
from gateway.scheduler.scheduler import Scheduler
from gateway.sessions.world import World
from gateway.settings import Settings
from gateway.store.database import Database

Loops = Mapping[str, Callable[[], Awaitable[None]]]  # background work by name, for the supervisor


@dataclass(frozen=True, slots=True)
class Parts:
    settings: Settings
    clock: Clock
    database: Database
    hub: Hub
    agents: dict[str, Agent]
    world: World
    scheduler: Scheduler
    timezone: str  # for a time that names no zone
