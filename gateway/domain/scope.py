"""Who may touch what: an agent's permissions, and the part of them that a task captures."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson
from pydantic import BaseModel, ConfigDict, Field

from device_adapters.capabilities import Capabilities
from gateway.domain.directory import KnownDevice

DEFAULT_AGENT = "default"


class Agent(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    devices: frozenset[str] | None = Field(None, description="Device ids. With neither these nor tags: every device.")
    tags: frozenset[str] | None = Field(None, description="Devices with any of these tags, besides `devices`.")
    capabilities: frozenset[str] | None = Field(None, description="Property and command names; by default all.")
    tools: tuple[str, ...] = ()
    peers: tuple[str, ...] = ()

    def may_use(self, device: KnownDevice) -> bool:
        if self.devices is None and self.tags is None:
            return True
        tags = {tag.casefold() for tag in self.tags or ()}
        return device.id in (self.devices or ()) or any(tag.casefold() in tags for tag in device.tags)

    def may_do(self, capability: str) -> bool:
        return self.capabilities is None or capability in self.capabilities


class Scope(NamedTuple):
    capabilities: dict[str, Sequence[str]]  # property and command names, by device id
    tools: Sequence[str] = ()
    peers: Sequence[str] = ()


def capture_scope(agent: Agent, devices: Sequence[KnownDevice]) -> Scope:
    granted = {device.id: _granted(device.capabilities, agent.capabilities) for device in devices}
    return Scope(granted, agent.tools, agent.peers)


@lru_cache(maxsize=1024)
def _granted(capabilities: Capabilities, allowed: frozenset[str] | None) -> Sequence[str]:
    names = dict.fromkeys([*capabilities.properties, *capabilities.commands])
    return tuple(name for name in names if allowed is None or name in allowed)


def dump_scope(scope: Scope) -> str:
    """Like devices share one list of capabilities, which keeps a fleet's scope small."""
    lists: dict[tuple[str, ...], int] = {}
    devices = {device: lists.setdefault(tuple(names), len(lists)) for device, names in scope.capabilities.items()}
    return orjson.dumps([devices, list(lists), scope.tools, scope.peers]).decode()


def load_scope(stored: str) -> Scope:
    devices, lists, tools, peers = orjson.loads(stored)
    shared = [_shared(tuple(names)) for names in lists]
    return Scope({device: shared[index] for device, index in devices.items()}, tuple(tools), tuple(peers))


@lru_cache(maxsize=1024)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    return names
