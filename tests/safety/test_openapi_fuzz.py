"""Schemathesis makes valid and invalid requests from the OpenAPI document, and the answers must fit it."""

import asyncio
import re

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.safety.walking import SENTENCE, Estate, label, least_destructive_first, path_for
from tests.support.rig import TOKEN

ENDLESS = {"GET /events"}


def fuzz(operation, route, estate):
    known_ids = dict(zip(re.findall(r"\{(\w+)\}", route.path), _filled(route, estate), strict=True))
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(
        max_examples=25 if "body" in route.types else 6,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of(modes), st.sampled_from([True, True, False]))
    def check(case, exists):
        # A made-up id would end nearly every request at a 404.
        if exists and known_ids:
            case.path_parameters = known_ids
        response = case.call(headers={"Authorization": f"Bearer {TOKEN}"})
        case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])

    check()


def _filled(route, estate):
    levels = zip(route.path.split("/"), path_for(route, estate).split("/"), strict=True)
    return [level for template, level in levels if template.startswith("{")]


async def test_no_request_gets_a_server_error_or_an_answer_outside_the_document(rig):
    hall = await rig.device()
    task = await rig.task(SENTENCE, hall)
    run = await rig.do("run", task)
    conversation = await rig.call("POST", "/conversations", {})
    estate = Estate("fuzzed", hall.id, "tag", task["id"], run["id"], conversation["id"], "token-1")

    def fuzz_all():
        schema = schemathesis.openapi.from_url(rig.gateway.url + "/api/v1/openapi.json")
        for route in least_destructive_first():
            if label(route) not in ENDLESS:
                fuzz(schema[route.path][route.method], route, estate)

    await asyncio.to_thread(fuzz_all)
    assert (await rig.request("GET", "/healthz"))[0] == 200
