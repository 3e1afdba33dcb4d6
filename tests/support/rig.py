"""A whole gateway in the test's process, on an injected clock, with real SQLite, HTTP and Mosquitto."""

import asyncio
import json
import shutil
import sqlite3
import subprocess
from contextlib import AsyncExitStack, closing

import aiohttp

from gateway.app import running
from gateway.settings import Settings
from tests.support.clock import FakeClock, instant
from tests.support.devices import LOCK, SWITCH, THERMOSTAT, Stage
from tests.support.mosquitto import program

TOKEN = "test-admin-token"
SPECS = {"thermostat": THERMOSTAT, "switch": SWITCH, "lock": LOCK}


async def eventually(condition, seconds=20):
    """For what happens in real time, such as a reconnection. Gives the condition's first true value."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):
            await asyncio.sleep(0.001)
    return value


class Rig:
    def __init__(self, folder, broker, **settings):
        self.folder, self.broker, self.clock = folder, broker, FakeClock()
        self.settings = {"timezone": "UTC", "shutdown_grace_seconds": 0, **settings}
        self.stage = Stage(broker.url)
        self.gateway = None
        self._life = None

    async def __aenter__(self):
        self._client = aiohttp.ClientSession()
        self._stage_job = asyncio.create_task(self.stage.link.run())
        await self.stage.up.wait()
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()
        await self._client.close()
        self._stage_job.cancel()
        await asyncio.wait([self._stage_job])

    async def start(self, *, connected=True):
        usual = {"data_dir": self.folder / "data", "listen": "127.0.0.1:0", "broker": self.broker.url, "token": TOKEN}
        self._life = AsyncExitStack()
        self.gateway = await self._life.enter_async_context(running(Settings(**usual | self.settings), self.clock))
        self.parts, self.service = self.gateway.parts, self.gateway.service
        self.parts.scheduler.recorder.hurry = True
        self.parts.hub.delivery.on_sent.append(self._count_commands)
        if connected:
            await eventually(lambda: self.parts.hub.link.connected)
        await self.settle()

    def _count_commands(self, count):
        self.stage.traffic += count

    async def stop(self):
        if self._life:
            await self._life.aclose()
            self._life = None
            self.clock.drop_timers()

    async def crash(self):
        """Stop, leaving on disk only what was committed at this moment."""
        data, image = self.folder / "data", self.folder / "image.db"
        with closing(sqlite3.connect(data / "gateway.db")) as live, closing(sqlite3.connect(image)) as copy:
            live.backup(copy)
        await self.stop()
        shutil.move(image, data / "gateway.db")

    async def restart(self, *, at=None, crash=False):
        await (self.crash() if crash else self.stop())
        if at:
            self.clock.set_wall(instant(at))
        await self.start()

    async def settle(self):
        """Wait until nothing more can happen without the clock moving."""
        scheduler, hub = self.parts.scheduler, self.parts.hub
        async with asyncio.timeout(20):
            while True:
                self.clock.pass_time(0)
                await self._idle(scheduler)
                before = self.stage.traffic
                if hub.link.connected and self.stage.link.connected:
                    await self._flush_broker(hub)
                await eventually(lambda: not hub.inbox.busy)
                await asyncio.sleep(0)
                if before == self.stage.traffic and not scheduler.busy and self.clock.until_next_timer() != 0:
                    return

    async def _idle(self, scheduler):
        for _ in range(3):
            await asyncio.sleep(0)
        while scheduler.busy and not scheduler.recorder.failing_since and not self.parts.database.last_error:
            await asyncio.sleep(0.0002)
        await asyncio.sleep(0)

    async def _flush_broker(self, hub):
        """A marker each way: when both have arrived, so has everything sent before them."""
        topic, echoed = self.stage.expect_echo()
        hub.link.publish(topic, b"", qos=0)
        await echoed
        marker = "v1/marker/marker/event"
        self.stage.link.publish(marker, b"{}", qos=0)
        while not hub.unrecognised.pop(marker, None):
            await asyncio.sleep(0.0002)

    async def advance(self, seconds):
        """Let time pass with the gateway awake, so that everything happens on time."""
        await self.settle()
        left = round(seconds * 1000)
        while left:
            step = min(left, self.clock.until_next_timer() or left)
            left -= step
            before = self.stage.traffic
            self.clock.pass_time(step)
            await self._idle(self.parts.scheduler)
            if self.stage.traffic > before or not left:
                await self.settle()

    async def advance_to(self, text):
        await self.advance((instant(text) - self.clock.now()) / 1000)

    async def jump_to(self, when):
        """Set the wall clock, in either direction. A jump onto a due time runs that occurrence on time."""
        await self.settle()
        self.clock.pass_time(self.clock.until_next_timer() or 0)
        await self.settle()
        self.clock.set_wall((instant(when) if isinstance(when, str) else when) - 1000)
        self.clock.pass_time(1000)
        await self.settle()

    async def request(self, method, path, body=None, *, token=TOKEN, **options):
        """The status and the decoded body."""
        url = self.gateway.url + ("" if path.endswith(("/healthz", "/readyz")) else "/api/v1") + path
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with self._client.request(method, url, json=body, headers=headers, **options) as response:
            return response.status, None if response.status == 204 else await response.json(content_type=None)

    async def call(self, method, path, body=None, **options):
        status, answer = await self.request(method, path, body, **options)
        assert status < 300, answer
        return answer

    async def refusal(self, method, path, body=None, status=422, **options):
        got, answer = await self.request(method, path, body, **options)
        assert got == status, answer
        return answer["detail"]

    async def device(self, name="hall", product="thermostat", **state):
        if product in SPECS and not any(known == product for known, _ in self.stage.devices):
            await self.call("PUT", f"/products/{product}", SPECS[product])
        device = self.stage.device(product, name)
        usual = {"current_temperature": 20, "target_temperature": 18, "mode": "heat"} if product == "thermostat" else {}
        device.status("online", **usual | state)
        await self.settle()
        return device

    def retain_state(self, device, **state):
        topic, body = f"v1/thermostat/{device.name}/telemetry", json.dumps({"type": "state", "data": state})
        command = [program("mosquitto_pub"), "-p", str(self.broker.port), "-q", "1", "-r", "-t", topic, "-m", body]
        subprocess.run(command, check=True)

    async def task(self, text, *devices, **fields):
        task = await self.call("POST", "/tasks", {"text": text, "devices": [d.id for d in devices], **fields})
        await self.settle()
        return task

    async def do(self, verb, task):
        answer = await self.call("POST", f"/tasks/{task['id']}/{verb}")
        await self.settle()
        return answer

    async def current(self, task):
        return await self.call("GET", f"/tasks/{task['id']}")

    async def runs(self, task):
        """Oldest first."""
        return (await self.call("GET", f"/tasks/{task['id']}/runs?limit=1000"))["items"][::-1]


def outcomes(run):
    return [action["outcome"] for action in run["actions"]]
