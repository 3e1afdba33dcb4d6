import json
from pathlib import Path

import pytest

from device_adapters.capabilities import Kind, Role
from device_adapters.contract import Call, CannotEncode, Write
from device_adapters.events import Answered, Described, Presence, Query, Removed, Reported, Unrecognised
from device_adapters.tasmota import TasmotaAdapter
from gateway.domain.errors import Refused, Unclear
from gateway.domain.values import resolve_write
from tests.adapters.cases.tasmota import config
from tests.adapters.contract import ENVELOPE, Bench, message, only, proves

SAMPLES = Path(__file__).parents[3] / "shared" / "device-samples" / "tasmota"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the device samples are not beside the checkout")
ONE = "tasmota:A0B1C2000001"


def bench_with(*messages, **options):
    bench = Bench(TasmotaAdapter(options, "g1"))
    bench.deliver(*messages)
    return bench


def send(bench, name, value, unit=None):
    prop, native = resolve_write(bench.descriptions[ONE].capabilities, name, value, unit)
    return bench.adapter.encode(ONE, Write(prop.name, native), ENVELOPE)


def result(**values):
    return message("stat/a/RESULT", values)


def roles(bench):
    return {name: prop.role for name, prop in bench.descriptions[ONE].capabilities.properties.items() if prop.role}


@pytest.mark.parametrize(
    ("changes", "request_", "topic", "payload"),
    [
        ({}, ("power", True), "cmnd/a/POWER", "ON"),
        ({"ft": "%topic%/%prefix%/"}, ("power", False), "a/cmnd/POWER", "OFF"),
        ({"ft": "x/%hostname%/%id%/%prefix%", "tp": ["c", "s", "t"]}, ("power", True), "x/a-host/000001/c/POWER", "ON"),
        ({"state": ["Aus", "An"]}, ("power", True), "cmnd/a/POWER", "An"),
        ({"rl": [1, 1]}, ("POWER2", True), "cmnd/a/POWER2", "ON"),
        ({"rl": [2], "lt_st": 1}, ("brightness", 50, "%"), "cmnd/a/Dimmer", "50"),
        ({"rl": [2], "lt_st": 2}, ("color_temperature", 4000, "K"), "cmnd/a/CT", "250"),
        ({"rl": [2], "lt_st": 3}, ("color", "red"), "cmnd/a/Color2", "#ff0000"),
        ({"rl": [2, 2], "lt_st": 2, "so": {"68": 1}}, ("Channel2", 5), "cmnd/a/Channel2", "5"),
        ({"rl": [2, 2], "lt_st": 5, "lk": 0}, ("Dimmer2", 5), "cmnd/a/Dimmer2", "5"),
        ({"rl": [3, 3]}, ("position", True), "cmnd/a/ShutterPosition1", "100"),
        ({"rl": [3, 3], "sho": [1]}, ("position", 30, "%"), "cmnd/a/ShutterPosition1", "70"),
        ({"rl": [2], "if": 1}, ("speed", "max"), "cmnd/a/FanSpeed", "3"),
    ],
)
def test_commands(changes, request_, topic, payload):
    assert send(bench_with(config("a", **changes)), *request_).messages == [message(topic, payload)]


def test_power_is_never_guessed():
    with pytest.raises(Unclear):
        send(bench_with(config("a", rl=[1, 1])), "power", True)
    for changes in ({"rl": [3, 3]}, {"rl": [2], "if": 1}):
        with pytest.raises(Refused):
            send(bench_with(config("a", **changes)), "power", True)


@pytest.mark.parametrize(
    "answer",
    [result(POWER="ON"), result(POWER1="ON"), message("stat/a/POWER", "ON"), message("stat/a/POWER", {"POWER": "ON"})],
)
def test_every_form_of_reply_confirms(answer):
    bench = bench_with(config("a"))
    encoded = send(bench, "power", True)
    assert not proves(bench.deliver(result(POWER="OFF"), result(Timer1=1)), ONE, encoded)
    assert proves(bench.deliver(answer), ONE, encoded)


def test_our_command_is_no_reply_where_they_share_a_root():
    bench = bench_with(config("a", ft="%topic%/"))
    assert bench.deliver(*send(bench, "power", True).messages) == []


def test_a_shutters_target_is_an_echo_and_its_position_the_proof():
    bench = bench_with(config("a", rl=[3, 3]))
    assert bench.deliver(result(ShutterPosition1=40)) == [Reported(ONE, {"ShutterPosition1": 40}, echo=True)]
    assert bench.deliver(result(Shutter1={"Position": 40})) == [Reported(ONE, {"ShutterPosition1": 40})]
    stop = bench.adapter.encode(ONE, Call("ShutterStop1", {}), ENVELOPE)
    assert proves(bench.deliver(result(ShutterStop1="Done")), ONE, stop)


def test_a_dimmed_colour_is_recognised_and_another_is_not():
    bench = bench_with(config("a", rl=[2], lt_st=3))
    encoded = send(bench, "color", "orange")
    assert not proves(bench.deliver(result(Color="0,0,26", HSBColor="240,100,10")), ONE, encoded)
    assert proves(bench.deliver(result(Color="1A1100", HSBColor="39,100,10")), ONE, encoded)


def test_coming_online_prompts_queries_whose_refusal_rejects_no_command():
    bench = bench_with(config("a"))
    events = bench.deliver(message("tele/a/LWT", "Online", retained=True))
    assert events[:2] == [Presence(ONE, True), Query(message("cmnd/a/State", ""))]
    send(bench, "power", True)
    assert not only(Answered, bench.deliver(result(Command="Unknown"), result(Command="Unknown", Input="FOO")))
    assert bench.deliver(message("tele/a/LWT", "Offline")) == [Presence(ONE, False)]


def test_a_sleeping_sensor_is_not_offline():
    assert bench_with(config("a", rl=[0], dslp=1)).deliver(message("tele/a/LWT", "Offline")) == []


def test_sensors_come_from_an_early_sample_and_from_telemetry():
    sample = {"DS18B20": {"Id": "0316", "Temperature": 70.5}, "ESP32": {"Temperature": 120}, "TempUnit": "F"}
    bench = bench_with(message("tasmota/discovery/A0B1C2000001/sensors", {"sn": sample}, True), config("a"))
    assert len(only(Described, bench.events)) == 1
    assert not only(Reported, bench.events)[0].fresh
    assert bench.descriptions[ONE].capabilities.properties["DS18B20_Temperature"].unit == "°F"
    events = bench.deliver(message("tele/a/SENSOR", {"ENERGY": {"Power": [3, 4]}, "AM2301": {"Humidity": None}}))
    assert events[1:] == [Reported(ONE, {"ENERGY_Power_1": 3, "ENERGY_Power_2": 4})]
    assert roles(bench) == {"POWER": "power", "DS18B20_Temperature": "temperature", "AM2301_Humidity": "humidity"}


def test_the_thermostat_driver_counts_once_it_runs():
    bench = bench_with(config("a"), result(ThermostatModeSet1=0))
    assert bench.descriptions[ONE].capabilities.kind is Kind.SWITCH
    bench.deliver(result(ThermostatModeSet=1), result(TempFormatSet1=1), result(ThermostatModeSet1=0))
    encoded = send(bench, "target_temperature", 20, "°C")
    assert encoded.messages == [message("cmnd/a/TempTargetSet1", "68")]
    assert not proves(bench.deliver(result(TempTargetSet1=64.4)), ONE, encoded)
    assert proves(bench.deliver(result(TempTargetSet=68.0)), ONE, encoded)
    assert send(bench, "power", False).messages == [message("cmnd/a/ThermostatModeSet1", "0")]
    assert Role.TARGET_TEMPERATURE in roles(bench_with(config("a"), thermostats=["a"])).values()


def test_devices_on_one_topic_are_not_commanded():
    twin = config("a", "A0B1C2000002")
    bench = bench_with(config("a"), twin)
    with pytest.raises(CannotEncode, match="both would act"):
        send(bench, "power", True)
    assert bench.deliver(twin._replace(payload=b"")) == [Removed("tasmota:A0B1C2000002")]
    assert send(bench, "power", True).messages


def test_a_device_is_described_once_and_shares_capabilities():
    bench = bench_with(config("a"), config("b", "A0B1C2000002"), config("c", "A0B1C2000003", dn="Garage door"))
    first, second, garage = bench.descriptions.values()
    assert first.capabilities is second.capabilities
    assert (first.identities, garage.capabilities.guarded) == (("mac:a0b1c2000001",), True)
    assert bench.deliver(config("a", ip="192.0.2.9")) == []
    assert Bench(TasmotaAdapter({}, "g1"), stored=[first]).deliver(config("a")) == []


def test_a_bad_config_leaves_the_device_as_it_was():
    bench = bench_with(config("a"))
    assert [type(event) for event in bench.deliver(config("a", t="a/#"))] == [Unrecognised]
    assert send(bench, "power", True).messages[0].topic == "cmnd/a/POWER"


@needs_samples
def test_a_real_light():
    traffic = json.loads((SAMPLES / "rgb-light-15.0.json").read_bytes())
    events = bench_with(*(message(m["topic"], m["payload"]) for m in traffic)).events
    assert events[-1] == Reported("tasmota:020C3BD5D2C4", {"POWER": "OFF", "Dimmer": 10, "Color": "#ff0000"})


@needs_samples
@pytest.mark.parametrize(("version", "room"), [("6.3.0.12", ["AM2301_Temperature"]), ("12.4.0", []), ("14.2.0.6", [])])
def test_real_status_replies(version, room):
    replies = json.loads((SAMPLES / f"status-{version}.json").read_bytes())
    bench = bench_with(config("a"), *(message(f"stat/a/{name}", payload) for name, payload in replies.items()))
    assert only(Reported, bench.events)
    assert [name for name, role in roles(bench).items() if role is Role.TEMPERATURE] == room
