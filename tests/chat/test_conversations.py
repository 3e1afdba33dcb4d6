"""Results, bounds, and who may see a conversation."""

from gateway.store import conversations
from tests.chat.talk import agent_token, talk, tasks
from tests.support.rig import outcomes


async def test_a_reminder_with_no_device_lands_in_the_conversation(rig):
    chat = await talk(rig)
    await chat.say("In 2 minutes, remind me to take the bread out")
    await rig.advance(120)
    (message,) = await chat.messages("reminder", "result")
    assert (message["role"], message["text"]) == ("reminder", "Reminder: take the bread out")
    assert (message["task_ids"], message["run_id"]) == (["timer-001"], "run-001")


async def test_a_result_survives_a_crash_before_its_message_and_is_told_once(rig, monkeypatch):
    chat = await talk(rig)
    await chat.say("In 2 minutes, remind me to call")
    with monkeypatch.context() as patch:
        patch.setattr(conversations, "has_untold", lambda *_: False)
        await rig.advance(120)
        assert await chat.told() == []
        await rig.crash()
    await rig.start()
    assert await chat.told() == ["Reminder: call"]
    await rig.restart(crash=True)
    assert await chat.told() == ["Reminder: call"]


async def test_a_check_speaks_only_when_it_did_something(rig):
    hall = await rig.device()
    chat = await talk(rig, hall)
    await chat.say("Every minute, if the temperature is above 30°C, set 24°C")
    await rig.advance(120)
    hall.report(current_temperature=31)
    await rig.advance(180)
    runs = await rig.runs({"id": "timer-001"})
    acted = [run["id"] for run in runs if "confirmed" in outcomes(run)]
    assert [message["run_id"] for message in await chat.messages("result")] == acted
    assert len(runs) == 5 and acted[0] == "run-003"


async def test_results_are_bounded_and_push_out_nothing_that_was_said(rig, monkeypatch):
    monkeypatch.setattr(conversations, "KEPT_PER_ROLE", 3)
    chat = await talk(rig)
    await chat.say("Every minute, remind me to stretch")
    await rig.advance(300)
    assert [message["run_id"] for message in await chat.messages()] == [None, None, "run-003", "run-004", "run-005"]

    newest = await rig.call("GET", f"{chat.path}/messages?limit=4")
    rest = await rig.call("GET", f"{chat.path}/messages?cursor={newest['next_cursor']}")
    assert newest["items"] + rest["items"] == (await chat.messages())[::-1]


async def test_a_task_outlives_its_conversation(rig):
    hall = await rig.device()
    chat = await talk(rig, hall)
    await chat.say("In 1 minute, switch to eco mode")
    await rig.call("DELETE", chat.path)
    later = await talk(rig)
    await rig.advance(60)

    assert hall.received == [{"mode": "eco"}]
    assert (await tasks(rig))[0]["conversation_id"] == chat.id != later.id
    assert await later.messages() == []
    await rig.refusal("GET", f"{chat.path}/messages", status=404)


async def test_an_agent_has_only_its_own_conversations_tasks_and_devices(rig):
    hall, vault = await rig.device(), await rig.device("vault")
    await rig.task("Every day at 9 AM, set 21°C", vault, name="Secret")
    token = (await agent_token(rig, "guest", hall))["token"]
    admins, guests = await talk(rig, agent="guest"), await talk(rig, token=token)

    assert [one["id"] for one in (await rig.call("GET", "/conversations", token=token))["items"]] == [guests.id]
    for method, body in (("GET", None), ("POST", {"text": "help"})):
        await rig.refusal(method, f"{admins.path}/messages", body, 404, token=token)
    await rig.refusal("POST", f"{guests.path}/messages", {"text": "status", "devices": [vault.id]}, token=token)
    for text in (
        "list my tasks",
        "pause timer-001",
        "/schedule cancel Secret",
        "/devices",
        "status",
        "set vault to 30°C",
    ):
        assert "Secret" not in await guests.say(text)
    # An admin who speaks here must not leave anything for the agent to read.
    assert (await rig.call("POST", f"{guests.path}/messages", {"text": "list my tasks"}))["task_ids"] == []
    assert ([task["status"] for task in await tasks(rig)], vault.commands) == (["scheduled"], [])


async def test_a_read_only_token_reads_and_cannot_speak(rig):
    chat = await talk(rig)
    token = (await rig.call("POST", "/tokens", {"name": "wall", "kind": "read_only"}))["token"]
    await rig.call("GET", f"{chat.path}/messages", token=token)
    await rig.refusal("POST", f"{chat.path}/messages", {"text": "help"}, 403, token=token)


async def test_starting_with_no_body_with_a_message_or_with_a_key(rig):
    assert (await rig.call("POST", "/conversations"))["id"] == "chat-001"
    body = {"text": "In 5 minutes, remind me to go", "key": "once"}
    first, again = [await rig.call("POST", "/conversations", body) for _ in range(2)]
    assert first == again and first["task_ids"] == ["timer-001"]
    assert len(await tasks(rig)) == 1
