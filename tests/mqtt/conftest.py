import asyncio
import sys
from contextlib import ExitStack

import pytest

from gateway.mqtt.link import LinkSettings
from tests.mqtt.peer import Peer
from tests.support.mosquitto import Mosquitto


def pytest_asyncio_loop_factories(config, item):
    loops = {"asyncio": asyncio.new_event_loop}
    if sys.platform != "win32":
        import uvloop

        loops["uvloop"] = uvloop.new_event_loop
    # What depends on the transport runs on both loops; the rest on the one that the gateway prefers.
    return loops if "either_loop" in item.fixturenames else dict([loops.popitem()])


@pytest.fixture
def either_loop():
    """Marks a test to be run on asyncio's own loop as well as on uvloop."""


@pytest.fixture
def start_mosquitto():
    with ExitStack() as stack:
        yield lambda *config: stack.enter_context(Mosquitto(*config))


@pytest.fixture(params=["5", "3.1.1"])
def protocol(request):
    return request.param


@pytest.fixture
async def join():
    """Starts a link with a recording listener, and by default waits until it is up."""
    peers = []

    async def join(url, *filters, wait=True, kind=Peer, **settings):
        peer = kind(LinkSettings(url, **{"client_id": f"peer-{len(peers)}", **settings}), filters)
        peers.append(peer)
        if wait:
            await peer.until(lambda: peer.ups)
        return peer

    yield join
    for peer in peers:
        await peer.stop()
