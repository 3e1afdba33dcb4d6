import json
import random
from pathlib import Path

import pytest

from device_adapters.capabilities import Kind
from device_adapters.contract import Write
from device_adapters.events import Described, Happened, Presence, Removed, Reported, Unrecognised
from device_adapters.homie import HomieAdapter
from gateway.domain.values import resolve_write
from tests.adapters.cases.homie import HEATER, version_4, version_5
from tests.adapters.contract import ENVELOPE, Bench, message, only, proves

SAMPLES = Path(__file__).parents[3] / "shared" / "device-samples" / "homie"


def bench_with(*messages, stored=()):
    """Past the filters, since a broker would send what is retained again after each new subscription."""
    bench = Bench(HomieAdapter({}, "g1"), stored=stored)
    for incoming in messages:
        bench.take(bench.adapter.decode(incoming))
    return bench


def node(name, **properties):
    return {name: {"properties": properties}}


def settable(datatype, **more):
    return {"datatype": datatype, "settable": True, **more}


def send(bench, name, value, unit=None):
    prop, native = resolve_write(bench.descriptions["homie:a"].capabilities, name, value, unit)
    return bench.adapter.encode("homie:a", Write(prop.name, native), ENVELOPE)


def roles(nodes):
    properties = bench_with(*version_5("a", nodes)).descriptions["homie:a"].capabilities.properties
    return {name: prop.role for name, prop in properties.items() if prop.role}


@pytest.mark.parametrize(
    ("version", "nodes", "request_", "topic", "payload"),
    [
        (version_4, HEATER, ("target_temperature", 68, "°F"), "homie/a/heater/setpoint/set", "20"),
        (version_5, HEATER, ("mode", "eco"), "homie/5/a/heater/mode/set", "eco"),
        (version_4, node("n", on=settable("boolean")), ("power", True), "homie/a/n/on/set", "true"),
        (
            version_4,
            node("n", s=settable("enum", format="ON,OFF", name="Power")),
            ("power", False),
            "homie/a/n/s/set",
            "OFF",
        ),
        (
            version_4,
            node("n", dimmer=settable("integer", format="0:200")),
            ("brightness", 50, "%"),
            "homie/a/n/dimmer/set",
            "100",
        ),
        (version_4, node("n", c=settable("color", format="hsv")), ("color", "blue"), "homie/a/n/c/set", "240,100,100"),
        (
            version_5,
            node("n", c=settable("color", format="xyz,rgb")),
            ("color", "red"),
            "homie/5/a/n/c/set",
            "rgb,255,0,0",
        ),
        (version_5, node("n", text=settable("string")), ("n_text", ""), "homie/5/a/n/text/set", "\0"),
        (version_5, node("n", k=settable("float", format=":1")), ("n_k", 0.00001), "homie/5/a/n/k/set", "0.00001"),
    ],
)
def test_a_write_is_confirmed_by_the_same_payload_on_the_property(version, nodes, request_, topic, payload):
    bench = bench_with(*version("a", nodes))
    encoded = send(bench, *request_)
    assert encoded.messages == [message(topic, payload)]
    assert proves(bench.deliver(message(topic.removesuffix("/set"), payload)), "homie:a", encoded)


def test_a_target_only_acknowledges_its_own_value():
    bench = bench_with(*version_5("a", HEATER))
    encoded = send(bench, "target_temperature", 21)
    assert not proves(bench.deliver(message("homie/5/a/heater/setpoint/$target", "19")), "homie:a", encoded)
    events = bench.deliver(message("homie/5/a/heater/setpoint/$target", "21"))
    assert proves(events, "homie:a", encoded)
    assert not only(Reported, events)


@pytest.mark.parametrize("seed", range(10))
def test_a_tree_may_arrive_in_any_order(seed):
    tree = [*version_4("a", HEATER), message("homie/a/heater/temperature", "19.5", retained=True)]
    expected = bench_with(*tree).descriptions["homie:a"]
    random.Random(seed).shuffle(tree)
    bench = bench_with(*tree)
    assert bench.descriptions["homie:a"].capabilities.properties == expected.capabilities.properties
    assert only(Reported, bench.events)[-1] == Reported("homie:a", {"heater_temperature": 19.5}, fresh=False)
    assert not only(Described, bench_with(*tree, stored=[expected]).events)


def test_a_starting_device_is_described_once_it_is_ready():
    tree = [piece for piece in version_4("a", HEATER) if not piece.topic.endswith("$state")]
    bench = bench_with(message("homie/a/$state", "init"), *tree, message("homie/a/$state", "ready"))
    assert len(only(Described, bench.events)) == 1
    assert bench.events[-1] == Presence("homie:a", True)


def test_roles_go_only_to_the_main_function():
    degrees = {"datatype": "float", "unit": "°C"}
    nodes = (
        node("cpu", temperature=degrees) | node("temperature", degrees=degrees) | node("led", on=settable("boolean"))
    )
    assert roles(nodes) == {"temperature_degrees": "temperature"}
    assert roles(HEATER | node("keys", lock=settable("boolean")) | node("probe", temperature=degrees)) == {
        "heater_setpoint": "target_temperature",
        "heater_temperature": "temperature",
        "heater_mode": "mode",
    }


def test_a_lock_is_guarded():
    bench = bench_with(*version_5("a", node("front", locked=settable("boolean"))))
    capabilities = bench.descriptions["homie:a"].capabilities
    assert (capabilities.kind, capabilities.guarded) == (Kind.LOCK, True)


def test_unretained_properties_are_commands_and_events():
    bench = bench_with(*version_5("a", HEATER | node("bell", ring={"datatype": "boolean", "retained": False})))
    assert list(bench.descriptions["homie:a"].capabilities.commands) == ["heater_boost"]
    assert bench.deliver(message("homie/5/a/bell/ring", "True")) == [Happened("homie:a", "bell_ring", {"value": True})]


def test_a_child_is_lost_with_its_root():
    bench = bench_with(*version_5("hub", {}, children=["a"]), *version_5("a", HEATER, root="hub"))
    assert Presence("homie:a", False) in bench.deliver(message("homie/5/hub/$state", "lost"))
    assert Presence("homie:a", True) in bench.deliver(message("homie/5/hub/$state", "ready"))
    assert bench.deliver(message("homie/5/a/$state", "")) == [Removed("homie:a")]


def test_the_old_tree_of_a_migrated_device_is_ignored():
    for versions in ((version_4, version_5), (version_5, version_4)):
        bench = bench_with(*(piece for version in versions for piece in version("a", HEATER)))
        assert bench.deliver(message("homie/a/$state", "lost"), message("homie/a/$homie", "")) == []
        assert send(bench, "mode", "off").messages[0].topic == "homie/5/a/heater/mode/set"


def test_a_bad_property_or_value_costs_only_itself():
    bench = bench_with(*version_5("a", HEATER | node("n", odd={"datatype": "blob"}, worse=7)))
    assert len(bench.descriptions["homie:a"].capabilities.properties) == 3
    assert [type(event) for event in bench.deliver(message("homie/5/a/heater/setpoint", "warm"))] == [Unrecognised]


def test_other_base_topics_are_found_and_strangers_passed_over():
    assert list(bench_with(*version_4("a", HEATER, base="devices")).descriptions) == ["homie:devices:a"]
    assert bench_with(message("floor/5/lift/$state", "moving"), message("x/y/$homie", "what")).events == []


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the device samples are not beside the checkout")
@pytest.mark.parametrize(
    ("sample", "expected_roles"),
    [
        ("v3-powermeter", set()),
        ("v4-weather-station", {"temperature", "humidity"}),
        ("v5-switch-and-sensor", {"temperature", "power"}),
    ],
)
def test_real_devices(sample, expected_roles):
    traffic = json.loads((SAMPLES / f"{sample}.json").read_bytes())
    bench = bench_with(*(message(m["topic"], m["payload"]) for m in traffic))
    (description,) = bench.descriptions.values()
    properties = description.capabilities.properties
    assert not only(Unrecognised, bench.events)
    assert {prop.role for prop in properties.values()} - {None} == expected_roles
    assert {name for report in only(Reported, bench.events) for name in report.values} == properties.keys()
