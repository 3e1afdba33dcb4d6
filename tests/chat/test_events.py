"""GET /events."""

import asyncio

from gateway.service.chat import events
from tests.chat.talk import agent_token, listening, talk
from tests.support.rig import eventually


async def test_tasks_runs_devices_and_messages_are_announced(rig):
    hall = await rig.device()
    chat = await talk(rig, hall)
    async with listening(rig) as stream:
        await chat.say("In 1 minute, switch to eco mode")
        assert (await stream.until("task"))["status"] == "scheduled"
        await rig.advance(60)
        await stream.until("message", role="result")
        await rig.call("DELETE", "/tasks/timer-001")
        await stream.until("task", id="timer-001", deleted=True)

    latest = dict(stream.events)
    assert (latest["run"]["status"], latest["device"]["state"]["mode"]) == ("succeeded", "eco")


async def test_a_stream_keeps_to_its_token_and_ends_with_it(rig):
    hall, vault = await rig.device(), await rig.device("vault")
    token = await agent_token(rig, "guest", hall)
    async with listening(rig, token=token["token"]) as stream:
        await (await talk(rig, vault)).say("Switch to eco mode")
        await rig.call("DELETE", "/tasks/timer-001")
        await (await talk(rig, hall, token=token["token"])).say("Switch to cool mode")
        await stream.until("message", role="assistant")
        await rig.call("DELETE", f"/tokens/{token['id']}")
        while await stream.next():
            pass

    assert {name for name, _ in stream.events} == {"ready", "task", "run", "device", "message"}
    assert not any(word in str(stream.events) for word in ("vault", "timer-001", "chat-001"))
    await rig.refusal("GET", "/events", status=401, token=None)
    assert "kinds" in await rig.refusal("GET", "/events?kinds=weather")


async def test_a_burst_becomes_a_few_resyncs(rig):
    hall = await rig.device()
    item = {"text": "In 1 minute, tell me the temperature", "devices": [hall.id]}
    await rig.call("POST", "/tasks/batch", {"items": [item] * 1000})
    async with listening(rig) as stream:
        await rig.advance(60)
        hall.report(current_temperature=25)
        await stream.until("device")

    assert len(stream.events) < 250
    assert any(name == "resync" and "run" in data["kinds"] for name, data in stream.events)


def test_a_consumer_that_stops_reading_is_told_to_resync_and_holds_little():
    stream = events.Stream(events.Interest(None, events.KINDS, None))
    for _ in range(100):
        stream.put(b"x" * 100_000)
    unread = stream.take()
    assert unread.startswith(b"event: resync") and len(unread) <= events.MAX_UNREAD_BYTES + 100_000


async def test_a_consumer_that_never_reads_is_dropped(rig, monkeypatch):
    monkeypatch.setattr("gateway.api.routes.events.STALLED_AFTER_SECONDS", 0.05)
    watchers = rig.parts.hub.watchers
    before = len(watchers)
    async with listening(rig), asyncio.timeout(20):
        (stream,) = rig.service.chat.events._streams
        while len(watchers) > before:
            stream.put(b": " + b"x" * 500_000 + b"\n\n")
            await asyncio.sleep(0.001)
    assert (await rig.request("GET", "/healthz"))[0] == 200


async def test_nothing_listens_without_a_subscriber(rig):
    lists = (rig.parts.hub.watchers, rig.parts.scheduler.recorder.listeners, rig.service.tasks.listeners)
    before = [list(listeners) for listeners in lists]
    assert not any("gateway.service.chat" in listener.__module__ for listeners in lists for listener in listeners)
    async with listening(rig):
        assert all(now != then for now, then in zip(lists, before, strict=True))
    await eventually(lambda: list(lists) == before)
