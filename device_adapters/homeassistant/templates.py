"""Device templates. A plain field lookup is done here; anything else goes to the sandbox, imported on first use."""

import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from device_adapters.payloads import BadPayload, parse_json, shown

if TYPE_CHECKING:
    from device_adapters.homeassistant.sandbox import Program

MAX_SOURCE_LENGTH = 4096
UNKNOWN = "None"  # how a template says that a value is not known
NOT_JSON = object()

_STEP = re.compile(r"""\.([A-Za-z_]\w*)|\[\s*"([^"\\]*)"\s*\]|\[\s*'([^'\\]*)'\s*\]|\[(\d{1,9})\]""")
_LOOKUP = re.compile(rf"\s*\{{\{{\s*(?:value|value_json(?P<path>(?:{_STEP.pattern})+))\s*\}}\}}\s*")


class BadTemplate(ValueError):
    """The template cannot be used, whatever it is given."""


class NoResult(ValueError):
    """The template does not work on this input."""


class Payload:
    """A message's text, parsed at most once however many entities read it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.work = 0  # sandbox steps spent on it so far

    @cached_property
    def json(self) -> Any:
        try:
            return parse_json(self.text.encode())
        except BadPayload:
            return NOT_JSON


class Lookup:
    """Reads the field at a path of keys and indexes, or with no path the whole text."""

    def __init__(self, *path: str | int) -> None:
        self._path = path

    def read(self, payload: Payload) -> str | None:
        if not self._path:
            return payload.text.strip()
        found = payload.json
        for step in self._path:
            if isinstance(found, dict) and str(step) in found:
                found = found[str(step)]
            elif isinstance(found, list) and isinstance(step, int) and step < len(found):
                found = found[step]
            else:
                return None
        return str(found).strip()


class Template:
    def __init__(self, source: str) -> None:
        if len(source) > MAX_SOURCE_LENGTH:
            raise BadTemplate(f"a template has {len(source):,} characters; the limit is {MAX_SOURCE_LENGTH:,}")
        self.source = source
        self._lookup = None
        if match := _LOOKUP.fullmatch(source):
            steps = _STEP.findall(match["path"] or "")
            self._lookup = Lookup(*(int(index) if index else "".join(names) for *names, index in steps))
        self.checked = self._lookup is not None

    def check(self) -> None:
        """Raise BadTemplate now, rather than at first use."""
        if not self.checked:
            self._program  # noqa: B018
            self.checked = True

    @cached_property
    def _program(self) -> "Program":
        from device_adapters.homeassistant.sandbox import Program

        try:
            return Program(self.source)
        except BadTemplate as error:
            raise BadTemplate(f"the template {shown(self.source)} {error}") from None

    def read(self, payload: Payload) -> str | None:
        """The text of a reading, or None if the payload holds none."""
        return (self._lookup or self._program).read(payload)

    def render(self, variables: dict[str, Any]) -> str:
        """The text of a command. May raise NoResult."""
        return self._program.render(variables)


shared_template = lru_cache(maxsize=4096)(Template)
