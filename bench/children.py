"""Parts of the benchmark that need a process of their own."""

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

import psutil

from bench.checks import Failed

PATIENCE_SECONDS = 180


class Child:
    def __init__(self, pid: int, pipe: Connection) -> None:
        self.process = psutil.Process(pid)
        self.send = pipe.send
        self._pipe = pipe

    def has_answer(self, seconds: float = 0) -> bool:
        return self._pipe.poll(seconds)

    def answer(self) -> Any:
        if not self.has_answer(PATIENCE_SECONDS):
            raise Failed(f"A benchmark process gave no answer in {PATIENCE_SECONDS} s.")
        try:
            return self._pipe.recv()
        except EOFError:
            raise Failed("A benchmark process ended early; its error is above.") from None


@contextmanager
def child(work: Callable[..., None], *arguments: Any) -> Iterator[Child]:
    """Runs `work(pipe, *arguments)` in a fresh interpreter until the block ends."""
    context = multiprocessing.get_context("spawn")
    near, far = context.Pipe()
    process = context.Process(target=work, args=(far, *arguments), daemon=True)
    process.start()
    far.close()
    try:
        assert process.pid is not None
        yield Child(process.pid, near)
    finally:
        process.kill()
        process.join()
        near.close()
