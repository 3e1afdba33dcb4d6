"""Reading the files that users hand to commands, and writing those that they ask for."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from gateway.cli import yaml_text
from gateway.domain.errors import Refused, quoted

MAX_BYTES = 4 * 2**20  # the gateway takes no larger body


def read(path: Path, limit: int = MAX_BYTES) -> bytes:
    """`-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as problem:
        raise Refused(f"Cannot read {path}: {problem.strerror}. Check the path.") from None
    if len(content) > limit:
        raise Refused(f"{path} is over the limit of {limit // 2**20} MiB; check that it is the right file.")
    return content


def read_document(path: Path) -> dict[str, Any]:
    """One JSON or YAML mapping."""
    document = parsed(path, read(path), MAX_BYTES)
    if not isinstance(document, dict):
        raise Refused(f"{path} holds no mapping of names to values; check that it is the right file.")
    return document


def parsed(path: Path, content: bytes, limit: int) -> Any:
    is_json = path.suffix.lower() == ".json" or content.lstrip().startswith(b"{")
    try:
        return json.loads(content, object_pairs_hook=yaml_text.mapping) if is_json else yaml_text.load(content, limit)
    except UnicodeError:
        raise Refused(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except json.JSONDecodeError as problem:
        rest = problem.doc[problem.pos :].partition("\n")[0]
        place = f"before {quoted(rest, 30)}" if rest else "where it ends"
        raise Refused(
            f"{path} is not valid JSON at line {problem.lineno}, {place}: "
            f"{problem.msg}. JSON takes no comment, code fence or comma before a closing bracket."
        ) from None
    except (ValueError, RecursionError) as problem:
        raise Refused(f"{path} is not valid {'JSON' if is_json else 'YAML'}: {problem}.") from None


@contextmanager
def written(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that takes the place of an earlier one only once it is complete."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        return
    try:
        if path.exists() and not path.is_file():
            raise Refused(f"{path} is not an ordinary file; name one, or leave it out to use standard output.")
        target = path.resolve()
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            with partial.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as problem:
        raise Refused(f"Cannot write {path}: {problem.strerror}. Check the path.") from None
