"""A fleet on the native protocol that misbehaves, and writes down all that it receives and reports."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from random import Random
from typing import Any

import orjson

from chaos.record import Command, Record, now
from gateway.mqtt.link import Link, LinkSettings

PRODUCT = "heater"
SPEC = {
    "name": "Heater",
    "properties": {
        "target_temperature": {"type": "float", "unit": "°C", "min": 0, "max": 10_000},
        "power": {"type": "bool"},
    },
    "commands": {
        "set_target_temperature": {"parameters": {"target_temperature": {"type": "float", "required": True}}},
        "set_power": {"parameters": {"power": {"type": "bool", "required": True}}},
        "notify": {"parameters": {"text": {"type": "string", "required": True}}},
    },
}
OBEDIENT = {"obey": 1}
UNRULY = {
    "obey": 84,
    "slow": 3,
    "twice": 3,
    "out_of_order": 3,
    "error": 2,
    "late": 1,  # after the run has given up
    "rubbish": 1,
    "silent": 1,
    "unreported": 1,  # acts and says nothing
    "impostor": 1,  # does nothing, while its neighbour claims success for the request
}
LATE_SECONDS = 4

_DOES_NOTHING = ("error", "rubbish", "silent", "impostor", "offline")
_RUBBISH = (b"", b"\xff\xfe\x00", b"null", b"[" * 5000, b'{"code": 0}', b'{"code": 0, "requestId": "other"}', b'{"co')


class Fleet:
    """Its devices act again on a repeated request id, as many real ones do."""

    def __init__(self, url: str, size: int, habits: Mapping[str, int], seed: int, record: Record) -> None:
        self._habits = habits
        self._seed = seed
        self._record = record
        self._states: dict[str, dict[str, Any]] = {
            f"d{number}": {"target_temperature": 20.0, "power": False} for number in range(size)
        }
        self.ids = [f"{PRODUCT}:{name}" for name in self._states]
        self.shown: Counter[str] = Counter()
        self._offline: set[str] = set()
        self._habit_for: dict[str, str] = {}  # by request id, so that a resend is treated as the first was
        self._tripwire: tuple[int, asyncio.Event] | None = None
        self.link = Link(LinkSettings(url=url, client_id="chaos-fleet", keepalive_seconds=60), self)
        self.link.subscribe("device-agent/+/device/+/commands")
        self.link.subscribe("gateway/tasks/+/runs")

    async def hears(self, count: int, seconds: float) -> bool:
        """Whether this many more commands arrive in time."""
        self._tripwire = (len(self._record.commands) + count, tripped := asyncio.Event())
        with suppress(TimeoutError):
            await asyncio.wait_for(tripped.wait(), seconds)
        return tripped.is_set()

    def choose_offline(self, random: Random, share: float) -> None:
        """Those that were offline come back."""
        before, self._offline = self._offline, set(random.sample(list(self._states), int(share * len(self._states))))
        for name in sorted(before ^ self._offline):
            self._announce(name)

    def received(self, topic: str, payload: bytes, retained: bool) -> None:
        message = orjson.loads(payload)
        if topic.startswith("gateway/"):
            self._record.announced.setdefault(message["id"], message["status"])
            return
        name, request, metadata = topic.split("/")[3], message["requestId"], message["metadata"]
        random = Random(f"{self._seed} {metadata['taskId']} {metadata['runId']}")
        (habit,) = random.choices(list(self._habits), list(self._habits.values()))
        habit = "offline" if name in self._offline else self._habit_for.setdefault(request, habit)
        self.shown[habit] += 1
        self._record.commands.append(
            Command(
                f"{PRODUCT}:{name}",
                metadata["taskId"],
                metadata["runId"],
                request,
                message["params"],
                message["ts"],
                carried_out=habit not in _DOES_NOTHING,
                after_announced_end=metadata["runId"] in self._record.announced,
            )
        )
        self._react(name, habit, request, {} if message["cmd"] == "notify" else message["params"], random)
        if self._tripwire and len(self._record.commands) >= self._tripwire[0]:
            self._tripwire[1].set()

    def _react(self, name: str, habit: str, request: str, written: dict[str, Any], random: Random) -> None:
        def answer(code: int = 0, speaker: str = name) -> None:
            self._say(f"device-agent/{PRODUCT}/device/{speaker}/responses", {"code": code, "requestId": request})

        def report() -> None:
            if written:
                self._tell(name, "state", {key: self._states[name][key] for key in written})

        def both() -> None:
            answer()
            report()

        later = asyncio.get_running_loop().call_later
        if habit not in _DOES_NOTHING:
            self._states[name] |= written
        match habit:
            case "obey":
                both()
            case "slow":
                later(random.uniform(0.1, 1.5), both)
            case "late":
                later(LATE_SECONDS, both)
            case "twice":
                both()
                later(random.random(), both)
            case "out_of_order":
                report()
                later(random.random(), answer)
            case "error":
                answer(500)
            case "impostor":
                answer(speaker="d1" if name == "d0" else "d0")
            case "rubbish":
                self._say(f"device-agent/{PRODUCT}/device/{name}/responses", random.choice(_RUBBISH))
                self._say(f"v1/{PRODUCT}/{name}/telemetry", random.choice(_RUBBISH))

    def _announce(self, name: str) -> None:
        online = {"status": "online", "state": self._states[name]}
        self._tell(name, "status", {"status": "offline"} if name in self._offline else online)

    def _tell(self, name: str, kind: str, data: dict[str, Any]) -> None:
        if name in self._offline and kind == "state":
            return
        for key, value in (data if kind == "state" else data.get("state", {})).items():
            self._record.reports.setdefault((f"{PRODUCT}:{name}", key, value), []).append(now())
        self._say(f"v1/{PRODUCT}/{name}/telemetry", {"type": kind, "data": data})

    def _say(self, topic: str, message: object) -> None:
        with suppress(ConnectionError):
            self.link.publish(topic, message if isinstance(message, bytes) else orjson.dumps(message), qos=0)

    def announce_all(self) -> None:
        for name in self._states:
            self._announce(name)

    def link_up(self) -> None:
        self.announce_all()

    def link_down(self, reason: str) -> None:
        """The link reconnects by itself."""

    def oversized(self, topic: str, size: int) -> None:
        self._record.incidents.append(f"a message of {size:,} bytes came on {topic}")

    def refused(self, ticket: object, reason: str) -> None:
        """Devices publish at QoS 0, which no broker answers."""

    def has_room(self) -> None:
        """Devices publish at QoS 0, which needs no room."""

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        job = asyncio.create_task(self.link.run())
        try:
            yield
        finally:
            job.cancel()
            await asyncio.wait([job])
