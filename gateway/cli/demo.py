"""A gateway, a broker and simulated devices in one process, with a first task that runs while the user watches."""

import asyncio
import os
import shlex
import signal
import socket
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from gateway.app import Gateway, serve
from gateway.cli import location, output
from gateway.cli.client import Client, is_loopback
from gateway.cli.commands.open import console_link
from gateway.cli.run_display import await_run, print_run
from gateway.cli.task_display import print_task
from gateway.domain.errors import Refused, Unavailable, quoted
from gateway.service.access import TOKEN_FILE
from gateway.settings import Settings
from gateway.simulation.fleet import Fleet
from gateway.simulation.thermostat import SPEC

PRODUCT = "thermostat"
ROOMS = ("lobby", "office", "bedroom")
FIRST_SENTENCE = "In 2 seconds, set the target temperature to 24°C"
TO_TRY = (
    'add "Every morning at 9 AM, switch to eco mode" -d office',
    "run timer-002",
    'add "In 1 minute, remind me to open the window" -d bedroom',
    "list",
    "devices lobby",
    "history",
    "open",
)

_USUAL_HTTP_PORT = 8780
_PATIENCE_SECONDS = 20
_POLL_SECONDS = 0.05


def run_demo(listen: str | None) -> None:
    if location.flags:
        raise Refused("The demo has a temporary data folder and no configuration; use `gateway serve` with yours.")
    if listen and not is_loopback(f"http://{listen}"):
        raise Refused(f"The demo listens on loopback only, not on {quoted(listen)}; use 127.0.0.1:PORT.")
    if not listen and is_loopback(f"http://{os.environ.get('GATEWAY_LISTEN', '')}"):
        listen = os.environ["GATEWAY_LISTEN"]
    # The user's own settings could lead the demo to a real broker or database.
    for name in [name for name in os.environ if name.startswith("GATEWAY_")]:
        del os.environ[name]
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with tempfile.TemporaryDirectory(prefix="demo-") as folder:
        settings = Settings(
            data_dir=Path(folder),
            listen=listen or f"127.0.0.1:{_USUAL_HTTP_PORT if _is_free(_USUAL_HTTP_PORT) else 0}",
            # Never 1883, where a real gateway or device that has lost its broker would find this one.
            embedded_broker_listen="127.0.0.1:0",
            log_level="error",
            shutdown_grace_seconds=0,
        )
        serve(settings, _beside)
    output.say()
    output.say("The demo's data is gone. `gateway serve` runs a gateway that keeps yours.")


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
        _invite(gateway, _launcher(folder), await asyncio.to_thread(console_link, api))
        await asyncio.to_thread(_report_runs, api)
    finally:
        devices.cancel()
        await asyncio.wait([devices])


def _first_task(api: Client, expected: int) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while sum(one["online"] for one in api.items("/devices")) < expected and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    output.say(output.styled("Simulated devices have reported in over MQTT:", "bold"))
    names = defaultdict(list)
    for device in api.items("/devices", online=True):
        names[device["protocol"]].append(device["name"])
    output.fields((protocol, ", ".join(found)) for protocol, found in sorted(names.items()))
    output.say()
    output.say(output.styled(f'$ gateway add "{FIRST_SENTENCE}" -d {ROOMS[0]}', "bold cyan"))
    task = api.post("/tasks", {"text": FIRST_SENTENCE, "devices": ROOMS[:1]})
    print_task(task, "Saved")
    while not (runs := api.items("/runs")):
        time.sleep(_POLL_SECONDS)
    output.say()
    print_run(await_run(api, runs[0]))


def _launcher(folder: Path) -> str:
    """A short command that reaches this demo from any terminal, whatever its variables and PATH."""
    command = shlex.join([sys.executable, "-m", "gateway", "--data-dir", str(folder)])
    script = folder / "gateway"
    script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o700)
    return shlex.quote(str(script)) if os.name == "posix" and os.access(script, os.X_OK) else command


def _invite(gateway: Gateway, launcher: str, link: str) -> None:
    output.say()
    output.say(output.styled("It keeps running until Ctrl-C. Try these in another terminal:", "bold"))
    for arguments in TO_TRY:
        output.say("  ", output.styled(launcher, "dim"), " ", output.styled(arguments, "cyan"))
    output.say()
    output.say(output.styled("The console is here; the link signs you in, once:", "bold"))
    print(f"  {link}\n", flush=True)  # never wrapped, so that it can be clicked
    output.say(f"HTTP is at {gateway.url}, and MQTT at {gateway.link.url}.")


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
