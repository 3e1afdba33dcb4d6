"""A sentence outside the grammar, when the agent has a model."""

import pytest

from tests.chat.talk import talk, tasks
from tests.models.scripted import ScriptedModel, give_model
from tests.support.rig import Rig

SENTENCE = "Make the place toasty as the rooster crows"


def compiled(when):
    step = {"step": "set", "property": "target_temperature", "value": 23}
    return {"when": when, "instruction": "Make the place toasty", "devices": [], "question": None, "steps": [step]}


@pytest.fixture
async def scripted(tmp_path, broker):
    async with (
        ScriptedModel() as model,
        Rig(tmp_path, broker, models={"scripted": {"model": "m", "base_url": model.url}}) as rig,
    ):
        await give_model(rig)
        yield rig, model


async def test_a_compiled_plan_is_shown_and_saved_only_after_a_yes(scripted):
    rig, model = scripted
    hall = await rig.device()
    chat = await talk(rig, hall)
    model.will(compiled("every day at 6 AM"), compiled(None))
    proposal = await chat.send(SENTENCE)
    assert "23" in proposal["reply"] and proposal["choices"] == ["yes", "no"]
    assert await tasks(rig) == []
    await chat.say("yes")
    await chat.say("yes")
    (task,) = await tasks(rig)
    assert (task["schedule"]["expression"], task["conversation_id"], len(model.requests)) == ("0 6 * * *", chat.id, 1)

    assert "Do it now?" in await chat.say("Make the place toasty, would you kindly")
    assert hall.commands == []
    await chat.say("ok")
    assert hall.received == [{"target_temperature": 23}]


async def test_a_model_that_is_down_is_a_reply(scripted):
    rig, model = scripted
    model.will(401)
    answer = await (await talk(rig, await rig.device())).send(SENTENCE)
    assert "model" in answer["reply"] and (answer["choices"], await tasks(rig)) == ([], [])
