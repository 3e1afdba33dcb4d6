from typing import Annotated

import typer

from gateway.cli.findings import report
from gateway.cli.options import Json, complete_device

PANEL = "Start"


def command(
    device: Annotated[
        str | None, typer.Argument(metavar="[DEVICE]", help="Look closely at one.", autocompletion=complete_device)
    ] = None,
    as_json: Json = False,
) -> None:
    """Say why the gateway, the broker, the clock or a device is not as expected.

    It commands no device. With no gateway running, it tries the broker itself. The exit status is 1 if a check fails.
    """
    from gateway.cli.diagnosis import diagnose
    from gateway.cli.probe import silence_logs

    silence_logs()
    report(list(diagnose(device)), as_json=as_json)
