import re
from pathlib import Path

import pytest

from device_adapters.capabilities import Kind, Role
from device_adapters.device_agent.spec import RESERVED_PRODUCT_IDS, DeviceSpec, check_product_id
from tests.adapters.cases.device_agent import HEATER
from tests.adapters.contract import find_cases

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
NUMBER, NEEDED = {"type": "float"}, {"type": "float", "required": True}


def product(properties, **commands):
    commands = {name: {"parameters": parameters} for name, parameters in commands.items()}
    return DeviceSpec.model_validate({"properties": properties, "commands": commands}).product()


@pytest.mark.parametrize(
    ("commands", "setter"),
    [
        ({"set_level": {"value": NEEDED}}, ("set_level", "value")),
        ({"set_level": {"value": NEEDED, "fade": NUMBER}}, ("set_level", "value")),
        ({"configure": {"level": NUMBER, "other": NUMBER}}, ("configure", "level")),
        ({"start": {"level": NUMBER}, "setAll": {"level": NUMBER}}, ("setAll", "level")),
        ({"set_all": {"level": NUMBER}, "set_level": {"level": NUMBER}}, ("set_level", "level")),
        ({"start": {"level": NUMBER}, "stop": {"level": NUMBER}}, None),
        ({"configure": {"level": NEEDED, "other": NEEDED}}, None),
        ({"set_level": {}}, None),
        ({"set_level": {"other": NEEDED}}, None),
        ({"set_level": {"level": {"type": "bool"}}}, None),
        ({"increase": {"level": NEEDED}}, None),
        ({"volumeUp": {"level": NEEDED}}, None),
    ],
)
def test_which_command_writes_a_property(commands, setter):
    made = product({"level": NUMBER, "other": NUMBER}, **commands)
    assert made.setters.get("level") == setter
    assert made.capabilities.properties["level"].writable is bool(setter)


def test_a_property_can_be_kept_read_only():
    assert not product({"level": {**NUMBER, "writable": False}}, set_level={"level": NEEDED}).setters


def test_a_property_and_its_setter_bind_each_other():
    made = product(
        {"level": {**NUMBER, "min": 0, "max": 50}}, set_level={"to": {"type": "int", "min": 10, "unit": "pct"}}
    )
    for limited in (made.capabilities.properties["level"], made.capabilities.commands["set_level"].parameters["to"]):
        assert (limited.min, limited.max, limited.step, limited.unit) == (10, 50, 1, "%")
    assert made.reportable["level"].min == 0


def test_a_range_also_binds_a_command_that_sets_several_things():
    made = product(
        {"level": {**NUMBER, "min": 5}}, start={"level": NEEDED, "minutes": NEEDED}, adjust={"level": NEEDED}
    )
    assert [command.parameters["level"].min for command in made.capabilities.commands.values()] == [5, None]


def test_a_device_may_report_choices_that_cannot_be_set():
    made = product(
        {"mode": {"type": "enum", "enum": ["heat", "defrost"]}}, set_mode={"mode": {"type": "string", "enum": ["heat"]}}
    )
    assert made.capabilities.properties["mode"].values == ("heat",)
    assert made.reportable["mode"].values == ("heat", "defrost")


def test_unknown_keys_nulls_and_other_spellings_are_accepted_and_survive_storage():
    spec = DeviceSpec.model_validate(
        {"vendor": "x", "events": None, "properties": {"on": {"type": "Boolean", "enum": None, "defaultValue": False}}}
    )
    assert spec.capabilities().properties["on"].role is Role.POWER
    assert spec.model_dump()["properties"]["on"]["defaultValue"] is False
    for original in (spec, DeviceSpec.model_validate(HEATER)):
        assert DeviceSpec.model_validate_json(original.model_dump_json()) == original


def test_a_bare_notify_takes_text():
    assert list(product({}, notify={}).capabilities.commands["notify"].parameters) == ["text"]


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ({**NUMBER, "min": 35, "max": 5}, r"min \(35\) is above max \(5\)"),
        ({**NUMBER, "step": 0}, "greater than 0"),
        ({**NUMBER, "max": float("inf")}, "finite"),
        ({**NUMBER, "role": "warmth"}, "'target_temperature'"),
        ({"type": "string", "role": "temperature"}, "does not suit the type string"),
        ({"type": "decimal"}, "'float'"),
        ({"type": "enum"}, "needs its choices"),
        ({"type": "int", "enum": ["low"]}, "'low' is not of the type int"),
        ({"type": "int", "enum": [True]}, "true is not of the type int"),
        ({"type": "enum", "enum": ["a\n"]}, "control characters"),
        ({**NUMBER, "max": 1}, "no value in common"),
        ({**NUMBER, "unit": "F"}, "in °F and °C"),
        ({**NUMBER, "note": "x" * 300_000}, "the limit is 262,144"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_faulty_property_is_refused(value, complaint):
    with pytest.raises(ValueError, match=complaint):
        product({"level": value}, set_level={"level": {**NEEDED, "min": 2, "unit": "C"}})


@pytest.mark.parametrize(
    ("document", "complaint"),
    [
        ({"propertys": {}}, "describes nothing"),
        ({"properties": [NUMBER]}, "dictionary"),
        ({"properties": {"a\x1b": NUMBER}}, "printable"),
        ({"properties": {True: NUMBER}}, "text for keys"),
        ({"properties": {f"p{n}": NUMBER for n in range(257)}}, "at most 256"),
    ],
)
def test_a_faulty_document_is_refused(document, complaint):
    with pytest.raises(ValueError, match=complaint):
        DeviceSpec.model_validate(document)


@pytest.mark.parametrize("product_id", ["", "a/b", "+", "#", "a:b", "a b", "a\n", "x" * 65, "tasmota"])
def test_bad_product_ids(product_id):
    with pytest.raises(ValueError, match="product id"):
        check_product_id(product_id)


def test_the_example_in_the_manual():
    page = (ROOT / "docs" / "protocols" / "device-agent.md").read_text(encoding="utf-8")
    found = DeviceSpec.model_validate_json(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1]).capabilities()
    assert found.kind is Kind.THERMOSTAT
    assert [prop.role for prop in found.properties.values() if prop.writable] == [Role.TARGET_TEMPERATURE]


@pytest.mark.parametrize(
    ("path", "writable"),
    [
        ("thermostat.device-spec.json", {"target_temperature": Role.TARGET_TEMPERATURE, "mode": Role.MODE}),
        ("device-samples/device-agent/digital-pet.device-spec.json", {"fan_speed": Role.SPEED}),
    ],
)
def test_sample_specs(path, writable):
    if not (SHARED / path).exists():
        pytest.skip("the sample specs are not beside the checkout")
    found = DeviceSpec.model_validate_json((SHARED / path).read_bytes()).capabilities()
    assert {prop.name: prop.role for prop in found.properties.values() if prop.writable} == writable
    assert not found.guarded


def test_no_product_can_take_the_ids_of_another_protocols_devices():
    others = [case.device for name, case in find_cases().items() if name not in ("device_agent", "manual")]
    assert {device.partition(":")[0] for device in others} == set(RESERVED_PRODUCT_IDS)
