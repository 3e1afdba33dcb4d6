"""Reading the files that users hand to commands."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from gateway.domain.errors import Refused, quoted

MAX_BYTES = 4 * 2**20  # the gateway takes no larger body


def read(path: Path) -> bytes:
    """`-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as problem:
        raise Refused(f"Cannot read {path}: {problem.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise Refused(f"{path} is over the limit of {MAX_BYTES // 2**20} MiB; check that it is the right file.")
    return content


def read_document(path: Path) -> dict[str, Any]:
    """One JSON or YAML mapping."""
    content = read(path)
    try:
        is_json = path.suffix.lower() == ".json" or content.lstrip().startswith(b"{")
        document = json.loads(content, object_pairs_hook=_mapping) if is_json else _yaml(content)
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
    if not isinstance(document, dict):
        raise Refused(f"{path} holds no mapping of names to values; check that it is the right file.")
    return document


def _mapping(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for name, value in pairs:
        if str(name) in mapping:
            raise ValueError(f"{quoted(name)} is given twice; keep one")
        mapping[str(name)] = value
    return mapping


def _yaml(content: bytes) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """Only JSON's scalars, since YAML 1.1 reads the mode `off` as false and 7:30 as 450."""

        yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            _mapping([(name.value, None) for name, _ in node.value])
            return super().construct_mapping(node, deep)

    for tag, pattern in (
        ("null", "~|null|Null|NULL|"),
        ("bool", "true|True|TRUE|false|False|FALSE"),
        ("int", "[-+]?(0|[1-9][0-9]*)"),
        ("float", r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"),
        ("merge", "<<"),
    ):
        Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"), None)
    try:
        document = yaml.load(content, Loader)
        # Anchors can make a small file stand for an enormous document.
        size = 0
        for piece in json.JSONEncoder().iterencode(document):
            if (size := size + len(piece)) > MAX_BYTES:
                raise ValueError(f"its anchors make it larger than {MAX_BYTES // 2**20} MiB")
    except yaml.reader.ReaderError:
        raise UnicodeError from None
    except (yaml.YAMLError, TypeError) as problem:
        raise ValueError(" ".join(re.sub(r'in "<.*?>", (.*):\n.*\n.*\^', r"at \1", str(problem)).split())) from None
    return document
