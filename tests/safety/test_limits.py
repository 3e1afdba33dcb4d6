"""Input past a limit is refused with the limit named, by a real process that has little memory to spare."""

import gzip
import io
import json
import resource
import sys

import aiohttp
import psutil
import pytest

from gateway.api.server import MAX_BODY_BYTES
from gateway.cli.client import Client
from gateway.devices.inbox import MAX_MESSAGES_PER_TOPIC
from tests.support.devices import THERMOSTAT
from tests.support.process import GatewayProcess
from tests.support.rig import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap a running process's memory")

MIB = 2**20
SPARE_BYTES = 192 * MIB
REMIND = "In 1 second, remind me to stretch"


@pytest.fixture
async def capped(tmp_path, broker, stage):
    """Afterwards it must still be healthy and run a task."""
    with GatewayProcess(tmp_path, broker.url) as gateway:
        gateway.api.put("/products/thermostat", THERMOSTAT)
        hall = stage.device("thermostat", "hall")
        hall.status("online", current_temperature=20)
        await eventually(lambda: gateway.api.items("/devices"))
        gateway.api.post("/preview", {"text": REMIND, "devices": ["hall"]})
        cap = psutil.Process(gateway.process.pid).memory_info().data + SPARE_BYTES
        resource.prlimit(gateway.process.pid, resource.RLIMIT_DATA, (cap, cap))
        yield gateway
        Client(gateway.url, gateway.token, timeout=10).post("/tasks", {"text": REMIND, "devices": ["hall"]})
        await eventually(lambda: hall.commands)
        assert gateway.api.get("/status")["problems"] == []
        assert '"exception"' not in gateway.log_file.read_text()


async def without_a_length():
    for _ in range(MAX_BODY_BYTES // MIB + 1):
        yield b" " * MIB


def as_json(**fields):
    return json.dumps(fields, separators=(",", ":")).encode()


def oversized_requests():
    """The method and path, the body, the status, and words of the refusal."""
    most = MAX_BODY_BYTES - 100
    nested = '{"step":"if","condition":' + '{"test":"not","condition":' * 10_000
    yield "POST /tasks", b" " * (MAX_BODY_BYTES + 1), 413, "4 MiB"
    yield "POST /tasks", without_a_length(), 413, "4 MiB"
    yield "POST /devices/import", without_a_length(), 413, "MiB"
    yield "POST /tasks", gzip.compress(bytes(64 * MIB), 1) * 8, 413, "4 MiB"
    yield "POST /tasks", as_json(text="a" * 2001), 422, "2000"
    yield "POST /tasks", as_json(text="a" * most), 422, "2000"
    yield "POST /tasks", as_json(text=REMIND, name="n" * 201), 422, "200"
    yield "POST /tasks", b'{"name":' + b"[" * 100_000, 400, "recursion limit"
    yield "POST /tasks", b'{"plan":{"steps":[' + nested.encode(), 400, "recursion limit"
    yield "POST /tasks", b'{"timeout_seconds":' + b"9" * most + b"}", 400, "out of range"
    yield "POST /tasks", as_json(text=REMIND, devices=["a"] * 100_001), 422, "100000"
    yield "POST /tasks/batch", as_json(items=[{"text": REMIND}] * 1001), 422, "1000"
    yield "POST /tasks/batch", as_json(items=[{}] * (most // 3)), 413, "values"
    yield "POST /tasks", as_json(**{f"{number:x}": 0 for number in range(most // 10)}), 413, "values"
    yield "POST /preview", as_json(text=REMIND, count=1001), 422, "1000"
    yield "PUT /agents/many", as_json(tools=[0] * (most // 2)), 413, "values"
    yield "PUT /agents/many", as_json(tools=[0] * 140_000), 422, "mistakes"
    yield "PUT /products/big", as_json(properties={f"p{n}": {"type": "int"} for n in range(257)}), 422, "256"
    yield "GET /tasks?limit=1001", None, 422, "1000"


async def test_oversized_requests_are_refused(capped):
    headers = {"Authorization": f"Bearer {capped.token}"}
    async with aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(20)) as client:
        for request, body, status, words in oversized_requests():
            method, path = request.split()
            packed = {"Content-Encoding": "gzip"} if isinstance(body, bytes) and body.startswith(b"\x1f\x8b") else {}
            data = io.BytesIO(body) if isinstance(body, bytes) else body
            case = f"{request} {str(body)[:60]}"
            try:
                async with client.request(method, f"{capped.url}/api/v1{path}", data=data, headers=packed) as response:
                    detail = (await response.json(content_type=None))["detail"]
            except (aiohttp.ClientError, TimeoutError) as error:
                pytest.fail(f"{case}: {error!r}\n{capped.log_file.read_text()[-500:]}")
            assert (response.status, words in detail, len(detail) < 1000) == (status, True, True), f"{case}: {detail}"


async def test_oversized_and_deeply_nested_messages_are_dropped_with_the_reason(capped, stage):
    def reasons():
        return {stray["topic"].split("/")[2]: stray["reason"] for stray in capped.api.items("/unrecognised")}

    report = b'{"type": "state", "data": {"current_temperature": 30, "padding": %s}}'
    stage.publish("v1/thermostat/large/telemetry", report % (b'"' + b"x" * 64 * 1024 + b'"'))
    stage.publish("v1/thermostat/deep/telemetry", report % (b"[" * 30_000 + b"]" * 30_000))
    stage.publish("v1/thermostat/huge/telemetry", bytes(SPARE_BYTES // 4))
    await eventually(lambda: len(reasons()) == 3)
    expected = {"large": "65,536", "deep": "depth limit", "huge": "16,777,216"}
    assert {name: reason for name, reason in reasons().items() if expected[name] not in reason} == {}
    assert [device["name"] for device in capped.api.items("/devices")] == ["hall"]


async def test_a_flood_is_cut_short_but_its_last_word_counts_and_other_devices_are_heard(rig):
    flood, hall = await rig.device("flood"), await rig.device("hall")
    await rig.advance(2)
    for number in range(1, MAX_MESSAGES_PER_TOPIC + 201):
        flood.report(current_temperature=number)
    hall.report(current_temperature=25)

    async def temperatures():
        return [device["state"]["current_temperature"] for device in (await rig.call("GET", "/devices"))["items"]]

    await rig.settle()
    assert await temperatures() == [MAX_MESSAGES_PER_TOPIC, 25]
    await rig.advance(1)
    assert await temperatures() == [MAX_MESSAGES_PER_TOPIC + 200, 25]
    assert "500 messages in a second" in (await rig.call("GET", "/unrecognised"))["items"][0]["reason"]
