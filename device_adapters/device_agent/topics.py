"""Topic templates. The product and the device are read from the topic, never from the payload."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from device_adapters.payloads import is_topic, shown

_PRODUCT, _DEVICE = "{productId}", "{deviceId}"
_DEFAULTS = {
    "command_topic": "device-agent/{productId}/device/{deviceId}/commands",
    "response_topic": "device-agent/{productId}/device/{deviceId}/responses",
    "telemetry_topic": "v1/{productId}/{deviceId}/telemetry",
    "event_topic": "v1/{productId}/{deviceId}/event",
    "time_request_topic": "device-agent/{productId}/device/{deviceId}/ntp/request",
    "time_response_topic": "device-agent/{productId}/device/{deviceId}/ntp/response",
    "text_request_topic": "device-agent/{productId}/device/{deviceId}/in",
    "text_reply_topic": "device-agent/{productId}/device/{deviceId}/out",
}


class Template:
    def __init__(self, option: str, text: object) -> None:
        levels = text.split("/") if isinstance(text, str) and is_topic(text) else []
        self._fixed = {at: level for at, level in enumerate(levels) if level not in (_PRODUCT, _DEVICE)}
        if levels.count(_PRODUCT) != 1 or levels.count(_DEVICE) != 1 or {"{", "}"} & set("".join(self._fixed.values())):
            raise ValueError(
                f"{option} is {shown(text)}; it needs {_PRODUCT} and {_DEVICE} once each, as whole levels, "
                f"and no wildcards or other braces, like {_DEFAULTS[option]}"
            )
        self._text = "/".join(levels)
        self._length = len(levels)
        self._product_at, self._device_at = levels.index(_PRODUCT), levels.index(_DEVICE)

    def fill(self, product: str, device: str) -> str:
        return self._text.format(productId=product, deviceId=device)

    def match(self, topic: str) -> tuple[str, str] | None:
        """The product and the device that a topic of this shape names."""
        levels = topic.split("/")
        if len(levels) != self._length or any(levels[at] != level for at, level in self._fixed.items()):
            return None
        return levels[self._product_at], levels[self._device_at]

    def overlaps(self, other: "Template") -> bool:
        return self._length == other._length and all(other._fixed.get(at, it) == it for at, it in self._fixed.items())


class Topics:
    def __init__(self, options: Mapping[str, Any]) -> None:
        if unknown := [option for option in options if option not in _DEFAULTS]:
            raise ValueError(f"there is no option {shown(unknown[0])}; use {', '.join(_DEFAULTS)}")
        templates = {option: Template(option, text) for option, text in {**_DEFAULTS, **options}.items()}
        for first, second in combinations(templates, 2):
            if templates[first].overlaps(templates[second]):
                raise ValueError(f"one topic could fit both {first} and {second}; make them differ in a fixed level")
        self.command = templates["command_topic"]
        self.response = templates["response_topic"]
        self.telemetry = templates["telemetry_topic"]
        self.event = templates["event_topic"]
        self.time_request = templates["time_request_topic"]
        self.time_response = templates["time_response_topic"]
        self.text_request = templates["text_request_topic"]
        self.text_reply = templates["text_reply_topic"]
