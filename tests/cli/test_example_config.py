import re
from pathlib import Path

from gateway.devices.adapters import load_adapters
from gateway.settings import Settings, load_settings

EXAMPLE = Path(__file__).parents[2] / "config" / "gateway.example.toml"


def test_the_example_as_it_stands_gives_the_defaults():
    assert load_settings(EXAMPLE) == Settings()


def test_the_example_explains_every_setting():
    named = set(re.findall(r"^(?:# )?\[*(\w+)(?: = |[.\]])", EXAMPLE.read_text(), re.MULTILINE))
    assert Settings.model_fields.keys() <= named


def test_the_example_loads_with_every_commented_setting_switched_on(tmp_path):
    config = tmp_path / "gateway.toml"
    config.write_text(re.sub(r"^# (?=\w+ = |\[)", "", EXAMPLE.read_text(), flags=re.MULTILINE))
    settings = load_settings(config)
    assert settings.tls_cert_file == tmp_path / "gateway.crt"
    assert "tasmota" not in load_adapters(settings.adapters, "gateway-1")
