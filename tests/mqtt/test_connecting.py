import asyncio
import subprocess
from contextlib import asynccontextmanager

import pytest
import trustme
from amqtt.broker import Broker
from structlog.testing import capture_logs

from gateway.domain.errors import Refused
from gateway.mqtt.link import Link, LinkSettings
from tests.support.mosquitto import free_port, program
from tests.support.proxy import Proxy

SECRET = "s3cr:t@/pä"
SECRET_IN_URL = "s3cr%3At%40%2Fp%C3%A4"


@pytest.fixture
def passwords(tmp_path):
    path = tmp_path / "passwords"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", path, "gate", SECRET], check=True)
    return "allow_anonymous false", f"password_file {path}"


@pytest.fixture
def pem(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca")
    for name, subject in (("server", "127.0.0.1"), ("client", "gate"), ("elsewhere", "other.example")):
        issued = authority.issue_cert(subject)
        issued.cert_chain_pems[0].write_to_path(tmp_path / name)
        issued.private_key_pem.write_to_path(tmp_path / f"{name}.key")
    return tmp_path


def tls_url(start_mosquitto, pem, name, *config):
    broker = start_mosquitto(f"cafile {pem}/ca", f"certfile {pem}/{name}", f"keyfile {pem}/{name}.key", *config)
    return f"mqtts://127.0.0.1:{broker.port}"


@asynccontextmanager
async def scripted(*answers):
    """A server that gives one answer to each packet it reads, and then nothing."""

    async def serve(reader, writer):
        for answer in answers:
            await reader.read(1000)
            writer.write(answer)
        try:
            await reader.read()
        except ConnectionError:
            writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    yield f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    server.close()


async def test_passwords_work_and_stay_secret(start_mosquitto, join, passwords, protocol):
    broker = start_mosquitto(*passwords)
    with capture_logs() as logs:
        await join(broker.url, protocol=protocol, username="gate", password=SECRET)
        in_url = await join(f"mqtt://gate:{SECRET_IN_URL}@127.0.0.1:{broker.port}", protocol=protocol)
        wrong = await join(f"mqtt://gate:s3cr-wrong@127.0.0.1:{broker.port}", protocol=protocol, wait=False)
        assert "check the user name and password" in await wrong.failure()
    assert in_url.link.address == wrong.link.address == broker.url
    assert (wrong.ups, wrong.downs) == (0, [])
    assert "s3cr" not in f"{logs} {wrong.link.last_error} {LinkSettings('mqtt://a:s3cr@h', 'id', 'a', SECRET)}"


async def test_a_publish_against_the_access_rules_is_refused(start_mosquitto, join, tmp_path):
    (tmp_path / "acl").write_text("topic readwrite open/#\n")
    peer = await join(start_mosquitto(f"acl_file {tmp_path}/acl").url)
    peer.link.publish("open/nobody-listens", b"", ticket="fine")
    peer.link.publish("closed", b"")
    peer.link.publish("closed", b"", ticket=0)
    await peer.until(lambda: peer.link.room == 20)
    assert peer.refusals == [(0, "Not authorized")]


async def test_a_refused_subscription_is_shown(join):
    # Mosquitto's ACL file grants every subscription and filters the messages instead.
    connack, suback, unsuback = b"\x20\x02\0\0", b"\x90\x04\x01\xf5\x00\x80", b"\xb0\x02\x01\xf6"
    async with scripted(connack, suback, unsuback) as url:
        with capture_logs() as logs:
            peer = await join(url, "open/#", "closed/#", protocol="3.1.1")
        assert peer.link.connected
        assert "refused the subscription to 'closed/#'" in peer.link.last_error
        assert [line["filter"] for line in logs if line["event"] == "broker.subscription_refused"] == ["closed/#"]
        peer.task.cancel()  # a second cancellation then cuts the goodbye short
        await asyncio.sleep(0)
        await peer.stop()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "not MQTT"),
        (b"\x20\xff\xff\xff\xff\xff", "more than four bytes"),
        (b"\x20\xff\xff\xff\x7f", "control packet of 268,435,455 bytes"),
        (b"\x20\x01\x00", "does not fit the MQTT version"),
        (b"\x20\x02\x00\x01", "does not speak MQTT 5"),
    ],
)
async def test_a_wrong_answer_is_named(join, answer, cause):
    async with scripted(answer) as url:
        assert cause in await (await join(url, protocol="5", wait=False)).failure()


async def test_it_falls_back_on_a_stock_amqtt_that_never_answers_version_5(join):
    port = free_port()
    plugins = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
    broker = Broker({"listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}}, "plugins": plugins})
    await broker.start()
    with capture_logs() as logs:
        peer = await join(f"mqtt://127.0.0.1:{port}", status_topic="status", username="gate", password=SECRET)
    assert peer.link.protocol == "3.1.1"
    assert [line["event"] for line in logs] == ["broker.connected"]
    await peer.stop()
    await broker.shutdown()


async def test_a_slow_broker_keeps_version_5(start_mosquitto, join):
    with Proxy(start_mosquitto().port) as proxy:
        proxy.silence()
        peer = await join(proxy.url, wait=False)
        await peer.until(lambda: proxy.connections >= 2)  # the second is the probe
        proxy.resume()
        await peer.until(lambda: peer.ups)
        assert peer.link.protocol == "5"


async def test_tls_with_a_client_certificate(start_mosquitto, join, pem, either_loop):
    url = tls_url(start_mosquitto, pem, "server", "require_certificate true")
    peer = await join(url, "t", ca_file=pem / "ca", cert_file=pem / "client", key_file=pem / "client.key")
    sent = [b"%d" % number * 500 for number in range(500)]
    for payload in sent:
        peer.link.publish("t", payload)
    await peer.until(lambda: len(peer.messages) == len(sent))
    assert (peer.payloads, peer.link.protocol) == (sent, "5")
    without = await join(url, ca_file=pem / "ca", wait=False)
    assert "client certificate" in await without.failure()


async def test_tls_failures_say_why(start_mosquitto, join, pem, either_loop):
    url = tls_url(start_mosquitto, pem, "elsewhere")
    plain_port = start_mosquitto().url.replace("mqtt", "mqtts")
    for address, ca_file, cause in (
        (url, None, "certificate is not trusted"),
        (url, pem / "ca", "mismatch"),
        (url.replace("mqtts", "mqtt"), None, "needs mqtts://"),
        (plain_port, pem / "ca", "TLS handshake failed"),
    ):
        assert cause in await (await join(address, ca_file=ca_file, wait=False)).failure()


@pytest.mark.parametrize(
    "url",
    [
        *("", "localhost:1883", "http://h", "mqtt://", "mqtt://h:0", "mqtt://h:99999", "mqtt://[::1", "mqtt://a..b"),
        *("mqtt://u:s3cr@h:x", "mqtt://u:s3cr/t@h", "mqtt://u:12#s3cr@h", "mqtt://h?password=s3cr", "u:s3cr@h"),
        "mqtt://u:s3cr",
    ],
)
def test_a_bad_url_is_refused_without_its_secrets(url):
    with pytest.raises(Refused, match="mqtt://HOST:PORT") as refusal:
        Link(LinkSettings(url, "id"), None)
    assert "s3cr" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "address"),
    [("mqtt://h", "mqtt://h:1883"), ("mqtts://u:p@h/", "mqtts://h:8883"), ("mqtt://[::1]:7", "mqtt://[::1]:7")],
)
def test_the_address_has_a_port_and_no_credentials(url, address):
    assert Link(LinkSettings(url, "id"), None).address == address


def test_unusable_settings_are_refused(pem):
    for url, settings, cause in (
        ("mqtts://h", {"ca_file": pem / "absent"}, "absent.*No such file"),
        ("mqtts://h", {"ca_file": pem / "client.key"}, "PEM certificate"),
        ("mqtts://h", {"cert_file": pem / "client", "key_file": pem / "server.key"}, "matching pair"),
        ("mqtts://h", {"key_file": pem / "client.key"}, "without a certificate"),
        ("mqtt://h", {"ca_file": pem / "ca"}, "not encrypted"),
        ("mqtt://h", {"password": "p"}, "without a user name"),
        ("mqtt://h", {"username": "u", "password": "\udce4"}, "password must be valid UTF-8"),
        ("mqtt://h", {"keepalive_seconds": 0}, "keepalive"),
        ("mqtt://h", {"status_topic": "a/#"}, "wildcard"),
    ):
        with pytest.raises(Refused, match=cause):
            Link(LinkSettings(url, "id", **settings), None)
