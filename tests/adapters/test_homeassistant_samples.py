"""Real configs, read where they lie."""

import re
from pathlib import Path

import orjson
import pytest

from device_adapters import homeassistant
from device_adapters.contract import Write
from device_adapters.events import Described, Unrecognised
from device_adapters.homeassistant import abbreviations
from gateway.domain.values import resolve_write
from tests.adapters.cases.homeassistant import adapter, home, sent, state
from tests.adapters.contract import Bench, message, only

SAMPLES = Path(__file__).parents[3] / "shared" / "device-samples" / "homeassistant"
FILES = sorted(path.stem for path in SAMPLES.glob("*.json") if path.stem != "abbreviations")

pytestmark = pytest.mark.skipif(not FILES, reason="the device samples are not beside the checkout")


def load(name):
    return orjson.loads((SAMPLES / f"{name}.json").read_bytes())


def messages(name):
    return [message(item["topic"], item["payload"], retained=True) for item in load(name)]


def test_abbreviations_agree_with_home_assistants_table():
    table = load("abbreviations")
    current = {short: long for short, long in abbreviations.ENTITY.items() if not long.startswith("hold_")}
    assert current.items() <= table["entity"].items()
    assert abbreviations.DEVICE.items() <= table["device"].items()


def test_every_key_that_the_components_name_has_its_abbreviation():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(homeassistant.__file__).parent.rglob("*.py"))
    named = set(re.findall(r'"(\w+_\w+)"', source))
    needed = {short for short, long in load("abbreviations")["entity"].items() if long in named and short != long}
    assert needed <= abbreviations.ENTITY.keys()


@pytest.mark.parametrize("name", FILES)
def test_only_firmware_updates_and_clock_templates_are_left_out(name):
    bench = home(*messages(name))
    assert bench.descriptions
    assert all(re.search("'update'|timestamp_local", event.reason) for event in only(Unrecognised, bench.events))
    after = Bench(adapter(), stored=list(bench.descriptions.values()))
    assert not only(Described, after.events + after.deliver(*messages(name)))


def test_one_instruction_fits_every_thermostat():
    bench = home(*(incoming for name in FILES for incoming in messages(name)))
    thermostats = [known for known in bench.descriptions.values() if known.capabilities.kind == "thermostat"]
    assert len(thermostats) == 5
    for known in thermostats:
        prop, value = resolve_write(known.capabilities, "target_temperature", 68, "°F")
        [(_, payload)] = sent(bench, Write(prop.name, value), known.id)
        assert "20.0" in payload
    assert [known.name for known in bench.descriptions.values() if known.capabilities.guarded] == [
        "Single Car Garage Door Opener"
    ]


def test_a_partial_report_invents_no_mode():
    bench = home(*messages("zigbee2mqtt"))
    assert state(bench, "zigbee2mqtt/bosch_radiator", {"local_temperature": 19}) == {"current_temperature": 19}
    assert state(bench, "zigbee2mqtt/bosch_radiator", {"operating_mode": "manual"}) == {"mode": "heat"}
