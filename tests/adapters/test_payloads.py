import pytest

from device_adapters.capabilities import Property
from device_adapters.payloads import BadPayload, is_id, parse_json, parse_object, printable, reading


@pytest.mark.parametrize(
    "payload", [b"", b"NaN", b"1e999", b"\xff", b"{'a': 1}", b"[" * 33 + b"]" * 33, b"[" * 60_000], ids=len
)
def test_only_strict_and_shallow_json_is_parsed(payload):
    with pytest.raises(BadPayload):
        parse_json(payload)


def test_the_limit_is_on_depth_not_on_brackets():
    assert parse_json(b"[" * 32 + b"]" * 32)
    assert len(parse_json(b"[" + b'{"a":"[["},' * 100 + b"1]")) == 101
    with pytest.raises(BadPayload, match="a list, not a JSON object"):
        parse_object(b"[]")


@pytest.mark.parametrize(
    ("declared", "value", "expected"),
    [
        ({"type": "float"}, " 21.5", 21.5),
        ({"type": "int"}, 24.0, 24),
        ({"type": "int"}, "24.0", 24),
        *(({"type": "int"}, bad, None) for bad in (24.5, 1e300, True, None, [1])),
        *(({"type": "float"}, bad, None) for bad in ("nan", float("nan"), "1e999", "1_0", "٣", "", False)),
        ({"type": "bool"}, "True", True),
        ({"type": "bool"}, 0, False),
        ({"type": "bool"}, 2, None),
        ({"type": "bool", "on": "ON", "off": "OFF"}, "on", "ON"),
        ({"type": "bool", "on": "OFF", "off": "ON"}, True, None),
        ({"type": "bool", "on": False, "off": True}, "true", True),
        ({"type": "enum", "values": ("Eco", "heat")}, "eco", "Eco"),
        ({"type": "enum", "values": (1, 2)}, "2.0", 2),
        ({"type": "enum", "values": (1, 2)}, True, None),
        ({"type": "string"}, {"a": 1}, None),
        ({"type": "color"}, "#FF0000", "#ff0000"),
        ({"type": "color"}, "red", None),
    ],
)
def test_readings(declared, value, expected):
    found = reading(Property(name="p", **declared), value)
    assert (found, type(found)) == (expected, type(expected))


def test_ids_are_one_printable_topic_level():
    assert is_id("客厅 lamp-1")
    assert not any(map(is_id, ["", "a/b", "+", "a#", "a\n", "\x1b", "\u202e", "\ud800", "x" * 129, None]))


def test_printable_text_is_one_bounded_line():
    assert printable("a\nb" + "c" * 500, 6) == "a bcc…"
