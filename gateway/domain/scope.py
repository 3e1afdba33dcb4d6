"""Who may touch what: an agent's permissions, and the part of them that a task captures."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson
from pydantic import BaseModel, ConfigDict, Field

from device_adapters.capabilities import Capabilities
from gateway.domain.directory import KnownDevice
from gateway.domain.plan import Words

DEFAULT_AGENT = "default"


class Agent(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    devices: frozenset[str] | None = Field(None, description="Device ids. With neither these nor tags: every device.")
    tags: frozenset[str] | None = Field(None, description="Devices with any of these tags, besides `devices`.")
    capabilities: frozenset[str] | None = Field(None, description="Property and command names; by default all.")
    tools: tuple[str, ...] = Field((), max_length=64, description="Tools of configured MCP servers, as `server/tool`.")
    peers: tuple[str, ...] = ()
    model: str | None = Field(None, description="The name of a model in the gateway's configuration.")
    prompt: Words | None = Field(None, description="Standing instructions for the model.")
    needs_approval: frozenset[str] = Field(
        frozenset(), description="Commands, properties, roles and tools whose use waits for approval."
    )
    max_steps: int = Field(20, ge=1, le=60, description="Tool calls in one run.")
    max_tokens_per_run: int = Field(50_000, ge=1, le=10**9)
    max_tokens_per_day: int = Field(500_000, ge=0, le=10**12)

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
    tags: Sequence[str] = ()  # that chose the devices; they grant nothing
    zone: str | None = None  # set when only the tags' devices in this zone were taken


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
    return orjson.dumps([devices, list(lists), scope.tools, scope.peers, scope.tags, scope.zone]).decode()


def load_scope(stored: str) -> Scope:
    devices, lists, tools, peers, tags, zone = orjson.loads(stored)
    shared = [_shared(tuple(names)) for names in lists]
    granted = {device: shared[index] for device, index in devices.items()}
    return Scope(granted, tuple(tools), tuple(peers), tuple(tags), zone)


@lru_cache(maxsize=1024)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    return names
