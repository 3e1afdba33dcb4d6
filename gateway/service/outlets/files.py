"""The steps that write under the results folder. Each is part of its run, and fails it if it cannot write."""

import asyncio
import os
import stat
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import TypeVar

import orjson
import structlog

from gateway.domain import ids
from gateway.domain.errors import GatewayError, Refused
from gateway.domain.paths import path_of
from gateway.domain.plan import SaveResult, TakeBackup
from gateway.domain.runs import judge
from gateway.domain.time import to_datetime
from gateway.service.outlets.text import for_markdown, inert
from gateway.service.parts import Parts
from gateway.sessions.session import Session
from gateway.sessions.wording import result_text
from gateway.store import backup, documents

T = TypeVar("T")

_DOCUMENT = "backups"  # by pattern, the files that it has given, oldest first
# Without blocking, or a named pipe in a file's place would hang the thread.
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


log = structlog.get_logger()


class Files:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        # One at a time, so that entries never interleave; a long backup holds up no result.
        self._results = ThreadPoolExecutor(1, "results")
        self._backups = ThreadPoolExecutor(1, "backups")
        self._backing_up = asyncio.Lock()

    async def write(self, session: Session, step: SaveResult | TakeBackup) -> None:
        await session.started()
        moment = to_datetime(session.started_at or self._parts.clock.now(), session.job.task.timezone)
        name = step.path
        try:
            path = path_of(step, moment)
            name = str(path)
            if (root := self._parts.settings.results_dir) is None:
                raise Refused("`results_dir` is no longer set in the configuration")
            if isinstance(step, TakeBackup):
                async with self._backing_up:
                    await self._back_up(root, path, step.path)
            else:
                await session.rest_done()
                entry = self._entry(session, f"{moment:%Y-%m-%d %H:%M:%S %Z}", path.suffix.lower() == ".md")
                await _on(self._results, lambda: _append(_target(root, path), entry))
        except (GatewayError, OSError) as problem:
            session.fail("not_written", f"{name} was not written: {str(backup.cause(problem)).rstrip('.')}.")
            session.note(f"Could not write {name}.")
        else:
            session.note(f"Wrote {name}.")

    def _entry(self, session: Session, time: str, markdown: bool) -> bytes:
        job, records = session.job, [action.record() for action in session.actions]
        error = (session.failure or judge(records, job.policies, len(job.scope.capabilities))).error
        heading = f"{time}, {job.task.name} ({ids.task_id(job.task.id)}, {session.run_id})"
        result = result_text(session.notes, records, self._parts.world.devices)
        lines = inert(f"Failed: {error}\n{result}" if error else result).split("\n")
        if markdown:
            # Two spaces keep a line break, and no line may pass for the heading of another run.
            body = "  \n".join(f"#{line}" if line.lstrip().startswith("## ") else line for line in lines)
            return for_markdown(f"## {inert(heading)}\n\n{body}\n\n").encode(errors="replace")
        return "\n    ".join([inert(heading), *lines]).encode(errors="replace") + b"\n\n"

    async def _back_up(self, root: Path, path: PurePosixPath, pattern: str) -> None:
        """It replaces and removes only files that it wrote."""
        database, kept = self._parts.database, self._parts.settings.backups_kept
        written = {key: orjson.loads(body) for key, body in (await database.read(documents.load, _DOCUMENT)).items()}
        target = await _on(self._backups, lambda: _target(root, path))
        if not any(str(path) in names for names in written.values()) and await _on(self._backups, target.exists):
            raise Refused("a file of that name is there already, and no task wrote it; move it away")
        earlier = [name for name in written.get(pattern, ()) if name != str(path)]

        async def remember(names: list[str]) -> None:
            await database.write(documents.save, _DOCUMENT, {pattern: orjson.dumps([*names, str(path)]).decode()})

        # On record first, so that a backup knows of itself, and a stop leaves none that is never removed.
        earlier = await _on(self._backups, lambda: [name for name in earlier if (root / name).is_file()])
        await remember(earlier)
        now = self._parts.clock.now()
        await _on(self._backups, lambda: backup.back_up(database.path, target, now, overwrite=True))
        surplus = earlier[: max(0, len(earlier) + 1 - kept)]
        await remember(await _on(self._backups, lambda: _remove(root, surplus)) + earlier[len(surplus) :])


async def _on(thread: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(thread, work)


def _target(root: Path, path: PurePosixPath) -> Path:
    """With its folders made. A link may lead to another folder inside the root, and nowhere else."""
    root = Path(os.path.realpath(root))
    target = Path(os.path.realpath(root / path.parent), path.name)
    if not target.is_relative_to(root) or target.is_symlink():
        raise Refused("it is a link, or lies behind one that leads out of the results folder; remove the link")
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def _append(target: Path, entry: bytes) -> None:
    with os.fdopen(os.open(target, _APPEND, 0o640), "ab", buffering=0) as file:
        found = os.fstat(file.fileno())
        if not stat.S_ISREG(found.st_mode):
            raise Refused("it is not an ordinary file; move it away")
        try:
            while entry:
                entry = entry[file.write(entry) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(found.st_size)
            raise


def _remove(root: Path, names: list[str]) -> list[str]:
    """Gives those that are still there."""
    left = []
    for name in names:
        try:
            _target(root, PurePosixPath(name)).unlink(missing_ok=True)
        except (Refused, OSError) as problem:
            log.warning("backup.not_removed", file=name, error=str(backup.cause(problem)))
            left.append(name)
    return left
