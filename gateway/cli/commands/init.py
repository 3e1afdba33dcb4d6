import json
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli import location, output
from gateway.cli.options import Broker, Timezone
from gateway.domain.errors import GatewayError, Refused

if TYPE_CHECKING:
    from gateway.settings import Settings

PANEL = "Start"

_EMBEDDED = "embedded"
_SHOWN = 30


def command(
    broker: Broker = None,
    username: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For the broker. The password is asked for, or GATEWAY_BROKER_PASSWORD."),
    ] = None,
    timezone: Timezone = None,
    listen_seconds: Annotated[float, typer.Option(min=0, max=600, help="How long to look for devices.")] = 3,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing; use the options and defaults.")] = False,
) -> None:
    """Ask for the broker and time zone, test them, list the devices found, and write the configuration.

    It writes gateway.toml, or the file given with --config, and never replaces one.
    """
    import tzlocal

    from gateway.cli.probe import silence_logs
    from gateway.settings import load_settings

    silence_logs()
    path = location.config_file() or Path("gateway.toml")
    if path.exists():
        raise Refused(f"{path} exists already; edit it, or give another file with --config.")
    outside = load_settings(data_dir=location.flags.get("data_dir"))
    answers = {
        "broker": broker or outside.broker or _EMBEDDED,
        "broker_username": username or outside.broker_username or "",
        "broker_password": outside.broker_password.get_secret_value() if outside.broker_password else "",
        "timezone": timezone or outside.timezone or tzlocal.get_localzone_name() or "UTC",
    }
    while True:
        if not yes:
            _ask(answers)
        values = _values(answers)
        try:
            settings = load_settings(None, **values).model_copy(update={"broker": values.get("broker")})
            _look_around(settings, listen_seconds)
            break
        except GatewayError as problem:
            if yes or not sys.stdin.isatty():
                raise Refused(f"{problem} Nothing was written.") from None
            output.error(problem)
    values["timezone"] = settings.timezone or "UTC"
    if "data_dir" in location.flags:
        values["data_dir"] = str(outside.data_dir)
    # A password that comes from the environment stays there.
    if outside.broker_password and values.get("broker_password") == outside.broker_password.get_secret_value():
        del values["broker_password"]
    _write(path, values)
    output.say(f"Wrote {path}. Start the gateway with: gateway serve --config {shlex.quote(str(path))}")


def _ask(answers: dict[str, str]) -> None:
    def ask(name: str, question: str, *, secret: bool = False) -> None:
        # An address can hold a password too.
        shown = bool(answers[name]) and not secret and not (name == "broker" and "@" in answers[name])
        answers[name] = typer.prompt(question, answers[name], hide_input=secret, show_default=shown, err=True)

    ask("broker", f"Broker (mqtt://HOST:PORT, or '{_EMBEDDED}' for the built-in one)")
    if answers["broker"].strip() != _EMBEDDED:
        ask("broker_username", "User name (Enter for none)")
        if answers["broker_username"]:
            ask("broker_password", "Password", secret=True)
    ask("timezone", "Time zone")


def _values(answers: dict[str, str]) -> dict[str, str]:
    broker = answers["broker"].strip()
    if broker == _EMBEDDED:
        return {"timezone": answers["timezone"]}
    complete = answers | {"broker": broker if "://" in broker else f"mqtt://{broker}"}
    return {name: value for name, value in complete.items() if value}


def _look_around(settings: "Settings", seconds: float) -> None:
    import asyncio

    from gateway.cli.probe import Survey

    if settings.broker is None:
        output.say(f"Devices will connect to the embedded broker, at {settings.embedded_broker_listen}.")
        return
    survey = Survey(settings, settings.broker)
    found = asyncio.run(survey.listen(seconds))
    output.say(f"The broker works. Found {len(found):,} device(s); any others will appear when they report.")
    if found:
        rows = [(device.name, device.capabilities.kind, protocol, device.id) for protocol, device in found[:_SHOWN]]
        output.table(["Name", "Kind", "Protocol", "ID"], rows, wrap=["Name"])
    if survey.warning:
        output.warn(survey.warning)
    for topic, reason in list(survey.strays.items())[:5]:
        output.warn(f"{topic}: {reason}")


def _write(path: Path, values: dict[str, str]) -> None:
    # A JSON string is a TOML string, except that TOML also wants DEL escaped.
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items()]
    try:
        content = "".join(lines).replace("\x7f", "\\u007f").encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        # Only its owner may read it, since it can hold a password.
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
    except (OSError, UnicodeError) as problem:
        raise Refused(f"Cannot write {path}: {problem}. Give another file with --config.") from None
