"""Signing in, cross-site requests, and a token's limits on every page."""

import re
import sqlite3
from contextlib import closing

import pytest

from gateway.api.routes.console import LINK_SECONDS
from gateway.console.pages import PAGES
from gateway.console.sessions import SESSION_SECONDS
from gateway.service.access import Need
from tests.console.visitor import DAILY
from tests.support.process import GatewayProcess
from tests.support.rig import TOKEN

GUARDED = [page for page in PAGES if page.need is not Need.NOTHING and page.path not in ("/events", "/sign-out")]


@pytest.fixture
async def requests(rig):
    """One for every page, aimed at things that all have "zebra" in their names."""
    device = await rig.device("den")
    await rig.call("PATCH", f"/devices/{device.id}", {"name": "zebra", "tags": ["zebra-tag"]})
    task = await rig.task(DAILY, device, name="zebra task")
    run = await rig.do("run", task)
    chat = await rig.call("POST", "/conversations", {"title": "zebra talk"})
    ids = {"devices": device.id, "runs": run["id"], "chat": chat["id"]}
    aimed = {"devices": device.id, "device": device.id, "task_id": task["id"], "task": task["id"], "tasks": task["id"]}
    aimed |= {"text": DAILY, "property": "target_temperature", "value": "25", "name": "renamed"}
    return [
        (page, (page.method, page.path.replace("{id}", ids.get(page.path.split("/")[1], task["id"])), fields))
        for page in GUARDED
        for fields in (aimed, {})
    ]


async def stored(rig):
    await rig.settle()
    await rig.parts.hub.saver.save_all()
    with closing(sqlite3.connect(rig.parts.database.path)) as connection:
        return set(connection.iterdump())


async def test_nothing_is_told_or_changed_without_a_session(rig, visitor, requests):
    before = await stored(rig)
    for _, request in (*requests, (None, ("GET", "/events"))):
        assert (await visitor.ask(*request))[0] == 401, request
    assert await stored(rig) == before


async def test_another_site_can_change_nothing(rig, visitor, requests):
    assert (await visitor.ask("POST", "/sign-in", {"token": TOKEN}, Origin="http://elsewhere.test"))[0] == 403
    await visitor.sign_in(token=TOKEN)
    before = await stored(rig)
    foreign = [
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
        {"X_Form_Key": ""},
    ]
    for page, request in requests:
        for headers in foreign if page.method == "POST" else [{}]:
            status, _ = await visitor.ask(*request, **headers)
            assert status == 403 if page.method == "POST" else status < 500, (request, headers)
            assert "default-src 'none'; script-src 'self';" in visitor.last.headers["Content-Security-Policy"]
    assert await stored(rig) == before


async def test_a_read_only_token_changes_nothing(rig, visitor, requests):
    await visitor.sign_in_as("read_only")
    before = await stored(rig)
    for page, request in requests:
        status, _ = await visitor.ask(*request)
        assert (status == 403) == (page.method == "POST" and page.path != "/preview") and status < 500, request
    assert await stored(rig) == before


async def test_an_agent_token_sees_and_touches_only_its_own(rig, visitor, requests):
    ours = await rig.device("ours")
    await rig.call("PUT", "/agents/flat", {"devices": [ours.id]})
    await rig.do("run", await rig.task(DAILY, ours, name="zebra on our device"))
    await visitor.sign_in_as("agent", agent="flat")
    before = await stored(rig)
    for _, request in (*requests, (None, ("GET", f"/devices/{ours.id}"))):
        status, text = await visitor.ask(*request)
        assert status < 500 and "zebra" not in text, request
    assert await stored(rig) == before
    async with visitor.open("GET", "/events", {"kinds": "device"}) as stream:
        rig.stage.device("thermostat", "den").report(current_temperature=5)
        await rig.settle()
        ours.report(current_temperature=6)
        assert b"zebra" not in await stream.content.readuntil(ours.id.encode())


async def test_odd_input_is_refused_in_words(rig, visitor, requests):
    await visitor.sign_in(token=TOKEN)
    names = "q cursor before status view week hours property value points until trigger when timezone tag online text"
    for page, (method, path, _) in requests[::2]:
        for value in ("\x00", "nan", "9" * 400) if not page.path.endswith(("delete", "cancel")) else ():
            status, text = await visitor.ask(method, path, dict.fromkeys(names.split(), value))
            assert status < 500, (path, value, text)
    status, text = await visitor.ask("POST", "/new", {"text": "x" * 600_000})
    assert status == 422 and "512 KiB" in text


async def test_narrow_tokens_cannot_sign_in(rig, visitor):
    task = await rig.task(DAILY, await rig.device())
    assert await visitor.sign_in_as("task", task=task["id"]) == await visitor.sign_in_as("calendar") == 403
    assert await visitor.sign_in(token=TOKEN + "x") == await visitor.sign_in() == 401


async def test_a_link_works_once_and_not_for_long(rig, visitor):
    first, second = [(await rig.call("POST", "/console/links"))["path"].partition("#")[2] for _ in range(2)]
    assert [await visitor.sign_in(code=first) for _ in range(2)] == [200, 401]
    await rig.advance(LINK_SECONDS)
    assert await visitor.sign_in(code=second) == 401


async def test_a_session_outlives_a_restart_without_storing_the_token_and_then_ends(rig, visitor):
    await visitor.sign_in(token=TOKEN)
    assert re.search("HttpOnly.*SameSite=Lax", visitor.last.headers["Set-Cookie"])
    everything = "".join(await stored(rig))
    assert not any(secret in everything for secret in (TOKEN, TOKEN.encode().hex(), visitor.secret))
    await rig.restart()
    assert (await visitor.ask("GET", "/"))[0] == 200
    await visitor.ask("POST", "/sign-out")
    assert (await visitor.ask("GET", "/"))[0] == 401
    await visitor.sign_in(token=TOKEN)
    await rig.jump_to(rig.clock.now() + 1000 * SESSION_SECONDS)
    assert (await visitor.ask("GET", "/"))[0] == 401


async def test_signing_in_never_leads_to_another_site(visitor):
    for wanted in ("//elsewhere.test", "/console/..//elsewhere.test", "javascript:alert(1)"):
        assert '"go": "/console/"' in (await visitor.ask("POST", "/sign-in", {"token": TOKEN, "next": wanted}))[1]


def test_open_prints_a_link(tmp_path, broker):
    with GatewayProcess(tmp_path, broker.url) as gateway:
        assert re.fullmatch(rf"{gateway.url}/console/sign-in#[\w-]{{32}}\n", gateway.cli("open").stdout)
