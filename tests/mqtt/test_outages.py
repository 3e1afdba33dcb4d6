import asyncio

import pytest
from structlog.testing import capture_logs

from gateway.mqtt.clock import now
from tests.support.proxy import Proxy


async def test_it_waits_for_the_broker_and_follows_a_restart(start_mosquitto, join, protocol, either_loop):
    broker = start_mosquitto()
    broker.stop()
    peer = await join(broker.url, "t", protocol=protocol, wait=False)
    assert "cannot be reached" in await peer.failure()
    assert (peer.link.connected, peer.link.room, peer.downs) == (False, 0, [])
    with pytest.raises(ConnectionError):
        peer.link.publish("t", b"while down")
    for life in (1, 2):
        broker.start()
        await peer.until(lambda life=life: peer.ups == life)
        assert peer.link.last_error is None
        peer.link.publish("t", b"%d" % life)
        await peer.until(lambda life=life: len(peer.messages) == life)
        broker.stop()
        await peer.until(lambda life=life: len(peer.downs) == life)
    assert peer.payloads == [b"1", b"2"]


async def test_failed_attempts_are_logged_once(join):
    attempts = []

    async def hang_up(reader, writer):
        attempts.append(await reader.read(1000))
        writer.close()

    async with await asyncio.start_server(hang_up, "127.0.0.1", 0) as server:
        with capture_logs() as logs:
            peer = await join(f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}", protocol="5", wait=False)
            await peer.until(lambda: len(attempts) == 3)
            await peer.stop()
    assert [line["event"] for line in logs] == ["broker.unreachable"]


async def test_nothing_is_sent_again_after_a_reconnection(start_mosquitto, join, protocol):
    broker = start_mosquitto()
    device = await join(broker.url, "t")
    with Proxy(broker.port) as proxy:
        peer = await join(proxy.url, protocol=protocol)
        proxy.silence()
        for _ in range(peer.link.room + 5):
            peer.link.publish("t", b"stale")
        await asyncio.sleep(0)
        peer.link.publish("t", b"not yet written", qos=0)
        proxy.cut()
        proxy.resume()
        await peer.until(lambda: peer.ups == 2)
        peer.link.publish("t", b"fresh")
        await device.until(lambda: device.messages)
        await peer.stop()
    assert device.payloads == [b"fresh"]


async def test_keepalive_holds_an_idle_link_and_notices_a_silent_one(start_mosquitto, join):
    broker = start_mosquitto()
    idle = await join(broker.url, keepalive_seconds=1)
    with Proxy(broker.port) as proxy:
        peers = [await join(proxy.url, keepalive_seconds=1, protocol=version) for version in ("auto", "3.1.1")]
        proxy.silence()
        await idle.until(lambda: all(peer.downs for peer in peers))
        assert all("silent" in peer.downs[0] for peer in peers)
        proxy.resume()
        await idle.until(lambda: all(peer.link.connected for peer in peers))
        assert [peer.link.protocol for peer in peers] == ["5", "3.1.1"]
    assert idle.downs == []


async def test_after_a_freeze_it_reports_down_instead_of_publishing(start_mosquitto, join, monkeypatch):
    peer = await join(start_mosquitto().url, "t")
    peer.link.publish("t", b"handed over just before")
    monkeypatch.setattr("gateway.mqtt.connection.now", lambda: now() + 16)
    with pytest.raises(ConnectionError):
        peer.link.publish("t", b"first thing after")
    assert (peer.link.connected, peer.link.room) == (False, 0)
    await peer.until(lambda: peer.ups == 2)
    peer.link.publish("t", b"fresh")
    await peer.until(lambda: peer.messages)
    assert peer.payloads == [b"fresh"]
    assert "frozen or suspended" in peer.downs[0]
