"""The MCP server, through the SDK's client."""

import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from gateway.cli.client import Client as Api
from gateway.mcp.server import make_server
from tests.chat.talk import agent_token, talk, tasks
from tests.models.scripted import ScriptedModel, give_model, set_target
from tests.support.mosquitto import free_port
from tests.support.process import GATEWAY
from tests.support.rig import TOKEN, Rig, eventually


class Tools:
    def __init__(self, client):
        self.client = client

    async def use(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@asynccontextmanager
async def connected(rig, token=TOKEN, conversation=None):
    async with Client(make_server(lambda: Api(rig.gateway.url, token), conversation)) as client:
        yield Tools(client)


@pytest.fixture
async def scripted(tmp_path, broker):
    async with (
        ScriptedModel() as model,
        Rig(tmp_path, broker, models={"scripted": {"model": "m", "base_url": model.url}}) as rig,
    ):
        await give_model(rig)
        yield rig, model


async def test_a_task_from_preview_to_history_over_standard_input_and_output(rig):
    hall = await rig.device()
    variables = {"GATEWAY_URL": rig.gateway.url, "GATEWAY_TOKEN": TOKEN}
    async with Client(StdioServerParameters(command=GATEWAY[0], args=[*GATEWAY[1:], "mcp"], env=variables)) as client:
        tools, sentence = Tools(client), {"text": "Every day at 9 AM, switch to eco mode", "devices": ["hall"]}
        assert not any("approve" in tool.name for tool in (await client.list_tools()).tools)
        assert [device["id"] for device in (await tools.use("list_devices"))["items"]] == [hall.id]
        assert "mode" in (await tools.use("get_device", device="hall"))["capabilities"]["properties"]
        assert (await tools.use("preview_task", **sentence))["writes"][0]["value"] == "eco"
        task = {"taskId": (await tools.use("create_task", **sentence))["id"]}
        assert (await tools.use("pause_task", **task))["status"] == "paused"
        await tools.use("change_task", **task, when="every day at 10 AM", instruction="switch to cool mode")
        assert (await tools.use("resume_task", **task))["next_run_at"] == "2027-01-04T10:00:00+00:00"
        await rig.jump_to("2027-01-04T10:00:00+00:00")
        await tools.use("remove_task", **task)

        (run,) = (await tools.use("read_history", **task))["items"]
        assert (run["actions"][0]["outcome"], hall.received) == ("confirmed", [{"mode": "cool"}])
        assert (await tools.use("list_tasks"))["items"] == []


async def test_cron_set_posts_its_exact_message_and_is_replaced_by_its_id(rig):
    schedule = {"scheduleId": "stand_up-1", "cron": "* * * * *", "message": '["at 9", "if it\'s “on”"]'}
    async with connected(rig) as tools:
        await tools.use("cron_set", **schedule)
        await rig.advance(120)
        assert (await tools.use("cron_set", **schedule, enabled=False))["id"] == "timer-001"
        await rig.advance(120)
        await tools.use("cron_set", **schedule | {"message": "second"})
        assert "five" in await tools.refusal("cron_set", **schedule | {"cron": "* * * *"})
        await rig.advance(60)
        assert [one["scheduleId"] for one in (await tools.use("cron_list"))["items"]] == ["stand_up-1"]
        await tools.use("cron_remove", scheduleId="stand_up-1")
        await rig.advance(60)

        posted = (await tools.use("read_messages", after=0))["items"]
        assert [message["text"] for message in posted] == [schedule["message"]] * 2 + ["second"]
        assert "no active schedule" in await tools.refusal("cron_remove", scheduleId="stand_up-1")


async def test_bad_arguments_are_refused_and_make_nothing(rig):
    good = {"cron": "0 9 * * *", "message": "hello"}
    async with connected(rig) as tools:
        for wrong in ({"scheduleId": "a b"}, {"scheduleId": "a" * 65}, {"enable": False}, {"timezone": "Mars"}):
            assert next(iter(wrong)) in await tools.refusal("cron_set", **good | wrong)
        assert "model" in await tools.refusal("cron_spawn", cron="0 9 * * *", prompt="Look around")
    assert await tasks(rig) == []


async def test_the_number_of_schedules_is_limited_across_servers(rig):
    async with connected(rig) as tools:
        for number in range(32):
            await tools.use("cron_set", scheduleId=f"s{number}", cron="0 9 * * *", message="hello")
    async with connected(rig) as tools:
        assert "at most 32" in await tools.refusal("cron_set", cron="0 9 * * *", message="one more")
        assert "at most 32" in await tools.refusal("create_task", text="In 5 minutes, remind me to go")
        await tools.use("cron_set", scheduleId="s0", cron="0 8 * * *", message="a replacement")
        await tools.use("cron_remove", scheduleId="s1")
        await tools.use("cron_set", cron="0 9 * * *", message="one more")


async def test_model_runs_keep_to_the_pace_however_they_are_asked_for(scripted):
    rig, _ = scripted
    async with connected(rig) as tools:
        for cron in ("*/4 * * * *", "0,2 9 1 1 *", "*/7 * * * *", "1,58 0,23 * * *", "every 2 minutes"):
            assert "every 5 min" in await tools.refusal("cron_spawn", cron=cron, prompt="Look around")
        spawned = await tools.use("cron_spawn", cron="*/5 * * * *", prompt="Look around")
        assert "every 5 min" in await tools.refusal("change_task", taskId=spawned["id"], when="every minute")
        quick = await tools.use("cron_set", cron="* * * * *", message="hello")
        asking = {"taskId": quick["id"], "instruction": "ask the agent to look around"}
        assert "every 5 min" in await tools.refusal("change_task", **asking)


async def test_a_managed_spawn_runs_its_prompt_and_waits_for_a_person(scripted):
    rig, model = scripted
    hall = await rig.device()
    await give_model(rig, "night", devices=[hall.id])
    chat = await talk(rig)
    model.will(set_target(hall, 16), "Lowered.")
    options = {"profileId": "night", "concurrency": "parallel", "configOverrides": {"prompt": "Be frugal."}}
    async with connected(rig, conversation=chat.id) as tools:
        task = await tools.use(
            "cron_spawn", cron="5 8 * * *", prompt="Save heat", devices=["hall"], managed=True, **options
        )
    assert (task["agent"], task["overlap"]) == ("night", "parallel")
    await rig.jump_to("2027-01-04T08:05:00+00:00")
    await eventually(lambda: rig.parts.world.approvals.pending, 60)
    assert hall.commands == [] and "Be frugal." in str(model.requests[0])

    await chat.say("approve")
    await eventually(lambda: hall.received == [{"target_temperature": 16}])


async def test_an_agents_token_limits_every_tool(rig):
    hall, vault = await rig.device(), await rig.device("vault")
    secret = await rig.task("Every day at 9 AM, set 21°C", vault)
    other = await talk(rig)
    async with connected(rig, (await agent_token(rig, "guest", hall))["token"]) as tools:
        assert len((await tools.use("list_devices"))["items"]) == 1
        await tools.refusal("create_task", text="In 5 minutes, set 30°C", devices=["vault"])
        await tools.refusal("create_task", text="In 5 minutes, set 30°C", devices=["hall"], profileId="default")
        await tools.refusal("cron_set", cron="0 9 * * *", message="hello", conversationId=other.id)
        for tool in ("pause_task", "remove_task", "read_history", "change_task"):
            assert "no task" in await tools.refusal(tool, taskId=secret["id"])
    assert [task["status"] for task in await tasks(rig)] == ["scheduled"]


async def test_a_gateway_that_is_down_is_said_to_be():
    async with Client(make_server(lambda: Api(f"http://127.0.0.1:{free_port()}", TOKEN))) as client:
        assert "gateway serve" in await Tools(client).refusal("list_devices")


async def test_a_schedule_in_local_time_keeps_its_id(rig):
    for name, zone in (("hall", "Asia/Tokyo"), ("den", "Europe/Berlin")):
        await rig.call("PATCH", f"/devices/{(await rig.device(name)).id}", {"timezone": zone})
    async with connected(rig) as tools:
        for _ in range(2):
            text = "Every day at 7 AM local time, raise the target temperature by 1 degree"
            await tools.use("create_task", text=text, devices=["hall", "den"], scheduleId="warmer")
        assert len(await tasks(rig)) == 2
        await tools.use("cron_remove", scheduleId="warmer")
    assert [task["status"] for task in await tasks(rig)] == ["cancelled"] * 2


async def test_a_schedule_keeps_its_id_when_its_device_is_replaced(rig):
    old, new = await rig.device("hall"), await rig.device("spare")
    request = {"text": "Every day at 7 AM, set 21°C", "devices": ["hall"], "scheduleId": "morning"}
    async with connected(rig) as tools:
        await tools.use("create_task", **request)
        await rig.call("POST", f"/devices/{old.id}/replace", {"successor": new.id})
        await tools.use("create_task", **request)
        assert [task["devices"] for task in (await tools.use("cron_list"))["items"]] == [[new.id]]
