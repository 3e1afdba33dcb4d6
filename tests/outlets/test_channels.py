import asyncio
import json

import pytest

from gateway.domain.errors import Refused
from gateway.service.outlets.tray import RETRY_SECONDS
from gateway.settings import load_settings
from tests.outlets.servers import SECRET, Mailbox
from tests.support.mosquitto import free_port
from tests.support.process import GatewayProcess
from tests.support.rig import eventually

HEAT = {"step": "set", "property": "target_temperature", "value": 21}


def notify(text, **fields):
    return {"step": "notify", "text": text, **fields}


@pytest.fixture
async def mail(rig):
    async with Mailbox() as started:
        rig.settings["channels"]["mail"] = started.url
        await rig.restart()
        yield started


async def say(rig, text, **fields):
    await rig.do("run", await rig.planned(notify(text, **fields)))
    await rig.told()


async def test_a_message_goes_to_the_channel_that_it_names_or_to_all(rig, hook, mail):
    await say(rig, "Only mail: 21°C", channel="mail")
    await rig.do("run", await rig.planned({"step": "remind", "text": "Both"}))
    await rig.told()
    assert [alert["message"] for alert in hook.received] == ["Reminder: Both"]
    texts = [letter.get_body(("plain",)).get_content().strip() for letter in mail.received]
    assert texts == ["Only mail: 21°C", "Reminder: Both"]
    assert (mail.received[0]["To"], mail.received[0]["Subject"]) == ("owner@example.org", "Message from timer-001")


async def test_a_task_cannot_name_an_address(rig):
    body = {"plan": {"steps": [notify("x", channel="json://127.0.0.1:1")]}, "schedule": {"kind": "manual"}}
    assert "choose hook" in await rig.refusal("POST", "/tasks", body)


async def test_a_message_does_not_wait_for_an_offline_device_and_is_not_repeated(rig, hook):
    hall = await rig.device()
    hall.status("offline")
    task = await rig.planned(HEAT, notify("Too hot"), devices=[hall])
    await rig.do("run", task)
    await rig.told(4)
    assert [alert["message"] for alert in hook.received] == ["Too hot"]
    await rig.restart()
    hall.status("online")
    await rig.told()
    assert [run["status"] for run in await rig.runs(task)] == ["succeeded"]
    assert len(hook.received) == 1


async def test_outside_text_stays_text(rig, hook, mail):
    rig.settings["channels"]["mail"] += "&format=html"
    await rig.restart()
    hall = await rig.device()
    hall.answer = lambda command, code: rig.stage.publish(
        "device-agent/thermostat/device/hall/responses",
        {
            "code": 1,
            "requestId": command["requestId"],
            "msg": "<img src=x>\r\nBcc: a@example.org \x1b[2J<!channel> @here",
        },
    )
    await rig.do("run", await rig.planned(HEAT, devices=[hall]))
    await rig.told()
    (letter,), (alert,) = mail.received, hook.received
    assert "&lt;img" in letter.get_body(("html",)).get_content()
    assert "<img" not in letter.get_body(("html",)).get_content()
    assert letter["Bcc"] is None
    assert "channel>" in alert["message"]
    assert not any(active in alert["message"] for active in ("\n", "\x1b", "<!channel", "@here"))


async def test_a_channel_that_hangs_delays_no_run_and_no_other_channel(rig, hook, mail):
    hook.open.clear()
    hall = await rig.device()
    task = await rig.planned(HEAT, notify("Hello"), devices=[hall])
    await rig.do("run", task)
    await eventually(lambda: hook.attempts and mail.received)
    await rig.do("run", task)
    assert [run["status"] for run in await rig.runs(task)] == ["succeeded"] * 2
    assert hook.received == []
    hook.open.set()
    await rig.told()
    assert len(hook.received) == 2


async def test_a_stop_waits_for_the_delivery_under_way(rig, hook):
    hook.open.clear()
    await rig.do("run", await rig.planned(notify("Hello")))
    await eventually(lambda: hook.attempts)
    stopping = asyncio.create_task(rig.stop())
    await eventually(lambda: any(task.cancelling() for task in asyncio.all_tasks() if "hook" in task.get_name()))
    hook.open.set()
    await stopping
    await rig.start()
    await rig.told()
    assert hook.attempts == 1


async def test_a_failed_delivery_shows_and_is_retried_across_a_restart(rig, hook, capsys):
    hook.status = 503
    await say(rig, "Hello")
    status, channels = await rig.call("GET", "/status"), await rig.call("GET", "/channels")
    assert status["problems"] == [
        "alert channel hook: the service answered with HTTP status 503 (1 waiting, 0 given up)"
    ]
    assert (await rig.request("GET", "/healthz"))[0] == 200
    hook.status = 200
    await rig.restart(crash=True)
    await rig.told()
    assert [alert["message"] for alert in hook.received] == ["Hello"]
    assert (await rig.call("GET", "/status"))["problems"] == []
    assert SECRET not in json.dumps([status, channels]) + "".join(capsys.readouterr())


async def test_retries_end_and_that_stays_visible(rig, hook):
    rig.settings["channels"] = {"hook": hook.url + "?optional=yes"}
    await rig.restart()
    hook.status = 500
    await say(rig, "Hello")
    for _ in range(3):
        await rig.told(4 * max(RETRY_SECONDS))
    assert hook.attempts == len(RETRY_SECONDS) + 1
    await rig.restart()
    assert "0 waiting, 1 given up" in (await rig.call("GET", "/status"))["problems"][0]


async def test_a_message_for_a_channel_that_is_gone_shows(rig, hook):
    task = await rig.planned(notify("Hello", channel="hook"))
    rig.settings["channels"] = {"other": hook.url}
    await rig.restart()
    await rig.do("run", task)
    await rig.told()
    assert "no longer configured" in (await rig.call("GET", "/status"))["problems"][0]
    assert hook.received == []


@pytest.mark.parametrize(
    "url", [SECRET, f"nosuch://{SECRET}", f"tgram://{SECRET}", f"json://127.0.0.1, json://{SECRET}"]
)
async def test_a_bad_url_is_refused_at_start_by_its_name(rig, url):
    rig.settings["channels"]["phone"] = url
    with pytest.raises(Refused, match="'phone' is not one URL") as refusal:
        await rig.restart()
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [f'channels = "json://{SECRET}"', f'[channels]\nPhone = "json://{SECRET}"', f'[channels]\n"json://{SECRET}" = "a"'],
)
def test_a_mistake_in_the_configuration_shows_no_url(tmp_path, text):
    (tmp_path / "gateway.toml").write_text(text)
    with pytest.raises(Refused, match="channels") as refusal:
        load_settings(tmp_path / "gateway.toml")
    assert SECRET not in str(refusal.value)


async def test_the_command_tries_each_channel_and_the_log_holds_no_url(tmp_path, broker, hook):
    dead = f"json://user:{SECRET}@127.0.0.1:{free_port()}/{SECRET}"
    gateway = GatewayProcess(tmp_path, broker.url, channels__hook=hook.url, channels__dead=dead, log_level="debug")

    def use():
        with gateway:
            done = gateway.cli("alerts", "test", code=1), gateway.cli("alerts")
            assert gateway.stop() == 0
            return done

    tried, listed = await asyncio.to_thread(use)
    assert tried.stdout == "dead: failed, since the connection failed, timed out or was turned down\nhook: delivered\n"
    assert "turned down" in listed.stdout
    assert hook.titles == ["Test from the gateway"]
    assert SECRET not in gateway.log_file.read_text()
