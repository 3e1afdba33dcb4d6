import orjson
import pytest

from gateway.domain.errors import Refused
from gateway.simulation.room import ECO_SETBACK, OUTDOORS, temperature_after
from gateway.simulation.thermostat import Thermostat

NOW = 1_800_000_000


@pytest.fixture
def said():
    return []


@pytest.fixture
def thermostat(said):
    device = Thermostat("thermostat", "hall", clock=lambda: NOW)
    device.outlet = lambda topic, payload: said.append(orjson.loads(payload))
    return device


def command(thermostat, name, params, request_id="r1", **metadata):
    document = {"cmd": name, "params": params, "requestId": request_id, "metadata": metadata}
    thermostat.receive(thermostat.topics[0], orjson.dumps(document))


def test_a_repeated_request_is_answered_again_but_carried_out_once(thermostat, said):
    for _ in range(2):
        command(thermostat, "notify", {"text": "Tea"})
    assert [answer["code"] for answer in said] == [0, 0]
    assert list(thermostat.reminders) == ["Tea"]
    assert len(thermostat.commands) == 2


@pytest.mark.parametrize(
    ("name", "params", "metadata", "code"),
    [
        ("set_mode", {"mode": "eco"}, {"expiresAt": NOW * 1000 - 1}, 408),
        ("explode", {}, {}, 404),
        (["set_mode"], {}, {}, 404),
        ("set_mode", {"mode": "turbo"}, {}, 422),
        ("set_mode", None, {}, 422),
        ("set_mode", {"mode": "eco", "humidity": 1}, {}, 422),
        ("set_target_temperature", {"target_temperature": 90}, {}, 422),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(thermostat, said, name, params, metadata, code):
    before = dict(thermostat.state)
    command(thermostat, name, params, **metadata)
    assert [answer["code"] for answer in said] == [code]
    assert thermostat.state == before


def test_an_idle_thermostat_sends_heartbeats_and_keeps_its_readings_young(thermostat, said):
    for _ in range(30):
        thermostat.tick(10)
    assert [report["data"] for report in said if report["type"] == "status"] == [{"status": "online"}] * 10
    assert [report["data"] for report in said if report["type"] == "state"] == [thermostat.state]


def test_the_room_follows_the_target_even_in_steps_too_small_to_show(thermostat):
    thermostat.nudge("target_temperature", 24)
    for _ in range(1080):
        thermostat.tick(10)
    assert thermostat.state["current_temperature"] == 24


def test_overheating_is_announced_once_each_time(thermostat, said):
    for temperature in (36, 40, 30, 37):
        thermostat.nudge("current_temperature", temperature)
    assert [report["data"]["current_temperature"] for report in said if report["type"] == "event"] == [36, 37]


@pytest.mark.parametrize(("name", "value"), [("colour", "red"), ("mode", "turbo"), ("target_temperature", 90)])
def test_a_nudge_must_fit_the_spec(thermostat, name, value):
    with pytest.raises(Refused, match=name):
        thermostat.nudge(name, value)


@pytest.mark.parametrize(
    ("mode", "start", "end"),
    [
        ("heat", 15, 21),
        ("heat", 30, 21),
        ("auto", 30, 21),
        ("cool", 30, 21),
        ("cool", 20, OUTDOORS),
        ("eco", 21, 21 - ECO_SETBACK),
        ("off", 21, OUTDOORS),
    ],
)
def test_where_the_room_settles(mode, start, end):
    temperature = start
    for _ in range(300):
        temperature = temperature_after(600, temperature, 21, mode)
    assert temperature == pytest.approx(end, abs=0.1)
