"""Between the text on a topic and a property's value."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from device_adapters.capabilities import Property
from device_adapters.contract import CannotEncode
from device_adapters.events import Message
from device_adapters.homeassistant.entities import SILENT, Parser
from device_adapters.homeassistant.templates import NOT_JSON, UNKNOWN, NoResult, Payload, Template
from device_adapters.payloads import reading, shown

_NO_VALUE = (UNKNOWN, "nan", "NaN", "unknown", "unavailable")


def words(meanings: Mapping[str, Any]) -> Parser:
    known = {UNKNOWN: None, **meanings}
    return lambda text: known.get(text, SILENT)


def typed(prop: Property) -> Parser:
    def parse(text: str) -> Any:
        if text in _NO_VALUE and text not in prop.values:
            return None
        value = reading(prop, text)
        # A mode that is not on the list still means that the last known one no longer holds.
        return SILENT if value is None and not prop.values else value

    return parse


class Outlet:
    """A command topic, and the template that its payloads go through."""

    __slots__ = ("_template", "topic")

    def __init__(self, topic: str, template: Template | None = None) -> None:
        self.topic = topic
        self._template = template

    def __call__(self, value: Any, /, **variables: Any) -> list[Message]:
        text = self._render({"value": value, **variables})
        # Templates give binary payloads as Python literals.
        if self._template and text.startswith(("b'", 'b"')):
            with suppress(ValueError, SyntaxError):
                if isinstance(binary := ast.literal_eval(text), bytes):
                    return [Message(self.topic, binary)]
        return self._message(text)

    def with_text(self, variables: dict[str, Any]) -> list[Message]:
        """For variables that hold a user's text, which has to stay text inside a JSON template."""
        for name, text in list(variables.items()):
            if (
                self._template
                and isinstance(text, str)
                and (escaped := json.dumps(text, ensure_ascii=False)[1:-1]) != text
            ):
                plain = {key: "a" if isinstance(value, str) else value for key, value in variables.items()}
                if self._gives_json(plain) and not self._gives_json({**plain, name: 'a"'}):
                    variables = {**variables, name: escaped}
        return self._message(self._render(variables))

    def _gives_json(self, variables: dict[str, Any]) -> bool:
        return Payload(self._render(variables)).json is not NOT_JSON

    def _render(self, variables: dict[str, Any]) -> str:
        if self._template is None:
            return str(variables["value"])
        try:
            text = self._template.render(variables)
        except NoResult as error:
            raise CannotEncode(f"the device's command template failed: {error}") from None
        if not text:
            raise CannotEncode(f"the device's command template gives nothing for {shown(variables.get('value'))}")
        return text

    def _message(self, text: str) -> list[Message]:
        return [Message(self.topic, text.encode(errors="replace"))]
