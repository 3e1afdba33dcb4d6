import io
import json
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest

from gateway.cli import location
from gateway.cli.main import main
from gateway.simulation.thermostat import SPEC
from tests.support.mosquitto import Mosquitto, program
from tests.support.process import GatewayProcess, until

_numbers = count(1)


@pytest.fixture(scope="module")
def mosquitto():
    with Mosquitto("set_tcp_nodelay true") as started:
        yield started


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, mosquitto):
    with GatewayProcess(tmp_path_factory.mktemp("gateway"), mosquitto.url) as started:
        started.api.put("/products/thermostat", SPEC)
        yield started


@pytest.fixture
def invoke(monkeypatch, capsys):
    """Runs a command in this process, which saves starting an interpreter for each."""

    def run(*arguments, code=0, stdin=None):
        monkeypatch.setattr(location, "flags", {})
        monkeypatch.setattr(sys, "argv", ["gateway", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", stdin or io.StringIO())
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capsys.readouterr()
        assert end.value.code == code, out + err
        return SimpleNamespace(out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture
def cli(invoke, gateway, monkeypatch):
    monkeypatch.setenv("GATEWAY_DATA_DIR", str(gateway.data_dir))
    return invoke


class HandPlayed:
    """A thermostat played with mosquitto_pub and mosquitto_sub."""

    def __init__(self, gateway, port):
        self.name = f"room{next(_numbers):03}"
        self.id = f"thermostat:{self.name}"
        self._gateway, self._where = gateway, ["-h", "127.0.0.1", "-p", str(port), "-q", "1"]
        self._topics = f"device-agent/thermostat/device/{self.name}"
        # A kept session queues the commands until they are asked for.
        self._listen = [program("mosquitto_sub"), *self._where, "-c", "-i", self.name, "-t", f"{self._topics}/commands"]
        subprocess.run([*self._listen, "-E"], check=True, timeout=20)
        self.say("online")

    def publish(self, topic, payload):
        subprocess.run([program("mosquitto_pub"), *self._where, "-t", topic, "-m", json.dumps(payload)], check=True)

    def say(self, status):
        state = {"current_temperature": 31, "target_temperature": 18, "mode": "heat"}
        self._telemetry("status", {"status": status, "state": state} if status == "online" else {"status": status})
        online = str(status == "online")
        until(lambda: self._gateway.api.items("/devices", q=self.id, online=online))

    def report(self, state):
        self._telemetry("state", state)

    def _telemetry(self, kind, data):
        self.publish(f"v1/thermostat/{self.name}/telemetry", {"type": kind, "data": data})

    def answer(self, code=0):
        """Wait for one command, answer it, and give it."""
        command = json.loads(subprocess.check_output([*self._listen, "-C", "1", "-W", "30"]))
        reply = {"code": code, "msg": "valve stuck" if code else "ok", "requestId": command["requestId"]}
        self.publish(f"{self._topics}/responses", reply)
        return command

    def obey(self):
        command = self.answer()
        if command["cmd"] != "notify":
            self.report(command["params"])
        return command


@pytest.fixture
def new_device(gateway, mosquitto):
    return lambda: HandPlayed(gateway, mosquitto.port)


@pytest.fixture
def device(new_device):
    return new_device()
