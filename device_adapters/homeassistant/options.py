"""An adapter's table in the configuration, checked against a model, with errors for people."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from device_adapters.homeassistant.router import is_filter
from device_adapters.payloads import is_topic, printable, shown

_MAX_COMPLAINTS = 5


def _topic(text: str) -> str:
    if not is_topic(text) or text.startswith("$"):
        raise ValueError("give a topic with no wildcard and no leading $")
    return text


def _filter(text: str) -> str:
    if not is_filter(text):
        raise ValueError("give a topic, or a filter with at least one fixed level")
    return text


Topic = Annotated[str, AfterValidator(_topic)]
TopicFilter = Annotated[str, AfterValidator(_filter)]


class Table(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError("give a table")
        for key in given:
            if key not in cls.model_fields:
                close = get_close_matches(str(key), cls.model_fields, 1)
                way_out = f"did you mean {close[0]}?" if close else f"use {', '.join(cls.model_fields)}"
                raise ValueError(f"there is no option {shown(key)}; {way_out}")
        return given


T = TypeVar("T", bound=Table)


def checked(model: type[T], options: Mapping[str, Any]) -> T:
    try:
        return model.model_validate(options)
    except ValidationError as problem:
        raise ValueError("; and ".join(map(_complaint, problem.errors()[:_MAX_COMPLAINTS]))) from None


def _complaint(error: Any) -> str:
    place = printable(".".join(str(step) for step in error["loc"] if step != "[key]"))
    if error["type"] == "missing":
        return f"{place} is missing"
    given = "" if isinstance(error["input"], Mapping) else f" is {shown(error['input'])}"
    rule = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{place}{given}: {rule}" if place else rule
