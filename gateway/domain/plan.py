"""An instruction as typed steps: data that can be read back in words, never code.

`property` is a role (`target_temperature`) or a device's own property name. A value is as the user said it, and
becomes each device's own value in `gateway.domain.values`. `devices` of None means every device in the task's scope.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from device_adapters.capabilities import Scalar

Devices = tuple[str, ...] | None


class _Node(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Compare(_Node):
    """With no `device`, each device that the branches act on is judged alone, by its own reading."""

    test: Literal["compare"] = "compare"
    device: str | None = None
    property: str
    operator: Literal["<", "<=", ">", ">=", "==", "!="]
    value: Scalar
    unit: str | None = None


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
    text: str = Field(min_length=1)


class Notify(_Node):
    """Tell the user, in the run's result and the source conversation. No device is commanded."""

    step: Literal["notify"] = "notify"
    text: str = Field(min_length=1)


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
    prompt: str = Field(min_length=1)


DeviceStep = Set | Adjust | Toggle | Invoke | Remind | Read
Step = Annotated[DeviceStep | Notify | If | Temporarily | AskAgent, Field(discriminator="step")]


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


def comparisons(condition: Condition) -> Iterator[Compare]:
    if isinstance(condition, Compare):
        yield condition
    else:
        for inner in (condition.condition,) if isinstance(condition, Not) else condition.conditions:
            yield from comparisons(inner)


def dump_plan(plan: Plan) -> str:
    return plan.model_dump_json(exclude_none=True)


@lru_cache(maxsize=4096)
def load_plan(stored: str) -> Plan:
    return Plan.model_validate_json(stored)
