"""The filters, functions and methods open to templates.

Each takes time in proportion to its input. Regular expressions, which do not, and the clock are left out.
"""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from device_adapters.homeassistant.templates import BadTemplate, NoResult
from device_adapters.payloads import number, parse_json

MAX_TEXT = 64 * 1024
MAX_DIGITS = 64

JINJA_FILTERS = re.compile(
    "abs|capitalize|count|d|default|first|items|last|length|list|lower|map|max|min|(reject|select)(attr)?|reverse"
    "|sort|string|title|unique|upper"
)
METHODS: dict[type, re.Pattern[str]] = {
    dict: re.compile("get|keys|values|items"),
    list: re.compile("index|count"),
    str: re.compile(
        "lower|upper|title|capitalize|[lr]?strip|r?split|splitlines|(starts|ends)with|r?find|index|count"
        "|is(digit|numeric|alpha)|remove(pre|suf)fix|partition|replace|join|format|zfill"
    ),
}

_WIDE_FIELD = re.compile(r"%[-+#0 ]*(\d{3}|\*|\d*\.(\d{3}|\*))|%\(|\{[^{}]*(\d{3}|\{)")
_TRUTHS = dict.fromkeys(("1", "true", "yes", "on", "enable"), True) | dict.fromkeys(
    ("0", "false", "no", "off", "disable"), False
)


def limit_length(length: float) -> None:
    if length > MAX_TEXT:
        raise BadTemplate(f"builds a value of more than {MAX_TEXT:,} characters")


def limit_format(pattern: str, arguments: object) -> None:
    limit_length(len(pattern) * 16)
    if _WIDE_FIELD.search(pattern):
        raise BadTemplate("formats with a named field or a width of more than two digits")
    limit_length(pattern.count("{") * len(str(arguments)))


def limit_method(text: str, method: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """Refuse, before it is built, a result that may be far larger than its parts."""
    if method.endswith("strip") and arguments:
        limit_length(len(text) * len(arguments[0]) / 64)
    elif method == "replace":
        limit_length(text.count(arguments[0]) * len(arguments[1]))
    elif method == "join":
        limit_length(len(text) * len(arguments[0]))
    elif method == "zfill":
        limit_length(arguments[0])
    elif method == "format":
        limit_format(text, (arguments, keywords))


def _replace(text: object, old: object, new: object, count: int = -1) -> str:
    limit_method(str(text), "replace", (str(old), str(new)), {})
    return str(text).replace(str(old), str(new), count)


def _join(items: Any, separator: str = "") -> str:
    parts = [str(item) for item in items]
    limit_method(separator, "join", (parts,), {})
    return separator.join(parts)


def _format(pattern: object, *arguments: object) -> str:
    limit_format(str(pattern), arguments)
    return str(pattern) % arguments


def _range(*bounds: int) -> list[int]:
    limit_length(len(range(*bounds)) * 64)
    return list(range(*bounds))


def _round(value: Any, precision: int = 0, method: str = "common") -> float:
    if abs(precision) > MAX_DIGITS:
        raise BadTemplate(f"rounds to more than {MAX_DIGITS} digits")
    exact, scale = float(value), 10.0**precision
    if method == "half":
        result = round(exact * 2) / 2
    elif method in ("ceil", "floor"):
        result = (math.ceil if method == "ceil" else math.floor)(exact * scale) / scale
    else:
        result = round(exact, precision)
    return int(result) if precision == 0 else result


def _whole(value: Any, base: int = 10) -> int:
    if isinstance(value, str) and base != 10:
        return int(value[:MAX_DIGITS], base)
    return value + 0 if isinstance(value, int) else int(float(value))


def _truth(value: Any) -> bool:
    return bool(value) if isinstance(value, int | float) else _TRUTHS[value.strip().lower()]


def _to_json(value: Any, ensure_ascii: bool = False, sort_keys: bool = False) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, sort_keys=sort_keys, separators=(",", ":"))


def _tojson(value: Any) -> str:
    """Jinja's own takes an indent of any size."""
    return json.dumps(value, sort_keys=True)


def _home_assistant_state(*arguments: object) -> None:
    raise NoResult("it needs a state that only Home Assistant has")


def _is_number(value: object) -> bool:
    return number(value) is not None


def _iif(value: object, if_true: object = True, if_false: object = False) -> object:
    return if_true if value else if_false


def _from_json(text: str) -> Any:
    return parse_json(text.encode())


# These take a `default` after the given number of arguments, for input that they cannot convert.
CONVERSIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "int": (_whole, 1),
    "float": (float, 1),
    "bool": (_truth, 1),
    "round": (_round, 3),
    "multiply": (lambda value, by: float(value) * float(by), 2),
    "add": (lambda value, amount: float(value) + float(amount), 2),
    "from_json": (_from_json, 1),
}
FILTERS: dict[str, Callable[..., Any]] = {
    "replace": _replace,
    "join": _join,
    "trim": lambda text: str(text).strip(),
    "format": _format,
    "to_json": _to_json,
    "tojson": _tojson,
    "is_number": _is_number,
    "iif": _iif,
    "bitwise_and": lambda left, right: left & right,
    "bitwise_or": lambda left, right: left | right,
    "sum": lambda numbers: sum(numbers),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "dict": dict,
    "range": _range,
    "is_number": _is_number,
    "iif": _iif,
    "states": _home_assistant_state,
    "is_state": _home_assistant_state,
    "state_attr": _home_assistant_state,
}
SLOW_TESTS = ("in", "divisibleby", "even", "odd")  # on a long list, or on text that `%` would format
TESTS: dict[str, Callable[..., Any]] = {"is_number": _is_number}
