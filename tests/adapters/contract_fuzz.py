"""Valid messages damaged at random: in their topic, their bytes, or one place in their JSON."""

import orjson

from device_adapters.events import Message

TEXTS = [
    "",
    " ",
    "+",
    "#",
    "a/b",
    "a/+/#",
    "\x00",
    "\x1b[2J",
    "a\nb",
    "NaN",
    "1e999",
    "-1",
    "٣",
    "客厅",
    "{{",
    "x" * 3000,
]
VALUES = [None, True, False, 0, -1, 0.5, 1e308, 2**63, [], {}, [None], [[]], [{}], {"": None}, {"a": {}}, *TEXTS]
PAYLOADS = [
    *(text.encode() for text in TEXTS),
    *(orjson.dumps(value) for value in VALUES),
    b"\xff\xfe",
    b"\xef\xbb\xbf{}",
    b'{"a":NaN}',
    b'"\\ud800"',
    b"9" * 5000,
    b"[" * 500 + b"]" * 500,
    b'{"a":' * 2000,
    b" " * 70_000,
]


def damaged(rng, original):
    topic, payload = original.topic, original.payload
    choice = rng.random()
    if choice < 0.15:
        topic = _damaged_topic(rng, topic)
    elif choice < 0.3:
        payload = rng.choice(PAYLOADS)
    elif choice < 0.4:
        cut = rng.randint(0, len(payload))
        payload = payload[:cut] + rng.choice([b"", rng.randbytes(1) + payload[cut + 1 :]])
    else:
        try:
            payload = orjson.dumps(_damaged_json(rng, orjson.loads(payload)))
        except orjson.JSONDecodeError:
            payload = rng.choice(PAYLOADS)
    return Message(topic, payload, rng.random() < 0.3)


def _damaged_topic(rng, topic):
    levels = topic.split("/")
    at = rng.randrange(len(levels))
    # A broker delivers no topic with a wildcard or a null in it.
    text = rng.choice([text for text in TEXTS if not {"+", "#", "\x00"} & set(text)])
    levels[at : at + 1] = rng.choice([[], [text], [levels[at], text]])
    return "/".join(levels) or "x"


def _places(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from _places(node[key])


def _damaged_json(rng, document):
    if not (places := list(_places(document))):
        return rng.choice(VALUES)
    parent, key = rng.choice(places)
    choice = rng.random()
    if choice < 0.2:
        del parent[key]
    elif choice < 0.3 and isinstance(parent, dict):
        parent[rng.choice(TEXTS)] = parent.pop(key)
    else:
        parent[key] = rng.choice(VALUES)
    return document
