from collections.abc import Callable, Mapping, Sequence
from typing import Any

import orjson

from device_adapters.capabilities import Description
from device_adapters.contract import Adapter, Call, CannotEncode, Encoded, Envelope, Write
from device_adapters.device_agent.product import Product
from device_adapters.device_agent.reports import EarlyReports, parse_report, readings, typed_data
from device_adapters.device_agent.setters import order_for
from device_adapters.device_agent.spec import DeviceSpec, check_product_id
from device_adapters.device_agent.text_requests import read_text_request
from device_adapters.device_agent.topics import Template, Topics
from device_adapters.events import (
    Answered,
    Described,
    Event,
    Happened,
    Message,
    Presence,
    Reported,
    Subscribe,
    TimeAsked,
    Unrecognised,
)
from device_adapters.payloads import MAX_ID_LENGTH, BadPayload, is_id, number, parse_object, printable, shown

# A device that keeps a setting in a 32-bit float reports 21.1 as 21.100000381.
_RELATIVE_TOLERANCE = 1e-6


class _Device:
    __slots__ = ("alive", "command_topic", "id", "name", "product_id")

    def __init__(self, product_id: str, name: str, topics: Topics) -> None:
        self.id = f"{product_id}:{name}"
        self.product_id = product_id
        self.name = name
        self.command_topic = topics.command.fill(product_id, name)
        self.alive = Presence(self.id, True)  # made once, since every live report repeats it

    def described(self, product: Product) -> Described:
        return Described(Description(id=self.id, name=self.name, capabilities=product.capabilities))


_Reader = Callable[[_Device, Product, Message], list[Event]]


class DeviceAgentAdapter(Adapter):
    name = "device_agent"

    def __init__(self, options: Mapping[str, Any], gateway_id: str) -> None:
        self._topics = Topics(options)
        self._readers: dict[Template, _Reader] = {
            self._topics.telemetry: _read_report,
            self._topics.response: _read_response,
            self._topics.event: _read_event,
            self._topics.time_request: self._read_time_request,
        }
        self._products: dict[str, Product] = {}
        self._devices: dict[str, _Device] = {}
        # Only known devices' topics are cached, so the registry's limit bounds this too.
        self._routes: dict[str, tuple[_Reader, _Device]] = {}
        self._early = EarlyReports()

    def set_product(self, product_id: str, spec: DeviceSpec) -> Sequence[Event]:
        """Describes the product's known devices again, and those that reported before it was known."""
        check_product_id(product_id)
        product = self._products[product_id] = spec.product()
        events: list[Event] = [d.described(product) for d in self._devices.values() if d.product_id == product_id]
        for message in self._early.take(product_id):
            events += self.decode(message)
        return events

    def remove_product(self, product_id: str) -> None:
        """Its devices can be neither heard nor commanded until the product is set again."""
        self._products.pop(product_id, None)

    def listen_for_text(self) -> Sequence[Event]:
        """Until this is called, text requests are neither subscribed to nor read."""
        self._readers[self._topics.text_request] = lambda device, _, message: read_text_request(device.id, message)
        return [Subscribe(self._topics.text_request.fill("+", "+"))]

    def text_reply(self, device: str, document: Mapping[str, Any]) -> Message:
        product_id, _, name = device.partition(":")
        return Message(self._topics.text_reply.fill(product_id, name), orjson.dumps(document))

    def subscriptions(self) -> Sequence[str]:
        return [template.fill("+", "+") for template in self._readers]

    def restore(self, description: Description) -> Sequence[Event]:
        product_id, _, name = description.id.partition(":")
        device = self._register(_Device(product_id, name, self._topics))
        product = self._products.get(product_id)
        return [device.described(product)] if product else []

    def _register(self, device: _Device) -> _Device:
        self._devices[device.id] = device
        # Routed now, since its first answer may come in the middle of a burst.
        for template in (self._topics.telemetry, self._topics.response):
            self._routes[template.fill(device.product_id, device.name)] = (self._readers[template], device)
        return device

    def forget(self, device: str) -> None:
        if gone := self._devices.pop(device, None):
            for template in self._readers:
                self._routes.pop(template.fill(gone.product_id, gone.name), None)

    def decode(self, message: Message) -> Sequence[Event]:
        if not message.payload:  # someone cleared a retained message
            return ()
        try:
            if (route := self._routes.get(message.topic)) and (product := self._products.get(route[1].product_id)):
                return route[0](route[1], product, message)
            return self._decode_new_topic(message)
        except BadPayload as error:
            return [Unrecognised(message.topic, str(error))]

    def _decode_new_topic(self, message: Message) -> Sequence[Event]:
        for template in self._readers:
            if ids := template.match(message.topic):
                break
        else:
            raise BadPayload("the topic fits none of the protocol's templates")
        product_id, name = ids
        if not (is_id(product_id) and is_id(name)):
            raise BadPayload(f"a product or device id must be 1 to {MAX_ID_LENGTH} printable characters")
        if (product := self._products.get(product_id)) is None:
            if template is self._topics.telemetry:
                self._early.keep(product_id, name, message)
            raise BadPayload(f"the product {shown(product_id)} is not known; add its DeviceSpec")

        read = self._readers[template]
        if device := self._devices.get(f"{product_id}:{name}"):
            self._routes[message.topic] = (read, device)
            return read(device, product, message)
        device = _Device(product_id, name, self._topics)
        events = read(device, product, message)
        if template is self._topics.telemetry:
            self._register(device)
            return [device.described(product), *events]
        if events and template is not self._topics.time_request:
            raise BadPayload(f"the device {shown(name)} is not known; it must first report its status or state")
        return events

    def _read_time_request(self, device: _Device, product: Product, message: Message) -> list[Event]:
        if message.retained:
            return []
        sent = number(parse_object(message.payload).get("deviceSendTime"))
        topic = self._topics.time_response.fill(device.product_id, device.name)
        return [TimeAsked(lambda now: Message(topic, orjson.dumps({"deviceSendTime": sent, "serverTime": now})))]

    def encode(self, device: str, request: Write | Call, envelope: Envelope) -> Encoded:
        if (target := self._devices.get(device)) is None:
            raise CannotEncode(f"the device {shown(device)} is not known; wait for it to report")
        if (product := self._products.get(target.product_id)) is None:
            raise CannotEncode(f"the product {shown(target.product_id)} is not known; add its DeviceSpec")
        expects, tolerance = None, 0.0
        if isinstance(request, Write):
            if (setter := product.setters.get(request.property)) is None:
                raise CannotEncode(f"no command in the DeviceSpec sets {shown(request.property)}")
            if (order := order_for(setter, request.value)) is None:
                raise CannotEncode(f"no command in the DeviceSpec sets {request.property} to {shown(request.value)}")
            command, parameters = order
            expects = {request.property: request.value} if request.property in product.reportable else None
            if type(request.value) is float:
                tolerance = abs(request.value) * _RELATIVE_TOLERANCE
        elif request.command in product.capabilities.commands:
            command, parameters = request.command, request.parameters
        else:
            raise CannotEncode(f"the DeviceSpec has no command {shown(request.command)}")
        document = {
            "cmd": command,
            "params": parameters,
            "requestId": envelope.request_id,
            "ts": envelope.sent_at,
            "metadata": {
                "productId": target.product_id,
                "taskId": envelope.task_id,
                "runId": envelope.run_id,
                "expiresAt": envelope.expires_at,
            },
        }
        try:
            payload = orjson.dumps(document)
        except orjson.JSONEncodeError as error:
            raise CannotEncode(f"the parameters of {command} cannot be written as JSON: {error}") from None
        return Encoded((Message(target.command_topic, payload),), envelope.request_id, expects, tolerance)


def _read_report(device: _Device, product: Product, message: Message) -> list[Event]:
    status, state = parse_report(message.payload)
    live = not message.retained
    events: list[Event]
    if status == "offline":
        # A last will was written at connection time, so any state in it is old.
        events, live = [Presence(device.id, False)], False
    elif status and live and not state:
        events = [Presence(device.id, True, heartbeat=True)]
    else:
        events = [device.alive] if status or live else []
    if state:
        values, faults = readings(state, product.reportable)
        if values:
            events.append(Reported(device.id, values, live))
        if faults:
            events.append(Unrecognised(message.topic, f"left out of the report: {faults}"))
    return events


def _read_response(device: _Device, product: Product, message: Message) -> list[Event]:
    if message.retained:
        return []
    document = parse_object(message.payload)
    request_id, code = document.get("requestId"), number(document.get("code"))
    if type(request_id) is not str:
        raise BadPayload(f"'requestId' is {shown(request_id)}; repeat the text from the command")
    if code is None:
        raise BadPayload(f"'code' is {shown(document.get('code'))}; use 0 for success or another number for failure")
    if code == 0:
        return [Answered(device.id, request_id, True)]
    text = document.get("msg") or document.get("message")
    detail = f"{printable(text)} (code {code})" if isinstance(text, str) else f"code {code}"
    return [Answered(device.id, request_id, False, detail)]


def _read_event(device: _Device, product: Product, message: Message) -> list[Event]:
    if message.retained:
        return []
    _, data = typed_data(message.payload)
    if (event := data.pop("event", None)) not in product.capabilities.events:
        raise BadPayload(f"'event' is {shown(event)}, which the DeviceSpec does not declare")
    return [Happened(device.id, event, data)]
