import asyncio

import pytest

from tests.support.devices import Stage


@pytest.fixture
async def stage(broker):
    """Devices for a gateway that runs as a process of its own."""
    stage = Stage(broker.url)
    job = asyncio.create_task(stage.link.run())
    await stage.up.wait()
    yield stage
    job.cancel()
    await asyncio.wait([job])
