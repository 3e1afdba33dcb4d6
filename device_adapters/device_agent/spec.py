"""The DeviceSpec: the document that describes a product. Unknown keys are kept and have no effect."""

from typing import Annotated, Any, Self

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, field_validator, model_validator

from device_adapters.capabilities import Capabilities, Command, Property, Role, Scalar, ValueType
from device_adapters.device_agent.product import Product, build_product
from device_adapters.payloads import is_id, parse_json, printable, reading, shown
from device_adapters.roles import normal_unit, types_for, unit_in_name

MAX_SPEC_BYTES = 256 * 1024
MAX_ENTRIES = 256
MAX_NAME_LENGTH = 64
# Other adapters begin their device ids with these.
RESERVED_PRODUCT_IDS = ("zigbee2mqtt", "homeassistant", "tasmota", "shelly", "homie", "custom")

_TYPE_ALIASES = {
    "boolean": "bool",
    "integer": "int",
    "number": "float",
    "double": "float",
    "text": "string",
    "object": "json",
    "array": "json",
}


def check_product_id(product_id: str) -> None:
    if not is_id(product_id) or len(product_id) > MAX_NAME_LENGTH or {":", " "} & set(product_id):
        raise ValueError(
            f"{shown(product_id)} cannot be a product id; use 1 to {MAX_NAME_LENGTH} printable characters "
            "without spaces or any of / + # :"
        )
    if product_id in RESERVED_PRODUCT_IDS:
        raise ValueError(f"the product id {shown(product_id)} belongs to another protocol's devices; choose another")


def _plain(text: str) -> str:
    if not 0 < len(text) <= MAX_NAME_LENGTH or not text.isprintable():
        raise ValueError(f"{shown(text)} cannot be used; give 1 to {MAX_NAME_LENGTH} printable characters")
    return text


Name = Annotated[str, AfterValidator(_plain)]
Entries: Any = Field(default_factory=dict, max_length=MAX_ENTRIES)


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow")

    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class ValueSpec(_Part):
    """A property, a command's parameter or an event's field."""

    type: ValueType
    enum: list[Scalar] = Field(default_factory=list, max_length=MAX_ENTRIES)
    unit: str | None = Field(default=None, max_length=MAX_NAME_LENGTH)
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None
    step: FiniteFloat | None = Field(default=None, gt=0)
    role: Role | None = None
    required: bool = False
    writable: bool | None = None  # false keeps a property read-only whatever the commands suggest

    @field_validator("type", mode="before")
    @classmethod
    def _usual_spelling(cls, name: Any) -> Any:
        return _TYPE_ALIASES.get(name.lower(), name.lower()) if isinstance(name, str) else name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g}); swap them")
        if self.type == "enum" and not self.enum:
            raise ValueError("the type enum needs its choices; list them under 'enum'")
        for choice in self.enum:
            if reading(Property(name="", type=self.type), choice) is None:
                raise ValueError(f"the choice {shown(choice)} is not of the type {self.type}; change either")
            if not str(choice).isprintable():
                raise ValueError(f"the choice {shown(choice)} has control characters; remove them")
        if self.role and self.type not in (types := types_for(self.role)):
            raise ValueError(f"the role {self.role} does not suit the type {self.type}; use {' or '.join(types)}")
        if self.role is Role.LOCK and {"open", "closed"} <= {str(choice).casefold() for choice in self.enum}:
            raise ValueError(
                "a lock's choices cannot be open and closed; use locked and unlocked, or the role position"
            )
        return self

    def as_property(self, name: str) -> Property:
        plain = Property(name=name, type=self.type)
        choices = [reading(plain, choice) for choice in self.enum] if self.type in ("int", "float") else self.enum
        return Property(
            name=name,
            type="enum" if self.type == "string" and choices else self.type,
            role=self.role,
            label=printable(self.description),
            unit=normal_unit(printable(self.unit or "")) or unit_in_name(name),
            min=self.min,
            max=self.max,
            step=self.step,
            values=() if self.type == "bool" else tuple(choice for choice in choices if choice is not None),
            required=self.required,
        )


class CommandSpec(_Part):
    parameters: dict[Name, ValueSpec] = Entries

    def as_command(self, name: str) -> Command:
        parameters = {key: spec.as_property(key) for key, spec in self.parameters.items()}
        if name == "notify" and not parameters:
            parameters = {"text": Property(name="text", type="string")}
        return Command(name=name, label=printable(self.description), parameters=parameters)


class EventSpec(_Part):
    eventType: str = "info"
    outputData: dict[Name, ValueSpec] = Entries


class DeviceSpec(_Part):
    name: str = ""
    properties: dict[Name, ValueSpec] = Entries
    commands: dict[Name, CommandSpec] = Entries
    events: dict[Name, EventSpec] = Entries

    @model_validator(mode="before")
    @classmethod
    def _bounded(cls, data: Any) -> Any:
        try:
            parse_json(orjson.dumps(data, default=BaseModel.model_dump), max_bytes=MAX_SPEC_BYTES)
        except (orjson.JSONEncodeError, AttributeError) as error:
            raise ValueError(f"a DeviceSpec must be plain JSON, with text for keys: {error}") from None
        return data

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if not (self.properties or self.commands or self.events):
            raise ValueError("the DeviceSpec describes nothing; give it 'properties', 'commands' or 'events'")
        self.product()
        return self

    def product(self) -> Product:
        return build_product(
            printable(self.name),
            {name: spec.as_property(name) for name, spec in self.properties.items()},
            {name: spec.as_command(name) for name, spec in self.commands.items()},
            events=tuple(self.events),
            read_only={name for name, spec in self.properties.items() if spec.writable is False},
        )

    def capabilities(self) -> Capabilities:
        return self.product().capabilities
