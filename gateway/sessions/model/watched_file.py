"""The one file that a run may read: the one that set it off."""

import asyncio
import os
import stat
from pathlib import Path
from typing import Any

from gateway.domain.errors import Refused
from gateway.domain.triggers import OnFolder
from gateway.sessions.model.device_tools import Arguments
from gateway.sessions.model.messages import as_json, tamed
from gateway.sessions.session import Session

MAX_BYTES = 32_000


class ReadFile(Arguments):
    """Read the text file that set off this run."""


class WatchedFile:
    def __init__(self, session: Session) -> None:
        self._roots = session.world.settings.watch_roots
        self._cause = session.run.cause or {}
        trigger = session.job.schedule
        named = isinstance(trigger, OnFolder) and "file" in self._cause
        self.path = Path(trigger.path, self._cause["file"]) if isinstance(trigger, OnFolder) and named else None

    def announcement(self) -> str:
        return f"This run was set off by a file: {as_json(self._cause)}\n" if self.path else ""

    @property
    def readable(self) -> bool:
        return self.path is not None and self._cause["change"] != "deleted"

    async def read(self, _arguments: ReadFile) -> dict[str, Any]:
        try:
            content = await asyncio.to_thread(self._content)
        except (OSError, RuntimeError) as problem:
            raise Refused(
                f"the file cannot be read ({getattr(problem, 'strerror', 'its links form a loop')})"
            ) from None
        text = content[:MAX_BYTES].decode("utf-8-sig", errors="replace")
        return {"text": tamed(text, MAX_BYTES), "cut_short": len(content) > MAX_BYTES}

    def _content(self) -> bytes:
        """It may have become a link or a pipe since it was noticed, so it is checked as it is opened."""
        assert self.path is not None
        real = self.path.resolve()
        if not any(real.is_relative_to(root.expanduser().resolve()) for root in self._roots):
            raise Refused("the file leads out of the watched folders")
        careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
        with open(real, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise Refused("it is no longer a plain file")
            return file.read(MAX_BYTES + 1)
