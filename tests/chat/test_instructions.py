"""Creating, acting now, asking about state, and answering questions."""

import pytest

from tests.chat.talk import talk, tasks


async def test_a_sentence_becomes_a_task_that_links_back(rig):
    chat = await talk(rig, await rig.device())
    answer = await chat.send("Every day at 9 AM, set the target temperature to 21°C")

    (task,) = await tasks(rig)
    assert (answer["task_ids"], task["conversation_id"]) == (["timer-001"], chat.id)
    assert task["summary"] in answer["reply"]
    assert "Mon 4 Jan 2027 09:00; Tue 5 Jan 2027 09:00; Wed 6 Jan 2027 09:00 (UTC)" in answer["reply"]


async def test_acting_now_is_a_run_and_its_outcome_is_told_once(rig):
    hall = await rig.device()
    chat = await talk(rig, hall)
    reply = await chat.say("Set the target temperature to 22°C")

    (task,) = await tasks(rig)
    (run,) = await rig.runs(task)
    assert hall.received == [{"target_temperature": 22}]
    assert (task["status"], run["status"]) == ("completed", "succeeded")
    assert "confirmed" in reply or "acknowledged" in reply
    assert await chat.told() == []


async def test_a_refusal_by_the_device_is_not_called_done(rig):
    hall = await rig.device()
    hall.behaviour = "refuse"
    reply = await (await talk(rig, hall)).say("Set the target temperature to 22°C")
    assert "Failed" in reply and "rejected" in reply


async def test_acting_now_on_an_offline_device_says_so_and_tells_the_result_later(rig):
    hall = await rig.device()
    hall.status("offline")
    await rig.settle()
    chat = await talk(rig, hall)
    assert "waiting for hall to come online" in await chat.say("Switch to eco mode")

    hall.status("online")
    await rig.settle()
    (result,) = await chat.told()
    assert "mode to eco" in result


async def test_now_does_not_mean_hours_later(rig):
    hall = await rig.device()
    hall.status("offline")
    await rig.settle()
    chat = await talk(rig, hall)
    await chat.say("Switch to eco mode")
    await rig.restart(at="2027-01-04T12:00:00+00:00", crash=True)
    hall.status("online")
    await rig.advance(10)

    assert hall.commands == []
    assert "Not run" in (await chat.told())[0]


@pytest.mark.parametrize(
    "question", ["What is the temperature?", "status", "how is the hall?", "/status hall", "hall的状态"]
)
async def test_a_question_about_state_makes_no_task(rig, question):
    chat = await talk(rig, await rig.device(current_temperature=19.5))
    assert "19.5" in await chat.say(question)
    assert await tasks(rig) == []


async def test_state_is_found_by_part_of_a_name_and_shows_its_age(rig):
    await rig.device("desk lamp", "switch", power=True)
    chat = await talk(rig)
    assert "power is on" in await chat.say("Is the lamp on?")
    await rig.jump_to("2027-01-04T11:00:00+00:00")
    assert "stale, 3 h ago" in await chat.say("Is the lamp on?")


@pytest.mark.parametrize(
    ("sentence", "replies", "expression"),
    [
        ("Every day at 7, set 21°C", ["pm"], "0 19 * * *"),
        ("Every day at 7, set 21°C", ["the first one"], "0 7 * * *"),
        ("Every day at 7, set 21°C", ["7:30 pm"], "30 19 * * *"),
        ("Every day at 7, set 21°C", ["2", "19:00"], "0 19 * * *"),
        ("Every day, set 21°C", ["9 am"], "0 9 * * *"),
        ("Every day, set 21°C", ["at 6", "in the evening"], "0 18 * * *"),
        ("Every day at 9 AM", ["set 21°C"], "0 9 * * *"),
        ("/schedule add set 21°C", ["every day at 9 AM"], "0 9 * * *"),
        ("每天7点把温度设为21度", ["晚上"], "0 19 * * *"),
    ],
)
async def test_a_question_is_answered_in_the_next_message(rig, sentence, replies, expression):
    hall = await rig.device()
    chat = await talk(rig, hall)
    for text in (sentence, *replies):
        assert await tasks(rig) == []
        await chat.say(text)

    (task,) = await tasks(rig)
    assert (task["schedule"]["expression"], task["plan"]["steps"][0]["value"]) == (expression, 21)
    assert hall.commands == []


async def test_a_device_and_then_a_time_can_be_asked_for_across_a_restart(rig):
    await rig.device()
    bedroom = await rig.device("bedroom")
    chat = await talk(rig)
    assert (await chat.send("Every day at 7, set the thermostat to 21°C"))["choices"] == ["07:00", "19:00"]
    await chat.say("am")
    await rig.restart()
    await chat.say("the bedroom")

    (task,) = await tasks(rig)
    assert (task["scope"]["devices"], task["schedule"]["expression"]) == ([bedroom.id], "0 7 * * *")


async def test_an_answer_that_is_also_an_instruction_is_not_done_at_once(rig):
    hall = await rig.device()
    chat = await talk(rig, hall)
    assert "how much" in await chat.say("Tomorrow at 9 PM, make it warmer")
    answer = await chat.send("2 degrees warmer")
    await chat.say(answer["choices"][0])
    (task,) = await tasks(rig)
    assert (task["next_run_at"], hall.commands) == ("2027-01-05T21:00:00+00:00", [])


async def test_a_question_can_be_dropped_replaced_or_outlived(rig):
    chat = await talk(rig, await rig.device())
    await chat.say("Every day at 7, set 21°C")
    await chat.say("never mind")
    await chat.say("pm")
    await chat.say("Every day at 7, set 21°C")
    await rig.jump_to("2027-01-04T09:00:00+00:00")
    await chat.say("pm")
    assert await tasks(rig) == []

    await chat.say("Every day at 7, set 21°C")
    await chat.say("In 10 minutes, switch to eco mode")
    assert [task["plan"]["steps"][0]["value"] for task in await tasks(rig)] == ["eco"]


@pytest.mark.parametrize("text", ["Flibber the wug", "Set the target temperature to 90°C", "yes", "/nonsense", "…"])
async def test_what_cannot_be_done_is_a_reply_and_does_nothing(rig, text):
    hall = await rig.device()
    answer = await (await talk(rig, hall)).send(text)
    assert answer["reply"] and answer["task_ids"] == []
    assert (await tasks(rig), hall.commands) == ([], [])


async def test_a_message_with_a_key_is_done_once(rig):
    hall = await rig.device()
    chat = await talk(rig, hall)
    first = await chat.send("Raise the target temperature by 1 degree", key="a")
    await rig.restart()
    assert await chat.send("Raise the target temperature by 1 degree", key="a") == first
    assert hall.received == [{"target_temperature": 19}]
    assert "another text" in await rig.refusal("POST", f"{chat.path}/messages", {"text": "status", "key": "a"}, 409)


async def test_local_time_makes_a_task_for_each_zone(rig):
    devices = [await rig.device(name) for name in ("east", "west")]
    for device, zone in zip(devices, ("Asia/Tokyo", "Europe/Paris"), strict=True):
        await rig.call("PATCH", f"/devices/{device.id}", {"timezone": zone})
    answer = await (await talk(rig, *devices)).send("Every day at 7 AM local time, set 21°C")
    assert len(answer["task_ids"]) == 2
    assert {task["timezone"] for task in await tasks(rig)} == {"Asia/Tokyo", "Europe/Paris"}


async def test_a_reminder_without_a_time_asks_for_one(rig):
    chat = await talk(rig)
    assert "When" in await chat.say("Remind me to water the plants")
    await chat.say("in 10 minutes")
    (task,) = await tasks(rig)
    assert (task["plan"]["steps"][0]["text"], task["next_run_at"]) == ("water the plants", "2027-01-04T08:10:00+00:00")


async def test_a_new_request_with_its_own_question_is_not_joined_to_the_open_one(rig):
    chat = await talk(rig, await rig.device())
    await chat.say("Every day, switch to eco mode")
    await chat.say("Tomorrow at 7, set 21°C")
    await chat.say("pm")
    (task,) = await tasks(rig)
    assert (task["schedule"]["kind"], len(task["plan"]["steps"])) == ("once", 1)
