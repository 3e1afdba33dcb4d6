import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli import location, output
from gateway.cli.client import ApiError, Client, connect
from gateway.cli.findings import Finding, report
from gateway.cli.options import Broker, DeviceId, Json
from gateway.domain.errors import Refused, quoted

if TYPE_CHECKING:
    from device_adapters.contract import Write
    from gateway.cli.conformance import Examination

PANEL = "Devices"


def command(
    device: DeviceId,
    spec: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its DeviceSpec; with this, no gateway is needed.")
    ] = None,
    broker: Broker = None,
    listen_seconds: Annotated[float, typer.Option(min=0, max=3600, help="The longest wait for two heartbeats.")] = 65,
    answer_seconds: Annotated[float, typer.Option(min=0.1, max=600, help="The longest wait for an answer.")] = 5,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Send the test commands without asking.")] = False,
    as_json: Json = False,
) -> None:
    """Report how a device conforms to the native protocol.

    It listens first, and asks before it commands anything. The exit status is 1 if a check fails.
    """
    import asyncio

    from pydantic import ValidationError

    from device_adapters.device_agent.spec import DeviceSpec
    from device_adapters.payloads import is_id
    from gateway.cli.conformance import Examination
    from gateway.cli.probe import silence_logs

    silence_logs()
    settings = location.settings(broker=broker)
    api = None if spec and settings.broker else connect()
    device = _native_id(api, device) if api else device
    product, _, name = device.partition(":")
    if not (is_id(product) and is_id(name)):
        raise Refused(f"{quoted(device)} is not a known device; give its id as PRODUCT:DEVICE, such as lamp:desk.")
    url = settings.broker or (api.get("/status")["broker"]["address"] if api else "")
    try:
        if spec:
            declared = DeviceSpec.model_validate_json(spec.read_text(encoding="utf-8-sig"))
        else:
            declared = DeviceSpec.model_validate(api and api.get("/products/{}", product))
        examination = Examination(settings, url, device, declared, answer_seconds)
    except ValidationError as problem:
        error = problem.errors()[0]
        raise Refused(f"The DeviceSpec is not valid at {'.'.join(map(str, error['loc']))!r}: {error['msg']}.") from None
    except (OSError, ValueError) as problem:
        raise Refused(f"Cannot check {device} against its DeviceSpec: {problem}.") from None
    output.note(
        f"Listening to {device} for up to {listen_seconds:g} s. Restart it now to have its first report checked."
    )
    report(asyncio.run(_examine(examination, api, device, listen_seconds, yes=yes)), as_json=as_json)


def _native_id(api: Client, name: str) -> str:
    try:
        found = api.get("/devices/{}", name)
    except ApiError as problem:
        # A device whose reports are faulty is not listed, and is the one that most needs checking.
        if problem.status == 404 and ":" in name:
            return name
        raise
    if found["protocol"] != "device_agent":
        raise Refused(f"{found['id']} speaks {found['protocol']}, not the native protocol; use `gateway doctor` on it.")
    return str(found["id"])


def _recent_state(api: Client | None, device: str) -> dict[str, Any]:
    if api is None:
        return {}
    try:
        found, now = api.get("/devices/{}", device), datetime.fromisoformat(api.get("/status")["now"])
    except ApiError:
        return {}
    ages = {name: (now - datetime.fromisoformat(at)).total_seconds() for name, at in found["reported_at"].items()}
    return {name: found["state"][name] for name, age in ages.items() if age <= found["stale_after_seconds"]}


async def _examine(
    examination: "Examination", api: Client | None, device: str, seconds: float, *, yes: bool
) -> list[Finding]:
    import asyncio

    async with examination.probe.connected():
        await examination.listen(seconds)
        known, reminder = _recent_state(api, device), "notify" in examination.capabilities.commands
        write = examination.harmless_write(known)
        if not (yes or await asyncio.to_thread(_agreed, device, write, reminder=reminder)):
            return [*examination.observations(), Finding("commands", "not checked", "agree when asked, or add --yes")]
        if write:
            # Someone may have changed it while the question was open.
            write.value = examination.state.get(write.property, write.value)
        answers = [finding async for finding in examination.command(write, reminder=reminder)]
        return [*examination.observations(), *answers]


def _agreed(device: str, write: "Write | None", *, reminder: bool) -> bool:
    steps = ["send it a command that does not exist"]
    steps += [f"set {write.property} to its present value, {write.value}, three times"] if write else []
    steps += ["show a test reminder"] if reminder else []
    return sys.stdin.isatty() and typer.confirm(output.inert(f"For {device}: {'; '.join(steps)}?"), err=True)
