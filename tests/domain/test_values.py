"""From what a user says to one device's own values and units."""

import pytest

from device_adapters.capabilities import Kind
from gateway.domain import units, values
from gateway.domain.errors import Refused, Unclear
from tests.language.household import POWER, THERMOSTAT, VACUUM, model, percent, prop

CELSIUS = prop("setpoint", "float", role="target_temperature", unit="°C", min=5, max=30, step=0.5)
FAHRENHEIT = prop("setpoint", "int", role="target_temperature", min=45, max=90)
ZIGBEE_LEVEL = prop("brightness", "int", min=0, max=254)
MIREDS = prop("color_temperature", "int", unit="mired", min=150, max=500)
INVERTED = prop("position", "int", min=0, max=100, inverted=True)
SPEEDS = prop("speed", "enum", values=("low", "medium", "high"))


@pytest.mark.parametrize(
    ("target", "value", "unit", "expected"),
    [
        (CELSIUS, 21.5, None, 21.5),
        (CELSIUS, 70, "°F", 21),
        (CELSIUS, 293.15, "K", 20),
        (CELSIUS, "max", None, 30),
        (FAHRENHEIT, 20, "°C", 68),
        (FAHRENHEIT, 72, None, 72),
        (ZIGBEE_LEVEL, 50, "%", 127),
        (ZIGBEE_LEVEL, 50, None, 50),
        (ZIGBEE_LEVEL, "min", None, 1),
        (percent("position"), "min", None, 0),
        (MIREDS, 2700, "K", 370),
        (INVERTED, 30, "%", 70),
        (INVERTED, True, None, 0),
        (POWER, False, None, "off"),
        (SPEEDS, "max", None, "high"),
        (SPEEDS, "Medium", None, "medium"),
        (prop("position", "enum", values=("OPEN", "CLOSE", "STOP")), 100, "%", "OPEN"),
        (prop("color", "color"), "light blue", None, "#add8e6"),
        (prop("color", "color"), "#F80", None, "#ff8800"),
    ],
)
def test_a_value_takes_the_device_s_own_spelling(target, value, unit, expected):
    assert values.native_value(target, value, unit) == expected


@pytest.mark.parametrize(
    ("target", "value", "unit", "reason"),
    [
        (CELSIUS, 31, None, "31°C is outside the range of setpoint; use 5°C to 30°C"),
        (CELSIUS, 100, "°F", "100°F is outside the range"),
        (CELSIUS, 21.2, None, "steps of 0.5°C"),
        (CELSIUS, 50, "%", "does not fit"),
        (CELSIUS, "warm", None, "takes a number"),
        (CELSIUS, True, None, "takes a number"),
        (CELSIUS, float("nan"), None, "takes a number"),
        (ZIGBEE_LEVEL, 101, "%", "0% to 100%"),
        (MIREDS, 0, "K", "does not fit"),
        (POWER, "dim", None, "either on or off"),
        (SPEEDS, "mediun", None, "Did you mean 'medium'"),
        (prop("color", "color"), "sparkly", None, "not a colour"),
        (prop("level", "int"), "max", None, "declares no maximum"),
    ],
)
def test_nothing_is_clamped_or_guessed(target, value, unit, reason):
    with pytest.raises(Refused, match=reason):
        values.native_value(target, value, unit)


def written(capabilities, name, value):
    target, native = values.resolve_write(capabilities, name, value, None)
    return target.name, native


@pytest.mark.parametrize(
    ("eco", "on", "off"),
    [
        (prop("saver", "bool", role="eco", on="ON", off="OFF"), "ON", "OFF"),
        (prop("saver", "enum", role="eco", values=("on", "off")), "on", "off"),
        (prop("saver", "enum", role="eco", values=("comfort", "eco")), "eco", "comfort"),
        (prop("saver", "enum", role="eco", values=("MANUAL_ECO", "OFF")), "MANUAL_ECO", "OFF"),
    ],
)
def test_eco_may_be_a_switch_or_a_list(eco, on, off):
    device = model(Kind.THERMOSTAT, CELSIUS, eco)
    assert written(device, "eco", True) == written(device, "mode", "eco") == ("saver", on)
    assert written(device, "eco", False) == ("saver", off)


def test_leaving_eco_for_one_of_several_values_is_a_question():
    device = model(Kind.THERMOSTAT, prop("eco", "enum", values=("eco", "comfort", "boost")))
    with pytest.raises(Unclear, match="turns eco off"):
        written(device, "eco", False)


def test_a_mode_is_found_wherever_the_make_keeps_it():
    valve = model(
        Kind.THERMOSTAT,
        CELSIUS,
        prop("system_mode", "enum", role="mode", values=("off", "heat")),
        prop("preset", "enum", values=("manual", "away")),
    )
    assert written(THERMOSTAT, "eco", True) == ("mode", "eco")
    assert written(valve, "mode", "away") == ("preset", "away")
    assert written(valve, "power", True) == ("system_mode", "heat")
    assert written(valve, "power", False) == ("system_mode", "off")
    with pytest.raises(Refused, match="no eco mode"):
        written(valve, "mode", "eco")
    with pytest.raises(Unclear, match="which one"):
        written(THERMOSTAT, "power", True)


def test_a_role_comes_before_a_name_and_twins_are_a_question():
    meter = prop("power", "float", role=None, unit="W")
    assert written(model(Kind.SWITCH, meter, prop("state", "bool", role="power")), "power", True) == ("state", True)
    with pytest.raises(Unclear, match="left, right"):
        written(model(Kind.SWITCH, *(prop(side, "bool", role="power") for side in ("left", "right"))), "power", True)


def test_a_change_is_a_difference_on_the_device_s_scale():
    assert values.adjusted(CELSIUS, 20, 1.8, "°F") == 21
    assert values.adjusted(FAHRENHEIT, 68, -5, "°C") == 59
    assert values.adjusted(INVERTED, 50, 10, "%") == 40
    for reading, by, reason in [(29.5, 1, "outside the range"), (20, 0.2, "steps of"), ("n/a", 1, "not a number")]:
        with pytest.raises(Refused, match=reason):
            values.adjusted(CELSIUS, reading, by, None)


def test_only_a_plain_on_or_off_can_be_toggled():
    assert (values.toggled(POWER, "on"), values.toggled(percent("position"), 0)) == ("off", 100)
    with pytest.raises(Refused, match="neither on nor off"):
        values.toggled(percent("position"), 40)


@pytest.mark.parametrize(
    ("device", "test", "true_for", "false_for"),
    [
        (THERMOSTAT, ("temperature", ">", 86, "°F"), 30.1, 30),
        (THERMOSTAT, ("power", "==", True, None), "eco", "off"),
        (THERMOSTAT, ("mode", "!=", "heating", None), "cool", "heat"),
        (model(Kind.COVER, INVERTED), ("position", ">", 70, "%"), 20, 40),
        (model(Kind.COVER, percent("position")), ("open", "==", True, None), 5, 0),
    ],
)
def test_a_comparison_judges_the_device_s_own_reading(device, test, true_for, false_for):
    _, judge = values.resolve_test(device, *test)
    assert (judge(true_for), judge(false_for)) == (True, False)


def test_a_command_takes_exactly_its_parameters():
    assert values.resolve_call(VACUUM, "clean_zone", {"zone": "hall"}) == {"zone": "hall"}
    for name, given, reason in [("fly", {}, "no command"), ("beep", {}, "needs a value"), ("stop", {"x": 1}, "none")]:
        with pytest.raises(Refused, match=reason):
            values.resolve_call(VACUUM, name, given)


def test_a_temperature_without_a_unit_is_told_by_its_range():
    assert units.unit_of(FAHRENHEIT) == "°F"
    assert units.unit_of(prop("target_temperature", "float", min=5, max=35)) == "°C"
    assert units.unit_of(ZIGBEE_LEVEL) is None


@pytest.mark.parametrize("level", [ZIGBEE_LEVEL, INVERTED, prop("speed", "int", min=1, max=4), percent("brightness")])
def test_a_percentage_converts_there_and_back(level):
    for said in range(101):
        assert units.to_percent(level, units.convert(level, said, "%")) == pytest.approx(said)


def test_a_value_is_shown_as_people_think_of_it():
    shown = [values.value_text(*pair) for pair in [(ZIGBEE_LEVEL, 127), (CELSIUS, 21.0), (prop("lock", "bool"), True)]]
    assert shown == ["50%", "21°C", "locked"]
