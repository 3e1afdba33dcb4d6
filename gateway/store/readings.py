"""The history of numeric readings: one row for each property and period in which it was reported."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Float, Integer, Table, Text, delete, func, select

from gateway.domain.time import Instant
from gateway.store.bulk import among, upsert_rows
from gateway.store.tables import metadata

# Time first, so that a batch appends, and trimming takes from one end.
readings = Table(
    "readings",
    metadata,
    Column("length", Integer, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("device_id", Text, primary_key=True),
    Column("property", Text, primary_key=True),
    Column("mean", Float, nullable=False),
    Column("low", Float, nullable=False),
    Column("high", Float, nullable=False),
    Column("last", Float, nullable=False),
    sqlite_with_rowid=False,
)

_BUCKET = (readings.c.start, readings.c.mean, readings.c.low, readings.c.high, readings.c.last)


def save(connection: Connection, rows: Sequence[Sequence[Any]]) -> None:
    upsert_rows(connection, readings, rows)


def recent(connection: Connection, length: int, since: Instant, until: Instant) -> Iterator[Sequence[Any]]:
    """Oldest first: the device, the property and the bucket."""
    query = select(readings.c.device_id, readings.c.property, *_BUCKET)
    query = query.where(readings.c.length == length, readings.c.start.between(since, until))
    return iter(connection.execute(query.order_by(readings.c.start)))


def buckets(connection: Connection, device: str, name: str, length: int, starts: range) -> Sequence[Sequence[Any]]:
    # Listing the starts makes each a look-up by key, where a range would read every device's rows.
    mine = (readings.c.device_id == device, readings.c.property == name)
    query = select(*_BUCKET).where(readings.c.length == length, among(readings.c.start, starts), *mine)
    return connection.execute(query).all()


def trim(connection: Connection, length: int, before: Instant) -> None:
    """A few periods at a time, so that the transaction is short and a briefly wrong clock erases little."""
    oldest = connection.scalar(select(func.min(readings.c.start)).where(readings.c.length == length))
    if oldest is not None and oldest < before:
        limit = min(before, oldest + 3 * length)
        connection.execute(delete(readings).where(readings.c.length == length, readings.c.start < limit))
