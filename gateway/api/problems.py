"""Errors as RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

import orjson
from aiohttp import web
from pydantic import BaseModel, ValidationError
from typing_extensions import TypedDict

from gateway.domain.errors import (
    Conflict,
    Forbidden,
    GatewayError,
    NotFound,
    Refused,
    Unauthenticated,
    Unavailable,
    quoted,
    suggestion,
)

MEDIA_TYPE = "application/problem+json"

_STATUSES = {Refused: 422, NotFound: 404, Conflict: 409, Unauthenticated: 401, Forbidden: 403, Unavailable: 503}
_SHOWN_ERRORS = 3
_MOST_ERRORS_READ = 5000


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> web.Response:
    detail = detail.encode(errors="replace").decode()
    body = Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, detail=detail)
    return web.Response(status=status, body=orjson.dumps(body), content_type=MEDIA_TYPE, headers=headers)


def from_error(error: GatewayError) -> web.Response:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return problem(status, str(error), {"WWW-Authenticate": "Bearer"} if status == 401 else None)


def from_validation(error: ValidationError, model: type[BaseModel]) -> web.Response:
    if error.error_count() > _MOST_ERRORS_READ:
        way_out = "compare it with /api/v1/openapi.json, and try a small part first"
        return problem(422, f"The request has {error.error_count():,} mistakes; {way_out}.")
    errors = error.errors(include_url=False)
    if errors[0]["type"] == "json_invalid":
        return problem(400, f"The body is not valid JSON ({errors[0]['ctx']['error']}); send one JSON object in UTF-8.")
    more = f" And {len(errors) - _SHOWN_ERRORS:,} more." if len(errors) > _SHOWN_ERRORS else ""
    return problem(422, " ".join(explained(one, model) for one in errors[:_SHOWN_ERRORS]) + more)


def explained(error: Any, model: type[BaseModel]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    place = quoted(place, 120) if place else "The request"
    if error["type"] == "missing":
        return f"{place} is missing; add it."
    if error["type"] == "extra_forbidden":
        return f"{place} is not a known field; remove it.{suggestion(str(error['loc'][-1]), model.model_fields)}"
    value = "" if isinstance(error["input"], dict | list | tuple) else f" ({quoted(error['input'])})"
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{place}{value} is not valid: {message}{'' if message.endswith('?') else '.'}"
