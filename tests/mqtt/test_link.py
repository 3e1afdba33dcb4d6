import asyncio
import time

import pytest
from structlog.testing import capture_logs

from gateway.mqtt.outbox import MOST_IN_FLIGHT
from tests.mqtt.peer import Peer, run_tool, start_tool
from tests.support.proxy import Proxy

UNLIMITED_QUEUE = "max_queued_messages 0"


async def test_messages_of_every_length_class_arrive_intact(start_mosquitto, join, protocol, either_loop):
    peer = await join(start_mosquitto().url, "räum/+", protocol=protocol)
    sent = [(f"räum/{size}", bytes([size % 251]) * size, False) for size in (0, 1, 127, 128, 16_384, 2**21 + 1)]
    for qos in (0, 1):
        for topic, payload, _ in sent:
            peer.link.publish(topic, payload, qos=qos, expiry_seconds=60)
    await peer.until(lambda: len(peer.messages) == 2 * len(sent))
    assert peer.messages == sent * 2
    assert (peer.link.connected, peer.link.protocol, peer.link.last_error) == (True, protocol, None)


async def test_another_client_sees_qos_expiry_and_no_retain_flag(start_mosquitto, join):
    broker = start_mosquitto()
    peer = await join(broker.url, status_topic="t/status")
    options = ["-V", "5", "-q", "1", "--retain-as-published", "-t", "t/#", "-C", "2", "-W", "20"]
    watcher = await start_tool("mosquitto_sub", broker.port, *options, "-F", "%p %q %r %E")
    assert (await watcher.stdout.readline()).startswith(b"online")
    peer.link.publish("t/command", b"go", expiry_seconds=300)
    output, _ = await watcher.communicate()
    assert output.decode().strip() in ("go 1 0 300", "go 1 0 299")


async def test_properties_of_incoming_messages_are_not_payload(start_mosquitto, join):
    broker = start_mosquitto()
    peer = await join(broker.url, "t")
    properties = ["-D", "publish", "user-property", "key", "v" * 300]
    await run_tool("mosquitto_pub", broker.port, "-V", "5", "-t", "t", "-m", "body", *properties)
    await peer.until(lambda: peer.messages)
    assert peer.messages == [("t", b"body", False)]


async def test_retained_messages_come_before_link_up(start_mosquitto, join, protocol):
    broker = start_mosquitto()
    for name in "abc":
        await run_tool("mosquitto_pub", broker.port, "-t", f"state/{name}", "-m", name, "-r", "-q", "1")
    peer = await join(broker.url, "state/#", protocol=protocol)
    assert sorted(peer.messages_at_up) == [(f"state/{name}", name.encode(), True) for name in "abc"]


async def test_subscriptions_are_batched_within_the_brokers_maximum(start_mosquitto, join):
    broker = start_mosquitto("max_packet_size 300")
    peer = await join(broker.url, *(f"device/{number}" for number in range(1000)))
    await run_tool("mosquitto_pub", broker.port, "-t", "late", "-m", "kept", "-r", "-q", "1")
    peer.link.subscribe("late")
    await peer.until(lambda: peer.messages)
    peer.link.subscribe("late")
    peer.link.publish("device/999", b"last")
    await peer.until(lambda: b"last" in peer.payloads)
    assert (peer.payloads, peer.downs) == ([b"kept", b"last"], [])


async def test_room_follows_the_brokers_receive_maximum(start_mosquitto, join, protocol):
    peer = await join(start_mosquitto("max_inflight_messages 7").url, "t", protocol=protocol)
    window = 7 if protocol == "5" else MOST_IN_FLIGHT
    assert peer.link.room == window
    rooms_at_up = peer.rooms
    sent = [b"%d" % number for number in range(window + 5)]
    for payload in sent:
        peer.link.publish("t", payload)
    peer.link.publish("t", b"behind the held ones", qos=0)
    assert peer.link.room == 0
    await peer.until(lambda: len(peer.messages) > len(sent) and peer.link.room == window)
    assert peer.payloads == [*sent, b"behind the held ones"]
    assert peer.rooms == rooms_at_up + 1


class Pump(Peer):
    total = 70_000
    sent = 0

    def has_room(self):
        while self.link.room and self.sent < self.total:
            self.link.publish("t", b"%d" % self.sent, ticket=self.sent)
            self.sent += 1


async def test_more_messages_than_packet_ids_each_arrive_once(start_mosquitto, join, protocol):
    peer = await join(start_mosquitto(UNLIMITED_QUEUE).url, "t", protocol=protocol, kind=Pump)
    await peer.until(lambda: len(peer.messages) >= Pump.total)
    assert peer.payloads == [b"%d" % number for number in range(Pump.total)]
    assert (peer.refusals, peer.downs) == ([], [])


class Slow(Peer):
    def received(self, *message):
        time.sleep(0.001)
        super().received(*message)


async def test_a_flood_leaves_turns_for_other_work(start_mosquitto, join, either_loop):
    peer = await join(start_mosquitto(UNLIMITED_QUEUE).url, "t", kind=Slow)
    for _ in range(300):
        peer.link.publish("t", b"x", qos=0)
    most_in_one_turn = 0
    while (before := len(peer.messages)) < 300:
        await asyncio.sleep(0)
        most_in_one_turn = max(most_in_one_turn, len(peer.messages) - before)
    assert most_in_one_turn <= 20


async def test_an_oversized_message_is_skipped_and_the_link_stays(start_mosquitto, join, protocol):
    peer = await join(start_mosquitto().url, "#", protocol=protocol, max_payload_bytes=1000)
    for topic, size in (("fits", 1000), ("over", 1001), ("huge", 5_000_000), ("after", 1)):
        peer.link.publish(topic, b"x" * size)
    await peer.until(lambda: len(peer.messages) == 2)
    assert [topic for topic, _, _ in peer.messages] == ["fits", "after"]
    assert (peer.skipped, peer.downs) == ([("over", 1001), ("huge", 5_000_000)], [])


async def test_what_the_broker_would_hang_up_on_is_refused_first(start_mosquitto, join):
    peer = await join(start_mosquitto("max_packet_size 1000").url, "#")
    for topic in ("", "a/+", "a/#", "a\0b", "a\nb", "\ud800", "\uffff", "a/" * 300, "a" * 70_000):
        with pytest.raises(ValueError, match="topic"):
            peer.link.publish(topic, b"")
    for topic_filter in ("", "a/#/b", "a+", "a\0"):
        with pytest.raises(ValueError, match=r"topic|filter"):
            peer.link.subscribe(topic_filter)
    with pytest.raises(ValueError, match="1,001 bytes is over the broker's maximum of 1,000"):
        peer.link.publish("t", b"x" * 992)
    with pytest.raises(ValueError, match="expiry"):
        peer.link.publish("t", b"", expiry_seconds=0)
    with pytest.raises(ValueError, match="QoS 2"):
        peer.link.publish("t", b"", qos=2)
    peer.link.publish("t", b"x" * 991)
    peer.link.publish("no\u00a0break", b"")
    await peer.until(lambda: len(peer.messages) == 2 and peer.link.room == 20)
    assert peer.downs == []


async def test_a_broker_without_qos_1_gets_qos_0(start_mosquitto, join):
    peer = await join(start_mosquitto("max_qos 0").url, "t")
    peer.link.publish("t", b"go")
    await peer.until(lambda: peer.messages)
    assert (peer.payloads, peer.downs) == ([b"go"], [])


async def test_a_held_message_that_expires_is_refused_not_sent(start_mosquitto, join, monkeypatch):
    peer = await join(start_mosquitto("max_inflight_messages 1").url, "t")
    peer.link.publish("t", b"first")
    with monkeypatch.context() as patch:
        patch.setattr("gateway.mqtt.outbox.now", lambda: -100)
        peer.link.publish("t", b"stale", expiry_seconds=5, ticket="late")
    peer.link.publish("t", b"fresh", expiry_seconds=5)
    await peer.until(lambda: b"fresh" in peer.payloads)
    assert peer.payloads == [b"first", b"fresh"]
    assert peer.refusals == [("late", "Expired before the broker had room for it")]


class Faulty(Peer):
    def link_up(self):
        super().link_up()
        raise RuntimeError

    def received(self, *message):
        super().received(*message)
        raise ValueError


async def test_a_listeners_exception_is_logged_and_survived(start_mosquitto, join):
    with capture_logs() as logs:
        peer = await join(start_mosquitto().url, "t", kind=Faulty)
        for _ in range(100):
            peer.link.publish("t", b"")
        await peer.until(lambda: len(peer.messages) == 100)
    failures = [line["callback"] for line in logs if line["event"] == "broker.listener_failed"]
    assert set(failures) == {"link_up", "received"}
    assert len(failures) < 10
    assert peer.downs == []


async def test_a_clean_stop_flushes_then_says_offline(start_mosquitto, join, protocol, either_loop):
    broker = start_mosquitto()
    watcher = await join(broker.url, "#")
    peer = await join(broker.url, protocol=protocol, status_topic="status")
    sent = [b"%d" % number for number in range(600)]
    for payload in sent:
        peer.link.publish("t", payload)
    await peer.stop()
    watcher.link.publish("t", b"end")
    await watcher.until(lambda: b"end" in watcher.payloads)
    assert watcher.payloads == [b"online", *sent, b"offline", b"end"]
    assert (await join(broker.url, "status")).messages == [("status", b"offline", True)]
    assert (peer.downs, peer.link.connected, peer.link.room) == (["the gateway is stopping"], False, 0)


async def test_a_lost_link_leaves_its_will(start_mosquitto, join, protocol):
    broker = start_mosquitto()
    watcher = await join(broker.url, "status")
    with Proxy(broker.port) as proxy:
        await join(proxy.url, protocol=protocol, status_topic="status")
        await watcher.until(lambda: watcher.messages)
    await watcher.until(lambda: len(watcher.messages) == 2)
    assert watcher.payloads == [b"online", b"offline"]
    assert (await join(broker.url, "status")).messages == [("status", b"offline", True)]
