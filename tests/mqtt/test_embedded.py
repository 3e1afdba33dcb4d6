import asyncio
import logging
import subprocess
import sys

import pytest
from structlog.testing import capture_logs

from gateway.domain.errors import Refused
from gateway.mqtt.embedded import EmbeddedBroker
from tests.mqtt.peer import run_tool, start_tool
from tests.support.proxy import Proxy


@pytest.fixture
async def start_embedded():
    brokers = []

    async def start(**settings):
        brokers.append(EmbeddedBroker(**{"port": 0, **settings}))
        await brokers[-1].start()
        return brokers[-1]

    yield start
    for broker in brokers:
        await broker.stop()


@pytest.mark.parametrize("qos", ["0", "1"])
async def test_retained_and_live_messages_between_mosquittos_tools(start_embedded, qos, either_loop):
    port = (await start_embedded()).port
    assert await run_tool("mosquitto_pub", port, "-q", qos, "-t", "t/kept", "-m", "kept", "-r") == (0, "")
    watcher = await start_tool("mosquitto_sub", port, "-q", qos, "-t", "t/#", "-C", "201", "-W", "20", "-F", "%p %r")
    assert (await watcher.stdout.readline()).startswith(b"kept")
    # The tool disconnects straight after its last line.
    lines = "".join(f"{number}\n" for number in range(200))
    await run_tool("mosquitto_pub", port, "-q", qos, "-t", "t/live", "-l", feed=lines.encode())
    output, _ = await watcher.communicate()
    assert output.decode() == lines.replace("\n", " 0\n")


async def test_a_link_falls_back_and_gets_its_own_retained_messages_first(start_embedded, join):
    broker = await start_embedded()
    await join(broker.url, "#")
    for topic in ("mine", "theirs", "cleared"):
        await run_tool("mosquitto_pub", broker.port, "-q", "1", "-t", topic, "-m", "kept", "-r")
    await run_tool("mosquitto_pub", broker.port, "-q", "1", "-t", "cleared", "-n", "-r")
    peer = await join(broker.url, "mine", "cleared", status_topic="status")
    assert (peer.link.protocol, peer.messages_at_up) == ("3.1.1", [("mine", b"kept", True)])


async def test_a_killed_client_leaves_its_will(start_embedded, join):
    broker = await start_embedded()
    watcher = await join(broker.url, "will", status_topic="ready")
    will = ["--will-topic", "will", "--will-payload", "gone", "--will-qos", "1", "--will-retain"]
    device = await start_tool("mosquitto_sub", broker.port, "-t", "ready", *will)
    await device.stdout.readline()
    device.kill()
    await device.wait()
    await watcher.until(lambda: watcher.messages)
    assert watcher.messages == [("will", b"gone", False)]
    assert (await join(broker.url, "will")).messages == [("will", b"gone", True)]


async def test_a_silent_client_leaves_its_will_and_an_idle_one_stays(start_embedded, join):
    broker = await start_embedded()
    watcher = await join(broker.url, "status", keepalive_seconds=1)
    with Proxy(broker.port) as proxy:
        await join(proxy.url, status_topic="status", keepalive_seconds=1)
        await watcher.until(lambda: watcher.messages)
        proxy.silence()
        await watcher.until(lambda: len(watcher.messages) == 2)
    assert (watcher.payloads, watcher.downs) == ([b"online", b"offline"], [])


async def test_a_returning_device_is_not_declared_dead_by_its_old_connection(start_embedded, join):
    broker = await start_embedded()
    watcher = await join(broker.url, "status")
    with Proxy(broker.port) as proxy:
        await join(proxy.url, client_id="device", status_topic="status")
        await watcher.until(lambda: watcher.messages)
        proxy.silence()
        device = await join(broker.url, "command", client_id="device", status_topic="status")
    watcher.link.publish("command", b"go")
    await device.until(lambda: device.messages and len(watcher.messages) == 3)
    assert watcher.payloads == [b"online", b"offline", b"online"]


async def test_a_persistent_session_keeps_its_subscription_but_gets_no_old_command(start_embedded, join):
    broker = await start_embedded()
    peer = await join(broker.url, "command", status_topic="ready")
    session = ["-c", "-i", "device", "-q", "1", "-W", "20"]
    await run_tool("mosquitto_sub", broker.port, *session, "-t", "command", "-E")
    peer.link.publish("command", b"stale")
    await peer.until(lambda: peer.messages)
    device = await start_tool("mosquitto_sub", broker.port, *session, "-t", "ready", "-C", "2")
    assert await device.stdout.readline() == b"online\n"
    peer.link.publish("command", b"fresh")
    assert (await device.communicate())[0] == b"fresh\n"


async def test_a_client_that_stops_reading_is_dropped(start_embedded, join, monkeypatch, either_loop):
    monkeypatch.setattr("gateway.mqtt.amqtt_server._MOST_UNREAD_BYTES", 2**20)
    broker = await start_embedded()
    peer = await join(broker.url, "status")
    with Proxy(broker.port) as proxy:
        await join(proxy.url, "t", status_topic="status", keepalive_seconds=600)
        await peer.until(lambda: peer.messages)
        proxy.silence()
        for _ in range(100):
            peer.link.publish("t", bytes(2**18))
        await peer.until(lambda: len(peer.messages) == 2)
    assert (peer.payloads, peer.downs) == ([b"online", b"offline"], [])


async def test_only_the_right_login_gets_in(start_embedded, join, caplog):
    caplog.set_level(logging.DEBUG)
    with capture_logs() as logs:
        broker = await start_embedded(username="gate", password="s3crét")
        peer = await join(broker.url, "t", client_id="gateway", username="gate", password="s3crét")
        # Naming the gateway's client id must not cost the gateway its session.
        publish = ["mosquitto_pub", broker.port, "-t", "t", "-q", "1", "-i", "gateway", "-m", "refused"]
        for login in ([], ["-u", "gate"], ["-u", "gate", "-P", "s3cret"], ["-u", "other", "-P", "s3crét"]):
            code, said = await run_tool(*publish, *login)
            assert code != 0
            assert "not authorised" in said
        await run_tool("mosquitto_pub", broker.port, "-t", "t", "-m", "in", "-u", "gate", "-P", "s3crét")
        await peer.until(lambda: peer.messages)
    assert (peer.payloads, peer.downs) == ([b"in"], [])
    assert "s3cr" not in f"{logs} {caplog.text} {broker.url}"


@pytest.mark.parametrize("rubbish", [b"GET / HTTP/1.1\r\n\r\n" * 9, b"\x10\xff\xff\xff\x7f", b"\x10\x07\0\4MQTT\4"])
async def test_rubbish_is_hung_up_on(start_embedded, rubbish):
    reader, writer = await asyncio.open_connection("127.0.0.1", (await start_embedded()).port)
    writer.write(rubbish)
    assert await reader.read() == b""
    writer.close()


async def test_a_client_with_a_forbidden_topic_is_disconnected(start_embedded, join):
    peer = await join((await start_embedded()).url)
    peer.link.publish("$SYS/mine", b"")
    await peer.until(lambda: peer.ups == 2)
    assert len(peer.downs) == 1


async def test_it_stops_with_clients_connected_and_starts_again(start_embedded, join, either_loop):
    broker = await start_embedded()
    peer = await join(broker.url, "t")
    await broker.stop()
    await peer.until(lambda: peer.downs)
    await broker.start()
    await peer.until(lambda: peer.ups == 2)
    peer.link.publish("t", b"again")
    await peer.until(lambda: peer.messages)
    assert peer.payloads == [b"again"]


async def test_a_port_in_use_is_refused(start_embedded, either_loop):
    port = (await start_embedded()).port
    with pytest.raises(Refused, match=f"port {port} is in use.*--broker mqtt://127.0.0.1:{port}"):
        await start_embedded(port=port)


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::", "192.0.2.1", "gateway.example"])
def test_the_network_needs_credentials(host):
    with pytest.raises(Refused, match="user name and a password"):
        EmbeddedBroker(host)
    with pytest.raises(Refused, match="Give both"):
        EmbeddedBroker(host, username="gate", password="")


def test_amqtt_is_not_imported_before_the_start():
    check = "import sys, gateway.mqtt.embedded as e; e.EmbeddedBroker(); print('amqtt' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "False"
