"""From what a user says, through a component, to the wire and back."""

import orjson
import pytest

from device_adapters.contract import Call, CannotEncode, Encoded, Write
from device_adapters.events import Reported
from gateway.domain.values import resolve_write
from tests.adapters.cases.homeassistant import HALL, HEATER, capabilities, config, home, sent, state
from tests.adapters.contract import ENVELOPE, message, proves

JSON_LIGHT = {"schema": "json", "cmd_t": "set", "stat_t": "state", "sup_clrm": ["rgb", "color_temp"], "bri_scl": 254}
BASIC_LIGHT = {"cmd_t": "set", "stat_t": "state", "bri_cmd_t": "dim", "bri_stat_t": "level", "bri_scl": 100}
TEMPLATE_LIGHT = {
    "schema": "template",
    "cmd_t": "set",
    "stat_t": "state",
    "cmd_on_tpl": "on{% if brightness is defined %} {{ (brightness / 2.55) | round }}{% endif %}",
    "cmd_off_tpl": "off",
    "stat_tpl": "{{ value.split()[0] }}",
    "bri_tpl": "{{ value.split()[1] | multiply(2.55) }}",
}
BLIND = {"cmd_t": "set", "stat_t": "state", "pos_t": "at", "set_pos_t": "to"}
FAN = {"cmd_t": "set", "pct_cmd_t": "speed", "pct_stat_t": "state", "spd_rng_max": 4}
LOCK = {"cmd_t": "set", "stat_t": "state"}
FAHRENHEIT = {"temp_cmd_t": "set", "temp_stat_t": "state", "temp_step": 1}


def write(bench, name, value, unit=None):
    prop, native = resolve_write(capabilities(bench), name, value, unit)
    return Write(prop.name, native)


@pytest.mark.parametrize(
    ("component", "keys", "said", "wire", "proof", "no_proof"),
    [
        (
            "climate",
            HEATER,
            ("target_temperature", 21),
            [("hall/set", '{"target": 21.0}')],
            ("hall/state", {"target": "21"}),
            {"target": 20.5},
        ),
        (
            "climate",
            HEATER,
            ("power", False),
            [("hall/mode/set", "off")],
            ("hall/state", {"running": False}),
            {"room": 20},
        ),
        (
            "climate",
            FAHRENHEIT | {"temp_unit": "F"},
            ("target_temperature", 20, "°C"),
            [("set", "68.0")],
            ("state", "68"),
            "20",
        ),
        (
            "climate",
            FAHRENHEIT | {"min_temp": "50", "max_temp": "90"},
            ("target_temperature", 20, "°C"),
            [("set", "68.0")],
            ("state", "68"),
            "nan",
        ),
        (
            "climate",
            FAHRENHEIT | {"min_temp": "0", "max_temp": "0"},
            ("target_temperature", 20),
            [("set", "20.0")],
            ("state", "20"),
            "",
        ),
        (
            "climate",
            {"pr_mode_cmd_t": "set", "pr_mode_stat_t": "state", "pr_modes": ["Eco"]},
            ("eco", True),
            [("set", "Eco")],
            ("state", "Eco"),
            "None",
        ),
        (
            "switch",
            LOCK | {"pl_on": '{"on":1}', "stat_on": "up"},
            ("power", True),
            [("set", '{"on":1}')],
            ("state", "up"),
            "ON",
        ),
        ("switch", LOCK | {"name": "Eco mode"}, ("eco", True), [("set", "ON")], ("state", "ON"), "OFF"),
        (
            "light",
            JSON_LIGHT,
            ("brightness", 50, "%"),
            [("set", '{"state":"ON","brightness":127}')],
            ("state", {"state": "ON", "brightness": 128}),
            {"state": "ON", "brightness": 130},
        ),
        (
            "light",
            JSON_LIGHT,
            ("brightness", 0, "%"),
            [("set", '{"state":"OFF"}')],
            ("state", {"state": "OFF"}),
            {"state": "ON"},
        ),
        (
            "light",
            JSON_LIGHT,
            ("color_temperature", 4000, "K"),
            [("set", '{"state":"ON","color_temp":250}')],
            ("state", {"state": "ON", "color_temp": 250}),
            {"state": "ON", "color_temp": 250, "color_mode": "rgb"},
        ),
        (
            "light",
            JSON_LIGHT,
            ("color", "red"),
            [("set", '{"state":"ON","color":{"r":255,"g":0,"b":0}}')],
            ("state", {"state": "ON", "color": {"r": 255, "g": 0, "b": 0}}),
            {"state": "ON", "color": {"r": 255}},
        ),
        ("light", BASIC_LIGHT, ("brightness", 30, "%"), [("dim", "30"), ("set", "ON")], ("level", "30"), "31"),
        (
            "light",
            BASIC_LIGHT | {"on_cmd_type": "first"},
            ("brightness", 30, "%"),
            [("set", "ON"), ("dim", "30")],
            ("level", "30"),
            "x",
        ),
        (
            "light",
            BASIC_LIGHT | {"on_cmd_type": "brightness"},
            ("power", True),
            [("dim", "100")],
            ("state", "ON"),
            "OFF",
        ),
        (
            "light",
            BASIC_LIGHT | {"hs_cmd_t": "hs", "hs_stat_t": "hue"},
            ("color", "blue"),
            [("hs", "240.0,100.0"), ("set", "ON")],
            ("hue", "240,100"),
            "240",
        ),
        ("light", TEMPLATE_LIGHT, ("brightness", 50, "%"), [("set", "on 50")], ("state", "on 50"), "on 52"),
        ("cover", BLIND, ("position", True), [("set", "OPEN")], ("at", "100"), "60"),
        ("cover", BLIND | {"pos_open": 0, "pos_clsd": 10}, ("position", 33, "%"), [("to", "7")], ("at", "7"), "3"),
        ("cover", BLIND | {"pos_t": None}, ("position", False), [("set", "CLOSE")], ("state", "closed"), "closing"),
        ("cover", LOCK | {"stat_open": "up"}, ("position", True), [("set", "OPEN")], ("state", "up"), "opening"),
        ("fan", FAN, ("speed", 50, "%"), [("speed", "2")], ("state", "2"), "None"),
        ("lock", LOCK, ("lock", True), [("set", "LOCK")], ("state", "LOCKED"), "LOCKING"),
        ("lock", LOCK, ("lock", False), [("set", "UNLOCK")], ("state", "UNLOCKED"), "JAMMED"),
        (
            "number",
            LOCK | {"name": "Setpoint", "unit_of_meas": "°C"},
            ("target_temperature", 19.0),
            [("set", "19")],
            ("state", "19.0"),
            "19.1",
        ),
        (
            "select",
            LOCK | {"name": "Scene", "ops": ["Day", "Night"]},
            ("scene", "night"),
            [("set", "Night")],
            ("state", "Night"),
            "Day",
        ),
    ],
)
def test_a_setting_reaches_the_wire_and_only_its_own_state_proves_it(component, keys, said, wire, proof, no_proof):
    bench = home(config(component, "main", **keys))
    request = write(bench, *said)
    assert sent(bench, request) == wire
    encoded = bench.adapter.encode(HALL, request, ENVELOPE)
    assert not proves(bench.deliver(message(proof[0], no_proof)), HALL, encoded)
    assert proves(bench.deliver(message(*proof)), HALL, encoded)


def test_the_installations_unit_applies_where_a_config_names_none():
    bench = home(config("climate", "main", **FAHRENHEIT), temperature_unit="F")
    assert sent(bench, write(bench, "target_temperature", 20, "°C")) == [("set", "68.0")]


def test_the_remembered_level_of_a_lamp_that_is_off_is_no_proof():
    encoded = home(config("light", "main", **JSON_LIGHT)).adapter.encode(HALL, Write("brightness", 9), ENVELOPE)
    assert encoded.expects == {"brightness": 9, "power": True}


def test_a_light_switched_on_by_brightness_returns_to_its_last_level():
    bench = home(config("light", "main", **BASIC_LIGHT, on_cmd_type="brightness"), message("level", "40"))
    assert sent(bench, Write("power", True)) == [("dim", "40")]


@pytest.mark.parametrize(("modes", "color"), [(["xy"], "#ff0000"), (["rgb"], "#008000")])
def test_a_colour_that_will_not_come_back_as_sent_expects_no_proof(modes, color):
    bench = home(config("light", "main", **JSON_LIGHT | {"sup_clrm": modes}))
    assert bench.adapter.encode(HALL, Write("color", color), ENVELOPE).expects is None


@pytest.mark.parametrize(("component", "keys"), [("switch", ("pl_on", "pl_off")), ("cover", ("pl_open", "pl_cls"))])
def test_one_payload_for_both_states_is_a_command_and_never_a_setting(component, keys):
    bench = home(config(component, "main", **LOCK, **dict.fromkeys(keys, "PULSE")))
    assert not [prop for prop in capabilities(bench).properties.values() if prop.writable]
    assert sent(bench, Call("toggle", {})) == [("set", "PULSE")]


@pytest.mark.parametrize("fully_open", [0, 1e308])
def test_a_cover_whose_ends_make_no_scale_is_left_out(fully_open):
    assert not home(config("cover", "main", **BLIND, pos_open=fully_open)).descriptions


def test_a_jammed_lock_is_neither_locked_nor_unlocked():
    assert state(home(config("lock", "main", **LOCK)), "state", "JAMMED") == {"locked": None, "status": "jammed"}


def test_a_lock_that_needs_a_code_can_only_be_read():
    assert not capabilities(home(config("lock", "main", **LOCK, cod_form="^\\d{4}$"))).properties["locked"].writable


@pytest.mark.parametrize(
    ("component", "keys", "payload", "expected"),
    [
        ("sensor", {"unit_of_meas": "W"}, "12.5", {"it": 12.5}),
        ("sensor", {"unit_of_meas": "W"}, "nan", {"it": None}),
        ("sensor", {"unit_of_meas": "W"}, "garbage", {}),
        ("sensor", {}, "007", {"it": "007"}),
        ("sensor", {"val_tpl": "{{ value | int }}"}, "007", {"it": 7}),
        ("sensor", {"ops": ["idle"]}, "new word", {"it": None}),
        ("binary_sensor", {"pl_on": True, "val_tpl": "{{ value_json.wet }}"}, {"wet": True}, {"it": True}),
        ("binary_sensor", {"dev_cla": "lock"}, "ON", {"it": False}),
    ],
)
def test_readings(component, keys, payload, expected):
    bench = home(config(component, "main", name="It", stat_t="+/state", **keys))
    assert state(bench, "any/state", payload) == expected


@pytest.mark.parametrize("template", ['{"say": "{{ value }}"}', '{"say": {{ value | tojson }}}'])
def test_a_reminder_stays_text_inside_a_json_template(template):
    text = 'Tea", "reboot": "{{ 7 * 7 }} \\ 茶\n.'
    [(_, payload)] = sent(home(config("notify", "main", cmd_t="say", cmd_tpl=template)), Call("notify", {"text": text}))
    assert orjson.loads(payload) == {"say": text}


def test_a_template_that_gives_nothing_sends_nothing():
    bench = home(config("fan", "main", **FAN, pct_cmd_tpl="{{ {1: 'low'}[value] | default('') }}"))
    with pytest.raises(CannotEncode, match="gives nothing for 2"):
        sent(bench, Write("speed", 2))


@pytest.mark.parametrize(
    ("device_class", "heard", "confirmed"),
    [
        ("garage", [("state", "open")], True),
        ("garage", [("at", "0"), ("state", "opening"), ("state", "open")], True),
        ("garage", [("at", "40"), ("state", "closed"), ("state", "open")], True),
        ("garage", [("at", "40"), ("state", "open")], False),
        ("garage", [("state", "opening")], False),
        ("blind", [("state", "open")], False),
    ],
)
def test_a_door_that_says_open_is_open_unless_it_stopped_part_way(device_class, heard, confirmed):
    bench = home(config("cover", "main", **BLIND, dev_cla=device_class))
    encoded = bench.adapter.encode(HALL, write(bench, "position", True), ENVELOPE)
    assert proves(bench.deliver(*(message(*one) for one in heard)), HALL, encoded) is confirmed


def test_old_firmwares_holds_are_presets():
    bench = home(config("climate", "main", hold_cmd_t="set", hold_stat_t="state", hold_modes=["eco", "boost"]))
    assert sent(bench, write(bench, "eco", True)) == [("set", "eco")]
    assert sent(bench, cleared := write(bench, "preset", "none")) == [("set", "off")]
    assert proves(bench.deliver(message("state", "off")), HALL, bench.adapter.encode(HALL, cleared, ENVELOPE))


def test_a_tolerance_does_not_make_off_pass_for_on():
    assert not proves([Reported(HALL, {"power": False})], HALL, Encoded((), expects={"power": True}, tolerance=2))


async def test_a_reading_is_not_acted_on_once_it_has_expired(rig):
    keys = {"stat_t": "probe", "dev_cla": "temperature", "unit_of_meas": "°C", "exp_aft": 90, "dev": {"ids": "probe"}}
    rig.stage.publish("homeassistant/sensor/probe/config", keys)
    await rig.settle()
    await rig.settle()
    rig.stage.publish("probe", b"20")
    await rig.settle()
    (device,) = (await rig.call("GET", "/devices"))["items"]
    task = await rig.task(
        "Every minute, if the temperature is above 30°C, read the temperature", devices=[device["id"]]
    )
    await rig.advance(120)
    assert ["stale" in str(run) for run in await rig.runs(task)] == [False, True]
