import os

import pytest

from tests.support.mosquitto import Mosquitto
from tests.support.rig import Rig


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GATEWAY_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def broker():
    with Mosquitto("set_tcp_nodelay true") as started:
        yield started


@pytest.fixture
async def rig(tmp_path, broker):
    async with Rig(tmp_path, broker) as started:
        yield started
