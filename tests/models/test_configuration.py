import subprocess
import sys

import pytest

from gateway.domain.errors import Refused
from gateway.settings import load_settings


def loaded(tmp_path, text):
    (tmp_path / "gateway.toml").write_text(text)
    return load_settings(tmp_path / "gateway.toml")


def test_a_key_from_the_environment_joins_its_model_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEWAY_MODELS__BIG__API_KEY", "sk-hush\n")
    settings = loaded(tmp_path, '[models.big]\nprovider = "anthropic"\nmodel = "m"')
    assert settings.models["big"].api_key.get_secret_value() == "sk-hush"
    assert "hush" not in repr(settings)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[models.a]\nmodel = "m"', "give base_url"),
        ('[models.a]\nmodel = "m"\nbase_url = "http://me:hush@127.0.0.1/v1"', "no login"),
        ('[models.a]\nmodel = "m"\napi_key = "hush…"', "copy it again"),
        ('[models.a]\nmodel = "m"\napikey = "hush"', "models.a.apikey"),
        ('[models.Big]\nmodel = "m"\napi_key = "hush"', "lower-case"),
        ('[mcp_servers.a]\ncommand = "serve --key hush"', "mcp_servers.a.command"),
        ('[mcp_servers.a]\ncommand = ["serve"]\ntoken = "hush"', "either command"),
    ],
)
def test_a_mistake_is_named_without_showing_a_secret(tmp_path, text, complaint):
    with pytest.raises(Refused, match=complaint) as refusal:
        loaded(tmp_path, text)
    assert "hush" not in str(refusal.value)


def test_the_gateway_imports_no_model_library_until_it_needs_one():
    code = "import sys, gateway.app; print(*{'pydantic_ai', 'mcp', 'openai', 'httpx2'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
