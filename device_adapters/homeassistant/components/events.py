"""Components that report something happening, such as a button press."""

from typing import Any

from device_adapters.homeassistant.configs import Config
from device_adapters.homeassistant.entities import SILENT, Entity, Signal, Source
from device_adapters.homeassistant.templates import Payload
from device_adapters.payloads import BadPayload


def _signal(source: Source | None) -> Entity:
    if source is None:
        raise BadPayload("the topic to listen on is missing")
    return Entity(signals=[Signal("", source)])


def event(config: Config) -> Entity:
    kinds = config.choices("event_types")

    def parse(text: str) -> Any:
        data = Payload(text).json
        data = data if isinstance(data, dict) else {"event_type": text}
        return data if data.get("event_type") in kinds else SILENT

    return _signal(config.source("state_topic", ("value_template",), parse))


def trigger(config: Config) -> Entity:
    wanted = config.text("payload")
    return _signal(config.source("topic", ("value_template",), lambda text: {} if wanted in ("", text) else SILENT))
