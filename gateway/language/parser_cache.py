"""Parser tables, kept in the user's cache folder: reading them takes a fifth of the time of building them."""

import os
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import lark
from platformdirs import user_cache_path


def parser_for(code: str, grammar: str, starts: list[str]) -> lark.Lark:
    """Builds the tables afresh where the file is missing, damaged or out of reach."""
    digest = sha256(f"{grammar}{lark.__version__}{sys.version_info[:2]}".encode()).hexdigest()[:16]
    name = f"tables-{code}-{digest}"
    with suppress(Exception), (_folder() / name).open("rb") as file:  # a damaged pickle may raise anything
        return lark.Lark.load(file)
    parser = lark.Lark(grammar, parser="lalr", lexer="basic", start=starts, keep_all_tokens=True)
    with suppress(OSError, RuntimeError):  # the latter where there is no home folder
        # Under a name of its own first, so that another process never reads half of it.
        unfinished = _folder() / f"{name}.{os.getpid()}"
        with unfinished.open("wb") as written:
            parser.save(written)
        unfinished.replace(unfinished.with_name(name))
    return parser


def _folder() -> Path:
    folder = user_cache_path("device-gateway")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
