import typer

from gateway.cli import output
from gateway.cli.client import connect
from gateway.cli.options import Json

PANEL = "Start"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count) or "none"


def command(as_json: Json = False) -> None:
    """Say how the gateway is doing.

    The exit status is 1 if it has a problem or cannot be reached.
    """
    api = connect()
    status = api.get("/status")
    broker, problems = status["broker"], status["problems"]
    if as_json:
        output.print_json(status)
    else:
        health = output.styled("has problems", "red") if problems else output.styled("is healthy", "green")
        link = output.status("connected") if broker["connected"] else output.styled("not connected", "red")
        protocol = f"MQTT {broker['protocol']}" if broker["connected"] else None
        about = (broker["address"], link, protocol, "embedded" if broker["embedded"] else None)
        output.say(f"Gateway {status['version']} at {api.url} ", health)
        output.fields(
            [
                *output.labelled("Problems", (output.styled(problem, "red") for problem in problems)),
                ("Started", output.joined(output.moment(status["started_at"]), f", process {status['pid']}")),
                ("Time zone", status["timezone"]),
                ("Broker", output.joined(*about, separator=", ")),
                ("Devices", _counts(status["devices"])),
                ("Tasks", _counts(status["tasks"])),
                ("Active runs", _counts(status["runs"])),
            ]
        )
    if problems:
        raise typer.Exit(1)
