"""How one device follows the native protocol, judged from its own messages."""

import os
import time
from collections.abc import AsyncIterator, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import orjson

from device_adapters.capabilities import Description, Property
from device_adapters.contract import Call, Envelope, Write
from device_adapters.device_agent import DeviceAgentAdapter
from device_adapters.device_agent.spec import DeviceSpec
from device_adapters.device_agent.topics import Topics
from device_adapters.events import Answered, Event, Message, Presence, Reported, Unrecognised
from gateway.cli.findings import Finding, Verdict
from gateway.cli.probe import Probe, until
from gateway.domain.errors import Refused, listed
from gateway.settings import Settings

UNKNOWN_COMMAND = "gateway_check_unknown_command"

_MAX_EVENTS = 10_000
_SLOW_HEARTBEAT_SECONDS = 45


class Heard(NamedTuple):
    at: float
    event: Event


class Examination:
    def __init__(self, settings: Settings, url: str, device_id: str, spec: DeviceSpec, patience: float) -> None:
        product, _, name = device_id.partition(":")
        options = {key: value for key, value in settings.adapters.get("device_agent", {}).items() if key != "enabled"}
        self.probe = Probe(settings, url, self._receive)
        self._id, self._patience = device_id, patience
        self.capabilities = spec.product().capabilities
        try:
            topics, self._adapter = Topics(options), DeviceAgentAdapter(options, self.probe.id)
        except ValueError as problem:
            raise Refused(f"The settings of the device_agent adapter are not valid: {problem}") from None
        self._adapter.set_product(product, spec)
        self._adapter.restore(Description(id=device_id, name=name, capabilities=self.capabilities))
        self._command_topic = topics.command.fill(product, name)
        for template in (topics.telemetry, topics.response, topics.event, topics.command):
            self.probe.link.subscribe(template.fill(product, name))
        self._heard: list[Heard] = []
        self._retained_command = False
        self.state: dict[str, Any] = {}  # live values only

    def _receive(self, message: Message) -> None:
        if message.topic == self._command_topic:
            self._retained_command |= message.retained
            return
        for event in self._adapter.decode(message):
            if len(self._heard) < _MAX_EVENTS:
                self._heard.append(Heard(time.monotonic(), event))
            if isinstance(event, Reported) and event.fresh:
                self.state |= event.values

    def _beats(self) -> list[float]:
        return [at for at, event in self._heard if isinstance(event, Presence) and event.heartbeat]

    async def listen(self, seconds: float) -> None:
        await until(lambda: len(self._beats()) > 1 and self.state, seconds)

    def observations(self) -> Iterator[Finding]:
        """From all that has been heard so far."""
        if not self._heard:
            yield Finding("reports", "failed", "nothing was heard; check its broker and topics, or listen for longer")
            return
        faults = list(dict.fromkeys(event.reason for _, event in self._heard if isinstance(event, Unrecognised)))
        yield Finding(
            "messages", "failed" if faults else "ok", listed(faults, 5) or "all fit the protocol and DeviceSpec"
        )
        if missing := [name for name in self.capabilities.properties if name not in self.state]:
            yield Finding(
                "state", "warning", f"no live value for {listed(missing)}; restart it while the check listens"
            )
        else:
            yield Finding("state", "ok", "every property was reported")
        if gaps := [later - earlier for earlier, later in pairwise(self._beats())]:
            slow = max(gaps) > _SLOW_HEARTBEAT_SECONDS
            yield Finding("heartbeat", "warning" if slow else "ok", f"{max(gaps):.0f} s apart; 30 s is advised")
        else:
            yield Finding("heartbeat", "warning", "fewer than two were heard; send a bare online status every 30 s")
        if self._retained_command:
            yield Finding("retained", "failed", f"a command is retained on {self._command_topic}; clear it")

    def harmless_write(self, known: dict[str, Any]) -> Write | None:
        """A setting with the value that it has now. A lock, door or gate is never set."""
        state = known | self.state
        usable: list[Property] = [p for p in self.capabilities.properties.values() if p.writable and p.name in state]
        return Write(usable[0].name, state[usable[0].name]) if usable and not self.capabilities.guarded else None

    async def command(self, write: Write | None, *, reminder: bool) -> AsyncIterator[Finding]:
        unknown = {"cmd": UNKNOWN_COMMAND, "params": {}, "requestId": (token := os.urandom(12).hex())}
        answer, _ = await self._exchange(Message(self._command_topic, orjson.dumps(unknown)), token)
        yield self._judged("unknown command", answer, wanted=False, severity="failed")
        if write is None:
            yield Finding("write", "not checked", "it is a lock, door or gate, or no setting has a recent value")
        else:
            message, token = self._encode(write)
            answer, reported = await self._exchange(message, token, write)
            yield self._judged("write", answer, wanted=True, severity="failed")
            detail = f"{write.property} was {'' if reported else 'not '}reported after it was set"
            yield Finding("confirmation", "ok" if reported else "failed", detail)
            answer, _ = await self._exchange(message, token)
            yield self._judged("repeated request", answer, wanted=True, severity="warning")
            answer, _ = await self._exchange(*self._encode(write, lifetime_ms=-3_600_000))
            yield self._judged("expired command", answer, wanted=False, severity="warning")
        if reminder:
            answer, _ = await self._exchange(*self._encode(Call("notify", {"text": "This is a test reminder."})))
            yield self._judged("reminder", answer, wanted=True, severity="failed")

    def _encode(self, request: Write | Call, lifetime_ms: int = 60_000) -> tuple[Message, str]:
        now, token = time.time_ns() // 1_000_000, os.urandom(12).hex()
        envelope = Envelope(token, "check-device", "check-device", now, now + lifetime_ms)
        return self._adapter.encode(self._id, request, envelope).messages[0], token

    async def _exchange(self, message: Message, token: str, write: Write | None = None) -> tuple[Answered | None, bool]:
        """The answer, and whether the written value was reported."""
        del self._heard[_MAX_EVENTS // 2 :]
        start = len(self._heard)

        def answer() -> Answered | None:
            return next((e for _, e in self._heard[start:] if isinstance(e, Answered) and e.token == token), None)

        def reported() -> bool:
            reports = (event for _, event in self._heard[start:] if isinstance(event, Reported) and event.fresh)
            return write is None or any(report.values.get(write.property) == write.value for report in reports)

        self.probe.publish(message)
        await until(lambda: answer() and reported(), self._patience)
        return answer(), reported()

    def _judged(self, check: str, answer: Answered | None, *, wanted: bool, severity: Verdict) -> Finding:
        if answer is None:
            why = self.probe.refusal or f"no response with its requestId came within {self._patience:g} s"
            return Finding(check, "failed", why)
        did = "accepted" if answer.ok else f"refused: {answer.detail}"
        if answer.ok == wanted:
            return Finding(check, "ok", did)
        return Finding(check, severity, f"{did}; it should be {'accepted' if wanted else 'refused'}")
