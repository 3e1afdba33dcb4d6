"""Against the OpenAI-compatible server at TEST_MODEL_URL. These hold however well or badly the model judges."""

import os

import pytest

from tests.models.scripted import ask_task, calls_in, finished, give_model
from tests.support.rig import Rig, eventually, outcomes

URL = os.environ.get("TEST_MODEL_URL")
MODEL = {"model": os.environ.get("TEST_MODEL_NAME", "local"), "base_url": URL, "temperature": 0}

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.timeout(600),
    pytest.mark.skipif(not URL, reason="set TEST_MODEL_URL to an OpenAI-compatible server; see docs/models.md"),
]

SENTENCE = "Each morning as the clock strikes seven, get the room up to a toasty 23"

# Spelt out, since a very small model makes up tools when it is left to choose.
CALL = """Call the tool set_property, exactly like this:
<tool_call>
{"name": "set_property", "arguments": {"device": "thermostat:hall", "property": "target_temperature", "value": 19}}
</tool_call>"""


@pytest.fixture
async def rig(tmp_path, broker):
    models = {"real": MODEL | {"timeout_seconds": 280, "max_output_tokens": 200}}
    models["terse"] = models["real"] | {"max_output_tokens": 16}
    async with Rig(tmp_path, broker, models=models) as started:
        await give_model(started, model="real", max_steps=2)
        yield started


async def test_a_tool_call_reaches_the_device_and_the_record_matches(rig):
    hall = await rig.device()
    task = await ask_task(rig, hall, ask=CALL)
    await rig.do("run", task)
    await eventually(lambda: not rig.parts.scheduler.roster.by_task, 580)
    run = await finished(rig, task)
    print(run["status"], run["reason"], run["error"], run["usage"], run["result"], run["transcript"], sep="\n")
    assert ("set_property", True) in calls_in(run)
    assert outcomes(run) == ["confirmed"] * len(hall.commands) != []
    assert run["usage"]["requests"] >= 2
    assert rig.service.budget.used("default") == run["usage"]["input_tokens"] + run["usage"]["output_tokens"]


async def test_the_answer_has_the_plans_shape_and_is_saved_as_shown_or_refused(rig):
    hall = await rig.device()
    body = {"text": SENTENCE, "devices": [hall.id]}
    status, preview = await rig.request("POST", "/preview", body)
    print(preview)
    if status == 200:
        task = await rig.call("POST", "/tasks", {"schedule": {"kind": "manual"}} | preview["confirm"])
        assert (preview["compiled_by"], task["plan"]) == ("real", preview["plan"])
    else:
        assert preview["detail"].startswith(("The model asks", "The model's reading"))
    assert hall.commands == []


async def test_the_server_obeys_the_output_limit(rig):
    hall = await rig.device()
    body = {"text": SENTENCE, "devices": [hall.id], "model": "terse"}
    assert "max_output_tokens" in await rig.refusal("POST", "/preview", body, status=503)
