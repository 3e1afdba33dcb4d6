"""Listing, pausing, resuming, cancelling and changing tasks by id or name."""

import pytest

from gateway.language.management.requests import By, Verb, readings
from tests.chat.talk import talk, tasks


@pytest.mark.parametrize(
    ("text", "verb", "words"),
    [
        ("Could you please pause timer-7?", Verb.PAUSE, ("timer-007",)),
        ("cancel timer-001, timer-002 and task 3", Verb.CANCEL, ("timer-001", "timer-002", "timer-003")),
        ("When does timer-012 run next?", Verb.SHOW, ("timer-012",)),
        ("/schedule resume timer-001", Verb.RESUME, ("timer-001",)),
        ("why did timer-001 fail", Verb.HISTORY, ("timer-001",)),
        ("请把timer-001暂停一下。", Verb.PAUSE, ("timer-001",)),
        ("取消任务2", Verb.CANCEL, ("timer-002",)),
    ],
)
def test_requests_by_id(text, verb, words):
    request = next(readings(text))
    assert (request.verb, request.tasks.by, request.tasks.words) == (verb, By.ID, words)


@pytest.mark.parametrize(
    "text",
    ["Remind me to cancel timer-001", "Don't cancel timer-001", "Tomorrow pause timer-001", "Set a reminder to call"],
)
def test_other_sentences_are_not_requests(text):
    assert list(readings(text)) == []


@pytest.fixture
async def chat(rig):
    hall = await rig.device()
    await rig.task("Every weekday at 9 AM, switch to eco mode", hall, name="Morning eco")
    await rig.task("Every day at 10 PM, if the temperature is above 20°C, set 17°C", hall, name="Night")
    started = await talk(rig, hall)
    yield started
    assert hall.commands == []


async def statuses(rig):
    return [task["status"] for task in await tasks(rig)]


@pytest.mark.parametrize("text", ["/schedule list", "What tasks do I have?", "列出所有任务"])
async def test_listing(chat, text):
    answer = await chat.send(text)
    assert answer["task_ids"] == ["timer-001", "timer-002"]
    assert "timer-001 (Morning eco)" in answer["reply"]


async def test_pause_resume_and_cancel_by_id_name_and_it(rig, chat):
    await chat.say("Pause the morning task")
    assert await statuses(rig) == ["paused", "scheduled"]
    assert "Mon 4 Jan 2027 09:00" in await chat.say("resume it")
    await chat.say("Cancel Night")
    assert await statuses(rig) == ["scheduled", "cancelled"]
    assert "read-only" in await chat.say("/schedule pause timer-002")
    assert "nothing was changed" in await chat.say("pause timer-001 on Mondays")
    assert "no task timer-009" in await chat.say("pause timer-001 and timer-009")
    assert await statuses(rig) == ["scheduled", "cancelled"]


async def test_what_cannot_be_undone_is_confirmed_unless_it_was_named_exactly(rig, chat):
    await chat.say("cancel the eco task")
    await chat.say("no")
    await chat.say("delete timer-002")
    await chat.say("list my tasks")
    await chat.say("yes")
    assert await statuses(rig) == ["scheduled", "scheduled"]

    await chat.say("cancel all tasks")
    await rig.task("In 5 minutes, set 20°C", rig.stage.device("thermostat", "hall"))
    await chat.say("yes")
    assert await statuses(rig) == ["cancelled", "cancelled", "scheduled"]


@pytest.mark.parametrize("answer", ["2", "night", "timer-002", "the second one"])
async def test_an_unclear_task_is_asked_for(rig, chat, answer):
    assert len((await chat.send("pause the hall task"))["choices"]) == 2
    await chat.say(answer)
    assert await statuses(rig) == ["scheduled", "paused"]


@pytest.mark.parametrize(
    ("texts", "expression", "zone"),
    [
        (
            ["Change timer-001 to run every day at 10 AM in Asia/Shanghai. Keep everything else unchanged."],
            "0 10 * * *",
            "Asia/Shanghai",
        ),
        (["把timer-001改为每天上午10点执行，其他保持不变。"], "0 10 * * *", "UTC"),
        (["move Morning eco to 7:30 am"], "30 7 * * 1-5", "UTC"),
        (["change timer-001 to 8", "pm"], "0 20 * * 1-5", "UTC"),
        (["change timer-001 to every Sunday"], "0 9 * * 0", "UTC"),
        (["set timer-001 to Tokyo time"], "0 9 * * 1-5", "Asia/Tokyo"),
        (["change the time zone of timer-001 to Europe/Berlin"], "0 9 * * 1-5", "Europe/Berlin"),
        (["show timer-001", "change it to 8 am"], "0 8 * * 1-5", "UTC"),
        (["/schedule change timer-001 15 6 * * 6"], "15 6 * * 6", "UTC"),
    ],
)
async def test_a_change_of_timing_keeps_everything_else(rig, chat, texts, expression, zone):
    before = (await tasks(rig))[0]
    for text in texts:
        reply = await chat.say(text)
    after = (await tasks(rig))[0]

    assert (after["schedule"]["expression"], after["timezone"]) == (expression, zone)
    assert all(after[name] == before[name] for name in ("name", "instruction", "plan", "scope", "status"))
    assert "Next runs" in reply


async def test_a_change_that_would_lose_something_is_confirmed_first(rig, chat):
    before = await tasks(rig)
    assert "stop repeating" in await chat.say("change timer-001 to tomorrow at 8 am")
    assert "whole instruction" in await chat.say("change timer-002 to set 16°C")
    assert await tasks(rig) == before
    await chat.say("yes")
    after = (await tasks(rig))[1]
    assert (after["plan"]["steps"][0]["value"], after["schedule"]) == (16, before[1]["schedule"])


async def test_words_that_fit_a_task_and_a_device_are_asked_about(rig, chat):
    await chat.say("show timer-001")
    assert len((await chat.send("change it to 22°C"))["choices"]) == 2
    await chat.say("the task")
    assert (await tasks(rig))[0]["plan"]["steps"][0]["value"] == 22


async def test_a_command_for_a_device_is_not_taken_for_a_task_that_mentions_it(rig):
    lamp = await rig.device("lamp", "switch", power=True)
    await rig.task("Every day at 9 PM, turn on the lamp", lamp)
    await (await talk(rig)).say("Turn off the lamp")
    assert (lamp.received, await statuses(rig)) == ([{"power": False}], ["scheduled", "completed"])


async def test_run_now_and_history(rig):
    hall = await rig.device()
    await rig.task("Every day at 9 PM, switch to eco mode", hall)
    chat = await talk(rig)
    assert "mode to eco" in await chat.say("run timer-001 now")
    assert "succeeded" in await chat.say("/schedule history timer-001")
    assert hall.received == [{"mode": "eco"}]


async def test_an_approval_is_announced_and_answered(rig):
    hall = await rig.device()
    await rig.call("PUT", "/agents/careful", {"needs_approval": ["mode"]})
    chat = await talk(rig, hall, agent="careful")
    assert "waiting for approval" in await chat.say("Switch to eco mode")
    (notice,) = await chat.messages("approval")
    assert hall.commands == []

    assert "Approved" in await chat.say(notice["choices"][0])
    assert hall.received == [{"mode": "eco"}]
    assert "mode to eco" in (await chat.told())[0]


@pytest.mark.parametrize(
    ("timing", "change", "kept"),
    [
        ("Every 10 minutes until the temperature is above 25", "every 20 minutes", "until"),
        ("Every weekday at 7 AM except on December 24", "every weekday at 8 AM", "except_dates"),
        ("Every weekday at 7 AM except public holidays in Germany", "every 2 hours", "except_holidays"),
    ],
)
async def test_a_new_rhythm_keeps_the_end_condition_and_the_days_off(rig, timing, change, kept):
    hall = await rig.device()
    before = await rig.task(f"{timing}, raise the target temperature by 1 degree", hall)
    assert "Changed" in await (await talk(rig)).say(f"Change timer-001 to {change}. Keep everything else unchanged.")
    assert (await rig.current(before))["schedule"].get(kept) == before["schedule"][kept]


@pytest.mark.parametrize("change", ["every day at 8 AM", "8 AM", "every day at 8 AM, set 22°C"])
async def test_a_change_does_not_drop_the_words_about_failure(rig, change):
    task = await rig.task("Every day at 7 AM, set 21°C", await rig.device())
    await (await talk(rig)).say(f"Change timer-001 to {change}, retry if it fails")
    after = await rig.current(task)
    assert (after["schedule"]["expression"], after["on_failure"]) == ("0 8 * * *", "retry")


@pytest.mark.parametrize("change", ["every day at 8 AM local time", "8 AM local time"])
async def test_a_change_to_local_time_is_not_taken_for_the_old_zone(rig, change):
    hall = await rig.device()
    await rig.call("PATCH", f"/devices/{hall.id}", {"timezone": "Asia/Tokyo"})
    task = await rig.task("Every day at 7 AM, set 21°C", hall)
    assert "name a zone" in await (await talk(rig)).say(f"Change timer-001 to {change}")
    assert (await rig.current(task))["schedule"] == task["schedule"]


@pytest.mark.parametrize("proviso", ["if the temperature is below 18", "for 2 hours"])
async def test_losing_a_condition_or_an_ending_is_confirmed_first(rig, proviso):
    await rig.task(f"Every day at 7 AM, set 21°C {proviso}", await rig.device())
    assert "whole instruction" in await (await talk(rig)).say("Change timer-001 to set 22°C and switch to eco mode")
