"""YAML with only JSON's scalars, since YAML 1.1 reads the mode `off` as false and 7:30 as 450."""

import json
import re
from typing import Any

from gateway.domain.errors import quoted

_MAX_DEPTH = 100
_SCALARS = {
    f"tag:yaml.org,2002:{tag}": re.compile(f"(?:{pattern})$")
    for tag, pattern in (
        ("null", "~|null|Null|NULL|"),
        ("bool", "true|True|TRUE|false|False|FALSE"),
        ("int", "[-+]?(0|[1-9][0-9]*)"),
        ("float", r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"),
        ("merge", "<<"),
    )
}


def mapping(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if str(name) in found:
            raise ValueError(f"{quoted(name)} is given twice; keep one")
        found[str(name)] = value
    return found


def load(content: bytes, limit: int) -> Any:
    """Raises ValueError."""
    import yaml

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        yaml_implicit_resolvers: dict[Any, Any] = {None: list(_SCALARS.items())}  # noqa: RUF012
        depth = 0

        def descend_resolver(self, *_: object) -> None:
            # The compiled parser would overflow its stack.
            self.depth += 1
            if self.depth > _MAX_DEPTH:
                raise ValueError(f"it nests more than {_MAX_DEPTH} levels deep")

        def ascend_resolver(self) -> None:
            self.depth -= 1

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            try:
                mapping([(name.value, None) for name, _ in node.value if isinstance(name, yaml.ScalarNode)])
            except ValueError as problem:
                raise ValueError(f"from line {node.start_mark.line + 1} on, {problem}") from None
            return super().construct_mapping(node, deep)

    try:
        document = yaml.load(content, Loader)
        # Anchors can make a small file stand for an enormous document, and tags for what JSON cannot hold.
        size = 0
        for piece in json.JSONEncoder().iterencode(document):
            if (size := size + len(piece)) > limit:
                raise ValueError(f"its anchors make it larger than {limit // 2**20} MiB")
    except yaml.reader.ReaderError:
        raise UnicodeError from None
    except yaml.MarkedYAMLError as problem:
        raise ValueError(_explained(problem, content)) from None
    except (yaml.YAMLError, TypeError) as problem:
        raise ValueError(" ".join(str(problem).split())) from None
    return document


def _explained(problem: Any, content: bytes) -> str:
    number = (problem.problem_mark or problem.context_mark).line
    line = b"".join(content.splitlines()[number : number + 1]).decode("utf-8-sig", "replace")
    text = f"at line {number + 1}, {quoted(line, 60)}: {' '.join(filter(None, (problem.context, problem.problem)))}"
    if found := re.search(rb"(?m)(^ *|:)\xc2\xa0", content):
        at = content.count(b"\n", 0, found.end()) + 1
        return f"{text}; line {at} has a no-break space, so type an ordinary one there"
    if re.match(r" *\t", line):
        return f"{text}; indent with spaces, not tabs"
    if line.startswith("```"):
        return f"{text}; remove the code fence"
    if re.search(r": (.*: |[*@%`])", line):
        return f"{text}; put the value in quotes"
    return text


def dump(document: Any) -> bytes:
    """Text is quoted wherever this reader, or a YAML 1.1 one, would take it for something else."""
    import yaml

    class Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
        pass

    for tag, pattern in _SCALARS.items():
        Dumper.add_implicit_resolver(tag, pattern, None)
    return yaml.dump(document, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=2**30, encoding="utf-8")
