"""The bridge's cache, replays and optimistic state must never pass for the device's word."""

import pytest

from device_adapters.contract import Write
from device_adapters.events import Query, Reported
from device_adapters.zigbee2mqtt import Zigbee2MqttAdapter
from tests.adapters.cases.zigbee2mqtt import SETPOINT, VALVE, device_id, entry, listing, state
from tests.adapters.contract import ENVELOPE, Bench, message, only

ONE, ROOM = device_id(1), "local_temperature"


class Valve:
    """Publishes its whole cache at every change, as the bridge does."""

    def __init__(self, *before):
        self.bench = Bench(Zigbee2MqttAdapter({}, "g1"))
        self.bench.deliver(*before, listing(entry(1, "v", VALVE)))
        self.cache = {SETPOINT: 18, ROOM: 17, "preset": "manual"}

    def publish(self, **changes):
        self.cache |= changes
        events = self.bench.deliver(state("v", **self.cache))
        self.queries = [query.message for query in only(Query, events)]
        return {
            key: "echo" if report.echo else "fresh" if report.fresh else "cached"
            for report in only(Reported, events)
            for key in report.values
        }

    def write(self, key, value):
        return self.bench.adapter.encode(ONE, Write(key, value), ENVELOPE).messages

    def hear(self, path, payload):
        self.bench.deliver(message(f"zigbee2mqtt/{path}", payload))


@pytest.fixture
def valve():
    made = Valve()
    made.publish()
    return made


def test_an_echo_is_read_back_and_only_the_answer_confirms(valve):
    valve.write(SETPOINT, 21)
    assert valve.publish(**{SETPOINT: 21}) == {SETPOINT: "echo", ROOM: "cached", "preset": "cached"}
    assert valve.queries == [message("zigbee2mqtt/v/get", {SETPOINT: ""})]
    assert valve.publish(local_temperature=17.5) == {SETPOINT: "echo", ROOM: "fresh", "preset": "fresh"}
    assert valve.publish()[SETPOINT] == "fresh"


def test_a_value_that_cannot_be_read_back_stays_an_echo_until_the_device_changes_it(valve):
    valve.write("preset", "eco")
    assert valve.publish(preset="eco")["preset"] == "echo"
    assert valve.queries == []
    assert valve.publish(linkquality=50)["preset"] == "echo"
    assert valve.publish(preset="manual")["preset"] == "fresh"


def test_a_cached_match_in_an_unrelated_report_proves_nothing(valve):
    valve.write(SETPOINT, 18)
    assert valve.publish(local_temperature=16)[SETPOINT] == "cached"
    assert valve.publish()[SETPOINT] == "echo"


def test_the_echo_of_a_resend_is_not_the_answer_to_the_read_back(valve):
    valve.write(SETPOINT, 21)
    valve.write(SETPOINT, 21)
    assert [valve.publish(**{SETPOINT: 21})[SETPOINT] for _ in range(3)] == ["echo", "echo", "fresh"]


def test_an_echo_delivered_twice_is_not_the_answer_to_the_read_back(valve):
    valve.bench.deliver(*valve.write(SETPOINT, 21))
    assert valve.publish(**{SETPOINT: 21})[SETPOINT] == "echo"
    read_back = valve.queries
    assert valve.publish()[SETPOINT] == "cached"
    valve.bench.deliver(*read_back)
    assert valve.publish()[SETPOINT] == "fresh"


def test_a_failed_read_back_confirms_nothing(valve):
    valve.write(SETPOINT, 21)
    valve.publish(**{SETPOINT: 21})
    valve.hear("bridge/logging", {"level": "error", "message": f"z2m: Publish 'get' '{SETPOINT}' to 'v' failed: 'x'"})
    assert valve.publish(linkquality=9)[SETPOINT] == "echo"


def test_a_turn_of_the_knob_is_the_devices_word(valve):
    valve.write(SETPOINT, 21)
    assert valve.publish(**{SETPOINT: 25})[SETPOINT] == "fresh"


@pytest.mark.parametrize(
    ("path", "payload"),
    [
        ("v/set", {"preset": "eco"}),
        ("v/set/preset", "eco"),
        ("0x0000000000000001/set", {"preset": "eco"}),
        ("upstairs/set", {"preset": "eco"}),
    ],
)
def test_another_programs_request_is_echoed_too(valve, path, payload):
    valve.hear("bridge/groups", [{"friendly_name": "upstairs", "members": [{"ieee_address": ONE.partition(":")[2]}]}])
    valve.hear(path, payload)
    assert valve.publish(preset="eco", **{SETPOINT: 16}) == {"preset": "echo", SETPOINT: "echo", ROOM: "cached"}


def test_without_optimism_a_change_is_the_devices_word(valve):
    valve.hear("bridge/info", {"config": {"device_options": {"optimistic": False}}})
    valve.write("preset", "eco")
    assert valve.publish(preset="eco")["preset"] == "fresh"


def test_a_repeat_is_fresh_only_with_a_sign_of_life(valve):
    assert valve.publish()[ROOM] == "cached"
    assert valve.publish(last_seen=1)[ROOM] == "fresh"
    assert valve.publish(last_seen=1)[ROOM] == "cached"
    assert valve.bench.adapter.poll(ONE, ROOM)
    assert valve.publish()[ROOM] == "fresh"


@pytest.mark.parametrize(
    "cause",
    [
        [message("zigbee2mqtt/bridge/state", "offline", True), message("zigbee2mqtt/bridge/state", "online")],
        [message("homeassistant/status", "online")],
    ],
)
def test_a_replay_of_state_never_seen_before_is_not_fresh(cause):
    valve = Valve()
    valve.bench.deliver(*cause)
    assert valve.publish()[ROOM] == "cached"
    assert valve.publish(local_temperature=18)[ROOM] == "fresh"


def test_the_replay_at_a_bridges_first_start_is_not_fresh():
    info = message("zigbee2mqtt/bridge/info", {"config": {"advanced": {"cache_state": True}}})
    assert Valve(message("zigbee2mqtt/bridge/state", "online"), info).publish()[ROOM] == "cached"


def test_a_poll_that_meets_the_replay_is_repeated(valve):
    valve.hear("bridge/state", "online")
    polls = valve.bench.adapter.poll(ONE, ROOM)
    assert valve.publish()[ROOM] == "cached"
    assert valve.queries == polls
    assert valve.publish()[ROOM] == "fresh"
