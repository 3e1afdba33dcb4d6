"""The OpenAPI document, from the same models that validate."""

import re
from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from inspect import getdoc, isclass
from typing import Any, get_args, get_origin

from aiohttp import web
from pydantic import TypeAdapter

from gateway.api.problems import MEDIA_TYPE, Problem
from gateway.api.routing import Reply, Route
from gateway.service.access import Need


def _answer_type(route: Route) -> Any:
    answer = route.types["return"]
    if answer is type(None) or (isclass(answer) and issubclass(answer, web.StreamResponse)):
        return None
    return get_args(answer)[0] if get_origin(answer) is Reply else answer


def document(routes: Sequence[Route]) -> dict[str, Any]:
    wanted: dict[tuple[int, str], Any] = {(-1, "problem"): Problem}
    for index, route in enumerate(routes):
        types = {"body": route.types.get("body"), "query": route.types.get("query"), "answer": _answer_type(route)}
        wanted |= {(index, role): kind for role, kind in types.items() if kind is not None}
    found, shared = TypeAdapter.json_schemas(
        [(key, "validation", TypeAdapter(kind)) for key, kind in wanted.items()],
        ref_template="#/components/schemas/{model}",
    )
    schemas, definitions = {key: schema for (key, _), schema in found.items()}, shared["$defs"]
    paths: dict[str, dict[str, Any]] = {}
    for index, route in enumerate(routes):
        own = {role: schema for (owner, role), schema in schemas.items() if owner in (index, -1)}
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, own, definitions)
    return {
        "openapi": "3.1.0",
        "info": {"title": "device-gateway", "version": version("device-gateway")},
        "paths": paths,
        "components": {"schemas": definitions, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, schemas: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"\{(\w+)\}", route.path)
    ]
    if "query" in schemas:
        query = definitions[schemas["query"]["$ref"].rpartition("/")[2]]
        parameters += [
            {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
            for name, schema in query["properties"].items()
        ]
    content = {"content": {"application/json": {"schema": schemas["answer"]}}} if "answer" in schemas else {}
    operation = {
        "operationId": route.handler.__name__,
        "summary": getdoc(route.handler) or route.handler.__name__.replace("_", " ").capitalize(),
        "security": [] if route.need is Need.NOTHING else [{"token": [route.need]}],
        "parameters": parameters,
        "responses": {
            **{str(status): {"description": HTTPStatus(status).phrase, **content} for status in route.statuses},
            "default": {"description": "An error", "content": {MEDIA_TYPE: {"schema": schemas["problem"]}}},
        },
    }
    if "body" in schemas:
        operation["requestBody"] = {"required": True, "content": {"application/json": {"schema": schemas["body"]}}}
    return operation
