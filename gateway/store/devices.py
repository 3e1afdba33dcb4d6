"""Discovered devices and their last state."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from gateway.store import documents, tables
from gateway.store.bulk import among, upsert_rows
from gateway.store.tables import device_states, devices

_MODEL = "model"


class StoredDevice(NamedTuple):
    id: str
    adapter: str
    model: str
    description: str
    online: bool
    heartbeat_seconds: float | None
    state: str  # the values, when each was reported, and when each was changed by hand


def load(connection: Connection) -> tuple[dict[str, str], list[StoredDevice]]:
    """The capabilities of each model, and the devices."""
    query = select(devices, *list(device_states.c)[1:]).join(device_states, device_states.c.id == devices.c.id)
    return documents.load(connection, _MODEL), [StoredDevice(*row) for row in connection.execute(query)]


def save(
    connection: Connection,
    models: Mapping[str, str],
    described: Sequence[Sequence[Any]],
    states: Sequence[Sequence[Any]],
    removed: Sequence[str],
) -> None:
    for table in (devices, device_states) if removed else ():
        connection.execute(delete(table).where(among(table.c.id, removed)))
    if described:
        documents.save(connection, _MODEL, models)
        upsert_rows(connection, devices, described)
    upsert_rows(connection, device_states, states)


def drop_unused_models(connection: Connection) -> None:
    stored = tables.documents
    connection.execute(delete(stored).where(stored.c.kind == _MODEL, stored.c.id.not_in(select(devices.c.model))))
