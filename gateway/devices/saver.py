"""Keeps the registry on disk, in batches."""

import asyncio
from functools import lru_cache
from hashlib import sha256
from itertools import islice
from typing import Any

import orjson
from pydantic import TypeAdapter

from device_adapters.capabilities import Capabilities, Description
from gateway.clock import sleep
from gateway.devices.device import Device, Label, LastWrite
from gateway.devices.registry import Registry
from gateway.domain.errors import Unavailable
from gateway.domain.runs import Outcome
from gateway.domain.time import Clock
from gateway.store import devices, documents
from gateway.store.database import Database

LABEL = "label"

_CAPABILITIES = TypeAdapter(Capabilities)
_BATCH = 250  # a claim may have to wait behind one
_STATE_DELAY_SECONDS = 1.0


@lru_cache(maxsize=1024)
def _model(capabilities: Capabilities) -> tuple[str, str]:
    text = _CAPABILITIES.dump_json(capabilities, exclude_defaults=True)
    return sha256(text).hexdigest()[:24], text.decode()


def _own_part(description: Description) -> tuple[object, ...]:
    return description.name, description.mesh, description.identities, description.memo


def stored_alike(one: Description, other: Description) -> bool:
    # An adapter may change a memo in place, so one that is the same object proves nothing.
    same_memo = one.memo is None or one.memo is not other.memo
    return same_memo and _own_part(one) == _own_part(other) and _model(one.capabilities) == _model(other.capabilities)


def _state(device: Device) -> tuple[Any, ...]:
    """Copied, since reports keep arriving while the database thread encodes it."""
    # A restart must not take a reading from before one of these for the present value.
    unconfirmed = [
        (name, last.value, last.sent_at, last.outcome)
        for name, last in device.last_writes.items()
        if last.outcome is not Outcome.CONFIRMED and last.sent_at >= device.reported_at.get(name, 0)
    ]
    return device.state.copy(), device.reported_at.copy(), device.by_hand.copy(), *unconfirmed


class Saver:
    def __init__(self, registry: Registry, database: Database, clock: Clock) -> None:
        self._registry = registry
        self._database = database
        self._clock = clock
        self._described: set[str] = set()  # also those that were removed
        self._reported: set[str] = set()
        self._pending = asyncio.Event()
        self._lock = asyncio.Lock()

    async def load(self) -> None:
        await self._database.write(devices.drop_unused_models)
        labels = await self._database.read(documents.load, LABEL)
        self._registry.labels = {device_id: Label.model_validate_json(body) for device_id, body in labels.items()}
        texts, stored = await self._database.read(devices.load)
        models = {model: _CAPABILITIES.validate_json(text) for model, text in texts.items()}
        for row in stored:
            name, mesh, identities, memo = orjson.loads(row.description)
            description = Description(
                id=row.id, name=name, capabilities=models[row.model], mesh=mesh, identities=tuple(identities), memo=memo
            )
            device = self._registry.put(row.adapter, description)
            device.online, device.heartbeat_seconds = row.online, row.heartbeat_seconds
            device.state, device.reported_at, device.by_hand, *unconfirmed = orjson.loads(row.state)
            for name, value, sent_at, outcome in unconfirmed:
                device.last_writes[name] = LastWrite(value, sent_at, None, Outcome(outcome or Outcome.UNKNOWN))

    def described(self, device: Device) -> None:
        self._described.add(device.id)
        self._pending.set()

    def reported(self, device: Device) -> None:
        if not self._reported:
            self._pending.set()
        self._reported.add(device.id)

    async def run(self) -> None:
        while True:
            await self._pending.wait()
            # A large fleet is saved less often, which keeps the cost a small share of the time.
            await sleep(self._clock, _STATE_DELAY_SECONDS * (1 + len(self._registry.by_id) / 2500))
            self._pending.clear()
            try:
                await self.save_all()
            except Unavailable:
                self._pending.set()

    async def save_all(self) -> None:
        await self.save_descriptions()
        await self._save(self._reported)

    async def save_descriptions(self) -> None:
        """A task must not reach the disk before its devices do."""
        if self._described or self._lock.locked():
            await self._save(self._described)

    async def _save(self, pending: set[str]) -> None:
        async with self._lock:
            for _ in range(-(-len(pending) // _BATCH)):
                batch = list(islice(pending, _BATCH))
                pending.difference_update(batch)
                try:
                    await self._write(batch, described=pending is self._described)
                except BaseException:
                    pending.update(batch)
                    raise

    async def _write(self, batch: list[str], *, described: bool) -> None:
        known = self._registry.by_id
        present = [known[device_id] for device_id in batch if device_id in known]
        descriptions = [(d, d.description) for d in present if described]
        await self._database.write(
            devices.save,
            models=dict(_model(device.capabilities) for device, _ in descriptions),
            described=[(d.id, d.adapter, _model(d.capabilities)[0], _own_part(text)) for d, text in descriptions],
            states=[(d.id, d.online, d.heartbeat_seconds, _state(d)) for d in present],
            removed=[device_id for device_id in batch if device_id not in known],
        )
