"""Logs go to standard error: JSON lines, or plain text on a terminal."""

import logging
import os
import sys
import threading
import time
from functools import lru_cache
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict

from gateway.domain.time import iso

MAX_BUFFERED_BYTES = 16 * 2**20

_timestamp = lru_cache(maxsize=256)(iso)


class Sink:
    """Writes from its own thread, so that a reader who stops reading costs log lines and never a late command."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lines = bytearray()
        self._dropped = 0
        self._lock = threading.Lock()
        self._filled = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._drain, name="logs", daemon=True)
        self._thread.start()

    def write(self, line: bytes) -> None:
        with self._lock:
            buffered = len(self._lines)
            if buffered > MAX_BUFFERED_BYTES:
                self._dropped += 1
                return
            self._lines += line
        if not buffered:
            self._filled.set()

    debug = info = warning = error = critical = exception = write

    def close(self) -> None:
        self._closing = True
        self._filled.set()
        self._thread.join(timeout=1)

    def _drain(self) -> None:
        while self._lines or not self._closing:
            self._filled.wait()
            self._filled.clear()
            with self._lock:
                lines, dropped = self._lines, self._dropped
                self._lines, self._dropped = bytearray(), 0
            if dropped:
                structlog.get_logger().warning("logs.dropped", lines=dropped, reason="standard error was not read")
            self._put(memoryview(lines))
            if self._closing:
                self._filled.set()
            else:
                time.sleep(0.02)  # lets lines gather, so that a burst is a few writes

    def _put(self, data: memoryview) -> None:
        while data:
            try:
                data = data[os.write(self._descriptor, data) :]
            except BlockingIOError:
                time.sleep(0.05)
            except OSError:
                return


def _complete(_logger: object, level: str, line: EventDict) -> EventDict:
    line["level"] = "error" if level == "exception" else level
    line["timestamp"] = _timestamp(line.pop("at", None) or time.time_ns() // 1_000_000)
    return structlog.processors.format_exc_info(None, level, line) if "exc_info" in line else line


def _as_json(_logger: object, _level: str, line: EventDict) -> bytes:
    try:
        return orjson.dumps(line, default=repr, option=orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:
        return orjson.dumps({key: ascii(value) for key, value in line.items()}, option=orjson.OPT_APPEND_NEWLINE)


def _as_text(_logger: object, _level: str, line: EventDict) -> bytes:
    head = f"{line.pop('timestamp')} {line.pop('level'):7} {_inert(line.pop('event'))}"
    trace = "".join(f"\n    {_inert(row)}" for row in line.pop("exception", "").splitlines())
    fields = "".join(f" {key}={_inert(value)}" for key, value in line.items() if value is not None)
    return f"{head}{fields}{trace}\n".encode()


def _inert(value: object) -> str:
    """Devices' text must not forge a line or steer the terminal."""
    text = str(value)
    return text if text.isprintable() else repr(text)


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A library's exception may quote a request, token and all, so only its type is kept.
        kind = record.exc_info[0].__name__ if record.exc_info and record.exc_info[0] else None
        structlog.get_logger().warning("library.warning", library=record.name, detail=record.getMessage(), error=kind)


def configure_logging(level: str) -> Sink:
    sink = Sink(sys.stderr.fileno())
    processors: list[Any] = [_complete, _as_text if sys.stderr.isatty() else _as_json]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: sink,
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)
    logging.captureWarnings(True)
    return sink
