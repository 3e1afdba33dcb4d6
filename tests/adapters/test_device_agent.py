import orjson
import pytest

from device_adapters.contract import Call, CannotEncode, Write
from device_adapters.device_agent import DeviceAgentAdapter
from device_adapters.device_agent.reports import EarlyReports
from device_adapters.device_agent.spec import DeviceSpec
from device_adapters.events import Answered, Described, Happened, Presence, Reported, Unrecognised
from tests.adapters.cases.device_agent import HEATER, adapter, telemetry
from tests.adapters.contract import ENVELOPE, message, only, proves

A = "heater:a"
SPEC = DeviceSpec.model_validate(HEATER)
TELEMETRY, EVENT, RESPONSES = "v1/heater/a/telemetry", "v1/heater/a/event", "device-agent/heater/device/a/responses"


@pytest.fixture
def known():
    made = adapter()
    made.decode(telemetry("a", "status", {"status": "online"}))
    return made


def test_a_write_goes_through_its_setter_with_the_runs_metadata(known):
    encoded = known.encode(A, Write("setpoint", 22), ENVELOPE)
    [(topic, payload, _)] = encoded.messages
    assert topic == "device-agent/heater/device/a/commands"
    assert orjson.loads(payload) == {
        "cmd": "set_setpoint",
        "params": {"value": 22},
        "requestId": ENVELOPE.request_id,
        "ts": ENVELOPE.sent_at,
        "metadata": {"productId": "heater", "taskId": "timer-001", "runId": "run-1", "expiresAt": ENVELOPE.expires_at},
    }
    assert (encoded.token, encoded.expects) == (ENVELOPE.request_id, {"setpoint": 22})


def test_a_call_is_proved_by_its_response_alone(known):
    encoded = known.encode(A, Call("notify", {"text": "Tea"}), ENVELOPE)
    assert (encoded.token, encoded.expects) == (ENVELOPE.request_id, None)


def test_what_has_no_setter_or_no_json_form_cannot_be_encoded(known):
    for request in (Write("room_temperature", 20), Call("notify", {"text": "\ud800"})):
        with pytest.raises(CannotEncode):
            known.encode(A, request, ENVELOPE)


@pytest.mark.parametrize(("reported", "proof"), [(21.100000381, True), (21.11, False)])
def test_a_single_precision_device_can_confirm(known, reported, proof):
    encoded = known.encode(A, Write("setpoint", 21.1), ENVELOPE)
    assert proves(known.decode(telemetry("a", "state", {"setpoint": reported})), A, encoded) is proof


@pytest.mark.parametrize(
    ("kind", "data", "retained", "events"),
    [
        ("status", {"status": "online"}, False, [Presence(A, True, heartbeat=True)]),
        ("status", {"status": "online"}, True, [Presence(A, True)]),
        (
            "status",
            {"status": "online", "state": {"mode": "eco"}},
            False,
            [Presence(A, True), Reported(A, {"mode": "eco"})],
        ),
        (
            "status",
            {"status": "offline", "state": {"mode": "eco"}},
            False,
            [Presence(A, False), Reported(A, {"mode": "eco"}, fresh=False)],
        ),
        ("state", {"setpoint": "20.5"}, False, [Presence(A, True), Reported(A, {"setpoint": 20.5})]),
        ("state", {"setpoint": 20}, True, [Reported(A, {"setpoint": 20}, fresh=False)]),
    ],
)
def test_reports(known, kind, data, retained, events):
    assert known.decode(telemetry("a", kind, data, retained=retained)) == events


def test_values_that_do_not_fit_are_listed_and_the_rest_counts(known):
    events = known.decode(telemetry("a", "state", {"setpoint": 20, "mode": "turbo", "room_temperature": 850, "x\n": 1}))
    assert only(Reported, events) == [Reported(A, {"setpoint": 20})]
    [left_out] = only(Unrecognised, events)
    for part in ("'turbo', not one of 'off'", "850, not of the type float from -40 up to 125", r"'x\n' is not"):
        assert part in left_out.reason


@pytest.mark.parametrize(
    ("fields", "ok", "detail"),
    [
        ({"code": 0, "data": {"setpoint": 22}}, True, ""),
        ({"code": 500}, False, "code 500"),
        ({"code": 422, "message": "no\x1b[2J"}, False, "no [2J (code 422)"),
    ],
)
def test_a_response_is_only_an_answer_and_only_of_the_device_in_its_topic(known, fields, ok, detail):
    document = {"requestId": "r", "metadata": {"productId": "other", "deviceId": "b"}, **fields}
    assert known.decode(message(RESPONSES, document)) == [Answered(A, "r", ok, detail)]


def test_only_a_live_event_happens(known):
    document = {"type": "event", "data": {"event": "tipped", "angle": 80}}
    assert known.decode(message(EVENT, document)) == [Happened(A, "tipped", {"angle": 80})]
    assert not known.decode(message(EVENT, document, retained=True))


@pytest.mark.parametrize(
    ("topic", "payload", "reason"),
    [
        (TELEMETRY, "{", "not JSON"),
        (TELEMETRY, " " * 70_000, "the limit is 65,536"),
        (TELEMETRY, {"setpoint": 20}, "'data' is null"),
        (TELEMETRY, {"type": "status", "data": {"status": "asleep"}}, "'asleep'; use 'online' or 'offline'"),
        (RESPONSES, {"requestId": "r"}, "'code' is null"),
        (RESPONSES, {"requestId": "r", "code": False}, "'code' is false"),
        (RESPONSES, {"code": 0}, "'requestId' is null"),
        (EVENT, {"type": "event", "data": {"event": "melted"}}, "does not declare"),
        ("device-agent/heater/device/new/responses", {"requestId": "r", "code": 0}, "must first report"),
        ("v1/heater/\x1b[2J/telemetry", {"type": "state", "data": {}}, "printable"),
        ("v1/heater//telemetry", {"type": "state", "data": {}}, "printable"),
        ("v1/heater/new/telemetry", "rubbish", "not JSON"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_nonsense_gives_a_reason_and_nothing_else(known, topic, payload, reason):
    [event] = known.decode(message(topic, payload))
    assert reason in event.reason


def test_a_device_cannot_pose_as_another_through_a_colon():
    made = adapter()
    made.decode(telemetry("x:a", "state", {}))
    [event] = made.decode(telemetry("a", "state", {"mode": "eco"}, product="heater:x"))
    assert isinstance(event, Unrecognised)


def test_reports_that_come_before_their_product_are_replayed_as_old():
    made = DeviceAgentAdapter({}, "g")
    for kind, data in (("state", {"mode": "off"}), ("state", {"mode": "eco"}), ("status", {"status": "online"})):
        [event] = made.decode(telemetry("a", kind, data))
        assert "'heater' is not known" in event.reason
    described, *rest = made.set_product("heater", SPEC)
    assert (described.description.id, described.description.name) == (A, "a")
    assert rest == [Reported(A, {"mode": "eco"}, fresh=False), Presence(A, True)]
    assert not only(Reported, made.set_product("heater", SPEC))


@pytest.mark.parametrize(("limit", "size"), [("MAX_REPORTS", 2), ("MAX_BYTES", 100)])
def test_early_reports_are_bounded(monkeypatch, limit, size):
    monkeypatch.setattr(EarlyReports, limit, size)
    made = DeviceAgentAdapter({}, "g")
    for name in "abcd":
        made.decode(telemetry(name, "state", {"mode": "eco"}))
    assert [event.description.name for event in only(Described, made.set_product("heater", SPEC))] == ["c", "d"]


def test_a_changed_product_is_shared_by_its_devices_and_takes_effect(known):
    known.decode(telemetry("b", "state", {}))
    known.decode(telemetry("a", "state", {}))
    first, second = known.set_product("heater", DeviceSpec.model_validate({"properties": {"level": {"type": "int"}}}))
    assert first.description.capabilities is second.description.capabilities
    assert only(Reported, known.decode(telemetry("a", "state", {"level": 3.0}))) == [Reported(A, {"level": 3})]


def test_a_removed_product_silences_its_devices_until_it_returns(known):
    known.decode(telemetry("a", "state", {}))
    known.remove_product("heater")
    assert isinstance(known.decode(telemetry("a", "state", {"mode": "eco"}))[0], Unrecognised)
    with pytest.raises(CannotEncode, match="add its DeviceSpec"):
        known.encode(A, Write("mode", "eco"), ENVELOPE)
    known.set_product("heater", SPEC)
    assert known.encode(A, Write("mode", "eco"), ENVELOPE).messages


def test_the_time_is_given_even_before_the_first_report():
    request = message("device-agent/heater/device/new/ntp/request", {"deviceSendTime": 7})
    [asked] = adapter().decode(request)
    assert asked.reply(99) == message(
        "device-agent/heater/device/new/ntp/response", {"deviceSendTime": 7, "serverTime": 99}
    )
    assert not adapter().decode(request._replace(retained=True))


def test_topics_can_be_configured():
    made = adapter(telemetry_topic="up/{deviceId}/{productId}", command_topic="down/{deviceId}/{productId}")
    assert "up/+/+" in made.subscriptions()
    made.decode(message("up/a/heater", {"type": "state", "data": {}}))
    assert made.encode(A, Write("mode", "eco"), ENVELOPE).messages[0].topic == "down/a/heater"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"topic": "x"}, "no option 'topic'"),
        ({"event_topic": 3}, "event_topic is 3"),
        ({"event_topic": "x/{deviceId}"}, "once each"),
        ({"event_topic": "x/{productId}/{deviceId}/#"}, "no wildcards"),
        ({"event_topic": "{site}/{productId}/{deviceId}"}, "other braces"),
        ({"command_topic": "v1/{productId}/commands/{deviceId}"}, "both command_topic and telemetry_topic"),
    ],
)
def test_bad_options_are_refused(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        adapter(**options)
