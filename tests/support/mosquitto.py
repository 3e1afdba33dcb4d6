"""A private Mosquitto on a free loopback port."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest


def program(name):
    """The path of a Mosquitto program; skips the test where it is missing."""
    path = shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin"]))
    if path is None:
        pytest.skip(f"{name} is missing: apt install mosquitto mosquitto-clients, or brew install mosquitto")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Mosquitto:
    """Mosquitto's defaults, open to anonymous clients, plus the given lines of configuration."""

    def __init__(self, *config, port=None):
        self._program = program("mosquitto")
        self._config = config
        self.port = port or free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None

    def start(self):
        self._folder = tempfile.TemporaryDirectory(prefix="mosquitto-")
        config, log = Path(self._folder.name, "mosquitto.conf"), Path(self._folder.name, "log")
        # Started by root it would change to a user who cannot read the test's files.
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", *self._config]
        if not any(line.startswith("allow_anonymous") for line in lines):
            lines.append("allow_anonymous true")
        config.write_text("\n".join(lines) + "\n")
        with log.open("w") as output:
            self.process = subprocess.Popen([self._program, "-c", config], stdout=output, stderr=output)
        deadline = time.monotonic() + 20
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.005)
        said = log.read_text()
        self.stop()
        raise RuntimeError(f"Mosquitto did not start:\n{said}")

    def stop(self):
        """Stop at once, as in a crash."""
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None
            self._folder.cleanup()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
