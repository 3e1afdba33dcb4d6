"""The real `gateway` command as a process, on free loopback ports.

with GatewayProcess(tmp_path, broker.url) as gateway:      # no URL: the embedded broker
    gateway.api.post("/tasks", {...})                       # a gateway.cli.client.Client
    assert "timer-001" in gateway.cli("list").stdout
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from gateway.cli.client import Client
from gateway.domain.errors import GatewayError
from tests.support.mosquitto import free_port

GATEWAY = [sys.executable, "-m", "gateway"]


def environment(**variables):
    """This process's variables, without any that would point a command at a real gateway."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GATEWAY_")}
    return kept | {name: str(value) for name, value in variables.items()}


def run_cli(*arguments, code=0, stdin="", env=None):
    """Run a command to its end, and check its exit status unless `code` is None."""
    command = [*GATEWAY, *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=environment(**env or {}), timeout=60
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def until(condition, seconds=30):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class GatewayProcess:
    """Keyword arguments are settings, such as `timeout_seconds=2`. It can be started again after a stop or kill."""

    def __init__(self, folder, broker_url=None, *arguments, **settings):
        self.data_dir = Path(folder, "data")
        self.log_file = Path(folder, "gateway.log")
        self.url = f"http://127.0.0.1:{free_port()}"
        self.broker_url = broker_url or f"mqtt://127.0.0.1:{free_port()}"
        where = {"broker": broker_url} if broker_url else {"embedded_broker_listen": self.broker_url[len("mqtt://") :]}
        settings = (
            {"data_dir": self.data_dir, "listen": self.url[len("http://") :], "timezone": "UTC"} | where | settings
        )
        self._variables = {f"GATEWAY_{name.upper()}": value for name, value in settings.items()}
        self._arguments = list(map(str, arguments))
        self.process = None

    def launch(self):
        """Start it without waiting."""
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [*GATEWAY, "serve", *self._arguments], stdout=log, stderr=log, env=environment(**self._variables)
            )

    def start(self, *, connected=True):
        """Return once it serves HTTP and, unless told otherwise, has reached the broker."""
        self.launch()
        try:
            until(lambda: self._ready(connected), 60)
        except BaseException:
            self.kill()
            raise
        return self

    def _ready(self, connected):
        assert self.process.poll() is None, f"the gateway ended:\n{self.log_file.read_text()}"
        try:
            return self.api.get("/status")["broker"]["connected"] or not connected
        except (GatewayError, FileNotFoundError):
            return False

    @property
    def token(self):
        return self._variables.get("GATEWAY_TOKEN") or (self.data_dir / "token").read_text().strip()

    @property
    def api(self):
        return Client(self.url, self.token)

    def cli(self, *arguments, code=0, stdin="", env=None):
        own = {name: value for name, value in self._variables.items() if name in ("GATEWAY_DATA_DIR", "GATEWAY_TOKEN")}
        return run_cli(*arguments, code=code, stdin=stdin, env=own | (env or {}))

    def json(self, *arguments, code=0):
        return json.loads(self.cli(*arguments, "--json", code=code).stdout)

    def stop(self):
        """SIGTERM; returns the exit status."""
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
