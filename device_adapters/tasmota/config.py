"""The parts of a discovery config that matter here, checked."""

from dataclasses import dataclass
from typing import Any

from device_adapters.payloads import BadPayload, is_topic, printable, shown

_MAX_OUTPUTS = 32
_OPTIONS = ("20", "68", "82")


@dataclass(frozen=True, slots=True, kw_only=True)
class Hardware:
    """What like devices have in common."""

    model: str
    outputs: tuple[int, ...]  # 0 none, 1 relay, 2 light, 3 shutter
    labels: tuple[str, ...]
    light: int  # the number of channels
    split_light: bool  # colour and white are two lights
    tuya: bool
    fan: bool
    inverted_shutters: tuple[bool, ...]
    options: tuple[str, ...]  # the SetOptions that are on
    off: str
    on: str
    sleeps: bool
    battery: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    name: str
    topic: str
    command: str  # these three are topic roots, without the last slash
    status: str
    telemetry: str
    online: str
    offline: str
    hardware: Hardware


def _list(document: dict[str, Any], key: str) -> list[Any]:
    return value[:_MAX_OUTPUTS] if isinstance(value := document.get(key), list) else []


def _text(value: object, default: str = "") -> str:
    return printable(value) if isinstance(value, str) and value else default


def read_config(mac: str, document: dict[str, Any]) -> Config:
    topic, prefixes = document.get("t"), document.get("tp", ["cmnd", "stat", "tele"])
    if not isinstance(topic, str) or not is_topic(topic):
        raise BadPayload(f"the device's topic (t) is {shown(topic)}; it must be text without wildcards")
    if not isinstance(prefixes, list) or len(prefixes) < 3:
        raise BadPayload(f"the prefixes (tp) are {shown(prefixes)}; three are needed")
    template = _text(document.get("ft"), "%prefix%/%topic%/")
    for token, value in (("%topic%", topic), ("%hostname%", _text(document.get("hn"))), ("%id%", mac[-6:])):
        template = template.replace(token, value)
    roots = [template.replace("%prefix%", _text(prefix)).rstrip("/") for prefix in prefixes[:3]]
    if not all(is_topic(root) and is_topic(f"{root}/ThermostatModeSet1") for root in roots):
        raise BadPayload(f"the full topic (ft) gives {shown(roots[0])}, which cannot be published to")
    labels = tuple(_text(label) for label in _list(document, "fn"))
    # "Tasmota" is the factory name, which tells no two devices apart.
    names = [name for name in (_text(document.get("dn")), *labels[:1]) if name not in ("", "Tasmota")]
    return Config(
        name=names[0] if names else printable(topic),
        topic=topic,
        command=roots[0],
        status=roots[1],
        telemetry=roots[2],
        online=_text(document.get("onln"), "Online"),
        offline=_text(document.get("ofln"), "Offline"),
        hardware=_hardware(document, labels),
    )


def _hardware(document: dict[str, Any], labels: tuple[str, ...]) -> Hardware:
    outputs = tuple(kind if type(kind) is int else 0 for kind in _list(document, "rl"))
    words, options, light = [*_list(document, "state"), None, None], document.get("so"), document.get("lt_st")
    light = light if type(light) is int else 0
    return Hardware(
        model=_text(document.get("md")),
        outputs=outputs,
        labels=labels if sum(map(bool, outputs)) > 1 else (),
        light=light,
        split_light=light >= 4 and document.get("lk") == 0,
        tuya=bool(document.get("ty")),
        fan=bool(document.get("if")),
        inverted_shutters=tuple(type(bits) is int and bool(bits & 1) for bits in _list(document, "sho")),
        options=tuple(option for option in _OPTIONS if isinstance(options, dict) and options.get(option)),
        off=_text(words[0], "OFF"),
        on=_text(words[1], "ON"),
        sleeps=bool(document.get("dslp")),
        battery=bool(document.get("dslp") or document.get("bat")),
    )
