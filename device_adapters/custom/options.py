"""The table `[adapters.custom]`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from device_adapters.capabilities import Kind, Property, Role, Scalar
from device_adapters.homeassistant.options import Table, Topic, TopicFilter
from device_adapters.homeassistant.templates import BadTemplate, shared_template
from device_adapters.payloads import number

_NAME = re.compile(r"[\w.-]{1,64}")
_NUMBERS = ("int", "float")
_ROLE_TYPES: dict[Role, tuple[str, ...]] = {
    **dict.fromkeys((Role.POWER, Role.ECO, Role.LOCK, Role.OPEN, Role.OCCUPANCY), ("bool",)),
    **dict.fromkeys((Role.MODE, Role.PRESET), ("enum", "string")),
    Role.COLOR: ("color",),
    Role.SPEED: (*_NUMBERS, "enum"),
    Role.POSITION: (*_NUMBERS, "bool"),
}


def _name(text: str) -> str:
    if not _NAME.fullmatch(text):
        raise ValueError("give up to 64 letters, digits, dots, dashes and underscores")
    return text


def _template(source: str) -> str:
    if not source.strip():
        raise BadTemplate("give some text")
    shared_template(source).check()
    return source


def _scalar(value: Any) -> Scalar:
    if not isinstance(value, str | bool) and number(value) is None:
        raise ValueError("give text, a number, true or false")
    return value  # type: ignore[no-any-return]


def _role(value: Any) -> Role | Literal["none"]:
    if value not in ("none", *Role):
        raise ValueError(f"choose none, {', '.join(Role)}")
    return "none" if value == "none" else Role(value)


Name = Annotated[str, AfterValidator(_name)]
TemplateText = Annotated[str, AfterValidator(_template)]
Value = Annotated[Scalar, PlainValidator(_scalar)]


class Typed(Table):
    """A command's parameter, and the part of a property that says what its values are."""

    type: Literal["bool", "int", "float", "string", "enum", "color"] | None = None
    unit: str | None = None
    min: float | None = None
    max: float | None = None
    step: float | None = Field(None, gt=0)
    values: tuple[Value, ...] = ()
    on: Value | None = None
    off: Value | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self.type = self.type or (
            "enum" if self.values else "float" if self.on is None and self.off is None else "bool"
        )
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g}); swap them")
        if self.type == "enum" and not self.values:
            raise ValueError("the type enum needs its choices; list them in values")
        if (self.on is None) != (self.off is None):
            raise ValueError("on and off go together; give both")
        if self.on is not None and self.on == self.off:
            raise ValueError("on and off are the same; for a toggle, describe a command")
        for keys, types in ((("min", "max", "step"), _NUMBERS), (("on",), ("bool",)), (("values",), ("enum",))):
            if self.type not in types and (key := next((key for key in keys if key in self.model_fields_set), None)):
                raise ValueError(f"{key} does not suit the type {self.type}; remove it, or use {' or '.join(types)}")
        return self

    def described(self, name: str) -> Property:
        assert self.type
        spelling: dict[str, Any] = {} if self.on is None else {"on": self.on, "off": self.off}
        return Property(
            name=name,
            type=self.type,
            unit=self.unit,
            min=self.min,
            max=self.max,
            step=self.step,
            values=self.values,
            **spelling,
        )


class Read(Table):
    """How a value is picked out of a payload. With neither key it is the whole payload."""

    path: str | None = Field(None, min_length=1)
    template: TemplateText | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.path and self.template:
            raise ValueError("path and template both say where the value is; keep one")
        return self


class PropertyOptions(Typed, Read):
    role: Annotated[Role | Literal["none"], PlainValidator(_role)] | None = None
    state_topic: TopicFilter | None = None
    command_topic: Topic | None = None
    payload: TemplateText | None = None

    @property
    def readable(self) -> bool:
        return bool(self.state_topic or self.path or self.template)

    @property
    def writable(self) -> bool:
        return bool(self.command_topic or self.payload)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not (self.readable or self.writable):
            raise ValueError("give state_topic, path or template to read it, or command_topic or payload to set it")
        if self.type == "bool" and self.on is None and self.command_topic and not self.payload:
            raise ValueError('say how the device spells the two states, such as on = "ON", off = "OFF"')
        if isinstance(self.role, Role) and self.type not in (types := _ROLE_TYPES.get(self.role, _NUMBERS)):
            raise ValueError(f"the role {self.role} does not suit the type {self.type}; use {' or '.join(types)}")
        return self


class CommandOptions(Table):
    topic: Topic | None = None
    payload: TemplateText
    parameters: dict[Name, Typed] = Field(default_factory=dict)


class ReminderOptions(Table):
    topic: Topic
    payload: TemplateText = "{{ text }}"


class AvailabilityOptions(Read):
    topic: TopicFilter
    online: Value = "online"
    offline: Value = "offline"


class PollOptions(Table):
    topic: Topic
    payload: str = ""


class DeviceOptions(Table):
    name: str | None = Field(None, min_length=1, max_length=200)
    kind: Kind | None = None
    guarded: bool | None = None
    battery: bool = False
    echo: bool = False
    state_topic: TopicFilter | None = None
    command_topic: Topic | None = None
    availability: AvailabilityOptions | None = None
    poll: PollOptions | None = None
    reminders: ReminderOptions | None = None
    properties: dict[Name, PropertyOptions] = Field(default_factory=dict)
    commands: dict[Name, CommandOptions] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_its_topics(self) -> Self:
        if not (self.properties or self.commands or self.reminders):
            raise ValueError("it describes nothing; give it properties, commands or reminders")
        if "notify" in self.commands:
            raise ValueError("the command notify is for reminders; use the key reminders, or another name")
        for name, prop in self.properties.items():
            if prop.readable and not (prop.state_topic or self.state_topic):
                raise ValueError(f"{name} has nowhere to be read; give it, or the device, a state_topic")
            if prop.writable and not (prop.command_topic or self.command_topic):
                raise ValueError(f"{name} has nowhere to be sent; give it, or the device, a command_topic")
        for name, command in self.commands.items():
            if not (command.topic or self.command_topic):
                raise ValueError(f"{name} has nowhere to be sent; give it a topic, or the device a command_topic")
        return self


class Options(Table):
    devices: dict[Name, DeviceOptions] = Field(default_factory=dict)
