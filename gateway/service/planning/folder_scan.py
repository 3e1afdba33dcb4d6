"""What is in a watched folder. Runs on a thread."""

import os
import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from gateway.domain.triggers import OnFolder
from gateway.service.completion import watched_folder
from gateway.settings import Settings

# Control characters, and bytes that were not text in the file system's encoding.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class File(NamedTuple):
    mark: str  # changes when its content does
    changed_at: float  # on the system's clock


def scan(trigger: OnFolder, settings: Settings, ignored: Path | None) -> dict[str, File]:
    """The matching files by name. Raises Refused or OSError if the folder is gone or no longer under a root."""
    roots = [root.expanduser().resolve() for root in settings.watch_roots]
    folder, files = watched_folder(trigger.path, settings), {}
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            # As in a shell, hidden files, such as those of a copy in progress, match only a pattern that says so.
            hidden = name.startswith(".") and not trigger.pattern.startswith(".")
            if hidden or not fnmatch(name.casefold(), trigger.pattern.casefold()) or _UNSHOWABLE.search(name):
                continue
            with suppress(FileNotFoundError, RuntimeError):
                real = Path(entry.path).resolve() if entry.is_symlink() else folder / name
                allowed = any(map(real.is_relative_to, roots)) and not (ignored and real.is_relative_to(ignored))
                if allowed and real.is_file():
                    status = real.stat()
                    files[name] = File(f"{status.st_size} {status.st_mtime_ns}", status.st_ctime)
    return files
