import tracemalloc
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.mqtt.inbox import Inbox
from gateway.mqtt.packets import PUBLISH, fixed_header, topic_field

LIMIT = 200
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def recording_inbox(version5):
    seen = []
    callbacks = {
        kind: lambda *details, kind=kind: seen.append((kind, *details))
        for kind in ("message", "oversized", "acknowledged", "other")
    }
    return Inbox(version5, LIMIT, **callbacks), seen


def message(topic, size, retained):
    body = topic_field(topic) + b"\0" + b"x" * size
    event = ("oversized", topic, size) if size > LIMIT else ("message", topic, b"x" * size, retained)
    return fixed_header(PUBLISH | retained, len(body)) + body, event


packets = st.one_of(
    st.builds(
        message,
        st.sampled_from(["t", "é/ü", "long" * 80]),
        st.sampled_from([0, 1, 123, 124, LIMIT, LIMIT + 1, 17_000]),
        st.booleans(),
    ),
    st.just((b"\x40\x02\x01\x02", ("acknowledged", b"\x01\x02", 0))),
    st.just((b"\x40\x04\x00\x07\x87\x00", ("acknowledged", b"\x00\x07", 0x87))),
    st.just((b"\xd0\x00", ("other", b"\xd0\x00"))),
)


@seeded
@given(st.lists(packets, max_size=8), st.sampled_from([1, 2, 3, 7, 100, 5000, 10**6]), st.sampled_from([0, 1]))
def test_packets_are_the_same_however_the_stream_is_cut(stream, step, seconds):
    inbox, seen = recording_inbox(version5=True)
    data = b"".join(packet for packet, _ in stream)
    for start in range(0, len(data), step):
        inbox.add(data[start : start + step])
        while inbox.dispatch(seconds):
            pass
    assert seen == [event for _, event in stream]


@seeded
@given(st.binary(max_size=40), st.booleans())
def test_a_rubbish_message_never_takes_bytes_from_the_next_packet(body, version5):
    inbox, seen = recording_inbox(version5)
    inbox.add(fixed_header(PUBLISH, len(body)) + body + b"\xd0\x00")
    with suppress(ValueError):
        inbox.dispatch(1)
    assert seen == [] or (body.endswith(seen[0][2]) and seen[1:] == [("other", b"\xd0\x00")])


def test_an_oversized_message_is_not_held_in_memory():
    inbox, seen = recording_inbox(version5=False)
    tracemalloc.start()
    inbox.add(fixed_header(PUBLISH, 3 + 2**27) + topic_field("t"))
    for _ in range(2**11):
        inbox.dispatch(1)
        inbox.add(bytes(2**16))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert seen == [("oversized", "t", 2**27)]
    assert peak < 2**20
