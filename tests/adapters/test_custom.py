import re
from pathlib import Path

import orjson
import pytest

from device_adapters.contract import Call, Write
from device_adapters.events import Described, Presence, Removed
from gateway.domain.values import resolve_write
from tests.adapters.cases.custom import adapter
from tests.adapters.cases.homeassistant import capabilities, sent, state
from tests.adapters.contract import ENVELOPE, Bench, message, only, proves

SHED = "custom:shed"
RELAY = 'properties.power = { state_topic = "relay", command_topic = "relay/set", on = 1, off = 0 }'


def shed(lines, stored=()):
    return Bench(adapter(f"[devices.shed]\n{lines}"), stored=stored)


def test_the_example_in_the_manual_works():
    page = (Path(__file__).parents[2] / "docs/protocols/custom.md").read_text(encoding="utf-8")
    bench = Bench(adapter(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1].replace("adapters.custom.", "")))
    device = "custom:greenhouse"
    prop, value = resolve_write(capabilities(bench, device), "target_temperature", 68, "°F")
    assert sent(bench, Write(prop.name, value), device) == [("greenhouse/set", '{"goal": 20}')]
    assert sent(bench, Call("water", {"seconds": 30}), device) == [("greenhouse/set", '{"water": 30}')]
    assert state(bench, "greenhouse/state", {"air": {"temp": "18.5"}}) == {"temperature": 18.5}


def test_a_relay_is_set_and_proved_in_its_own_spelling():
    bench = shed(RELAY)
    prop, value = resolve_write(capabilities(bench, SHED), "power", True, None)
    encoded = bench.adapter.encode(SHED, Write(prop.name, value), ENVELOPE)
    assert encoded.messages == [message("relay/set", "1")]
    assert not proves(bench.deliver(message("relay", "0")), SHED, encoded)
    assert proves(bench.deliver(message("relay", "1")), SHED, encoded)


@pytest.mark.parametrize("read", ["", 'state_topic = "level",'])
def test_no_state_topic_or_the_command_topic_itself_gives_no_proof(read):
    bench = shed(f'properties.level = {{ {read} command_topic = "level" }}')
    assert bench.adapter.encode(SHED, Write("level", 1), ENVELOPE).expects is None


def test_a_bridge_that_echoes_only_acknowledges():
    [report] = shed(f"echo = true\n{RELAY}").deliver(message("relay", "1"))
    assert report.echo


def test_reminders_stay_text():
    bench = shed("""reminders = { topic = "say", payload = '{"text": "{{ text }}"}' }""")
    [(topic, payload)] = sent(bench, Call("notify", {"text": 'Buy "milk"'}), SHED)
    assert (topic, orjson.loads(payload)) == ("say", {"text": 'Buy "milk"'})


@pytest.mark.parametrize(("keys", "payload"), [("", "false"), (', path = "up"', {"up": False})])
def test_availability(keys, payload):
    bench = shed(f'{RELAY}\navailability = {{ topic = "up", online = true, offline = false{keys} }}')
    assert bench.deliver(message("up", payload, retained=True)) == [Presence(SHED, False)]


@pytest.mark.parametrize(
    ("lines", "guarded"),
    [("", False), ('name = "Garage door"', True), ("guarded = true", True), ('kind = "lock"', True)],
)
def test_guarded(lines, guarded):
    assert capabilities(shed(f"{RELAY}\n{lines}"), SHED).guarded is guarded


def test_a_role_can_be_given_or_withheld():
    bench = shed(
        'properties.temperature = { state_topic = "a", role = "none" }\n'
        'properties.t2 = { state_topic = "b", role = "temperature" }'
    )
    assert [prop.role for prop in capabilities(bench, SHED).properties.values()] == [None, "temperature"]


def test_a_restart_describes_only_what_changed_and_removes_what_was_dropped():
    stored = list(shed(f"{RELAY}\n[devices.barn]\n{RELAY}").descriptions.values())
    assert stored[0].capabilities is stored[1].capabilities
    events = shed(RELAY, stored).events
    assert (only(Described, events), only(Removed, events)) == ([], [Removed("custom:barn")])
    assert only(Described, shed(f'name = "Hut"\n{RELAY}', stored).events)


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ("", "devices.shed: it describes nothing"),
        ('state_topc = "a"', "did you mean state_topic?"),
        ("properties.a = 1", "devices.shed.properties.a is 1: give a table"),
        ("properties.a = {}", "give state_topic, path or template"),
        ('properties.a = { path = "x" }', "a has nowhere to be read"),
        ('properties.a = { payload = "x" }', "a has nowhere to be sent"),
        ('properties."a b" = { state_topic = "a" }', "letters, digits"),
        (
            'properties.a = { command_topic = "a/#" }',
            "properties.a.command_topic is 'a/#': give a topic with no wildcard",
        ),
        ('properties.a = { state_topic = "a", min = 5, max = 1 }', "min (5) is above max (1)"),
        ('properties.a = { state_topic = "a", min = nan }', "finite number"),
        ('properties.a = { state_topic = "a", on = "X" }', "give both"),
        ('properties.a = { state_topic = "a", on = "X", off = "X" }', "for a toggle, describe a command"),
        ('properties.a = { command_topic = "a", type = "bool" }', "how the device spells"),
        ('properties.a = { state_topic = "a", role = "power" }', "does not suit the type float"),
        ('properties.a = { state_topic = "a", role = "heat" }', "role is 'heat': choose none, temperature"),
        ('properties.a = { state_topic = "a", template = "{{ x" }', "is not valid"),
        ('properties.a = { command_topic = "a", payload = "{{ valeu }}" }', "'valeu' is undefined; it can use value"),
        ("""properties.a = { command_topic = "a", type = "bool", payload = '{"a": {{ value }}}' }""", "tojson"),
        ("reminders = {}", "devices.shed.reminders.topic is missing"),
        ('commands.notify = { topic = "a", payload = "b" }', "use the key reminders"),
    ],
)
def test_bad_options_name_the_place_and_the_way_out(lines, complaint):
    with pytest.raises(ValueError, match=re.escape(complaint)):
        shed(lines)
