"""Consistent copies of a SQLite database, and putting one back in its place."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from sqlalchemy import Connection, delete
from sqlalchemy.exc import DatabaseError

from gateway.domain.errors import Conflict, Refused
from gateway.domain.time import Instant
from gateway.store import facts, tables
from gateway.store.database import open_engine
from gateway.store.migrate import check_known, stored_revision

_CHECKSUM = "checksum"  # only in a backup
_RUN_IDS_RESUME_AT = "run_ids_resume_at"
_RUN_IDS_LEFT_OUT = "run_ids_left_out"

_SIDE_FILES = ("-wal", "-shm", "-journal")

TROUBLE = (OSError, sqlite3.Error, DatabaseError)


def cause(problem: Exception) -> object:
    return getattr(problem, "strerror", None) or getattr(problem, "orig", problem)


@contextmanager
def transaction(path: Path) -> Iterator[Connection]:
    engine = open_engine(path)
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


@contextmanager
def scratch_copy(source: Path, beside: Path) -> Iterator[Path]:
    """One snapshot of `source`, which may be in use, as a private file that is gone afterwards unless it was moved."""
    descriptor, name = tempfile.mkstemp(prefix=f".{beside.name}.", suffix=".partial", dir=beside.parent)
    os.close(descriptor)
    try:
        with closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=rw", uri=True, timeout=30)) as original:
            # VACUUM would blame a broken source on the copy.
            original.execute("SELECT count(*) FROM sqlite_master").fetchall()
            original.execute("VACUUM INTO ?", (name,))
        yield Path(name)
    finally:
        for suffix in ("", *_SIDE_FILES):
            Path(name + suffix).unlink(missing_ok=True)


def verify(connection: Connection, name: Path) -> None:
    if stored_revision(connection) is None:
        raise Refused(f"{name} is not a gateway's database; give a file that `gateway backup` wrote.")
    check_known(connection, name)
    if (fault := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()) != "ok":
        raise Refused(f"{name} is damaged ({fault}); use an earlier backup.")
    if (checksum := facts.get(connection, _CHECKSUM)) is not None and checksum != _checksum(connection):
        raise Refused(f"{name} is damaged: its contents have changed since it was written. Use another backup.")


def _checksum(connection: Connection) -> int:
    """SQLite checks only structure, and would not notice a setpoint of 24 that has become 34."""
    total = 0
    for table in connection.exec_driver_sql("SELECT name FROM sqlite_master WHERE type = 'table'").scalars().all():
        for row in connection.exec_driver_sql(f"SELECT * FROM {connection.dialect.identifier_preparer.quote(table)}"):
            if (table, row[0]) != (tables.facts.name, _CHECKSUM):
                total += int.from_bytes(sha256(ascii((table, *row)).encode()).digest()[:8])
    return total % 2**63


def unstamp(connection: Connection) -> None:
    connection.execute(delete(tables.facts).where(tables.facts.c.name.in_((facts.COPIED_AT, _CHECKSUM))))


def back_up(database: Path, target: Path, now: Instant, *, overwrite: bool = False) -> None:
    if not database.is_file():
        raise Refused(f"There is no database at {database}; say where it is with --data-dir or --database.")
    if target.resolve() in (Path(f"{database}{suffix}") for suffix in ("", ".lock", *_SIDE_FILES)):
        raise Refused(f"{target} is part of the database itself; choose another name.")
    if target.exists() and not (overwrite and target.is_file()):
        raise Conflict(f"{target} already exists; choose another name, or add --force to replace a file.")
    try:
        with scratch_copy(database, target) as copy:
            with transaction(copy) as connection:
                verify(connection, database)
                facts.put(connection, facts.COPIED_AT, now)
                facts.put(connection, _CHECKSUM, _checksum(connection))
            move_into_place(copy, target)
    except TROUBLE as problem:
        raise Refused(f"Cannot back up {database} to {target}: {cause(problem)}. No backup was written.") from None


def set_aside(database: Path, name: Path) -> None:
    """With its write-ahead log, which holds its latest commits and which SQLite would apply to its successor."""
    for suffix in ("", *_SIDE_FILES):
        if (part := Path(f"{database}{suffix}")).exists():
            part.rename(f"{name}{suffix}")


def move_into_place(copy: Path, target: Path) -> None:
    with copy.open("rb+") as file:
        os.fsync(file.fileno())
    copy.replace(target)
    if os.name == "posix":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def resume_run_ids(connection: Connection, last: int) -> None:
    """Leave out the ids up to `last`, remembering the gap."""
    gap = last - (facts.get(connection, facts.LAST_RUN) or 0)
    facts.put(connection, _RUN_IDS_LEFT_OUT, (facts.get(connection, _RUN_IDS_LEFT_OUT) or 0) + gap)
    facts.put(connection, _RUN_IDS_RESUME_AT, last)
    facts.put(connection, facts.LAST_RUN, last)


def run_id_before(connection: Connection, count: int) -> int:
    """An id with at least `count` runs after it. Ids that a restore left out are not runs."""
    number = (facts.get(connection, facts.LAST_RUN) or 0) - count
    if number < (facts.get(connection, _RUN_IDS_RESUME_AT) or 0):
        number -= facts.get(connection, _RUN_IDS_LEFT_OUT) or 0
    return number
