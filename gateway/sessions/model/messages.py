"""What passes between the gateway and a model, whoever provides it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson
from pydantic import SecretStr

from gateway.domain.errors import Unavailable
from gateway.domain.plan import CONTROL_CHARACTER

_BYTES_PER_TOKEN = 4
_SURROGATE = re.compile("[\ud800-\udfff]")


class Stop(Unavailable):
    """The model's work cannot go on. `reason` is the one word for the run's record."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Tool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # meant to be a JSON object


class Answer(NamedTuple):
    text: str
    calls: Sequence[ToolCall]
    input_tokens: int
    output_tokens: int
    cut_short: bool
    original: Any  # goes back to the provider as it came, since some sign their reasoning

    @property
    def size(self) -> int:
        return estimated_tokens(self.text, *(call.name + call.arguments for call in self.calls))


@dataclass
class Dialogue:
    instructions: str
    request: str
    tools: Sequence[Tool] = ()
    form: Tool | None = None  # the shape that the answer's text must have
    turns: list[tuple[Answer, list[str]]] = field(default_factory=list)  # each with the results of its calls

    @property
    def size(self) -> int:
        """About how many tokens it takes to send."""
        if self.turns:
            answer, results = self.turns[-1]
            return answer.input_tokens + answer.output_tokens + estimated_tokens(*results)
        return estimated_tokens(self.instructions, self.request, as_json([*map(tuple, self.tools)]))


def estimated_tokens(*texts: str) -> int:
    return sum(len(text.encode()) for text in texts) // _BYTES_PER_TOKEN + 1


def as_json(value: object) -> str:
    return orjson.dumps(value).decode()


def attributed(words: str) -> str:
    """One marked line, so that a model's words cannot pass for the gateway's in a run's result."""
    return f"The model says (not checked): {' '.join(words.split())}"


def tamed(text: str, limit: int, secrets: Iterable[SecretStr | None] = ()) -> str:
    """Outside text, fit to store and show: bounded, printable, and without our keys."""
    for secret in secrets:
        if secret:
            text = text.replace(secret.get_secret_value(), "[hidden]")
    text = _SURROGATE.sub("\ufffd", CONTROL_CHARACTER.sub("\ufffd", text[: limit + 1]))
    return text if len(text) <= limit else text[:limit] + "…"
