"""Tokens, passwords and keys: how they are kept, and where they never appear."""

import socket
import ssl
import stat
import subprocess
from hashlib import sha256

import aiohttp
import pytest
import trustme

from gateway.app import running
from gateway.domain.errors import Refused
from gateway.settings import Settings, load_settings
from tests.support.mosquitto import Mosquitto, program
from tests.support.process import GatewayProcess, run_cli
from tests.support.rig import TOKEN

PASSWORD = "hunter2-of-the-broker"
ADMIN = "the-admin-token-itself"
GUESS = "a-token-with-a-typing-error"


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


async def test_a_token_is_shown_once_stored_as_a_hash_and_dead_for_good_once_revoked(rig):
    made = await rig.call("POST", "/tokens", {"name": "wall panel", "kind": "read_only"})
    secret = made.pop("token")
    assert (await rig.call("GET", "/tokens"))["items"] == [made]
    stored = everything_in(rig.folder)
    assert sha256(secret.encode()).hexdigest().encode() in stored
    assert secret.encode() not in stored
    assert TOKEN.encode() not in stored
    await rig.refusal("GET", "/tasks", status=401, token=sha256(secret.encode()).hexdigest())

    await rig.restart(crash=True)
    await rig.call("GET", "/tasks", token=secret)
    await rig.call("DELETE", f"/tokens/{made['id']}")
    await rig.refusal("GET", "/tasks", status=401, token=secret)
    await rig.restart(crash=True)
    await rig.refusal("GET", "/tasks", status=401, token=secret)


@pytest.mark.parametrize("left_behind", [False, True], ids=["first start", "an empty file that others may read"])
async def test_the_generated_token_and_the_database_are_for_their_owner_alone(tmp_path, broker, left_behind):
    data = tmp_path / "data"
    if left_behind:
        data.mkdir(mode=0o755)
        (data / "token").touch(mode=0o644)
    async with running(Settings(data_dir=data, listen="127.0.0.1:0", broker=broker.url)) as gateway:
        token = (data / "token").read_text().strip()
        assert gateway.service.access.authenticate(token).kind == "admin"
        assert len(token) >= 43
        assert everything_in(data).count(token.encode()) == 1
        for name in ("token", "gateway.db", "gateway.db-wal", "gateway.db-shm"):
            assert stat.S_IMODE((data / name).stat().st_mode) == 0o600, name
    assert left_behind or stat.S_IMODE(data.stat().st_mode) == 0o700


async def test_https_is_served_with_a_certificate_and_plain_http_is_not(tmp_path, broker):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    issued, files = authority.issue_cert("127.0.0.1"), {name: tmp_path / name for name in ("cert", "key")}
    issued.cert_chain_pems[0].write_to_path(files["cert"])
    issued.private_key_pem.write_to_path(files["key"])
    tls = {f"tls_{name}_file": path for name, path in files.items()}
    settings = Settings(data_dir=tmp_path / "data", listen="127.0.0.1:0", broker=broker.url, token=ADMIN, **tls)
    async with running(settings) as gateway, aiohttp.ClientSession(headers={"Authorization": f"Bearer {ADMIN}"}) as web:
        assert gateway.url.startswith("https://")
        async with web.get(gateway.url + "/api/v1/tasks", ssl=trust) as response:
            assert response.status == 200
        with pytest.raises(aiohttp.ClientError):
            await web.get(gateway.url.replace("https", "http") + "/healthz")

    authority.issue_cert("127.0.0.1").private_key_pem.write_to_path(files["key"])
    with pytest.raises(Refused, match="HTTPS") as refusal:
        async with running(settings):
            pass
    assert files["key"].read_text().splitlines()[1] not in str(refusal.value)


async def test_both_listeners_are_on_loopback_and_an_open_broker_needs_a_login(tmp_path):
    assert (Settings().listen, Settings().embedded_broker_listen) == ("127.0.0.1:8780", "127.0.0.1:1883")
    with pytest.raises(Refused, match="user name and a password"):
        async with running(Settings(data_dir=tmp_path, listen="127.0.0.1:0", embedded_broker_listen="0.0.0.0:0")):
            pass


@pytest.mark.parametrize(
    "line",
    [
        f'token = ["{PASSWORD}"]',
        f'broker_password = {{value = "{PASSWORD}"}}',
        f"broker_password = {PASSWORD}",
        f'broker_pasword = "{PASSWORD}"',
        f'broker = "mqt://me:{PASSWORD}@127.0.0.1:1"',
        f'broker = "mqtt://me:{PASSWORD}/@127.0.0.1:1"',
        f'database = "oracle://me:{PASSWORD}@127.0.0.1:1/gateway"',
        f'database = "oracle://127.0.0.1:1/gateway?password={PASSWORD}"',
        f'database = "me:{PASSWORD}@127.0.0.1:1"',
        f'models.home = {{api_key = "{PASSWORD}"}}',
        f'models.home = {{model = "m", apikey = "{PASSWORD}"}}',
        f'mcp_servers.notes = {{token = "{PASSWORD}"}}',
    ],
)
async def test_a_mistake_in_the_configuration_is_explained_without_its_secret(tmp_path, line):
    (tmp_path / "gateway.toml").write_text(line)
    with pytest.raises(Refused) as refusal:
        async with running(load_settings(tmp_path / "gateway.toml", data_dir=tmp_path, listen="127.0.0.1:0")):
            pass
    assert PASSWORD not in str(refusal.value)


def raw(gateway, line, token):
    request = f"{line} HTTP/1.1\r\nHost: gateway\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", int(gateway.url.rpartition(":")[2]))) as connection:
        connection.sendall(request.encode())
        return b"".join(iter(lambda: connection.recv(65536), b"")).decode()


def test_no_secret_reaches_the_debug_log_a_reply_the_command_line_or_the_disk(tmp_path_factory, tmp_path):
    logins = tmp_path_factory.mktemp("broker") / "logins"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", logins, "me", PASSWORD], check=True)
    with Mosquitto("allow_anonymous false", f"password_file {logins}") as broker:
        url = broker.url.replace("//", f"//me:{PASSWORD}@")
        with GatewayProcess(tmp_path, url, token=ADMIN, log_level="debug") as gateway:
            made = gateway.api.post("/tokens", {"name": "panel", "kind": "read_only"})["token"]
            broker.stop()
            said = [gateway.cli("status", code=None), run_cli("list", code=None, env=_as_guest(gateway))]
            seen = [done.stdout + done.stderr for done in said]
            for line, token in [
                ("GET /api/v1/status", ADMIN),
                ("GET /readyz", ADMIN),
                ("GET /api/v1/tokens", ADMIN),
                ("GET /api/v1/tokens", made),
                ("GET /api/v1/tasks", GUESS),
                (f"GET /api/v1/tasks?token={made}", ""),
                (f"DELETE /api/v1/tokens/{made}", ADMIN),
            ]:
                seen.append(raw(gateway, line, token))
            # aiohttp quotes a malformed header to its own sender; it must not be logged.
            for spoilt in (made + "\x01", made + "x" * 9000):
                assert " 400 " in raw(gateway, "GET /api/v1/tasks", spoilt)
            assert gateway.stop() == 0
    assert "broker.disconnected" in gateway.log_file.read_text()
    seen.append(everything_in(tmp_path).decode(errors="replace"))
    assert [text[:400] for text in seen if any(secret in text for secret in (PASSWORD, ADMIN, GUESS, made))] == []


def _as_guest(gateway):
    return {"GATEWAY_URL": gateway.url, "GATEWAY_TOKEN": GUESS}
