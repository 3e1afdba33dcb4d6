"""Finds Shelly devices by what they publish, learns them by asking, and matches replies to calls."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from device_adapters.capabilities import Description
from device_adapters.contract import Adapter, Call, CannotEncode, Encoded, Envelope, Write
from device_adapters.events import Answered, Event, Message, Query, Subscribe, Unrecognised
from device_adapters.payloads import BadPayload, is_id, is_topic, parse_object, printable, shown
from device_adapters.shelly.components import TYPES, at, setter, split
from device_adapters.shelly.host import Host, Profile

_MAX_OPEN_CALLS = 50_000
_MAX_LISTED_COMPONENTS = 1000
_FIRST_COMMAND_ID = 2**30  # queries count up to here; firmware keeps an id in 32 bits
_RECONFIGURED = ("config_changed", "component_added", "component_removed")


class _Open(NamedTuple):
    """A call that awaits its reply."""

    prefix: str
    method: str
    component: str = ""
    device: str = ""  # only for a command
    listed: tuple[Any, ...] = ()  # the components on earlier pages


class ShellyAdapter(Adapter):
    name = "shelly"

    def __init__(self, options: Mapping[str, Any], gateway_id: str) -> None:
        if unknown := sorted(set(options) - {"prefixes"}):
            raise ValueError(f"shelly has no option {shown(unknown[0])}; its only option is prefixes")
        self._prefixes = options.get("prefixes", [])
        if not isinstance(self._prefixes, list | tuple) or not all(map(_is_prefix, self._prefixes)):
            raise ValueError(f"prefixes is {self._prefixes!r}; give a list of topics, such as ['home/hall/lamp']")
        self._source = f"gateway-{gateway_id}"
        self._hosts: dict[str, Host] = {}  # by the device's own id
        self._by_prefix: dict[str, Host] = {}
        self._owners: dict[str, Host] = {}  # by the id of each described device
        self._open: dict[int, _Open] = {}
        self._probed: set[str] = set()
        self._query_ids = itertools.count()

    def subscriptions(self) -> Sequence[str]:
        prefixes = ["+", "+/+", *filter(_is_deep, self._prefixes)]
        return [f"{self._source}/rpc", *(topic for prefix in prefixes for topic in _announcements(prefix))]

    def start(self) -> Iterable[Event]:
        return [self._query(prefix, "Shelly.GetDeviceInfo") for prefix in self._prefixes]

    def _call(self, call_id: int, call: _Open, params: dict[str, Any]) -> Message:
        self._open[call_id] = call
        if len(self._open) > _MAX_OPEN_CALLS:
            self._probed.discard(self._open.pop(next(iter(self._open))).prefix)
        frame = {"id": call_id, "src": self._source, "method": call.method} | ({"params": params} if params else {})
        return Message(f"{call.prefix}/rpc", orjson.dumps(frame))

    def _query(self, prefix: str, method: str, component: str = "", listed: tuple[Any, ...] = ()) -> Query:
        params: dict[str, Any] = {"id": split(component)[1]} if component else {}
        if method == "Shelly.GetComponents":
            params = {"dynamic_only": True, "offset": len(listed)}
        call = _Open(prefix, method, component, listed=listed)
        return Query(self._call(next(self._query_ids) % (_FIRST_COMMAND_ID - 1) + 1, call, params))

    def _ask_status(self, prefix: str, component: str) -> Query:
        return self._query(prefix, f"{TYPES[split(component)[0]].service}.GetStatus", component)

    def decode(self, message: Message) -> Iterable[Event]:
        topic = message.topic
        if topic.endswith("/online"):
            return self._read_online(topic.removesuffix("/online"), message.payload)
        is_reply, is_notification = topic == f"{self._source}/rpc", topic.endswith("/events/rpc")
        prefix, _, component = (
            (topic.removesuffix("/events/rpc"), "", "") if is_notification else topic.rpartition("/status/")
        )
        host = self._by_prefix.get(prefix)
        try:
            if not message.payload:
                return ()
            if is_reply:
                return [] if message.retained else self._read_reply(parse_object(message.payload))
            if is_notification:
                return self._read_notification(prefix, parse_object(message.payload), fresh=not message.retained)
            if host and component in host.profile.shapes:
                return host.read_status({component: parse_object(message.payload)}, fresh=not message.retained)
        except BadPayload as error:
            return [Unrecognised(topic, str(error))] if host or is_reply else []
        return ()

    def _read_online(self, prefix: str, payload: bytes) -> list[Event]:
        if payload not in (b"true", b"false") or not _is_prefix(prefix):
            return []
        host, online = self._by_prefix.get(prefix), payload == b"true"
        # Even a known prefix is asked who it is: the device may have been replaced or set up anew.
        return (host.presence(online) if host else []) + ([self._probe(prefix)] if online else [])

    def _probe(self, prefix: str) -> Query:
        self._probed.add(prefix)
        return self._query(prefix, "Shelly.GetDeviceInfo")

    def _read_notification(self, prefix: str, frame: dict[str, Any], *, fresh: bool) -> list[Event]:
        source, method, params = frame.get("src"), frame.get("method"), frame.get("params")
        if method not in ("NotifyStatus", "NotifyFullStatus", "NotifyEvent") or not _is_prefix(prefix):
            return []
        if not isinstance(source, str) or not is_id(source) or not isinstance(params, dict):
            raise BadPayload("a notification needs the device's id in src and an object in params")
        host = self._by_prefix.get(prefix)
        is_known = host is not None and host.profile.id == source
        events: list[Event] = [] if is_known or prefix in self._probed else [self._probe(prefix)]
        # A battery device is asleep again before it can be asked, so its own report has to do.
        if method == "NotifyFullStatus" and (is_known or fresh):
            host, subscriptions = self._adopt(source, prefix)
            return self._track(host, host.read_full_status(params, fresh=fresh)) + subscriptions + events
        if host is None or not is_known:
            return events
        if method == "NotifyStatus":
            return host.read_status(params, fresh=fresh)
        for event in listed if fresh and isinstance(listed := params.get("events"), list) else ():
            events += host.read_event(event)
            if at(event, "event") in _RECONFIGURED and prefix not in self._probed:
                events.append(self._probe(prefix))
        return events

    def _adopt(self, source: str, prefix: str) -> tuple[Host, list[Event]]:
        host = self._hosts.setdefault(source, Host(Profile(source, prefix)))
        if self._by_prefix.get(prefix) is host:
            return host, []
        if self._by_prefix.get(host.profile.prefix) is host:
            del self._by_prefix[host.profile.prefix]
        host.profile.prefix, self._by_prefix[prefix] = prefix, host
        unheard = _announcements(prefix) if _is_deep(prefix) and prefix not in self._prefixes else ()
        return host, [Subscribe(topic) for topic in (f"{prefix}/status/+", *unheard)]

    def _track(self, host: Host, events: list[Event]) -> list[Event]:
        self._owners.update(dict.fromkeys(host.models, host))
        return events

    def _read_reply(self, frame: dict[str, Any]) -> list[Event]:
        call_id, source, result = frame.get("id"), frame.get("src"), frame.get("result")
        if type(call_id) is not int or (call := self._open.get(call_id)) is None:
            return []
        if not isinstance(source, str) or not is_id(source) or not {"result", "error"} & frame.keys():
            raise BadPayload("a reply needs the device's id in src, and a result or an error")
        host = self._by_prefix.get(call.prefix)
        if call.method != "Shelly.GetDeviceInfo" and (host is None or host.profile.id != source):
            return []
        del self._open[call_id]
        if host and call.device:
            return self._read_outcome(host, call, str(call_id), frame.get("error"))
        if not isinstance(result, dict):
            if call.method in ("Shelly.GetDeviceInfo", "Shelly.GetStatus"):
                raise BadPayload(f"{source} refused {call.method}: {_complaint(frame.get('error'))}")
            if call.method != "Shelly.GetConfig":
                return []  # older firmware lacks some methods
            result = {}
        if host is None or call.method == "Shelly.GetDeviceInfo":
            self._probed.discard(call.prefix)
            host, events = self._adopt(source, call.prefix)
            host.read_info(result)
            return [*events, self._query(call.prefix, "Shelly.GetConfig")]
        return self._track(host, self._read_result(host, call, result))

    def _read_outcome(self, host: Host, call: _Open, token: str, error: object) -> list[Event]:
        if call.device not in host.models:
            return []
        # A call that changes nothing causes no notification, so ask.
        check = self._ask_status(call.prefix, call.component)
        if error is None:
            return [Answered(call.device, token, ok=True), check]
        # After a timeout inside the device, such as on the radio to a valve, the call may still have worked.
        return [check] if at(error, "code") == -104 else [Answered(call.device, token, False, _complaint(error))]

    def _read_result(self, host: Host, call: _Open, result: dict[str, Any]) -> list[Event]:
        if call.component:
            return host.read_status({call.component: result}, fresh=True)
        if call.method == "Shelly.GetConfig":
            host.read_config(result)
            return [self._query(call.prefix, "Shelly.GetStatus")]
        if call.method == "Shelly.GetStatus":
            events = host.read_full_status(result, fresh=True) + host.presence(True)
            return [*events, self._query(call.prefix, "Shelly.GetComponents")]
        page, total = result.get("components"), result.get("total")
        if not isinstance(page, list):
            return []
        listed = (*call.listed, *page)
        if page and isinstance(total, int) and len(listed) < min(total, _MAX_LISTED_COMPONENTS):
            return [self._query(call.prefix, call.method, listed=listed)]
        return host.read_dynamic(list(listed))

    def restore(self, description: Description) -> Iterable[Event]:
        memo = description.memo
        self._hosts.setdefault(memo["id"], Host(Profile(**memo | {"shapes": {}})))
        host, events = self._adopt(memo["id"], memo["prefix"])
        host.restore(description)
        return self._track(host, events)

    def forget(self, device: str) -> None:
        with suppress(KeyError):
            self._owners.pop(device).forget(device)

    def _reachable(self, device: str) -> Host | None:
        """A prefix that has passed to another device would carry a call there."""
        host = self._owners.get(device)
        return host if host and device in host.models and self._by_prefix.get(host.profile.prefix) is host else None

    def encode(self, device: str, request: Write | Call, envelope: Envelope) -> Encoded:
        if (host := self._reachable(device)) is None:
            raise CannotEncode(f"{device} is not known under any topic prefix")
        model, expects = host.models[device], None
        if isinstance(request, Call):
            if request.command not in model.capabilities.commands:
                raise CannotEncode(f"{device} has no command {request.command!r}")
            (component, path), value = model.places[request.command], "stopped"
        else:
            if (prop := model.capabilities.properties.get(request.property)) is None or not prop.writable:
                raise CannotEncode(f"{device} has no settable property {request.property!r}")
            (component, path), value = model.places[prop.name], request.value
            goes_off = path == "brightness" and not value and "output" in model.names[component]
            expects = {model.names[component]["output"]: False} if goes_off else {prop.name: value}
        method, params = setter(component, path, value)
        call_id = _FIRST_COMMAND_ID + int(envelope.request_id, 16) % _FIRST_COMMAND_ID
        message = self._call(call_id, _Open(host.profile.prefix, method, component, device), params)
        return Encoded([message], token=str(call_id), expects=expects, tolerance=float(path == "current_pos"))

    def poll(self, device: str, property: str) -> Sequence[Message]:
        if (host := self._reachable(device)) is None or property not in host.models[device].places:
            return ()
        return [self._ask_status(host.profile.prefix, host.models[device].places[property][0]).message]


def _is_prefix(prefix: object) -> bool:
    return isinstance(prefix, str) and is_topic(prefix) and len(prefix) <= 300 and prefix[0] != "$"


def _is_deep(prefix: str) -> bool:
    """Beyond the reach of the wildcards."""
    return prefix.count("/") > 1


def _announcements(prefix: str) -> tuple[str, str]:
    return f"{prefix}/online", f"{prefix}/events/rpc"


def _complaint(error: object) -> str:
    match error:
        case {"code": int(code), "message": str(text)}:
            return f"{printable(text)} (code {code})"
    return "an error without a reason"
