"""One gateway per SQLite file."""

import os
import socket
from pathlib import Path

from filelock import FileLock, Timeout

from gateway.domain.errors import Conflict, quoted


class OwnerLock:
    """The system releases it when the process dies, so it is never stale."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._holder = database.with_name(database.name + ".owner")
        self._lock = FileLock(database.with_name(database.name + ".lock"), thread_local=False)

    def acquire(self) -> None:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            holder = self._holder.read_text() if self._holder.exists() else "starting up"
            raise Conflict(
                f"The database {self._database} is held by another gateway ({quoted(holder)}). "
                "Stop that one, or use another data folder."
            ) from None
        self._holder.write_text(f"process {os.getpid()} on {socket.gethostname()}")

    def release(self) -> None:
        self._lock.release()
