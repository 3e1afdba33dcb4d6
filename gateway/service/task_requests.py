"""What a caller may say about a task."""

from functools import lru_cache
from hashlib import sha256
from typing import Any, Literal, Self

from pydantic import AwareDatetime, ConfigDict, Field, ValidationError, field_validator, model_validator

from device_adapters.capabilities import Scalar
from gateway.domain.errors import Refused
from gateway.domain.plan import AskAgent, Plan, require_plain, walk
from gateway.domain.schedule import Schedule
from gateway.domain.tasks import Policies, dump_policies
from gateway.service.fields import DeviceName, Name, PageQuery, Request, Sentence, Zone

MAX_BATCH = 1000
MAX_DEVICES_PER_TASK = 100_000
MAX_PLAN_STEPS = 100

_POLICY_NAMES = frozenset(Policies.model_fields)


@lru_cache(maxsize=1024)
def _stored_policies(values: tuple[tuple[str, Any], ...]) -> str:
    try:
        return dump_policies(Policies(**dict(values)))
    except ValidationError as problem:
        # Only a sentence's values come here unchecked.
        error = problem.errors()[0]
        raise Refused(f"`{error['loc'][0]}` cannot be {error['input']}: {error['msg']}.") from None


class _TaskFields(Policies):
    model_config = ConfigDict(**Request.model_config, frozen=True)

    instruction: Sentence | None = Field(None, description="What to do, without the timing.")
    ask: Sentence | None = Field(None, description="What the agent's model is to judge and do in each run.")
    plan: Plan | None = Field(None, description="Steps to save as they are; `instruction` then only labels them.")
    schedule: Schedule | None = None
    when: Sentence | None = Field(None, description="The schedule in words or as cron, in place of `schedule`.")
    timezone: Zone | None = None
    name: Name | None = None

    @model_validator(mode="after")
    def _one_schedule(self) -> Self:
        if self.schedule and self.when:
            raise ValueError("give `schedule` or `when`, not both")
        if self.ask and (self.instruction or self.plan):
            raise ValueError("`ask` is the whole instruction; leave out `instruction` and `plan`")
        return self

    @field_validator("plan")
    @classmethod
    def _bounded(cls, plan: Plan | None) -> Plan | None:
        require_plain(plan and plan.model_dump())
        if plan and (count := sum(1 for _ in walk(plan.steps))) > MAX_PLAN_STEPS:
            raise ValueError(f"it has {count:,} steps and the limit is {MAX_PLAN_STEPS}; split it into several tasks")
        return plan

    def given_plan(self) -> Plan | None:
        return Plan(steps=(AskAgent(prompt=self.ask),)) if self.ask else self.plan

    def given_policies(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in sorted(self.model_fields_set & _POLICY_NAMES)}


def stored_policies(values: dict[str, Any]) -> str:
    return _stored_policies(tuple(values.items()))


class NewTask(_TaskFields):
    text: Sentence | None = Field(None, description="One sentence with the timing in it.")
    devices: tuple[DeviceName, ...] = Field((), max_length=MAX_DEVICES_PER_TASK, description="Ids or unique names.")
    tags: tuple[Name, ...] = Field((), max_length=100, description="Adds the devices that have any of these now.")
    local_zone: Zone | None = Field(None, description="Keep only the chosen devices in this zone, and use its time.")
    agent: Name | None = None
    key: Name | None = Field(None, description="Makes creation safe to repeat.")
    enabled: bool = True

    @model_validator(mode="after")
    def _one_sentence(self) -> Self:
        if self.text and self.instruction:
            raise ValueError("give `text`, or `instruction` with `schedule`, not both")
        if self.text and (self.ask or self.plan):
            raise ValueError("`ask` and `plan` take their timing from `schedule` or `when`; leave out `text`")
        return self

    def digest(self) -> str | None:
        return self.key and sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:32]


class TaskBatch(Request):
    items: list[NewTask] = Field(min_length=1, max_length=MAX_BATCH)


class PreviewRequest(NewTask):
    now: AwareDatetime | None = None
    count: int = Field(5, ge=1, le=1000, description="How many occurrences to list.")
    state: dict[str, Scalar] = Field(default_factory=dict, description="Pretend readings by property name.")
    use_model: bool = Field(True, description="Let the agent's model compile a sentence that the grammar cannot take.")


class TaskChange(_TaskFields):
    """A field that is left out stays as it is."""

    @model_validator(mode="before")
    @classmethod
    def _same_devices(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.keys().isdisjoint(("devices", "tags")):
            raise ValueError("a task's devices never change; use POST /tasks/{id}/recreate or `gateway retarget`")
        return given


class TaskQuery(PageQuery):
    view: Literal["active", "completed", "all"] = "all"
    status: Literal["scheduled", "paused", "completed", "cancelled"] | None = None
    device: DeviceName | None = None
    q: str | None = Field(None, max_length=200, description="Words in the id, name, instruction, key or device names.")


class DeleteQuery(Request):
    drop_follow_ups: bool = Field(False, description="Delete even though a temporary change has not been undone.")
