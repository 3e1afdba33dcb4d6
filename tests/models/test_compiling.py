import pytest

from tests.models.scripted import ask_task, give_model
from tests.support.rig import outcomes

SENTENCE = "Make the place toasty as the rooster crows"
WARM = {"step": "set", "property": "target_temperature", "value": 23}


def compiled(*steps, **fields):
    usual = {"when": "every day at 9 AM", "instruction": "Make the place toasty", "devices": [], "question": None}
    return usual | {"steps": steps} | fields


def about(device, **fields):
    return {"text": SENTENCE, "devices": [device.id], **fields}


@pytest.mark.parametrize("name", ["scripted", "claude", "gemini"])
async def test_a_sentence_is_compiled_once_confirmed_and_then_runs_without_the_model(rig, model, hall, name):
    cold = {"property": "temperature", "operator": "<", "value": 22}
    model.will(compiled({"step": "if", "conditions": [cold], "then": [WARM]}))
    body = about(hall, model=name, name="Toasty")
    assert "preview it" in await rig.refusal("POST", "/tasks", body)
    assert model.requests == []
    preview = await rig.call("POST", "/preview", body)
    assert await rig.call("POST", "/preview", body) == preview
    assert (preview["compiled_by"], preview["next"][0]) == (name, "2027-01-04T09:00:00+00:00")
    assert preview["writes"] == [{"device": hall.id, "property": "target_temperature", "value": 23}]
    assert (await rig.call("GET", "/tasks"))["items"] == []

    task = await rig.call("POST", "/tasks", preview["confirm"])
    assert (task["name"], task["instruction"]) == ("Toasty", "Make the place toasty")
    assert all(task[field] == preview[field] for field in ("plan", "summary", "schedule", "timezone"))
    await rig.jump_to("2027-01-04T08:59:59+00:00")
    hall.report(current_temperature=20)
    await rig.advance(1)
    (run,) = await rig.runs(task)
    assert (outcomes(run), run["usage"], len(model.requests)) == (["confirmed"], None, 1)
    assert rig.service.budget.used("default") == 110


async def test_code_reads_the_timing_where_it_can_and_judgement_becomes_an_ask(rig, model, hall):
    model.will(compiled({"step": "ask_agent", "prompt": "Keep it snug"}, devices=[hall.id]))
    preview = await rig.call("POST", "/preview", {"text": "Every 10 minutes, keep it snug"})
    task = await rig.call("POST", "/tasks", preview["confirm"])
    assert (task["schedule"]["seconds"], task["scope"]["devices"]) == (600, [hall.id])
    assert task["summary"] == "Ask the agent: “Keep it snug”."


async def test_the_model_is_not_asked_when_it_is_not_needed_or_allowed(rig, model, hall):
    reader = (await rig.call("POST", "/tokens", {"name": "r", "kind": "read_only"}))["token"]
    preview = await rig.call("POST", "/preview", about(hall, text="In 5 minutes, set 21°C"))
    assert (preview["compiled_by"], preview["confirm"]) == (None, None)
    await rig.refusal("POST", "/preview", about(hall, text="In 5 minutes, set 80°C"))
    await rig.refusal("POST", "/preview", about(hall, use_model=False))
    await rig.refusal("POST", "/preview", about(hall), token=reader)
    await give_model(rig, max_tokens_per_day=0)
    assert "max_tokens_per_day" in await rig.refusal("POST", "/preview", about(hall), status=503)
    assert model.requests == []


async def test_what_the_model_makes_is_checked_like_any_plan(rig, model, hall):
    nursery = await rig.device("nursery")
    await give_model(rig, "narrow", devices=[hall.id], capabilities=["target_temperature"])
    for answer, complaint in (
        (compiled(WARM | {"value": 80}), "range"),
        (compiled(WARM | {"devices": [nursery.id]}), "outside the task's scope"),
        (compiled({"step": "set", "property": "mode", "value": "off"}), "outside the task's scope"),
        (compiled(WARM, when="whenever it suits"), "cannot be used"),
        (compiled(WARM, instruction=" "), "not a valid one"),
        (compiled({"step": "python", "code": "1"}), "more simply"),
        (compiled(question="How warm is toasty?"), "How warm is toasty?"),
        ("Sure!", "more simply"),
    ):
        model.will(answer)
        assert complaint in await rig.refusal("POST", "/preview", about(hall, agent="narrow"))
    model.will(compiled(WARM, devices=[nursery.id]), 500)
    await rig.refusal("POST", "/preview", {"text": SENTENCE, "agent": "narrow"})
    assert "nursery" not in str(model.requests)
    assert "out of service" in await rig.refusal("POST", "/preview", about(hall), status=503)


async def test_an_explicit_plan_is_bounded_and_an_edit_stays_in_scope(rig, hall):
    nursery = await rig.device("nursery")
    deep = {"test": "compare", "property": "temperature", "operator": "<", "value": 22}
    for _ in range(30):
        deep = {"test": "not", "condition": deep}
    task = await ask_task(rig, ask=None, plan={"steps": [WARM | {"devices": [hall.id]}]})
    path = f"/tasks/{task['id']}"
    assert task["scope"]["devices"] == [hall.id]
    for steps, complaint in (
        ([WARM] * 101, "limit is 100"),
        ([{"step": "if", "condition": deep, "then": [WARM]}], "levels deep"),
        ([WARM | {"value": 1e30}], "15 digits"),
        ([{"step": "notify", "text": "\x1b[2J"}], "control character"),
        ([{"step": "ask_agent", "prompt": "Decide"}, WARM], "last step"),
        ([WARM | {"devices": [nursery.id]}], "outside the task's scope"),
    ):
        assert complaint in await rig.refusal("PATCH", path, {"plan": {"steps": steps}})
    changed = await rig.call("PATCH", path, {"ask": "Keep it snug", "managed": True})
    assert (changed["instruction"], changed["managed"], changed["scope"]) == ("Keep it snug", True, task["scope"])
