import pytest

from tests.models.scripted import KEY, ScriptedModel, give_model
from tests.support.rig import Rig


@pytest.fixture
async def model():
    async with ScriptedModel() as started:
        yield started


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def rig(tmp_path, broker, model, settings):
    models = {
        name: {"provider": provider, "model": f"{name}-1", "base_url": model.url, "api_key": KEY}
        for name, provider in {"scripted": "openai", "claude": "anthropic", "gemini": "gemini"}.items()
    }
    models["keyless"] = {"model": "keyless-1", "base_url": model.url}
    async with Rig(tmp_path, broker, models=models, max_model_runs=1, **settings) as started:
        await give_model(started)
        yield started


@pytest.fixture
async def hall(rig):
    return await rig.device()
