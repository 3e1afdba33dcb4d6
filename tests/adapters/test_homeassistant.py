"""Discovery, grouping, names, roles, availability and evidence."""

import itertools
import random

import pytest

from device_adapters.contract import Call, CannotEncode, Write
from device_adapters.events import Described, Happened, Presence, Query, Removed, Reported, Unrecognised
from device_adapters.homeassistant import adapter as adapter_module
from gateway.domain.errors import Refused, Unclear
from gateway.domain.values import find_property, resolve_write
from tests.adapters.cases.homeassistant import HALL, HEATER, adapter, capabilities, config, home, sent, state
from tests.adapters.contract import ENVELOPE, Bench, message, only


def switch(object_id="relay", node="hall", **keys):
    return config("switch", object_id, node, **{"cmd_t": f"~/{object_id}/set", "stat_t": f"~/{object_id}"} | keys)


def sensor(object_id, **keys):
    return config("sensor", object_id, **{"stat_t": f"~/{object_id}"} | keys)


def roles(bench):
    return {prop.name: prop.role for prop in capabilities(bench).properties.values()}


def test_names_and_roles_do_not_depend_on_the_order_of_arrival():
    configs = [
        config("climate", "heater", **HEATER),
        sensor("watts", name="Hall Power", unit_of_meas="W"),
        sensor("chip", name="Temperature", dev_cla="temperature", ent_cat="diagnostic"),
        switch("guard", name="Frost guard"),
        config("select", "m", name="Mode", cmd_t="~/m", ops=["a"]),
    ]
    for order in itertools.permutations(configs):
        assert roles(home(*order)) == {
            "mode": "mode",
            "target_temperature": "target_temperature",
            "preset": "preset",
            "current_temperature": "temperature",
            "power_sensor": None,
            "temperature_sensor": None,
            "frost_guard": None,
            "mode_select": None,
        }


def test_a_thermostat_is_turned_off_by_its_mode_and_not_by_a_switch_or_lamp_beside_it():
    lamp = config("light", "lamp", name="Light", cmd_t="~/lamp")
    bench = home(config("climate", "heater", **HEATER), switch("guard", name="Frost guard"), lamp)
    prop, value = resolve_write(capabilities(bench), "power", False, None)
    assert sent(bench, Write(prop.name, value)) == [("hall/mode/set", "off")]


@pytest.mark.parametrize("names", [("Left", "Right"), (None, None), (None, None, None), ("Pump", "Pump", "Pump")])
def test_among_equal_switches_the_gateway_has_to_ask(names):
    bench = home(*(switch(f"s{index}", name=name) for index, name in enumerate(names)))
    assert len({sent(bench, Write(name, True))[0] for name in roles(bench)}) == len(names)
    with pytest.raises(Unclear):
        find_property(capabilities(bench), "power", writable=True)


def test_the_main_entity_gets_the_role():
    bench = home(
        switch("usb", name="USB"),
        switch(name=None),
        sensor("out", name="Outside", dev_cla="temperature", unit_of_meas="°F"),
        sensor("in", name="Temperature", unit_of_meas="C"),
    )
    assert roles(bench) == {"power": "power", "usb": None, "outside": None, "temperature": "temperature"}


@pytest.mark.parametrize("keys", [{"name": "Child lock"}, {"name": "Relay", "ent_cat": "config"}])
def test_a_setting_is_not_the_devices_power(keys):
    assert set(roles(home(switch(**keys))).values()) == {None}


def test_a_renamed_entity_keeps_its_property_name_also_over_a_restart():
    bench = home(switch(name="Pump"), switch(name="Fountain"))
    after = Bench(adapter(), stored=list(bench.descriptions.values()))
    assert not only(Described, after.events + after.deliver(switch(name="Fountain")))
    assert sent(after, Write("pump", True)) == [("hall/relay/set", "ON")]


@pytest.mark.parametrize(
    ("announced", "guarded"),
    [
        (config("cover", "c", cmd_t="c", dev_cla="gate"), True),
        (config("cover", "c", cmd_t="c", name="Garage door"), True),
        (config("cover", "c", cmd_t="c", dev_cla="blind"), False),
        (config("lock", "c", cmd_t="c", ent_cat="config"), True),
        (config("lock", "c", cmd_t="c", name="Child lock"), False),
        (config("button", "c", cmd_t="c", name="Open gate"), True),
        (switch(dev={"ids": "hall", "name": "Garage opener"}), True),
        (switch(name="Garage light"), False),
        (config("binary_sensor", "c", stat_t="c", dev_cla="door"), False),
    ],
)
def test_what_can_let_someone_in_is_guarded(announced, guarded):
    assert capabilities(home(announced)).guarded is guarded


def test_entities_group_by_any_identifier_or_connection():
    mac = ["mac", "02:AA:00:00:00:01"]
    bench = home(
        switch("a", name="A", dev={"ids": ["hall", "other"], "cns": [mac], "name": "Hall"}),
        switch("b", name="B", dev={"identifiers": "other"}),
        switch("c", name="C", dev={"cns": [["mac", "02-aa-00-00-00-01"], ["zigbee", "00:12:4B:00:00:00:00:01"]]}),
    )
    [description] = bench.descriptions.values()
    assert (description.id, description.name, list(roles(bench))) == (HALL, "Hall", ["a", "b", "c"])
    assert description.identities == ("ieee:0x00124b0000000001", "mac:02aa00000001")


def test_one_unique_id_on_two_devices_and_odd_identifiers_stay_apart():
    names = ("a/b", "a b", "a+b\n")
    bench = home(*(switch(node=f"n{i}", uniq_id="same", dev={"ids": name}) for i, name in enumerate(names)))
    assert len(bench.descriptions) == 3
    assert all(device.isprintable() and not set(device) & set("/+ ") for device in bench.descriptions)


def device_config(components, **keys):
    payload = {"dev": {"ids": "hall", "name": "Hall"}, "stat_t": "hall/all", "cmps": components} | keys
    return message("homeassistant/device/hall/config", payload)


def test_a_device_config_shares_topics_and_removes_components():
    first = {"p": "sensor", "name": "A", "val_tpl": "{{ value_json.a }}", "stat_cla": "measurement"}
    second = {"p": "switch", "name": "B", "~": "hall", "cmd_t": "~/b", "val_tpl": "{{ value_json.b }}"}
    child = {"ids": "hall-2", "name": "Porch", "cmps": {"c": first}}
    bench = home(device_config({"a": first, "b": second}, cdevs=[child]))
    assert state(bench, "hall/all", {"a": 1, "b": "ON"}) == {"a": 1, "b": True}
    assert bench.descriptions["homeassistant:hall-2"].name == "Porch"
    events = bench.deliver(device_config({"a": first, "b": {"p": "switch"}}))
    assert (list(roles(bench)), only(Removed, events)) == (["a"], [Removed("homeassistant:hall-2")])


def test_migrating_to_a_device_config_keeps_the_device_and_its_names():
    old = switch(name="Pump", uniq_id="u1")
    bench = home(
        old,
        message(old.topic, {"migrate_discovery": True}),
        device_config({"x": {"p": "switch", "name": "Pump", "uniq_id": "u1", "cmd_t": "new"}}),
        message(old.topic, b""),
    )
    assert not only(Removed, bench.events)
    assert sent(bench, Write("pump", True)) == [("new", "ON")]


def test_the_device_goes_with_its_last_entity():
    first, second = switch("a", name="A"), switch("b", name="B")
    bench = home(first, second, first._replace(payload=b""))
    assert list(roles(bench)) == ["b"]
    assert bench.deliver(second._replace(payload=b"")) == [Removed(HALL)]
    assert bench.deliver(message("hall/b", "ON"), message("hall/status", "online")) == []


def test_unchanged_devices_are_not_described_again_and_like_ones_share_capabilities():
    bench = home(switch(), switch(node="attic"))
    assert capabilities(bench) is bench.descriptions["homeassistant:attic"].capabilities
    assert bench.deliver(switch(), switch(ic="mdi:new", dev={"ids": "hall", "name": "Hall", "sw": "2"})) == []


def test_a_config_that_is_not_json_changes_nothing():
    bench = home(switch())
    assert [type(event) for event in bench.deliver(switch()._replace(payload=b"{"))] == [Unrecognised]
    assert sent(bench, Write("power", True))


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"val_tpl": "{% if %}"}, "is not valid"),
        ({"cmd_tpl": "{{ now() }}"}, "now()"),
        ({"cmd_t": "hall/#"}, "cannot be published to"),
        ({"cmd_t": None}, "command_topic is missing"),
        ({"stat_t": "#"}, "fixed level"),
        ({"cmd_t": "homeassistant/status"}, "belongs to Home Assistant"),
        ({"cmd_t": "homeassistant/light/x/config"}, "belongs to Home Assistant"),
        ({"pl_on": {"a": 1}}, "payload_on is an object"),
    ],
)
def test_a_bad_entity_is_left_out_with_the_reason(keys, reason):
    bench = home(switch(), switch("bad", name="Bad", **keys))
    [unrecognised] = only(Unrecognised, bench.events)
    assert reason in unrecognised.reason
    assert list(roles(bench)) == ["power"]


def test_a_template_that_runs_away_stops_only_its_entity_until_it_is_announced_again():
    greedy = switch("greedy", name="Greedy", stat_t="~/all", val_tpl="{{ 'ON' * value_json.n }}")
    bench = home(greedy, sensor("n", name="N", stat_t="~/all", val_tpl="{{ value_json.n }}", unit_of_meas="x"))
    events = bench.deliver(message("hall/all", {"n": 10**9}), message("hall/all", {"n": 10**9}))
    assert len(only(Unrecognised, events)) == 1
    assert state(bench, "hall/all", {"n": 1}) == {"n": 1}
    with pytest.raises(CannotEncode, match="disabled"):
        sent(bench, Write("greedy", True))
    bench.deliver(greedy)
    assert state(bench, "hall/all", {"n": 1}) == {"n": 1, "greedy": True}


def test_entities_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(adapter_module, "MAX_ENTITIES", 2)
    bench = home(switch("a", name="A"), switch("b", name="B"), switch(node="attic"), switch("a", name="A", pl_on="1"))
    assert list(bench.descriptions) == [HALL]
    assert len(only(Unrecognised, bench.events)) == 1
    assert sent(bench, Write("a", True)) == [("hall/a/set", "1")]


def test_a_device_forgotten_as_it_is_described_can_come_back():
    made = adapter()
    for event in made.decode(switch()):
        if isinstance(event, Described):
            made.forget(HALL)
    assert only(Described, made.decode(switch()))


@pytest.mark.parametrize("keys", [{"stat_t": None}, {"opt": True}, {"stat_t": "~/relay/set"}])
def test_no_proof_is_expected_where_there_can_be_none(keys):
    assert home(switch(**keys)).adapter.encode(HALL, Write("power", True), ENVELOPE).expects is None


@pytest.mark.parametrize("state_topic", ["hall/relay/set", "hall/relay/#"])
def test_a_command_that_comes_back_is_never_fresh_state(state_topic):
    [report] = home(switch(stat_t=state_topic)).deliver(message("hall/relay/set", "ON"))
    assert not report.fresh


def test_zigbee2mqtt_state_is_only_an_echo():
    device = {"ids": ["zigbee2mqtt_0x00124b0000000002"], "via_device": "bridge-1"}
    bench = home(switch(dev=device))
    [description] = bench.descriptions.values()
    assert (description.identities, description.mesh) == (("ieee:0x00124b0000000002",), "bridge-1")
    assert bench.deliver(message("hall/relay", "ON")) == [Reported(description.id, {"power": True}, echo=True)]


def test_a_late_entity_gets_what_its_topics_said_before():
    bench = home(switch(), message("hall/status", "offline", True), message("hall/relay", "ON", True))
    events = bench.deliver(switch(node="attic", avty_t="hall/status", stat_t="hall/relay"))
    assert only(Presence, events) == [Presence("homeassistant:attic", False)]
    assert only(Reported, events) == [Reported("homeassistant:attic", {"power": True}, fresh=False)]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("all", [True, False, False, False]), ("any", [True, True, False, True]), ("latest", [True, False, False, True])],
)
def test_availability_modes(mode, expected):
    probes = [{"t": "~/a", "pl_avail": "1", "pl_not_avail": "0"}, {"topic": "b", "val_tpl": "{{ value_json.state }}"}]
    bench = home(switch(avty_t=None, avty=probes, avty_mode=mode))
    said = [("hall/a", "1"), ("b", {"state": "offline"}), ("hall/a", "0"), ("b", {"state": "online"})]
    assert [event.online for event in bench.deliver(*itertools.starmap(message, said))] == expected


def test_an_unavailable_sensor_does_not_take_its_switch_offline():
    bench = home(sensor("probe", avty_t="~/probe/up"), switch())
    assert bench.deliver(message("hall/probe/up", "offline")) == []
    assert bench.deliver(message("hall/status", "offline")) == [Presence(HALL, False)]
    assert only(Presence, bench.deliver(switch(avty_t=None))) == [Presence(HALL, True)]


def test_events_are_live_only():
    bench = home(
        config("event", "bell", name="Bell", stat_t="~/bell", evt_typ=["ring"]),
        config("device_automation", "t", t="~/bell", type="press", stype="top", pl="top"),
        config("binary_sensor", "pir", name="Motion", stat_t="~/bell", off_dly=30),
    )
    assert bench.deliver(message("hall/bell", "top", retained=True)) == []
    events = bench.deliver(*(message("hall/bell", payload) for payload in ({"event_type": "ring"}, "top", "ON")))
    assert events == [
        Happened(HALL, "bell", {"event_type": "ring"}),
        Happened(HALL, "top_press", {}),
        Happened(HALL, "motion", {}),
    ]


def test_reminders_go_to_the_only_or_the_main_notify_entity():
    reminder = Call("notify", {"text": "Tea"})
    bench = home(config("notify", "a", name="Screen", cmd_t="screen"))
    assert sent(bench, reminder) == [("screen", "Tea")]
    bench.deliver(config("notify", "b", name="Speaker", cmd_t="speaker"))
    assert set(capabilities(bench).commands) == {"screen_notify", "speaker_notify"}
    bench.deliver(config("notify", "c", cmd_t="main"))
    assert sent(bench, reminder) == [("main", "Tea")]
    assert not only(Described, Bench(adapter(), stored=list(bench.descriptions.values())).events)


def test_nothing_is_published_unless_the_birth_message_is_asked_for():
    assert not only(Query, home(switch(), message("homeassistant/status", "online")).events)
    assert list(adapter(announce=True, prefix="ha/x").start()) == [Query(message("ha/x/status", "online"))]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"prefx": "a"}, "did you mean prefix"),
        ({"prefix": "a/#"}, "prefix is 'a/#'"),
        ({"temperature_unit": "K"}, "'C' or 'F'"),
    ],
)
def test_bad_options_are_named(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        adapter(**options)


def test_a_thermostat_without_an_eco_preset_refuses_eco():
    bench = home(config("climate", "heater", **HEATER | {"pr_modes": ["boost"]}))
    with pytest.raises(Refused, match="no eco mode"):
        resolve_write(capabilities(bench), "eco", True, None)


@pytest.mark.parametrize("seed", range(5))
def test_any_history_of_configs_leaves_every_name_its_own_and_survives_a_restart(seed):
    rng = random.Random(seed)
    bench = home()
    for _ in range(150):
        component, object_id = rng.choice(("switch", "light", "fan", "lock", "notify", "button")), rng.choice("abc")
        name = rng.choice((None, "Light", "Power", "a", "Notify", "a notify"))
        announced = config(component, object_id, name=name, cmd_t=f"{component}/{object_id}", stat_t="+/state")
        bench.deliver(announced if rng.random() < 0.7 else announced._replace(payload=b""))
        for known in bench.descriptions.values():
            requests = [Write(prop.name, True) for prop in known.capabilities.properties.values() if prop.writable]
            requests += [Call(command, {"text": "x"}) for command in known.capabilities.commands]
            assert len({sent(bench, request)[0][0] for request in requests}) == len(requests) == len(known.memo)
            after = Bench(adapter(), stored=[known])
            assert not only(Described, after.events)
            assert [sent(after, request) for request in requests] == [sent(bench, request) for request in requests]
