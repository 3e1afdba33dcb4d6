"""Two ways to make the gateway's writes fail for lack of space."""

import os
import resource
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_TMPFS_SIZE = "512m"


def _mount(*arguments: str | Path) -> bool:
    return subprocess.run(["mount", *arguments], capture_output=True, check=False).returncode == 0


class Disk:
    def __init__(self, folder: Path, *, is_tmpfs: bool) -> None:
        self.folder = folder
        self.database = folder / "gateway.db"
        self.is_tmpfs = is_tmpfs

    @contextmanager
    def full(self, pid: int) -> Iterator[None]:
        if not self.is_tmpfs:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            try:
                yield
            finally:
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
            return
        # A log that has grown is written over in place, and would need no new space for a long while.
        with closing(sqlite3.connect(self.database, timeout=1)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        while not _mount("-o", f"remount,size={shutil.disk_usage(self.folder).used}", self.folder):
            pass  # the gateway wrote more in between
        try:
            yield
        finally:
            _mount("-o", f"remount,size={_TMPFS_SIZE}", self.folder)


@contextmanager
def disk(folder: Path, *, try_tmpfs: bool) -> Iterator[Disk]:
    """A tmpfs of its own, which can really fill up, needs root. Otherwise a limit on file size stands in."""
    folder.mkdir()
    mounted = try_tmpfs and os.geteuid() == 0 and _mount("-t", "tmpfs", "-o", f"size={_TMPFS_SIZE}", "tmpfs", folder)
    try:
        yield Disk(folder, is_tmpfs=mounted)
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)
