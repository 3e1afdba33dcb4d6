import json
from pathlib import Path

import orjson
import pytest

from device_adapters.capabilities import Kind, Programme, Role
from device_adapters.contract import Call, Write
from device_adapters.events import Described, Happened, Presence, Removed, Reported, Unrecognised
from device_adapters.zigbee2mqtt import Zigbee2MqttAdapter
from gateway.domain.errors import Refused, Unclear
from gateway.domain.values import resolve_test, resolve_write
from tests.adapters.cases.zigbee2mqtt import SETPOINT, VALVE, binary, device_id, entry, expose, group, listing, state
from tests.adapters.contract import ENVELOPE, Bench, message, only

SAMPLES = Path(__file__).parents[3] / "shared" / "device-samples" / "zigbee2mqtt"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the device samples are not beside the checkout")
ONE = device_id(1)
PLUG = [group("switch", binary("state"))]
LAMP = [
    group(
        "light",
        binary("state"),
        expose("numeric", "brightness", value_min=0, value_max=254),
        expose("numeric", "color_temp", value_min=153, value_max=454),
        expose("composite", "color_xy", key="color", features=[expose("numeric", "x"), expose("numeric", "y")]),
    )
]


def bench_with(*messages, **options):
    bench = Bench(Zigbee2MqttAdapter(options, "g1"))
    bench.deliver(*messages)
    return bench


def described(exposes, name="one", **more):
    return bench_with(listing(entry(1, name, exposes, **more))).descriptions[ONE].capabilities


def written(capabilities, name, value, unit=None):
    prop, native = resolve_write(capabilities, name, value, unit)
    return prop.name, native


def thermostat(*extras, climate=()):
    return [group("climate", expose("numeric", "current_heating_setpoint", 3, unit="°C"), *climate), *extras]


@pytest.mark.parametrize(
    ("exposes", "expected"),
    [
        (VALVE, ("preset", "eco")),
        (thermostat(climate=[expose("enum", "preset", values=["Comfort", "Eco"])]), ("preset", "Eco")),
        (thermostat(binary("eco_mode", on="OFF", off="ON")), ("eco_mode", "OFF")),
        (thermostat(binary("eco", on=True, off=False)), ("eco", True)),
        (thermostat(expose("enum", "work_mode", values=["manual", "eco"])), ("work_mode", "eco")),
        (
            thermostat(
                expose("enum", "programming_operation_mode", values=["setpoint", "eco"]),
                climate=[expose("enum", "preset", values=["home", "away"])],
            ),
            ("programming_operation_mode", "eco"),
        ),
    ],
)
def test_every_spelling_of_eco_resolves(exposes, expected):
    assert written(described(exposes), "mode", "eco") == expected


def test_an_eco_temperature_is_no_eco_mode():
    with pytest.raises(Refused, match="lower target temperature"):
        written(described(thermostat(expose("numeric", "eco_temperature"))), "mode", "eco")


def test_a_valve_is_a_battery_thermostat_with_a_programme_and_no_lock():
    valve = described(VALVE, "Front door radiator", power_source="Battery")
    assert (valve.kind, valve.battery, valve.guarded) == (Kind.THERMOSTAT, True, False)
    assert valve.properties["child_lock"].role is None
    assert set(valve.programmes) == {
        Programme(property="system_mode", values=("auto",)),
        Programme(property="preset", values=("schedule",)),
    }
    assert written(valve, "target_temperature", 68, "°F") == (SETPOINT, 20)
    assert written(valve, "power", False) == ("system_mode", "off")


def test_one_zone_has_one_setpoint_and_several_must_be_named():
    def zone(endpoint):
        return group("climate", expose("numeric", SETPOINT, key=f"{SETPOINT}_{endpoint}"), endpoint=endpoint)

    both = thermostat(climate=[expose("numeric", "occupied_cooling_setpoint"), expose("numeric", SETPOINT)])
    assert written(described(both), "target_temperature", 20)[0] == SETPOINT
    assert written(described([zone("water"), zone("heat")]), "target_temperature", 20)[0] == f"{SETPOINT}_heat"
    with pytest.raises(Unclear):
        written(described([zone("l1"), zone("l2")]), "target_temperature", 20)


@pytest.mark.parametrize("on", [True, False])
def test_contact_true_is_closed(on):
    _, is_open = resolve_test(described([binary("contact", 1, on, not on)]), "open", "==", True, None)
    assert (is_open(True), is_open(False)) == (False, True)


def test_a_meters_thermometer_is_not_the_rooms():
    plug = described([*PLUG, expose("numeric", "power", 1), expose("numeric", "temperature", 1)])
    assert plug.properties["temperature"].role is None
    assert written(plug, "power", True) == ("state", "ON")


def test_locks_and_door_openers_are_guarded_but_door_sensors_are_not():
    assert described([group("lock", binary("state", 7, "LOCK", "UNLOCK"))]).guarded
    assert described(PLUG, "Garage door").guarded
    assert not described(PLUG, "Kettle").guarded
    assert not described([binary("contact", 1, False, True), expose("numeric", "delay")], "Front door").guarded
    opener = described([binary("trigger", 3, True, False)], description="Garage door opener")
    assert (opener.guarded, list(opener.commands), opener.properties) == (True, ["trigger"], {})


def test_a_lamp_takes_percent_kelvin_and_colours():
    bench = bench_with(listing(entry(1, "lamp", LAMP)))
    lamp = bench.descriptions[ONE].capabilities
    assert written(lamp, "brightness", 50, "%") == ("brightness", 127)
    assert written(lamp, "color_temperature", 4000, "K") == ("color_temp", 250)
    assert bench.adapter.encode(ONE, Write("brightness", 0), ENVELOPE).expects == {"state": "OFF"}
    sent = bench.adapter.encode(ONE, Write("color", "#ff0000"), ENVELOPE).messages
    assert sent == [message("zigbee2mqtt/lamp/set", {"color": {"hex": "#ff0000"}})]
    for color, mode in (({"x": 0.64, "y": 0.33}, "xy"), ({"x": 0.2, "y": 0.2, "hue": 0, "saturation": 100}, "hs")):
        assert (
            only(Reported, bench.deliver(state("lamp", color=color, color_mode=mode)))[0].values["color"] == "#ff0000"
        )


def test_a_composite_is_a_command_and_a_write_only_value_has_no_proof():
    warning = expose("composite", "warning", 2, features=[expose("numeric", "duration", 2)])
    bench = bench_with(listing(entry(1, "siren", [warning, expose("numeric", "volume", 2)])))
    call = bench.adapter.encode(ONE, Call("warning", {"duration": 5}), ENVELOPE)
    assert orjson.loads(call.messages[0].payload) == {"warning": {"duration": 5}}
    assert bench.adapter.encode(ONE, Write("volume", 1), ENVELOPE).expects is None


def test_a_rename_keeps_the_id_and_moves_the_topics():
    bench = bench_with(listing(entry(1, "old", PLUG), entry(2, "new", PLUG)))
    events = bench.deliver(listing(entry(1, "new", PLUG), entry(2, "old", PLUG)))
    assert [(e.description.id, e.description.name) for e in events] == [(ONE, "new"), (device_id(2), "old")]
    assert bench.deliver(state("new", state="ON")) == [Reported(ONE, {"state": "ON"})]
    assert bench.adapter.encode(ONE, Write("state", "ON"), ENVELOPE).messages[0].topic == "zigbee2mqtt/new/set"


@pytest.mark.parametrize("name", ["bridge lamp", "tv/set"])
def test_a_name_that_the_bridge_cannot_parse_gives_way_to_the_address(name):
    sent = bench_with(listing(entry(1, name, PLUG))).adapter.encode(ONE, Write("state", "ON"), ENVELOPE).messages
    assert sent[0].topic == "zigbee2mqtt/0x0000000000000001/set"


def test_like_devices_share_capabilities_and_are_described_once():
    devices = listing(entry(1, "a", VALVE), entry(2, "b", VALVE))
    bench = bench_with(devices)
    assert bench.descriptions[ONE].capabilities is bench.descriptions[device_id(2)].capabilities
    assert bench.deliver(devices) == []
    assert Bench(Zigbee2MqttAdapter({}, "g1"), stored=bench.descriptions.values()).deliver(devices) == []


def test_only_a_whole_list_removes_a_device():
    bench = bench_with(listing(entry(1, "a", PLUG), entry(2, "b", PLUG)))
    whole = listing(entry(2, "b", PLUG), entry(3, "c", PLUG))
    assert not only(Removed, bench.deliver(whole._replace(payload=whole.payload[:-1]), whole._replace(payload=b"")))
    events = bench.deliver(listing(entry(1, "a+", PLUG), 7, entry(4, "d", [*PLUG, {"type": "binary"}])))
    assert [type(event) for event in events] == [Unrecognised, Unrecognised, Described]
    assert bench.deliver(whole) == [Removed(ONE), Removed(device_id(4))]


def test_a_disabled_device_is_offline_rather_than_removed():
    enabled = listing(entry(1, "a", PLUG))
    events = bench_with(enabled).deliver(listing(entry(1, "a", PLUG, disabled=True)), enabled)
    assert events == [Presence(ONE, False), Presence(ONE, True)]


def test_a_long_unchanged_list_can_be_paused():
    devices = listing(*(entry(number, f"valve {number}", VALVE) for number in range(1000)))
    pauses = bench_with(devices).deliver(devices)
    assert len(pauses) >= len(devices.payload) // 200_000 > 0
    assert all(pause == Reported(pause.device, {}, fresh=False) for pause in pauses)


def test_messages_from_before_the_list_are_kept():
    early = [state("a", state="ON"), message("zigbee2mqtt/a/availability", "offline", retained=True)]
    events = bench_with(*early, listing(entry(1, "a", PLUG))).events
    assert events[1:] == [Reported(ONE, {"state": "ON"}, fresh=False), Presence(ONE, False)]


def test_availability_counts_only_while_the_bridge_is_online():
    bench = bench_with(listing(entry(1, "a", PLUG)))
    steps = [
        ("bridge/state", "offline"),
        ("a/availability", {"state": "online"}),
        ("bridge/state", {"state": "online"}),
    ]
    events = bench.deliver(*(message(f"zigbee2mqtt/{path}", payload) for path, payload in steps))
    assert [event.online for event in events] == [False, False, True]


def test_another_base_topic_is_found_and_a_retired_one_takes_nothing():
    bench = bench_with(listing(entry(1, "a", PLUG), base="home/zigbee"), message("home/zigbee/bridge/state", "online"))
    assert bench.deliver(listing(entry(1, "a", PLUG)), message("other/bridge/devices", "[1]")) == []
    assert bench.descriptions[ONE].mesh == "zigbee2mqtt:home/zigbee"
    assert bench_with(listing(entry(1, "a", PLUG), base="other"), base_topics=["mine"]).events == []


def test_a_button_press_is_an_event_unless_it_is_retained():
    bench = bench_with(listing(entry(1, "a", VALVE)))
    events = bench.deliver(state("a", action="press"), state("a", action=""), state("a", True, action="press"))
    assert events == [Happened(ONE, "press", {})]


@pytest.mark.parametrize("options", [{"base": "x"}, {"base_topics": "x"}, {"base_topics": ["x/#"]}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match="base_topics"):
        Zigbee2MqttAdapter(options, "g1")


@needs_samples
@pytest.mark.parametrize("network", ["network-a", "network-b"])
def test_real_networks_are_understood(network):
    devices = (SAMPLES / f"{network}.bridge-devices.json").read_bytes()
    traffic = [
        message(m["topic"], m["payload"]) for m in json.loads((SAMPLES / f"{network}.messages.json").read_bytes())
    ]
    bench = bench_with(message("zigbee2mqtt/bridge/devices", devices), *traffic)
    assert not only(Unrecognised, bench.events)
    usable = [device for device in json.loads(devices) if device.get("definition") and not device.get("disabled")]
    assert len(bench.descriptions) == len(usable)
    assert len({event.device for event in only(Reported, bench.events)}) > 10


@needs_samples
def test_real_thermostats_take_a_target_temperature():
    for definition in json.loads((SAMPLES / "climate-definitions.json").read_bytes()):
        capabilities = described(definition["exposes"])
        if capabilities.kind is not Kind.FAN:
            assert "heating_setpoint" in written(capabilities, Role.TARGET_TEMPERATURE, 20, "°C")[0]
