"""Small JSON records by kind and id."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, delete, select

from gateway.store.bulk import among, upsert_rows
from gateway.store.tables import documents


def load(connection: Connection, kind: str) -> dict[str, str]:
    found = connection.execute(select(documents.c.id, documents.c.body).where(documents.c.kind == kind))
    return {row.id: row.body for row in found}


def save(connection: Connection, kind: str, bodies: Mapping[str, str]) -> None:
    upsert_rows(connection, documents, [(kind, key, body) for key, body in bodies.items()])


def remove(connection: Connection, kind: str, keys: Iterable[str]) -> None:
    connection.execute(delete(documents).where(documents.c.kind == kind, among(documents.c.id, keys)))
