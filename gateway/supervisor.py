"""Keeps background loops running, and says which keep failing."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping

import structlog

_RESTART_SECONDS = 0.5
_STEADY_SECONDS = 10

log = structlog.get_logger()


class Supervisor:
    def __init__(self, failing: MutableMapping[str, str]) -> None:
        self._failing = failing
        self._tasks: list[asyncio.Task[None]] = []

    def start(self, name: str, loop: Callable[[], Awaitable[None]]) -> None:
        self._tasks.append(asyncio.create_task(self._supervise(name, loop), name=name))

    async def stop(self) -> None:
        """Last started, first stopped."""
        while self._tasks:
            task = self._tasks.pop()
            task.cancel()
            await asyncio.wait([task])

    async def _supervise(self, name: str, loop: Callable[[], Awaitable[None]]) -> None:
        steady: asyncio.TimerHandle | None = None
        while True:
            try:
                await loop()
            except Exception as problem:
                log.exception("loop.crashed", loop=name)
                self._failing[name] = type(problem).__name__
            if steady:
                steady.cancel()
            steady = asyncio.get_running_loop().call_later(_STEADY_SECONDS, self._failing.pop, name, None)
            await asyncio.sleep(_RESTART_SECONDS)
