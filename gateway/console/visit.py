"""One request to the console: who asks, what they sent, and the ways to answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aiohttp import web
from multidict import MultiDict

from gateway.console.device_cards import shown_value
from gateway.console.formats import query_text
from gateway.console.meter import Meter
from gateway.console.rendering import Renderer
from gateway.console.sessions import Sessions, form_key
from gateway.service.access import Caller, Need, TokenKind
from gateway.service.fields import PageQuery
from gateway.service.parts import Parts
from gateway.service.service import Service


def cookie_name(request: web.Request) -> str:
    """Browsers share cookies between ports, and a demo must not sign you out of your gateway."""
    port = request.host.rpartition(":")[2]
    return f"gateway_session_{port}" if port.isascii() and port.isdigit() else "gateway_session"


@dataclass
class Visit:
    request: web.Request
    service: Service
    parts: Parts
    sessions: Sessions
    renderer: Renderer
    meter: Meter
    signed_in: Caller | None = None
    fields: MultiDict[str] = field(default_factory=MultiDict)  # of the query or, in a POST, of the form

    @property
    def secret(self) -> str:
        return self.request.cookies.get(cookie_name(self.request), "")

    @property
    def caller(self) -> Caller:
        assert self.signed_in, "a public page has no caller"
        return self.signed_in

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def every(self, name: str) -> list[str]:
        return list(dict.fromkeys(self.fields.getall(name, ())))

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these fields that are filled in."""
        return {name: self.text(name) for name in names if self.text(name)}

    def device_name(self, key: str) -> str:
        """A device that is gone, or not the caller's, goes by its id."""
        device = self.service.agents.directory(self.caller.agent).get(key)
        return device.name if device else key

    def device_value(self, key: str, name: str, value: Any) -> str:
        return shown_value(self.service.agents.directory(self.caller.agent).get(key), name, value)

    def render(self, template: str, *, status: int = 200, **values: Any) -> web.Response:
        caller = self.signed_in
        shared = {
            "caller": caller,
            "may_write": caller is not None and caller.kind is not TokenKind.READ_ONLY,
            "is_admin": caller is not None and caller.kind is TokenKind.ADMIN,
            "form_key": form_key(self.secret) if caller else "",
            "approvals": self.service.approvals.pending(caller, PageQuery(limit=20))["items"] if caller else [],
            "now": self.parts.clock.now(),
            "server_zone": self.parts.timezone,
            "fields": self.fields,
            "device_name": self.device_name,
            "device_value": self.device_value,
            "here": lambda **changes: self.request.rel_url.raw_path + query_text({**self.fields, **changes}),
        }
        text = self.renderer.render(template, shared | values)
        return web.Response(
            status=status, body=text.encode(errors="replace"), content_type="text/html", charset="utf-8"
        )


def done(notice: str = "", go: str | None = None) -> web.Response:
    """The answer to a form: the page shows the notice, and goes elsewhere or refreshes."""
    return web.json_response({"notice": notice, "go": go})


Handler = Callable[..., Awaitable[web.StreamResponse]]


class Page(NamedTuple):
    method: str
    path: str
    need: Need
    handler: Handler  # takes the visit and its path's parameters


class Pages(list[Page]):
    def get(self, path: str, need: Need = Need.READ) -> Callable[[Handler], Handler]:
        return self._add("GET", path, need)

    def post(self, path: str, need: Need = Need.WRITE) -> Callable[[Handler], Handler]:
        return self._add("POST", path, need)

    def _add(self, method: str, path: str, need: Need) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.append(Page(method, path, need, handler))
            return handler

        return register
