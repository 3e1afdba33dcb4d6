import json

import pytest

from tests.models.scripted import KEY, Hang, ask_task, call, calls_in, finished, give_model, run_once, set_target
from tests.support.rig import eventually, outcomes


@pytest.mark.parametrize("name", ["scripted", "claude", "gemini"])
async def test_each_provider_reads_commands_and_is_accounted_for(rig, model, hall, name):
    model.will(call("read_state", device=hall.id), set_target(hall, 16), "Lowered it.")
    run = await run_once(rig, await ask_task(rig, hall, model=name, prompt="Be frugal."))
    assert (run["status"], outcomes(run)) == ("succeeded", ["confirmed"]), run["error"]
    assert hall.received == [{"target_temperature": 16}]
    assert run["usage"] == {"model": name, "requests": 3, "input_tokens": 300, "output_tokens": 30, "tool_calls": 2}
    assert calls_in(run) == [("read_state", True), ("set_property", True)]
    assert all(text in json.dumps(model.requests[-1], ensure_ascii=False) for text in ("20°C", "Be frugal."))
    assert any(KEY in key for key in model.keys if key)

    model.will(429)
    run = await run_once(rig, {"id": run["task_id"]})
    assert (run["reason"], len(model.requests)) == ("model_rate_limited", 4)


async def test_each_run_starts_afresh_with_only_the_scope_and_its_tools(rig, model, hall):
    await rig.device("nursery")
    await give_model(rig, prompt="Mind the bills.")
    task = await ask_task(rig, hall)
    model.will(call("notify", text="first run's words"), "Told them.", call("read_state", device=hall.id))
    first = await run_once(rig, task)
    await run_once(rig, task)
    assert "first run's words" in first["result"]
    assert model.tools == ["read_state", "read_history", "set_property", "send_command", "remind", "notify"]
    sent = json.dumps(model.requests[-1])
    assert "Mind the bills." in sent
    assert "nursery" not in sent
    assert "set_mode" not in sent
    assert "first run" not in sent


async def test_history_gives_readings_and_outcomes_but_no_reminder_text(rig, model, hall):
    for temperature in (21, 23):
        await rig.advance(300)
        hall.report(current_temperature=temperature)
    task = await ask_task(rig, hall)
    model.will(call("remind", device=hall.id, text="a private matter") + set_target(hall, 17), "Done.")
    await run_once(rig, task)
    assert hall.received[0] == {"text": "a private matter"}
    model.will(call("read_history", device=hall.id, property="temperature") + call("read_history", device=hall.id))
    await run_once(rig, task)
    readings, commands = map(json.loads, model.results)
    assert [row[2:] for row in readings["rows"]] == [[20, 23]]
    assert [(one.get("value"), one["outcome"]) for one in commands["commands"]] == [
        (17, "confirmed"),
        (None, "acknowledged"),
    ]
    assert "private" not in model.results[1]


async def test_a_stale_reading_is_not_shown_as_a_value(rig, model, hall):
    await rig.call("PATCH", f"/devices/{hall.id}", {"stale_after_seconds": 10})
    await rig.advance(11)
    model.will(call("read_state", device=hall.id))
    await run_once(rig, await ask_task(rig, hall))
    assert "stale" in json.loads(model.results[0])["state"]["current_temperature"]["unknown"]


async def test_a_condition_in_code_decides_whether_the_model_is_asked(rig, model, hall):
    hot = {"test": "compare", "property": "temperature", "operator": ">", "value": 25}
    plan = {"steps": [{"step": "if", "condition": hot, "then": [{"step": "ask_agent", "prompt": "Why so hot?"}]}]}
    task = await ask_task(rig, hall, ask=None, plan=plan)
    assert ((await run_once(rig, task))["usage"], model.requests) == (None, [])
    hall.report(current_temperature=30)
    await rig.settle()
    model.will(call("notify", text="The sun."))
    assert (await run_once(rig, task))["status"] == "succeeded"


async def test_model_runs_queue_without_using_their_timeout_and_hold_up_no_plan(rig, model, hall):
    model.will(hang := Hang(call("notify", text="one")), "Done.", call("notify", text="two"))
    first, second = await ask_task(rig, hall), await ask_task(rig, hall, timeout_seconds=5)
    await rig.do("run", first)
    await model.asked(1)
    await rig.do("run", second)
    plain = await rig.task("In 10 seconds, set 21°C", hall)
    await rig.advance(20)
    statuses = [(await rig.runs(task))[0]["status"] for task in (first, second, plain)]
    assert statuses == ["running", "queued", "succeeded"]
    hang.released.set()
    assert (await finished(rig, second))["status"] == "succeeded"


async def test_a_scheduled_run_is_on_disk_before_it_asks_and_a_stop_cuts_it_off(rig, model, hall):
    model.will(Hang(set_target(hall, 16)))
    task = await ask_task(rig, hall, schedule={"kind": "interval", "seconds": 60})
    await rig.advance(60)
    await model.asked(1)
    assert [run["status"] for run in await rig.runs(task)] == ["running"]
    await rig.advance(60)
    await rig.restart()
    assert [run["reason"] for run in await rig.runs(task)] == ["interrupted", "overlap"]
    assert (len(model.requests), hall.commands) == (1, [])


async def test_a_large_scope_is_listed_in_pages(rig, model, hall):
    for number in range(50):
        rig.stage.device("thermostat", f"room{number}").status("online", mode="heat")
    await rig.settle()
    model.will(call("list_devices", offset=50))
    await run_once(rig, await ask_task(rig, *rig.stage.devices.values()))
    assert "room49" not in json.dumps(model.requests[0])
    assert [one["name"] for one in json.loads(model.results[0])["groups"][0]["devices"]] == ["room49"]


async def test_a_crash_fails_the_run_that_had_asked_and_keeps_the_queued_one(rig, model, hall):
    model.will(set_target(hall, 16), Hang(), call("notify", text="after the crash"))
    first, second = await ask_task(rig, hall), await ask_task(rig, hall)
    await rig.do("run", first)
    await model.asked(2)
    await rig.do("run", second)
    await rig.restart(crash=True)
    assert (await finished(rig, second))["status"] == "succeeded"
    (run,) = await rig.runs(first)
    assert (run["reason"], outcomes(run), run["usage"]["tool_calls"]) == ("interrupted", ["confirmed"], 1)
    assert len(hall.commands) == 1


async def test_waiting_for_an_offline_device_holds_no_place(rig, model, hall):
    hall.status("offline")
    task, other = await ask_task(rig, hall), await ask_task(rig)
    model.will(set_target(hall, 16), "Set it.", call("notify", text="hello"))
    await rig.do("run", task)
    assert (await run_once(rig, other))["status"] == "succeeded"
    assert (await rig.runs(task))[0]["waiting_for"] == "hall to come online"
    hall.status("online")
    assert outcomes(await finished(rig, task)) == ["confirmed"]


async def test_a_silent_device_fails_the_run_and_a_second_try_is_not_sent(rig, model, hall):
    hall.behaviour = "silent"
    reminder = call("remind", device=hall.id, text="Air the room")
    model.will(reminder, reminder, "Shown!")
    task = await ask_task(rig, hall, timeout_seconds=30)
    await rig.do("run", task)
    await eventually(lambda: hall.commands, 60)
    await rig.advance(15)
    await eventually(lambda: not rig.parts.scheduler.roster.by_task[1][0].working)
    await rig.advance(15)
    run = await finished(rig, task)
    assert (run["status"], outcomes(run), len(hall.commands)) == ("failed", ["unanswered"], 1)


async def test_an_agent_without_a_model_is_refused_and_one_that_loses_it_fails(rig, model, hall):
    task = await ask_task(rig, hall, model="claude")
    assert "choose scripted" in await rig.refusal("PATCH", f"/tasks/{task['id']}", {"model": "other"})
    assert "choose scripted" in await rig.refusal("PUT", "/agents/default", {"model": "http://127.0.0.1:1"})
    await rig.call("PUT", "/agents/default", {})
    assert "[models.NAME]" in await rig.refusal("POST", "/tasks", {"ask": "Decide", "when": "in 5 minutes"})
    assert ((await run_once(rig, task))["reason"], model.requests) == ("no_model", [])


async def test_a_key_in_the_environment_is_not_sent_to_a_keyless_server(rig, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-somewhere-else")
    await run_once(rig, await ask_task(rig, model="keyless"))
    assert [key for key in model.keys if key] == ["Bearer none"]
