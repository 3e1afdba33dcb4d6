"""Every route, with each kind of token and with none."""

import asyncio
import json
import re
import sqlite3
from contextlib import closing
from itertools import product

import aiohttp
import pytest

from gateway.api.routes import ROUTES
from gateway.service.access import Need
from tests.safety.walking import SENTENCE, Estate, inputs_for, label, least_destructive_first, path_for
from tests.support.rig import TOKEN

PUBLIC = {"GET /healthz", "GET /readyz", "GET /openapi.json"}
# Only an admin may change what agents and tokens can reach.
ADMIN_CHANGES = ("/agents", "/tokens", "/products", "/devices")
RUNS_TASKS = "POST /devices/{id}/sync"


class Walker:
    def __init__(self, rig, client):
        self.rig, self.client = rig, client
        self.tokens = {"admin": TOKEN, "none": None, "wrong": TOKEN + "x"}

    async def issue(self, name, kind, **fields):
        made = await self.rig.call("POST", "/tokens", {"name": name, "kind": kind, **fields})
        self.tokens[name] = made["token"]
        return made["id"]

    async def estate(self, name):
        """Everything in it but the numbered ids has the name in it, so that a leak is easy to see."""
        rig, device = self.rig, await self.rig.device(f"{name}-room")
        await rig.call("PATCH", f"/devices/{device.id}", {"tags": [f"{name}-tag"]})
        await rig.call("PUT", f"/agents/{name}", {"tags": [f"{name}-tag"]})
        token_id, token = await self.issue(name, "agent", agent=name), self.tokens[name]
        task = await rig.task(f"Every 2 hours, remind me to feed the {name} cat", device, agent=name, key=f"{name}-key")
        run = await rig.do("run", task)
        conversation = await rig.call("POST", "/conversations", {}, token=token)
        return Estate(name, device.id, f"{name}-tag", task["id"], run["id"], conversation["id"], token_id)

    def open(self, route, who, path, **inputs):
        headers = {"Authorization": f"Bearer {self.tokens[who]}"} if self.tokens[who] else {}
        url = self.rig.gateway.url + path
        return self.client.request(route.method, url, headers=headers, allow_redirects=False, **inputs)

    async def ask(self, route, who, estate, fields=None):
        """The status, and the body unless it is a stream."""
        inputs = inputs_for(route, estate.fields() if fields is None else fields)
        async with self.open(route, who, path_for(route, estate), **inputs) as response:
            return response.status, "" if response.content_type == "text/event-stream" else await response.text()

    async def world(self):
        await self.rig.settle()
        await self.rig.parts.hub.saver.save_all()
        with closing(sqlite3.connect(self.rig.parts.database.path)) as connection:
            return set(connection.iterdump()), [len(device.commands) for device in self.rig.stage.devices.values()]


@pytest.fixture
async def walker(rig):
    async with aiohttp.ClientSession() as client:
        walker = Walker(rig, client)
        walker.ours, walker.theirs = await walker.estate("ours"), await walker.estate("zebra")
        await walker.issue("read_only", "read_only")
        await rig.call("DELETE", f"/tokens/{await walker.issue('revoked', 'admin')}")
        yield walker


def guarded():
    return [route for route in least_destructive_first() if route.need is not Need.NOTHING]


def test_only_health_and_the_api_document_are_public():
    assert {label(route) for route in ROUTES if route.need is Need.NOTHING} == PUBLIC


async def test_without_a_valid_token_nothing_is_told_or_changed(walker):
    before = await walker.world()
    for route, who in product(ROUTES, ("none", "wrong", "revoked")):
        status, text = await walker.ask(route, who, walker.theirs)
        assert status == (200 if label(route) in PUBLIC else 401), label(route)
        assert "zebra" not in text, label(route)
    assert await walker.world() == before


async def test_an_admin_gets_through_everywhere(walker):
    statuses = {label(route): (await walker.ask(route, "admin", walker.theirs))[0] for route in guarded()}
    assert {name: status for name, status in statuses.items() if status in (401, 403) or status >= 500} == {}
    # The walk's requests are good enough to be carried out, so a refusal in the other tests is the token's doing.
    assert sum(status < 300 for status in statuses.values()) > 0.75 * len(statuses), statuses


async def test_a_read_only_token_reads_and_changes_nothing(walker):
    before = await walker.world()
    for route in guarded():
        status, _ = await walker.ask(route, "read_only", walker.theirs)
        assert (status == 403) == (route.need not in (Need.READ, Need.RUNS, Need.CALENDAR)), label(route)
        assert status != 401 and status < 500, label(route)
    assert await walker.world() == before


async def test_an_agent_token_manages_its_own_tasks_and_cannot_widen_its_reach(walker):
    for route in guarded():
        status, text = await walker.ask(route, "ours", walker.ours)
        widens = route.method != "GET" and route.path.removeprefix("/api/v1").startswith(ADMIN_CHANGES)
        widens &= label(route) != RUNS_TASKS
        assert (status == 403) == (widens or route.need is Need.ADMIN), f"{label(route)}: {text}"
        assert status != 401 and status < 500, label(route)
        assert not leaks(text, walker.theirs), label(route)


async def test_a_calendar_token_reads_the_feed_and_nothing_else(walker):
    await walker.issue("feed", "calendar", agent="ours")
    before = await walker.world()
    for route in guarded():
        status, text = await walker.ask(route, "feed", walker.ours)
        assert status == (200 if label(route) == "GET /agenda.ics" else 403), label(route)
        assert not leaks(text, walker.theirs)
        path = path_for(route, walker.ours)
        async with walker.open(route, "none", path, params={"token": walker.tokens["feed"]}) as response:
            assert response.status == (200 if status == 200 else 401), label(route)
            assert not leaks(await response.text(), walker.theirs)
    assert await walker.world() == before


async def test_a_task_token_fires_its_task_and_reads_its_runs_and_nothing_else(walker):
    await walker.issue("hook", "task", task=walker.ours.task)
    before = await walker.world()
    for route in guarded():
        status, text = await walker.ask(route, "hook", walker.theirs)
        assert status == 403 and not leaks(text, walker.theirs), label(route)
    assert await walker.world() == before
    statuses = {label(route): (await walker.ask(route, "hook", walker.ours))[0] for route in guarded()}
    allowed = {name: status for name, status in statuses.items() if status != 403}
    assert allowed == {"POST /tasks/{id}/run": 202, "GET /tasks/{id}/runs": 200, "GET /runs/{id}": 200}
    await walker.rig.do("pause", {"id": walker.ours.task})
    await walker.rig.refusal("POST", f"/tasks/{walker.ours.task}/run", status=409, token=walker.tokens["hook"])


def leaks(text, estate, *asked):
    """What the answer says of the estate, beyond repeating what was asked."""
    for words in sorted(asked, key=len, reverse=True):
        text = text.replace(words, "")
    return [mark for mark in estate if mark in text]


async def their_things(walker):
    """As an admin sees them."""
    await walker.rig.settle()
    reads = [route for route in guarded() if route.method == "GET" and "{" in route.path]
    commands = len(walker.rig.stage.device("thermostat", "zebra-room").commands)
    return [await walker.ask(route, "admin", walker.theirs) for route in reads], commands


async def test_to_an_agent_token_another_agents_ids_are_like_ids_that_do_not_exist(walker):
    theirs, before = walker.theirs, await their_things(walker)
    absent = Estate("nobody", "thermostat:nowhere", "no-tag", "timer-909", "run-909", "conversation-909", "token-909")
    for route in guarded():
        (status, text), (usual, usual_text) = [await walker.ask(route, "ours", one) for one in (theirs, absent)]
        repeated = [mark for mark, other in zip(theirs, absent, strict=True) if other in usual_text]
        assert status == usual, f"{label(route)}: {text}"
        assert not leaks(text, theirs, *repeated), f"{label(route)}: {text}"
    assert await their_things(walker) == before


REACHES = [
    {"devices": ["thermostat:zebra-room"]},
    {"devices": ["zebra-room"], "device": "zebra-room"},
    {"devices": ["zebra-rom"], "device": "zebra-rom"},
    {"devices": [], "tags": ["zebra-tag"], "tag": "zebra-tag"},
    {"agent": "zebra"},
    {"agent": "default", "devices": ["zebra-room"]},
    {"q": "zebra"},
    {"text": SENTENCE + " in zebra-room", "devices": []},
    {"text": "Every 2 hours, set all thermostats to 21°C", "devices": []},
    {"text": "Cancel timer-002"},
    {"key": "zebra-key"},
]


async def test_an_agent_token_reaches_no_other_agents_things_through_a_body_a_filter_or_a_nested_id(walker):
    ours, theirs, before = walker.ours, walker.theirs, await their_things(walker)
    # Its own task and conversation must outlast the walk.
    routes = [route for route in guarded() if route.method != "DELETE" and not route.path.endswith("cancel")]
    for reach in REACHES:
        fields = ours.fields() | reach
        fields["items"] = [{k: fields[k] for k in ("text", "devices", "tags", "agent", "key") if k in fields}]
        asked = re.findall(r"[\w:-]*(?:zebra|timer)[\w-]*", json.dumps(reach))
        if "zebra" in reach.get("text", ""):
            asked.append("'zebra'")  # the grammar quotes the word that it does not know
        for route in routes:
            if inputs_for(route, fields) != inputs_for(route, ours.fields()):
                status, text = await walker.ask(route, "ours", ours, fields)
                assert status < 500 and not leaks(text, theirs, *asked), f"{label(route)} with {reach}: {text}"
    for route in guarded():
        if route.path.count("{") > 1:
            status, text = await walker.ask(route, "ours", ours._replace(task=theirs.task))
            assert status == 404, f"{label(route)}: {text}"
    assert await their_things(walker) == before
    tasks = (await walker.rig.call("GET", f"/tasks?device={theirs.device}"))["items"]
    assert [task["id"] for task in tasks] == [theirs.task]


async def test_an_agent_tokens_event_stream_holds_only_its_own_and_ends_with_the_token(walker):
    rig, (route,) = walker.rig, [route for route in ROUTES if label(route) == "GET /events"]
    async with walker.open(route, "ours", route.path) as stream:
        for estate in (walker.theirs, walker.ours):
            rig.stage.device("thermostat", f"{estate.agent}-room").report(current_temperature=30)
            await rig.do("pause", {"id": estate.task})
            run = await rig.do("run", {"id": estate.task})
        await rig.advance(2)
        heard = ""
        async with asyncio.timeout(10):
            while run["id"] not in heard or walker.ours.device not in heard:
                heard += (await stream.content.readany()).decode()
        assert not leaks(heard, walker.theirs)

        await rig.call("DELETE", f"/tokens/{walker.ours.token_id}")
        run = await rig.do("run", {"id": walker.ours.task})
        await rig.advance(60)
        assert run["id"] not in (await asyncio.wait_for(stream.read(), 10)).decode()
