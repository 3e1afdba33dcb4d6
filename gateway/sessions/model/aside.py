"""Keeps the model libraries off the gateway's event loop: they take seconds to import, and more on first use."""

import asyncio
import importlib
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import asynccontextmanager, suppress
from types import ModuleType
from typing import TypeVar

from gateway.domain.time import Clock
from gateway.sessions.model.messages import Stop

T = TypeVar("T")

_IMPORTING = threading.Lock()


def load(module: str) -> ModuleType:
    """One at a time, since threads that import a package together can see it half made."""
    try:
        with _IMPORTING:
            return importlib.import_module(module)
    except ImportError:
        raise Stop(
            "no_model", "The libraries for models are missing; install `device-gateway[models]` and restart."
        ) from None


async def aside(work: Callable[[], Awaitable[T]]) -> T:
    """Do the work in a thread with a loop of its own. Cancelling reaches it, and does not wait for it."""
    result: Future[T] = Future()

    async def main() -> None:
        job, loop = asyncio.current_task(), asyncio.get_running_loop()

        def pass_on_cancellation(_: object) -> None:
            if job and result.cancelled():
                with suppress(RuntimeError):  # its loop has just ended
                    loop.call_soon_threadsafe(job.cancel)

        result.add_done_callback(pass_on_cancellation)
        with suppress(InvalidStateError, asyncio.CancelledError):
            try:
                result.set_result(await work())
            except Exception as problem:
                result.set_exception(problem)

    threading.Thread(target=lambda: asyncio.run(main()), name="model", daemon=True).start()
    return await asyncio.wrap_future(result)


@asynccontextmanager
async def time_limit(clock: Clock, seconds: float, stop: Stop) -> AsyncIterator[None]:
    """`asyncio.timeout` on the gateway's clock."""
    try:
        async with asyncio.timeout(None) as limit:
            timer = clock.call_later(seconds, lambda: limit.reschedule(0))
            try:
                yield
            finally:
                timer.cancel()
    except TimeoutError:
        raise stop from None
