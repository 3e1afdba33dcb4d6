"""Connections and threads: one writer, so that transactions keep their order, and a few readers."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from gateway.domain.errors import Refused, Unavailable
from gateway.store.lock import OwnerLock
from gateway.store.migrate import check_known, migrate

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 3
_LOCK_WAIT_SECONDS = 3


def sqlite_path(url: str) -> Path:
    """The file behind a database URL."""
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise Refused("The database setting is not a URL; write sqlite:///path/to/gateway.db.") from None
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise Refused(
            f"The database {parsed.set(query={})!r} is not a SQLite file; write sqlite:///path/to/gateway.db."
        )
    return Path(str(parsed.database)).expanduser().resolve()


def open_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
        pool_size=_READERS + 1,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(driver: Any, _record: object) -> None:
        # FULL syncs at every commit, which is what survives a power cut.
        driver.executescript("PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA journal_size_limit=67108864")
        # A burst then fits in the log, and is not stopped halfway to copy it into the database.
        driver.execute("PRAGMA wal_autocheckpoint=10000")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer that began as a reader could not wait for another program's lock.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


class Database:
    def __init__(self, url: str) -> None:
        self.path = sqlite_path(url)
        self.last_error: str | None = None  # why the latest write failed, if it did
        self._lock = OwnerLock(self.path)
        self._engine = open_engine(self.path)
        self._writing_engine = self._engine.execution_options(writes=True)
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._readers = ThreadPoolExecutor(_READERS, "store-reader")

    async def open(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._writer, self._open)

    def _open(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            if not self.path.exists():
                os.close(os.open(self.path, os.O_CREAT, 0o600))
            with self._engine.connect() as connection:
                check_known(connection, self.path)
                connection.rollback()
                connection.connection.cursor().execute("PRAGMA journal_mode=WAL")
            with self._writing_engine.begin() as connection:
                migrate(connection)
        except (DatabaseError, OSError) as problem:
            raise Refused(
                f"Cannot open the database {self.path}: {getattr(problem, 'orig', problem)}. "
                "Check the path and the disk, or put a backup in its place with `gateway restore`."
            ) from None

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        self._engine.dispose()
        self._lock.release()

    async def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a function on one snapshot."""
        return await self._run(self._readers, self._engine, lambda connection: query(connection, *args, **kwargs))

    async def write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a function in one transaction, which is on disk when this returns."""
        try:
            result = await self._run(self._writer, self._writing_engine, lambda conn: change(conn, *args, **kwargs))
        except Unavailable as problem:
            self.last_error = str(problem)
            raise
        self.last_error = None
        return result

    async def _run(self, threads: ThreadPoolExecutor, engine: Engine, work: Callable[[Connection], T]) -> T:
        def transact() -> T:
            try:
                with engine.begin() as connection:
                    return work(connection)
            except OperationalError as problem:
                if "Could not decode" not in str(problem.orig):
                    raise
            # One damaged row must not hide the others. Lenient decoding is slow, so it is not the rule.
            with engine.begin() as connection:
                driver: Any = connection.connection.driver_connection
                driver.text_factory = partial(str, encoding="utf-8", errors="replace")
                try:
                    return work(connection)
                finally:
                    driver.text_factory = str

        try:
            return await asyncio.get_running_loop().run_in_executor(threads, transact)
        except OperationalError as problem:
            raise Unavailable(
                f"The database is not available ({problem.orig}), so nothing was changed. "
                "Free some disk space or close the program that holds it, then try again."
            ) from None
