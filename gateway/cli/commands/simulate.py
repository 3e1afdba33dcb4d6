import secrets
import signal
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli import location, output
from gateway.cli.client import ApiError, Client, connect
from gateway.cli.options import Broker
from gateway.domain.errors import GatewayError, listed

if TYPE_CHECKING:
    from gateway.simulation.fleet import Fleet

PANEL = "Devices"


def command(
    count: Annotated[
        int | None, typer.Option("--count", "-n", metavar="N", help="How many thermostats. Default: 3.")
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option("--name", metavar="NAME", help="A thermostat's name; repeatable.")
    ] = None,
    product: Annotated[str, typer.Option("--product", metavar="ID", help="Their product id.")] = "thermostat",
    showcase: Annotated[bool, typer.Option("--showcase", help="Add one device of each other protocol.")] = False,
    broker: Broker = None,
) -> None:
    """Run simulated devices against a broker, until Ctrl-C.

    Without --broker they join the gateway's. Their product is added to the gateway if it is missing.
    """
    import asyncio

    from gateway.app import link_settings
    from gateway.logs import configure_logging
    from gateway.simulation.fleet import Fleet

    settings, names = location.settings(broker=broker), name or []
    url = settings.broker or connect().get("/status")["broker"]["address"]
    link = link_settings(settings, url, f"simulator-{secrets.token_hex(4)}")
    fleet = Fleet(link, len(names) or 3 if count is None else count, product, names, showcase=showcase)
    try:
        _offer_product(connect(), product)
    except GatewayError as problem:
        output.warn(f"The product {product} was not added, so a gateway that lacks it will ignore these. {problem}")
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    sink = configure_logging("warning")
    with suppress(KeyboardInterrupt):
        asyncio.run(_run(fleet))
    sink.close()


def _offer_product(api: Client, product: str) -> None:
    from gateway.simulation.thermostat import SPEC

    try:
        api.get("/products/{}", product)
    except ApiError as problem:
        if problem.status != 404:
            raise
        api.put("/products/{}", SPEC, product)


async def _run(fleet: "Fleet") -> None:
    import asyncio

    async with asyncio.TaskGroup() as work:
        work.create_task(fleet.run())
        await fleet.ready()
        output.say(f"Online: {listed(fleet.devices)}. Ctrl-C stops them.")
