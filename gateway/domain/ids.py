"""Public ids. The store keeps only the numbers, which are never reused."""

import re

from gateway.domain.errors import NotFound, quoted


def task_id(number: int) -> str:
    return f"timer-{number:03}"


def run_id(number: int) -> str:
    return f"run-{number:03}"


def session_id(run_number: int) -> str:
    return f"session-{run_number:03}"


def task_number(public_id: str) -> int:
    return _number("timer", "task", public_id)


def run_number(public_id: str) -> int:
    return _number("run", "run", public_id)


def _number(prefix: str, noun: str, public_id: str) -> int:
    if match := re.fullmatch(rf"{prefix}-([0-9]{{1,18}})", public_id):
        return int(match[1])
    raise NotFound(f"There is no {noun} {quoted(public_id)}; {noun} ids look like {prefix}-001.")
