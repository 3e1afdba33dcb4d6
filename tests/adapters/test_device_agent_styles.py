"""The many ways in which a DeviceSpec can say the same thing, and those that only seem to."""

import pytest

from device_adapters.capabilities import Role
from device_adapters.contract import Call, Write
from device_adapters.device_agent.setters import order_for
from device_adapters.device_agent.spec import DeviceSpec
from gateway.domain.errors import Refused
from gateway.domain.values import resolve_test, resolve_write
from gateway.sessions.gate import names_for
from tests.adapters.styles import BOOL, FLOAT, INT, PERCENT, enum, optional, spec
from tests.support.rig import outcomes

ON_OFF, BOLT, DOOR = enum("on off"), enum("locked unlocked jammed"), enum("open closed opening")
BYTE, TEXT, SPEED = {**INT, "min": 0, "max": 255}, {"type": "string"}, enum("low high")
CLIMATE = {"temperature": FLOAT, "target_temperature": FLOAT}
ON, OFF, LOCK, UNLOCK = ("power", True), ("power", False), ("lock", True), ("lock", False)
OPEN, CLOSE, WARM = ("position", True), ("position", False), ("target_temperature", 21)
DIMMER = ("Light", {"state": ON_OFF, "brightness": BYTE}, {"set_light": {"state": ON_OFF, "brightness": INT}})


def product(*parts):
    return DeviceSpec.model_validate(spec(*parts)).product()


def sent(made, name, value, unit=None):
    prop, native = resolve_write(made.capabilities, name, value, unit)
    command, parameters = order_for(made.setters[prop.name], native)
    return " ".join([command, *(f"{key}={value!r}" for key, value in parameters.items())])


@pytest.mark.parametrize(
    ("name", "properties", "commands", "said", "command"),
    [
        ("X", {"lock_state": BOLT}, {"set_lock_state": {"state": BOLT}}, LOCK, "set_lock_state state='locked'"),
        ("X", {"status": BOLT}, "lock unlock", UNLOCK, "unlock"),
        ("X", {"isLocked": BOOL, "door_state": DOOR}, "lockDoor unlockDoor", LOCK, "lockDoor"),
        ("X", {"locked": BOOL}, {"set_lock": {"action": enum("unlock lock")}}, LOCK, "set_lock action='lock'"),
        ("X", {"door_state": DOOR}, "open_door close_door stop", OPEN, "open_door"),
        ("X", {"state": DOOR}, "open close", CLOSE, "close"),
        ("Gate", {"status": DOOR}, {"set_status": {"status": DOOR}}, CLOSE, "set_status status='closed'"),
        ("X", {"state": DOOR}, {"control": {"action": enum("open close stop")}}, CLOSE, "control action='close'"),
        ("X", {"is_open": BOOL}, "open_valve close_valve", OPEN, "open_valve"),
        ("X", {"position": PERCENT}, {"move_to": {"percent": INT}}, OPEN, "move_to percent=100"),
        ("X", {"target_position": PERCENT}, {"set_position": {"value": INT}}, CLOSE, "set_position value=0"),
        ("X", {"power": BOOL}, "turn_on turn_off toggle", OFF, "turn_off"),
        ("X", {"is_on": BOOL}, "on off", ON, "on"),
        ("X", {"status": ON_OFF, "power": FLOAT}, "powerOn powerOff", ON, "powerOn"),
        ("X", {"on": BOOL}, {"turn-on": {"fade": optional(INT)}, "turn-off": {}}, ON, "turn-on"),
        ("Plug", {"status": ON_OFF}, {"set_status": {"status": ON_OFF}}, OFF, "set_status status='off'"),
        ("Lamp", {"light_on": BOOL}, "light_on light_off", OFF, "light_off"),
        ("Fan", {"power": BOOL, "light_on": BOOL}, "on off light_on light_off", ON, "on"),
        ("Fan", {"power": BOOL, "light_on": BOOL}, "on off light_on light_off", ("light_on", True), "light_on"),
        ("X", {"eco_mode": BOOL}, "enable_eco_mode disable_eco_mode", ("eco", False), "disable_eco_mode"),
        (
            "X",
            {"relay1": BOOL, "relay2": BOOL},
            "relay1_on relay1_off relay2_on relay2_off",
            ("relay2", True),
            "relay2_on",
        ),
        ("X", {"relay_state": BOOL}, {"set_relay": {"state": BOOL}}, ON, "set_relay state=True"),
        ("X", {"power": BOOL}, {"set_power": {"state": ON_OFF}}, OFF, "set_power state='off'"),
        ("X", {"power_state": ON_OFF}, {"switch": {"on": BOOL}}, OFF, "switch on=False"),
        ("Plug", {"switch": {**INT, "enum": [0, 1]}}, {"set_switch": {"value": INT}}, ON, "set_switch value=1"),
        ("Heater", {"enabled": BOOL}, {"set_enabled": {"enabled": BOOL}}, OFF, "set_enabled enabled=False"),
        (*DIMMER, ("brightness", 100, "%"), "set_light state='on' brightness=255"),
        (*DIMMER, OFF, "set_light state='off' brightness=0"),
        ("Lamp", {"level": BYTE}, {"set_level": {"to": INT}}, ("brightness", 20, "%"), "set_level to=51"),
        ("X", {"color": TEXT}, {"setColor": {"hex": TEXT}}, ("color", "red"), "setColor hex='#ff0000'"),
        ("X", {"fan_speed": SPEED}, {"set_speed": {"speed": SPEED}}, ("speed", "low"), "set_speed speed='low'"),
        ("X", CLIMATE, {"set_temperature": {"temperature": FLOAT}}, WARM, "set_temperature temperature=21"),
        ("X", CLIMATE, {"setTargetTemperature": {"value": FLOAT}}, WARM, "setTargetTemperature value=21"),
        ("X", {"target-temp": FLOAT}, {"set-target-temp": {"to": FLOAT}}, WARM, "set-target-temp to=21"),
        ("X", {"room_temp": FLOAT}, {"set_temp": {"temp": FLOAT}}, WARM, "set_temp temp=21"),
        ("X", {"setpoint_f": FLOAT}, {"set_setpoint": {"to": INT}}, (*WARM, "°C"), "set_setpoint to=70"),
        (
            "X",
            {"humidity": INT, "target_humidity": INT},
            {"set_humidity": {"humidity": INT}},
            ("target_humidity", 40),
            "set_humidity humidity=40",
        ),
    ],
)
def test_the_main_action_finds_its_command(name, properties, commands, said, command):
    assert sent(product(name, properties, commands), *said) == command


@pytest.mark.parametrize(
    ("name", "properties", "commands"),
    [
        ("X", {"power": BOOL}, "turn_on"),
        ("X", {"power": BOOL}, "start stop"),
        ("X", {"power": BOOL}, "turn_on turn_off power_on power_off"),
        ("X", {"power": BOOL}, {"turn_on": {"channel": INT}, "turn_off": {"channel": INT}}),
        ("X", {"power": BOOL, "relay": BOOL}, "turn_on turn_off"),
        ("Fan with light", {"power": BOOL}, "light_on light_off"),
        ("X", {"power": BOOL}, "turn_on_2 turn_off_2"),
        ("X", {"power": BOOL}, "open close"),
        ("X", {"power": BOOL}, {"set_power": {"off": BOOL}}),
        ("X", {"power": BOOL}, {"set_state": {"muted": BOOL}}),
        ("X", {"locked": BOOL}, {"set_lock": {"open": BOOL}}),
        ("X", {"child_lock": BOOL}, "lock unlock"),
        ("Lock", {"door_open": BOOL}, "lock unlock"),
        ("Door", {"closed": BOOL}, "open close"),
        ("Door", {"state": BOOL}, "open close"),
        ("X", {"brightness": BYTE}, {"set_brightness": {"percent": INT}}),
        ("X", {"brightness": BYTE}, {"setBrightness": {"value": PERCENT}}),
        ("X", {"brightness": BYTE}, {"set_brightness": {"delta": INT}}),
        ("X", {"brightness": BYTE}, {"set_max_brightness": {"brightness": INT}}),
        ("X", {"setpoint_c": FLOAT}, {"set_temperature": {"fahrenheit": FLOAT}}),
        ("X", CLIMATE, {"set_eco_temperature": {"temperature": FLOAT}}),
        ("X", {"heating_setpoint": FLOAT, "cooling_setpoint": FLOAT}, {"set_temperature": {"value": FLOAT}}),
        ("X", {"fan_speed": SPEED}, {"set_speed": {"speed": enum("walk run")}}),
        ("X", {"setpoint": FLOAT, "power": BOOL}, {"set_ac": {"setpoint": FLOAT, "power": BOOL}}),
    ],
)
def test_a_doubtful_command_sets_nothing(name, properties, commands):
    assert product(name, properties, commands).setters == {}


@pytest.mark.parametrize(
    ("name", "properties", "commands", "guarded"),
    [
        ("X", {"lock_state": BOLT}, {"set_lock_state": {"state": BOLT}}, True),
        ("X", {"state": DOOR}, "open close", True),
        ("Curtain", {"state": DOOR}, "open close", False),
        ("X", {"state": DOOR, "position": PERCENT}, {"open": {}, "close": {}, "set_position": {"to": INT}}, False),
        ("Plug", {"power": BOOL, "child-lock": BOOL}, {"set-child-lock": {"on": BOOL}}, False),
    ],
)
def test_guards(name, properties, commands, guarded):
    assert product(name, properties, commands).capabilities.guarded is guarded


def test_a_status_means_nothing_on_a_product_that_does_not_say_what_it_is():
    made = product("Alarm", {"status": ON_OFF}, {"set_status": {"status": ON_OFF}})
    assert made.capabilities.properties["status"].role is None


def test_the_thermometer_stays_a_thermometer():
    made = product("X", CLIMATE, {"set_temperature": {"temperature": FLOAT}})
    sensor = made.capabilities.properties["temperature"]
    assert (sensor.role, sensor.writable) == (Role.TEMPERATURE, False)


def test_a_lock_cannot_be_spelled_open_and_closed():
    with pytest.raises(ValueError, match="use locked and unlocked"):
        product("X", {"bolt": {**DOOR, "role": "lock"}}, "")


def test_a_state_that_cannot_be_set_can_be_tested():
    made = product("X", {"lock_state": BOLT}, "lock unlock")
    _, holds = resolve_test(made.capabilities, "lock_state", "==", "jammed", None)
    assert (holds("jammed"), holds("locked")) == (True, False)
    with pytest.raises(Refused, match="cannot be 'jammed'"):
        sent(made, "lock_state", "jammed")


def test_approval_for_a_command_covers_the_property_that_it_sets_and_the_reverse():
    found = product("X", {"locked": BOOL}, "lock unlock").capabilities
    assert "unlock" in names_for(Write("locked", False), found)
    assert "locked" in names_for(Call("unlock", {}), found)


async def add(rig, parts, **state):
    await rig.call("PUT", "/products/thing", spec(*parts))
    return await rig.device("porch", "thing", **state)


async def test_a_pair_of_commands_switches_for_a_time_and_is_confirmed_by_state(rig):
    plug = await add(rig, ("Plug", {"power": BOOL}, "turn_on turn_off"), power=False)
    task = await rig.task("In 1 minute, turn it on for 30 minutes", plug)
    await rig.advance(60)
    plug.report(power=True)
    await rig.advance(1)
    assert outcomes((await rig.runs(task))[0]) == ["confirmed"]
    await rig.restart()
    await rig.advance(1800)
    assert [(command["cmd"], command["params"]) for command in plug.commands] == [("turn_on", {}), ("turn_off", {})]


async def test_a_lock_with_words_for_states_is_locked_by_name_only(rig):
    parts = ("X", {"lock_state": BOLT}, {"set_lock_state": {"lock_state": BOLT}})
    lock = await add(rig, parts, lock_state="unlocked")
    assert "by name" in await rig.refusal("POST", "/tasks", {"text": "In 1 minute, unlock everything"})
    task = await rig.task("In 1 minute, lock the door", lock)
    await rig.advance(60)
    assert (lock.received, outcomes((await rig.runs(task))[0])) == ([{"lock_state": "locked"}], ["confirmed"])


async def test_the_measured_temperature_does_not_confirm_the_target(rig):
    unit = await add(rig, ("AC", CLIMATE, {"set_temperature": {"temperature": FLOAT}}), temperature=30)
    task = await rig.task("In 1 minute, set the temperature to 24°C", unit)
    await rig.advance(60)  # the played device reports the parameter under its own name
    assert (unit.received, outcomes((await rig.runs(task))[0])) == ([{"temperature": 24}], ["acknowledged"])
    unit.report(target_temperature=24)
    await rig.advance(1)
    assert outcomes((await rig.runs(task))[0]) == ["confirmed"]


async def test_a_refusal_gives_a_way_to_call_a_command_that_needs_more(rig):
    both = {"setpoint": FLOAT, "mode": enum("cool heat")}
    unit = await add(rig, ("AC", both, {"set_ac": both}), setpoint=20, mode="heat")
    refusal = await rig.refusal("POST", "/preview", {"instruction": "set 21°C", "devices": [unit.id]})
    assert "run set_ac with setpoint VALUE and mode cool|heat" in refusal
    await rig.task("In 1 minute, run set_ac with setpoint 21 and mode cool", unit)
    await rig.advance(60)
    assert unit.received == [{"setpoint": 21, "mode": "cool"}]
