"""A gateway, a broker and simulated devices in one process, with a first task that runs while the user watches."""

import asyncio
import os
import shlex
import shutil
import signal
import socket
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from gateway.app import Gateway, serve
from gateway.cli import location, output
from gateway.cli.client import Client
from gateway.cli.device_display import print_devices
from gateway.cli.run_display import await_run, print_run
from gateway.cli.task_display import print_task
from gateway.domain.errors import Refused, Unavailable
from gateway.service.access import TOKEN_FILE
from gateway.settings import Settings
from gateway.simulation.fleet import Fleet
from gateway.simulation.thermostat import SPEC

PRODUCT = "thermostat"
ROOMS = ("lobby", "office", "bedroom")
FIRST_SENTENCE = "In 2 seconds, set the lobby to 24°C"
TO_TRY = (
    'add "Every morning at 9 AM, switch to eco mode" -d office',
    "run timer-002",
    'add "In 1 minute, remind me to open the window" -d bedroom',
    "list",
    "devices lobby",
    "history",
)

_USUAL_HTTP_PORT = 8780
_PATIENCE_SECONDS = 20
_POLL_SECONDS = 0.05


def run_demo() -> None:
    if location.flags:
        raise Refused("The demo has a temporary data folder and no configuration; use `gateway serve` with yours.")
    # The user's own settings could lead the demo to a real broker or database.
    for name in [name for name in os.environ if name.startswith("GATEWAY_")]:
        del os.environ[name]
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with tempfile.TemporaryDirectory(prefix="gateway-demo-") as folder:
        settings = Settings(
            data_dir=Path(folder),
            listen=f"127.0.0.1:{_USUAL_HTTP_PORT if _is_free(_USUAL_HTTP_PORT) else 0}",
            # Never 1883, where a real gateway or device that has lost its broker would find this one.
            embedded_broker_listen="127.0.0.1:0",
            log_level="error",
            shutdown_grace_seconds=0,
        )
        serve(settings, _beside)
    output.say("\nThe demo has stopped, and its data is gone. `gateway serve` runs the real thing.")


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


async def _beside(gateway: Gateway) -> None:
    folder = gateway.parts.settings.data_dir
    api = Client(gateway.url, (folder / TOKEN_FILE).read_text().strip(), timeout=_PATIENCE_SECONDS)
    await asyncio.to_thread(api.put, "/products/{}", SPEC, PRODUCT)
    fleet = Fleet(replace(gateway.link, client_id="demo"), len(ROOMS), PRODUCT, ROOMS, showcase=True)
    devices = asyncio.create_task(fleet.run())
    try:
        await asyncio.to_thread(_first_task, api, len(fleet.devices))
        _invite(gateway, folder)
        await asyncio.to_thread(_report_runs, api)
    finally:
        devices.cancel()
        await asyncio.wait([devices])


def _first_task(api: Client, expected: int) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while sum(one["online"] for one in api.items("/devices")) < expected and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    output.say(output.styled("Simulated devices have reported in over MQTT:", "bold"))
    print_devices(api.items("/devices"))
    output.say()
    output.say(output.styled(f'$ gateway add "{FIRST_SENTENCE}"', "bold cyan"))
    task = api.post("/tasks", {"text": FIRST_SENTENCE})
    print_task(task, "Saved")
    while not (runs := api.items("/runs")):
        time.sleep(_POLL_SECONDS)
    output.say()
    print_run(await_run(api, runs[0]))


def _invite(gateway: Gateway, folder: Path) -> None:
    output.say()
    output.say(output.styled("It keeps running. Paste these into another terminal:", "bold"))
    script = shutil.which("gateway", path=str(Path(sys.executable).parent))
    program = [script] if script else [sys.executable, "-m", "gateway"]
    # A function holds for that terminal only, and --data-dir beats any variable that names a real gateway.
    lines = [f'gateway() {{ {shlex.join([*program, "--data-dir", str(folder)])} "$@"; }}']
    for line in lines + [f"gateway {arguments}" for arguments in TO_TRY]:
        output.say("  ", output.styled(line, "cyan"))
    output.say()
    output.say(f"HTTP is at {gateway.url}, and MQTT at {gateway.link.url}. Ctrl-C ends the demo.")


def _report_runs(api: Client) -> None:
    """Print each later run as it ends, until the gateway stops."""
    try:
        shown = {run["id"] for run in api.items("/runs")}
        while True:
            time.sleep(10 * _POLL_SECONDS)
            for run in reversed(api.items("/runs", limit=20)):
                if run["finished_at"] and run["id"] not in shown:
                    shown.add(run["id"])
                    output.say()
                    print_run(await_run(api, run))
    except Unavailable:
        return
