import pytest

from tests.outlets.servers import AlertRig, Webhook


@pytest.fixture(autouse=True)
def no_pause_between_requests(monkeypatch):
    """Apprise spaces its requests in real time."""
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)


@pytest.fixture
async def hook():
    async with Webhook() as started:
        yield started


@pytest.fixture
async def rig(tmp_path, broker, hook):
    async with AlertRig(tmp_path, broker, channels={"hook": hook.url}, results_dir=tmp_path / "results") as started:
        yield started
