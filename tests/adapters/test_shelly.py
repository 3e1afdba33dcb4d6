import json
from pathlib import Path

import orjson
import pytest

from device_adapters.capabilities import Kind, Role
from device_adapters.contract import CannotEncode, Write
from device_adapters.events import Answered, Described, Happened, Presence, Query, Removed, Reported, Unrecognised
from device_adapters.shelly import ShellyAdapter
from gateway.domain.errors import Refused
from gateway.domain.values import find_property, resolve_write
from tests.adapters.cases.shelly import DYNAMIC, ONE, notification, reply, responder, shelly
from tests.adapters.contract import ENVELOPE, Bench, message, only

SAMPLES = Path(__file__).parents[3] / "shared" / "device-samples" / "shelly"
DEVICE, VALVE = f"shelly:{ONE}", "shelly:blutrv-02000000000a"
ONLINE = message("p/online", "true", retained=True)
THERMOSTAT = {
    "switch:0": {"output": True},
    "temperature:0": {"tC": 20},
    "thermostat:0": {"enable": True, "target_C": 20, "current_C": 20, "schedules": {"enable": True}},
}


def bench_with(results, stored=()):
    bench = Bench(ShellyAdapter({}, "g1"), responder({"p": results}), stored)
    bench.deliver(ONLINE)
    return bench


def send(bench, name, value, unit=None, device=DEVICE):
    prop, native = resolve_write(bench.descriptions[device].capabilities, name, value, unit)
    return bench.adapter.encode(device, Write(prop.name, native), ENVELOPE)


def call_in(encoded):
    frame = orjson.loads(encoded.messages[0].payload)
    return frame["method"], frame["params"]


@pytest.mark.parametrize(
    ("status", "request_", "method", "params"),
    [
        ({"switch:1": {"output": False}}, ("power", True), "Switch.Set", {"id": 1, "on": True}),
        ({"light:0": {"brightness": 1}}, ("brightness", 40), "Light.Set", {"id": 0, "on": True, "brightness": 40}),
        ({"light:0": {"output": True, "brightness": 1}}, ("brightness", 0), "Light.Set", {"id": 0, "on": False}),
        ({"rgbw:0": {"rgb": [0, 0, 0]}}, ("color", "red"), "RGBW.Set", {"id": 0, "rgb": [255, 0, 0]}),
        ({"cct:0": {"ct": 3000}}, ("color_temperature", 4000, "K"), "CCT.Set", {"id": 0, "ct": 4000}),
        ({"cover:0": {"state": "open", "pos_control": False}}, ("position", False), "Cover.Close", {"id": 0}),
        (
            {"cover:0": {"state": "open", "pos_control": True}},
            ("position", 30),
            "Cover.GoToPosition",
            {"id": 0, "pos": 30},
        ),
        (THERMOSTAT, ("target_temperature", 21.5), "Thermostat.SetConfig", {"config": {"id": 0, "target_C": 21.5}}),
        (THERMOSTAT, ("power", False), "Thermostat.SetConfig", {"config": {"id": 0, "enable": False}}),
    ],
)
def test_calls(status, request_, method, params):
    assert call_in(send(bench_with(shelly(1, status)), *request_)) == (method, params)


def test_a_relays_own_heat_is_not_the_temperature():
    with pytest.raises(Refused):
        find_property(bench_with(shelly(1)).descriptions[DEVICE].capabilities, "temperature", writable=False)


def test_a_thermostat_has_one_temperature_and_a_programme():
    capabilities = bench_with(shelly(1, THERMOSTAT)).descriptions[DEVICE].capabilities
    assert find_property(capabilities, "temperature", writable=False).name == "thermostat_0_current_C"
    assert [programme.property for programme in capabilities.programmes] == ["thermostat_0_schedules_enable"]


def test_a_reply_acknowledges_and_the_status_asked_for_next_confirms():
    bench = bench_with(shelly(1) | {"Switch.GetStatus": {"id": 0, "output": True}})
    encoded = send(bench, "power", True)
    events = bench.deliver(reply(ONE, encoded.messages[0], result={"was_on": False}))
    assert events[0] == Answered(DEVICE, encoded.token, ok=True)
    assert only(Reported, events) == [Reported(DEVICE, encoded.expects)]


def test_a_timeout_inside_the_device_is_no_refusal():
    bench = bench_with(shelly(1))
    request = send(bench, "power", True).messages[0]
    assert not only(Answered, bench.deliver(reply(ONE, request, error={"code": -104, "message": "Timeout"})))


def test_paged_components_give_valves_of_their_own():
    listed = list(DYNAMIC)
    results = shelly(1, GetComponents=lambda p: {"components": listed[p["offset"] :][:1], "total": len(listed)})
    bench = bench_with(results)
    valve = bench.descriptions[VALVE]
    assert (valve.mesh, valve.capabilities.battery, valve.capabilities.kind) == (DEVICE, True, Kind.THERMOSTAT)
    assert call_in(send(bench, "target_temperature", 21, device=VALVE)) == (
        "BluTRV.Call",
        {"id": 200, "method": "TRV.SetTarget", "params": {"id": 0, "target_C": 21}},
    )
    assert call_in(send(bench, "enum_200_value", "b")) == ("Enum.Set", {"id": 200, "value": "b"})
    assert not only(Described, bench_with(results, bench.descriptions.values()).events)
    lost = bench.deliver(notification("p", 1, "NotifyStatus", {"blutrv:200": {"connected": False, "target_C": 21}}))
    assert lost == [Presence(VALVE, False), Reported(VALVE, {"target_C": 21}, fresh=False)]
    del listed[0]
    assert only(Removed, bench.deliver(ONLINE)) == [Removed(VALVE)]


def test_a_virtual_setpoint_is_known_by_its_role():
    config = {"name": "Soll", "min": 41, "max": 95, "meta": {"ui": {"unit": "°F"}}}
    number = {"key": "number:202", "status": {"value": 60}, "config": config, "attrs": {"role": "target_temperature"}}
    bench = bench_with(shelly(1, {}, GetComponents={"components": [number]}))
    assert call_in(send(bench, "target_temperature", 20, "°C")) == ("Number.Set", {"id": 202, "value": 68})


def test_a_sleeping_sensor_is_known_by_its_own_report():
    bench = Bench(ShellyAdapter({}, "g1"))
    status = {"sys": {"mac": "0000000000AB", "wakeup_period": 7200}, "temperature:0": {"tC": 4.5}}
    events = bench.deliver(notification("p", 1, "NotifyFullStatus", status), message("p/online", "false"))
    sensor = bench.descriptions[DEVICE]
    assert (sensor.identities, sensor.capabilities.battery) == (("mac:0000000000ab",), True)
    assert only(Reported, events) == [Reported(DEVICE, {"temperature_0_tC": 4.5})]
    assert not only(Presence, events)


def test_a_change_of_profile_is_learnt_and_a_push_is_an_event():
    results = shelly(1)
    bench = bench_with(results)
    results["Shelly.GetStatus"] = {"cover:0": {"state": "open"}}
    happenings = [{"component": "input:0", "event": "long_push"}, {"component": "sys", "event": "config_changed"}]
    events = bench.deliver(notification("p", 1, "NotifyEvent", {"events": happenings}))
    assert only(Happened, events) == [Happened(DEVICE, "input_0_long_push", {})]
    assert bench.descriptions[DEVICE].capabilities.kind is Kind.COVER


def test_a_prefix_that_passed_to_another_device_is_not_used():
    bench = bench_with(shelly(1))
    bench.respond = responder({"p": shelly(2)})
    bench.deliver(ONLINE)
    with pytest.raises(CannotEncode):
        send(bench, "power", True)


def test_a_gate_is_guarded_by_its_name():
    gate = bench_with(shelly(1, config={"switch:0": {"name": "Drive gate"}})).descriptions[DEVICE]
    assert (gate.name, gate.capabilities.guarded) == ("Drive gate", True)


def test_other_programs_traffic_is_passed_over():
    bench = Bench(ShellyAdapter({}, "g1"))
    assert bench.deliver(message("x/online", "1"), message("x/events/rpc", "hi"), message("x/events/rpc", {})) == []


def test_a_deep_prefix_comes_from_the_options():
    assert DEVICE in Bench(ShellyAdapter({"prefixes": ["a/b/c"]}, "g1"), responder({"a/b/c": shelly(1)})).descriptions
    with pytest.raises(ValueError, match="prefixes"):
        ShellyAdapter({"prefixes": "a/b/c"}, "g1")


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the device samples are not beside the checkout")
@pytest.mark.parametrize(
    ("sample", "role"),
    [
        ("shellyblugwg3", Role.TARGET_TEMPERATURE),
        ("shellyplus1pm", Role.POWER),
        ("shellyplus2pm.cover", Role.POSITION),
        ("shellyplusht", Role.HUMIDITY),
        ("shellypluswdus", Role.BRIGHTNESS),
        ("shellywalldisplay.thermostat", Role.TARGET_TEMPERATURE),
    ],
)
def test_real_devices(sample, role):
    bench = bench_with(json.loads((SAMPLES / f"{sample}.json").read_bytes()))
    assert not only(Unrecognised, bench.events)
    assert len(only(Query, bench.events)) == 4
    last = only(Reported, bench.events)[-1]
    assert find_property(bench.descriptions[last.device].capabilities, role, writable=False).name in last.values
