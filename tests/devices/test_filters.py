from hypothesis import given, settings
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from gateway.devices.filters import Filters

WORDS = ["a", "ab", "a.b", "", "(é)"]
topics = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map("/".join).filter(bool)
filters = st.builds(
    lambda levels, tail: "/".join(levels + tail),
    st.lists(st.sampled_from([*WORDS, "+", "+"]), max_size=3),
    st.sampled_from([[], ["#"]]),
).filter(bool)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(filters, max_size=8), st.lists(topics, max_size=8))
def test_matching_agrees_with_paho_as_filters_are_added(wanted, heard):
    table = Filters()
    for count, topic_filter in enumerate(wanted, 1):
        table.add(topic_filter, topic_filter)
        for topic in heard:
            assert sorted(table.matching(topic)) == sorted({f for f in wanted[:count] if topic_matches_sub(f, topic)})
