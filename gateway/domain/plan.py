"""An instruction as typed steps: data that can be read back in words, never code.

`property` is a role (`target_temperature`) or a device's own property name. A value is as the user said it, and
becomes each device's own value in `gateway.domain.values`. `devices` of None means every device in the task's scope.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from device_adapters.capabilities import Scalar

_MAX_DEPTH = 24
_MAX_NUMBER = 10**15
_MAX_TEXT = 8000

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    if found := CONTROL_CHARACTER.search(text):
        raise ValueError(f"it holds the control character {found[0]!r}; remove it")
    if not text.strip():
        raise ValueError("it is blank; write something, or leave it out")
    return text


TIME_OF_DAY = "^([01][0-9]|2[0-3]):[0-5][0-9]$"

Devices = tuple[str, ...] | None
Words = Annotated[str, Field(min_length=1, max_length=_MAX_TEXT), AfterValidator(printable)]


class _Node(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Compare(_Node):
    """With no `device`, each device that the branches act on is judged alone, by its own reading."""

    test: Literal["compare"] = "compare"
    device: str | None = None
    property: str
    operator: Literal["<", "<=", ">", ">=", "==", "!="]
    value: Scalar
    unit: str | None = None
    average_over_seconds: int | None = Field(None, ge=300, le=86_400)  # in place of the latest reading


class Combine(_Node):
    test: Literal["all", "any"]
    conditions: tuple["Condition", ...] = Field(min_length=1)


class Not(_Node):
    test: Literal["not"] = "not"
    condition: "Condition"


Condition = Annotated[Compare | Combine | Not, Field(discriminator="test")]


class Set(_Node):
    """An absolute write. A bool is on, open or locked; "max" and "min" are the ends of a number's range."""

    step: Literal["set"] = "set"
    devices: Devices = None
    property: str
    value: Scalar
    unit: str | None = None


class Adjust(_Node):
    """A relative write: add `by` to the present value."""

    step: Literal["adjust"] = "adjust"
    devices: Devices = None
    property: str
    by: float
    unit: str | None = None


class Toggle(_Node):
    step: Literal["toggle"] = "toggle"
    devices: Devices = None
    property: str = "power"


class Invoke(_Node):
    """A command that the device declares."""

    step: Literal["command"] = "command"
    devices: Devices = None
    command: str
    parameters: dict[str, Scalar] = Field(default_factory=dict)


class Remind(_Node):
    """Show the text on the devices or, with none, in the source conversation."""

    step: Literal["remind"] = "remind"
    devices: Devices = None
    text: Words


class Notify(_Node):
    """Tell the user, in the run's result, the source conversation and alert channels. No device is commanded."""

    step: Literal["notify"] = "notify"
    channel: str | None = Field(None, max_length=32, description="A configured alert channel; by default all of them.")
    text: Words


class Read(_Node):
    """Put a reading into the run's result."""

    step: Literal["read"] = "read"
    devices: Devices = None
    property: str


class If(_Node):
    step: Literal["if"] = "if"
    condition: Condition
    then: tuple["Step", ...]
    otherwise: tuple["Step", ...] = ()


class Temporarily(_Node):
    """Do `steps` now and `afterwards` when `seconds` have passed. With no `afterwards`, put back what was there."""

    step: Literal["temporarily"] = "temporarily"
    steps: tuple[Annotated[Set | Adjust, Field(discriminator="step")], ...] = Field(min_length=1)
    seconds: int = Field(ge=1, le=366 * 86_400)
    afterwards: tuple[Set, ...] = ()


class AskAgent(_Node):
    """Leave the decision to a model, afresh in each run."""

    step: Literal["ask_agent"] = "ask_agent"
    prompt: Words


class Slot(_Node):
    weekdays: tuple[Annotated[int, Field(ge=0, le=7)], ...] = Field(
        min_length=1, max_length=8, description="As in cron: 0 and 7 are Sunday."
    )
    at: str = Field(pattern=TIME_OF_DAY)
    steps: tuple[Set, ...]


class Programme(_Node):
    """A week of settings, and a task's only step. Each run applies the slot that is in force at its due time."""

    step: Literal["programme"] = "programme"
    slots: tuple[Slot, ...] = Field(min_length=1, max_length=100)


class SaveResult(_Node):
    """Add the run's result to a file under the results folder, once the run has ended."""

    step: Literal["save_result"] = "save_result"
    path: str = Field(max_length=300, examples=["reports/daily-{YYYYMMDD}.md"])


class TakeBackup(_Node):
    step: Literal["backup"] = "backup"
    path: str = Field("backups/gateway-{YYYYMMDD-HHmmss}.db", max_length=300, description="Under the results folder.")


DeviceStep = Set | Adjust | Toggle | Invoke | Remind | Read
Step = Annotated[
    DeviceStep | Notify | If | Temporarily | AskAgent | Programme | SaveResult | TakeBackup, Field(discriminator="step")
]


class Plan(_Node):
    steps: tuple[Step, ...] = Field(min_length=1)


def walk(steps: tuple[Step, ...]) -> Iterator[Step]:
    """Every step, nested ones included."""
    for step in steps:
        yield step
        if isinstance(step, If):
            yield from walk(step.then + step.otherwise)
        elif isinstance(step, Temporarily):
            yield from walk(step.steps + step.afterwards)
        elif isinstance(step, Programme):
            yield from (inner for slot in step.slots for inner in slot.steps)


def comparisons(condition: Condition) -> Iterator[Compare]:
    if isinstance(condition, Compare):
        yield condition
    else:
        for inner in (condition.condition,) if isinstance(condition, Not) else condition.conditions:
            yield from comparisons(inner)


def require_plain(data: object, depth: int = 0) -> None:
    """For steps that come from outside as data: refuse what could not be stored, sent or shown."""
    if depth > _MAX_DEPTH:
        raise ValueError(f"it nests more than {_MAX_DEPTH} levels deep; flatten it")
    if isinstance(data, dict | list | tuple):
        for inner in (*data, *data.values()) if isinstance(data, dict) else data:
            require_plain(inner, depth + 1)
    elif isinstance(data, int | float) and not abs(data) < _MAX_NUMBER:
        raise ValueError("a number in it has more than 15 digits; use a smaller one")
    elif isinstance(data, str) and len(data) > _MAX_TEXT:
        raise ValueError(f"a text in it is longer than {_MAX_TEXT:,} characters; shorten it")
    elif isinstance(data, str) and CONTROL_CHARACTER.search(data):
        printable(data)


def named_devices(plan: Plan) -> list[str]:
    named: list[str] = []
    for step in walk(plan.steps):
        if isinstance(step, DeviceStep):
            named += step.devices or ()
        elif isinstance(step, If):
            named += [test.device for test in comparisons(step.condition) if test.device]
    return list(dict.fromkeys(named))


def asks_agent(plan: Plan) -> bool:
    return any(isinstance(step, AskAgent) for step in walk(plan.steps))


def dump_plan(plan: Plan) -> str:
    return plan.model_dump_json(exclude_none=True)


@lru_cache(maxsize=4096)
def load_plan(stored: str) -> Plan:
    return Plan.model_validate_json(stored)
