"""The gateway under test, through its many lives, and a client for its API."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from signal import SIGKILL, Signals
from typing import Any

import aiohttp
import orjson

from tests.support.mosquitto import free_port

TOKEN = "chaos-admin-token"

Json = dict[str, Any]


class GatewayProcess:
    def __init__(self, launcher: asyncio.subprocess.Process, client: aiohttp.ClientSession, port: int) -> None:
        self._launcher = launcher
        self._client = client
        self.port = port
        self.pid = 0
        self.crashes: list[str] = []  # log lines that hold a traceback
        self.reading_logs = asyncio.Event()
        self.reading_logs.set()
        self._ended: asyncio.Task[int] | None = None

    @property
    def alive(self) -> bool:
        return self._ended is not None and not self._ended.done()

    async def start(self) -> None:
        """Returns as soon as the process exists, which is before it has recovered."""
        assert self._launcher.stdin
        self._launcher.stdin.write(b"\n")
        self.pid = await self._next_number()
        self._ended = asyncio.create_task(self._next_number())

    async def _next_number(self) -> int:
        assert self._launcher.stdout
        if not (line := await self._launcher.stdout.readline()):
            raise RuntimeError(f"The launcher has ended: {self.crashes}")
        return int(line)

    async def serving(self, path: str = "/healthz") -> None:
        while True:
            if not self.alive:
                raise RuntimeError(f"The gateway ended by itself: {self.crashes[-20:]}")
            with suppress(aiohttp.ClientError):
                async with self._client.get(path) as response:
                    if response.ok:
                        return
            await asyncio.sleep(0.03)

    def signal(self, number: Signals) -> None:
        if self.alive:
            os.kill(self.pid, number)

    async def stop(self, number: Signals) -> int:
        """Gives the exit status, or the negative number of the signal that ended it."""
        assert self._ended
        self.signal(number)
        return await asyncio.shield(self._ended)

    async def request(self, method: str, path: str, body: object = None) -> tuple[int, Json]:
        data = None if body is None else orjson.dumps(body)
        async with self._client.request(method, "/api/v1" + path, data=data) as response:
            return response.status, orjson.loads(await response.read())

    async def call(self, method: str, path: str, body: object = None) -> Json:
        status, answer = await self.request(method, path, body)
        if status >= 300:
            raise RuntimeError(f"{method} {path} gave {status}: {answer['detail']}")
        return answer

    async def everything(self, path: str, query: str = "") -> list[Json]:
        page = await self.call("GET", f"{path}?limit=1000{query}")
        items: list[Json] = page["items"]
        while page["next_cursor"]:
            page = await self.call("GET", f"{path}?limit=1000{query}&cursor={page['next_cursor']}")
            items += page["items"]
        return items

    async def read_logs(self) -> None:
        assert self._launcher.stderr
        while line := await self._launcher.stderr.readline():
            if b'"exception"' in line or not line.startswith(b"{"):
                self.crashes.append(line.decode(errors="replace").strip())
            if not self.reading_logs.is_set():
                await self.reading_logs.wait()


@asynccontextmanager
async def gateway_process(data: Path, broker: str, settings: Mapping[str, object]) -> AsyncIterator[GatewayProcess]:
    port = free_port()
    given = {"data_dir": data, "broker": broker, "listen": f"127.0.0.1:{port}", "token": TOKEN, "timezone": "UTC"}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GATEWAY_")}
    environment |= {f"GATEWAY_{name.upper()}": str(value) for name, value in {**given, **settings}.items()}
    pipe = asyncio.subprocess.PIPE
    launcher = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "chaos.launcher"),
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=environment,
        cwd=Path(__file__).parent.parent,
    )
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", headers=headers) as client:
        process = GatewayProcess(launcher, client, port)
        logs = asyncio.create_task(process.read_logs())
        try:
            await process.start()
            await process.serving("/readyz")
            yield process
        finally:
            process.signal(SIGKILL)
            process.reading_logs.set()
            assert launcher.stdin
            launcher.stdin.close()
            await launcher.wait()
            await logs
