"""The rules that every adapter keeps. A protocol joins by adding a module to `cases/`."""

import random
from contextlib import suppress
from importlib.metadata import entry_points

import pytest
from pydantic import TypeAdapter

from device_adapters.capabilities import Description
from device_adapters.contract import Call, CannotEncode, Write
from device_adapters.events import Answered, Described, Event, Query, Reported, Unrecognised
from device_adapters.payloads import is_topic
from tests.adapters.contract import ENVELOPE, Bench, find_cases, only, proves
from tests.adapters.contract_fuzz import damaged

CASES = find_cases()
STORED = TypeAdapter(Description)


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def introduced(case):
    bench = Bench(case.adapter(), case.respond)
    bench.deliver(*case.introduction)
    return bench


@pytest.fixture
def bench(case):
    return introduced(case)


def restarted(case, bench):
    """A new adapter that knows only what the store would hand it."""
    stored = [STORED.validate_json(STORED.dump_json(description)) for description in bench.descriptions.values()]
    return Bench(case.adapter(), stored=stored)


def state(events, device):
    return {k: v for event in only(Reported, events) if event.device == device for k, v in event.values.items()}


def assert_described_first(events, known=()):
    known = set(known)
    for event in events:
        assert isinstance(event, Event)
        if isinstance(event, Described):
            known.add(event.description.id)
        elif hasattr(event, "device"):
            assert event.device in known, f"{event} came before the device was described"


def assert_publishable(messages):
    for outgoing in messages:
        assert is_topic(outgoing.topic), outgoing
        assert isinstance(outgoing.payload, bytes)
        assert not outgoing.retained


def assert_valid_filters(filters):
    for pattern in filters:
        levels = pattern.removesuffix("/#").split("/")
        assert is_topic("/".join("x" if level == "+" else level for level in levels)), pattern


def test_every_installed_adapter_has_a_case():
    tested = {type(case.adapter()) for case in CASES.values()}
    installed = {point.load() for point in entry_points(group="device_gateway.adapters")}
    assert {adapter for adapter in installed if adapter.__module__.startswith("device_adapters.")} <= tested


def test_devices_are_described_before_anything_else_is_said_of_them(case, bench):
    bench.deliver(case.report, *case.samples)
    assert {case.device, case.other} <= {event.description.id for event in only(Described, bench.events)}
    assert_described_first(bench.events)
    assert_valid_filters(bench.filters)


def test_state_that_comes_before_the_introduction_breaks_nothing(case):
    bench = Bench(case.adapter(), case.respond)
    bench.deliver(case.report, *case.introduction)
    assert_described_first(bench.events)
    assert case.reported.items() <= state(bench.deliver(case.report), case.device).items()


def test_a_live_report_is_fresh_and_names_described_properties(case, bench):
    events = bench.deliver(case.report)
    assert case.reported.items() <= state([e for e in only(Reported, events) if e.fresh], case.device).items()
    assert state(events, case.device).keys() <= bench.descriptions[case.device].capabilities.properties.keys()
    assert not state(events, case.other)


def test_retained_state_is_never_fresh(case, bench):
    events = bench.deliver(case.report._replace(retained=True))
    assert not [event for event in only(Reported, events) if event.fresh]


def test_a_write_is_proved_by_the_devices_answer(case, bench):
    assert bench.descriptions[case.device].capabilities.properties[case.write.property].writable
    encoded = bench.adapter.encode(case.device, case.write, ENVELOPE)
    assert encoded.messages
    assert proves(bench.deliver(*case.proof(encoded)), case.device, encoded)


def test_another_devices_answer_is_no_proof(case, bench):
    encoded = bench.adapter.encode(case.device, case.write, ENVELOPE)
    answers = case.other_proof(encoded)
    assert answers
    assert not proves(bench.deliver(*answers), case.device, encoded)


def test_a_retained_answer_is_no_proof(case, bench):
    encoded = bench.adapter.encode(case.device, case.write, ENVELOPE)
    events = bench.deliver(*(answer._replace(retained=True) for answer in case.proof(encoded)))
    assert not proves(events, case.device, encoded)


def test_the_gateways_own_command_coming_back_is_no_proof(case, bench):
    encoded = bench.adapter.encode(case.device, case.write, ENVELOPE)
    events = bench.deliver(*encoded.messages)
    assert not proves(events, case.device, encoded)
    assert not only(Unrecognised, events)


@pytest.mark.parametrize("case", [name for name in CASES if CASES[name].refusal], indirect=True)
def test_a_refusal_is_recognised(case, bench):
    encoded = bench.adapter.encode(case.device, case.write, ENVELOPE)
    events = bench.deliver(*case.refusal(encoded))
    assert [(e.device, e.token, e.ok) for e in only(Answered, events)] == [(case.device, encoded.token, False)]
    assert not proves(events, case.device, encoded)


def test_like_devices_get_different_messages(case, bench):
    first, second = (bench.adapter.encode(device, case.write, ENVELOPE) for device in (case.device, case.other))
    assert not set(first.messages) & set(second.messages)


def test_commands_are_unretained_and_free_of_wildcards(case, bench):
    for request in filter(None, (case.write, case.call)):
        messages = bench.adapter.encode(case.device, request, ENVELOPE).messages
        assert messages
        assert_publishable(messages)


def test_what_a_device_lacks_cannot_be_encoded(case, bench):
    for device, request in (
        ("no-such-device", case.write),
        (case.device, Write("no_such_property", 1)),
        (case.device, Call("no_such_command", {})),
    ):
        with pytest.raises(CannotEncode):
            bench.adapter.encode(device, request, ENVELOPE)


def test_discovery_restart_and_polling_publish_only_queries(case, bench):
    bench.deliver(case.report, *case.samples)
    published = [query.message for query in only(Query, bench.events + restarted(case, bench).events)]
    for description in bench.descriptions.values():
        for prop in description.capabilities.properties.values():
            if prop.pollable:
                polls = bench.adapter.poll(description.id, prop.name)
                assert polls, f"{prop.name} is pollable, yet nothing asks for it"
                published += polls
    assert_publishable(published)
    assert [outgoing for outgoing in published if not case.is_query(outgoing)] == []


def test_a_restored_device_decodes_and_encodes_alike(case, bench):
    after = restarted(case, bench)
    assert not [event for event in only(Reported, after.events) if event.fresh]
    assert case.reported.items() <= state(after.deliver(case.report), case.device).items()
    for request in filter(None, (case.call, case.write)):
        encoded = after.adapter.encode(case.device, request, ENVELOPE)
        assert encoded == bench.adapter.encode(case.device, request, ENVELOPE)
    assert proves(after.deliver(*case.proof(encoded)), case.device, encoded)


def test_a_restart_keeps_ids_and_capabilities(case, bench):
    after = restarted(case, bench)
    after.respond = case.respond
    after.deliver(*case.introduction)
    assert after.descriptions.keys() == bench.descriptions.keys()
    for device, description in bench.descriptions.items():
        assert after.descriptions[device].capabilities.properties == description.capabilities.properties


def test_a_forgotten_device_is_gone_until_it_is_described_again(case, bench):
    bench.adapter.forget(case.device)
    bench.adapter.forget(case.device)
    with pytest.raises(CannotEncode):
        bench.adapter.encode(case.device, case.write, ENVELOPE)
    assert bench.adapter.encode(case.other, case.write, ENVELOPE).messages
    events = bench.deliver(case.report, *case.introduction)
    assert_described_first(events, known=bench.descriptions.keys() - {case.device})


@pytest.mark.parametrize("seed", range(3))
def test_damaged_messages_never_raise_or_yield_unsafe_output(case, seed):
    rng = random.Random(seed)
    for _ in range(10):
        bench = introduced(case)
        encoded = bench.adapter.encode(case.device, case.write, ENVELOPE)
        answers = [*case.proof(encoded), *(case.refusal(encoded) if case.refusal else ())]
        originals = [*bench.delivered, case.report, *answers, *case.samples]
        bench.respond = lambda query: ()
        for _ in range(40):
            events = list(bench.adapter.decode(damaged(rng, rng.choice(originals))))
            bench.take(events)
            for described in only(Described, events):
                assert described.description.id.isprintable()
                STORED.validate_json(STORED.dump_json(described.description))
                with suppress(CannotEncode):
                    assert_publishable(bench.adapter.encode(described.description.id, case.write, ENVELOPE).messages)
        assert_described_first(bench.events)
        assert_publishable(query.message for query in only(Query, bench.events))
        assert_valid_filters(bench.filters)
