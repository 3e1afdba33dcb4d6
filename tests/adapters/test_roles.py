import pytest

from device_adapters.capabilities import Kind, Property, Role
from device_adapters.roles import infer_kind, infer_role, is_guarded, normal_unit, with_roles


def prop(name, type="float", **more):
    return Property(name=name, type=type, **more)


def switch(name):
    return prop(name, "bool", writable=True)


@pytest.mark.parametrize(
    ("given", "role"),
    [
        (prop("power", unit="W"), None),
        (prop("power", "bool"), Role.POWER),
        (prop("state", "enum", values=("ON", "OFF")), Role.POWER),
        (prop("state", "enum", values=("idle", "busy")), None),
        (prop("child_lock", "bool"), None),
        (prop("isLocked", "bool"), Role.LOCK),
        (prop("Target-Temp", unit="℉"), Role.TARGET_TEMPERATURE),
        (prop("eco_temperature"), None),
        (prop("cpu_temperature"), None),
        (prop("battery", unit="V"), None),
        (prop("speed", unit="km/h"), None),
        (prop("open", "bool"), Role.OPEN),
        (switch("open"), Role.POSITION),
    ],
)
def test_roles(given, role):
    assert infer_role(given) is role


def test_a_writable_temperature_is_the_target_unless_there_is_another():
    dial = prop("temperature", writable=True)
    assert with_roles([dial])["temperature"].role is Role.TARGET_TEMPERATURE
    assert with_roles([dial, prop("setpoint")])["temperature"].role is Role.TEMPERATURE


def test_a_given_role_has_no_inferred_rival():
    found = with_roles([prop("temperature"), prop("probe", role=Role.TEMPERATURE)])
    assert [p.role for p in found.values()] == [None, Role.TEMPERATURE]


def test_units():
    units = ["C", "Celsius", "℃", "deg F", "percent", "kWh", "", 5]
    assert [normal_unit(unit) for unit in units] == ["°C", "°C", "°C", "°F", "%", "kWh", None, None]


@pytest.mark.parametrize(
    ("name", "properties", "commands", "kind", "guarded"),
    [
        ("Plug", [switch("power"), switch("child_lock")], ["set_child_lock"], Kind.SWITCH, False),
        ("Outdoor clock", [switch("power")], [], Kind.SWITCH, False),
        ("Garage light", [switch("power")], [], Kind.LIGHT, False),
        ("Garage heater", [prop("setpoint", writable=True)], [], Kind.THERMOSTAT, False),
        ("Ceiling fan", [switch("power")], [], Kind.FAN, False),
        ("Blind", [prop("position", writable=True)], [], Kind.COVER, False),
        ("Door sensor", [prop("open", "bool")], [], Kind.SENSOR, False),
        ("GarageOpener", [switch("relay")], [], Kind.SWITCH, True),
        ("Garage door with light", [prop("position", writable=True)], [], Kind.COVER, True),
        ("X1", [switch("locked")], [], Kind.LOCK, True),
        ("X2", [], ["unlock"], Kind.OTHER, True),
        ("智能门锁", [switch("power")], [], Kind.LOCK, True),
    ],
)
def test_kind_and_guard(name, properties, commands, kind, guarded):
    properties = with_roles(properties).values()
    assert (infer_kind(properties, name), is_guarded(properties, name, commands=commands)) == (kind, guarded)
