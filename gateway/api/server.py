"""Serves the routes: token, limits, validation, and errors."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

import orjson
import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from gateway.api import problems
from gateway.api.routes import ROUTES
from gateway.api.routing import Reply, Route, bearer_token
from gateway.domain.errors import GatewayError, NotFound, quoted
from gateway.service.access import Need
from gateway.service.service import Service

MAX_BODY_BYTES = 4 * 2**20
MAX_BODY_VALUES = 150_000

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

log = structlog.get_logger()


def make_application(service: Service) -> web.Application:
    application = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[_problems])
    for route in ROUTES:
        # aiohttp's default pattern refuses braces, which a device's name may hold.
        application.router.add_route(
            route.method, re.sub(r"\{(\w+)\}", r"{\1:[^/]+}", route.path), _serve(route, service)
        )
    return application


def _serve(route: Route, service: Service) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
    inputs = [part for part in ("query", "body") if part in route.types]

    async def serve(request: web.Request) -> web.StreamResponse:
        known: dict[str, Any] = {"service": service, "request": request, **request.match_info}
        if route.need is not Need.NOTHING:
            access, in_address = service.access, route.need is Need.CALENDAR and request.query.get("token")
            known["caller"] = (
                access.authenticate_link(in_address) if in_address else access.authenticate(bearer_token(request))
            )
            known["caller"].require(route.need)
        if not all(map(str.isprintable, request.match_info.values())):
            raise NotFound(f"Nothing is at {quoted(request.path)}; ids are printable text.")
        for part in inputs:
            model = route.types[part]
            try:
                if part == "query":
                    known[part] = model.model_validate(dict(request.query))
                else:
                    known[part] = model.model_validate_json(await _read_body(request))
            except ValidationError as error:
                return problems.from_validation(error, model)
        result = await route.handler(**{name: known[name] for name in route.types if name != "return"})
        if isinstance(result, web.StreamResponse):
            return result
        status, body = result if isinstance(result, Reply) else (route.statuses[0], result)
        if body is None:
            return web.Response(status=status)
        return web.Response(
            status=status, body=orjson.dumps(body, default=_plain), content_type="application/json", headers=_HEADERS
        )

    return serve


async def _read_body(request: web.Request) -> bytes:
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
    body = await request.read()
    # Every value may become an error message, which costs far more than its two bytes.
    if len(body) > MAX_BODY_VALUES and body.count(b",") + body.count(b"{") > MAX_BODY_VALUES:
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, len(body))
    return body.removeprefix(b"\xef\xbb\xbf") or b"{}"


def _plain(value: object) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    raise TypeError(f"{type(value).__name__} is not JSON")


@web.middleware
async def _problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except GatewayError as error:
        return problems.from_error(error)
    except web.HTTPRequestEntityTooLarge:
        limits = f"{MAX_BODY_BYTES // 2**20} MiB and {MAX_BODY_VALUES:,} values"
        return problems.problem(413, f"The body is over the limit of {limits}; send it in parts.")
    except web.HTTPMethodNotAllowed as error:
        allowed = ", ".join(sorted(error.allowed_methods))
        return problems.problem(
            405, f"{quoted(request.path)} takes {allowed}, not {request.method}.", {"Allow": allowed}
        )
    except web.HTTPNotFound:
        return problems.problem(404, f"Nothing is at {quoted(request.path)}; /api/v1/openapi.json lists what there is.")
    except web.RequestPayloadError:
        return problems.problem(400, "The body could not be read; check its Content-Length and Content-Encoding.")
    except (web.HTTPException, ConnectionError):
        raise
    except Exception:
        log.exception("request.failed", method=request.method, path=request.path)
        return problems.problem(500, "The gateway failed on this request; its log has the details.")
