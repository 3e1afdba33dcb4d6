"""Mosquitto and `gateway serve`, each a process on a free loopback port."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from bench import wire
from bench.api import Api
from bench.checks import Failed
from bench.children import PATIENCE_SECONDS

GATEWAY = (sys.executable, "-m", "gateway")
DATA = "data"  # the gateway's folder within a trial's


def find(program: str) -> str | None:
    folders = [str(Path(sys.executable).parent), os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin"]
    return shutil.which(program, path=os.pathsep.join(folders))


def mosquitto_program() -> str:
    if (program := find("mosquitto")) is None:
        raise Failed("Mosquitto is missing: apt install mosquitto, or brew install mosquitto.")
    return program


def wait_until(condition: Callable[[], object], what: str, every: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Failed(f"Waited {PATIENCE_SECONDS} s in vain for {what}.")
        time.sleep(every)


def _free_port() -> int:
    with socket.create_server((wire.HOST, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def _server(
    command: Sequence[str], port: int, log: Path, environment: dict[str, str] | None = None
) -> Iterator[psutil.Process]:
    def listens() -> bool:
        if process.poll() is not None:
            raise Failed(f"{' '.join(command)} did not start: {log.read_text()[-2000:]}")
        with socket.socket() as probe:
            return probe.connect_ex((wire.HOST, port)) == 0

    with log.open("a") as output, subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process:
        try:
            wait_until(listens, f"port {port}", every=0.005)
            yield psutil.Process(process.pid)
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


class Broker(NamedTuple):
    port: int
    process: psutil.Process

    def publish(self, packets: bytes) -> None:
        with closing(wire.Connection(self.port)) as connection:
            connection.send_and_wait(packets)


@contextmanager
def mosquitto(folder: Path) -> Iterator[Broker]:
    """Its defaults, but for a queue long enough to drop nothing."""
    port, config = _free_port(), folder / "mosquitto.conf"
    config.write_text(
        f"user {getpass.getuser()}\nlistener {port} {wire.HOST}\nallow_anonymous true\nmax_queued_messages 1000000\n"
    )
    with _server([mosquitto_program(), "-c", str(config)], port, folder / "mosquitto.log") as process:
        yield Broker(port, process)


class Gateway(NamedTuple):
    api: Api
    process: psutil.Process
    environment: dict[str, str]  # points the command line at it
    start_seconds: float


@contextmanager
def gateway(folder: Path, broker: Broker) -> Iterator[Gateway]:
    """On default settings, with its log in a file. A second start in one folder finds the first one's data."""
    port, token = _free_port(), secrets.token_urlsafe(32)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GATEWAY_")}
    environment["GATEWAY_TOKEN"] = token
    command = [*GATEWAY, "serve", "--data-dir", str(folder / DATA), "--listen", f"{wire.HOST}:{port}"]
    command += ["--broker", f"mqtt://{wire.HOST}:{broker.port}"]
    started = time.perf_counter()
    with _server(command, port, folder / "gateway.log", environment) as process, closing(Api(port, token)) as api:
        wait_until(api.is_ready, "the gateway to be ready", every=0.005)
        address = {"GATEWAY_URL": f"http://{wire.HOST}:{port}"}
        yield Gateway(api, process, environment | address, time.perf_counter() - started)
