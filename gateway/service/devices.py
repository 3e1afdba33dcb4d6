"""Looking at devices, naming them, and forgetting them."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic import Field, TypeAdapter
from sqlalchemy import Connection
from typing_extensions import TypedDict

from device_adapters.capabilities import Capabilities
from device_adapters.events import Described
from gateway.devices.device import NO_LABEL, Device, Label
from gateway.devices.saver import LABEL
from gateway.domain.time import iso
from gateway.service.access import Caller
from gateway.service.agents import Agents
from gateway.service.fields import Name, Page, PageQuery, Request, Timestamp, Zone, page_of
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices
from gateway.store import documents

_CAPABILITIES = TypeAdapter(Capabilities)


class DeviceQuery(PageQuery):
    tag: Name | None = None
    online: bool | None = None
    q: str | None = Field(None, max_length=200, description="Part of the id or name.")


class DeviceChange(Request):
    """A field that is left out stays; null takes it back to the default."""

    name: Name | None = None
    tags: list[Name] | None = Field(None, max_length=100)
    timezone: Zone | None = None
    stale_after_seconds: float | None = Field(None, ge=1, le=1e9, description="When a reading is too old to act on.")

    def applied_to(self, label: Label) -> Label:
        changes = self.model_dump(include=self.model_fields_set & Label.model_fields.keys())
        if "tags" in changes:
            changes["tags"] = tuple(dict.fromkeys(self.tags or ()))
        return label.model_copy(update=changes)


class DeviceView(TypedDict):
    id: str
    name: str
    protocol: str
    tags: list[str]
    timezone: str | None
    online: bool
    state: dict[str, Any]
    reported_at: dict[str, Timestamp]  # a property that is missing here has no known age
    stale_after_seconds: float
    capabilities: dict[str, Any]


class StrayView(TypedDict):
    topic: str
    reason: str
    at: Timestamp
    count: int


@lru_cache(maxsize=1024)
def _capabilities_view(capabilities: Capabilities) -> dict[str, Any]:
    view: dict[str, Any] = _CAPABILITIES.dump_python(capabilities, mode="json")
    return view


class Devices:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents
        self._hub = parts.hub
        self._labelling = asyncio.Lock()

    def view(self, device: Device) -> DeviceView:
        return {
            "id": device.id,
            "name": device.name,
            "protocol": device.adapter,
            "tags": list(device.tags),
            "timezone": device.label.timezone,
            "online": device.online,
            "state": device.state,
            "reported_at": {name: iso(at) for name, at in device.reported_at.items()},
            "stale_after_seconds": self._hub.delivery.stale_after(device),
            "capabilities": _capabilities_view(device.capabilities),
        }

    def find(self, caller: Caller, name: str) -> Device:
        return self._agents.directory(caller.agent).find(name)

    def get(self, caller: Caller, name: str) -> DeviceView:
        return self.view(self.find(caller, name))

    def list(self, caller: Caller, query: DeviceQuery) -> Page[DeviceView]:
        directory, text = self._agents.directory(caller.agent), (query.q or "").casefold()
        devices = directory.tagged(query.tag) if query.tag else directory.listed()
        later = islice(devices, bisect_right(devices, query.cursor or "", key=lambda device: device.id), None)
        found = (d for d in later if query.online in (None, d.online) and text in f"{d.id}\n{d.name}".casefold())
        return page_of([*islice(found, query.limit + 1)], query.limit, lambda device: device.id, self.view)

    async def change(self, caller: Caller, name: str, change: DeviceChange) -> DeviceView:
        device = self.find(caller, name)
        await self.relabel({device.id: change})
        return self.view(device)

    async def relabel(
        self, changes: Mapping[str, DeviceChange], alongside: Callable[[Connection], None] = lambda _connection: None
    ) -> None:
        """By device id; a device need not have reported yet. `alongside` shares the transaction."""
        registry = self._hub.registry
        async with self._labelling:
            labels, bodies = {}, {}
            async for key, change in in_slices(changes.items()):
                labels[key] = change.applied_to(registry.labels.get(key, NO_LABEL))
                bodies[key] = labels[key].model_dump_json(exclude_defaults=True)

            def write(connection: Connection) -> None:
                documents.save(connection, LABEL, bodies)
                alongside(connection)

            await self._hub.saver.save_descriptions()
            await self._parts.database.write(write)
            async for device_id, label in in_slices(labels.items()):
                registry.relabel(device_id, label)
                if device := registry.get(device_id):
                    for watcher in self._hub.watchers:
                        watcher(device, Described(device.description))

    async def delete(self, caller: Caller, name: str) -> None:
        """Its tasks stay, and their runs fail with the cause. It comes back if it reports again."""
        device = self.find(caller, name)
        await self._parts.database.write(documents.remove, LABEL, [device.id])
        self._hub.registry.labels.pop(device.id, None)
        if device.id in self._hub.registry.by_id:
            self._hub.remove(device)
        if adapter := self._hub.adapters.get(device.adapter):
            adapter.forget(device.id)
        await self._hub.saver.save_descriptions()

    def unrecognised(self) -> Page[StrayView]:
        strays = reversed(self._hub.unrecognised.values())
        items = [StrayView(topic=s.topic, reason=s.reason, at=iso(s.at), count=s.times) for s in strays]
        return {"items": items, "next_cursor": None}
