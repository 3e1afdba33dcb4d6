"""The tasks that a round creates. Each has a key, so a request that a fault cuts off is simply made again."""

import asyncio
import itertools
from collections.abc import Sequence
from random import Random

import aiohttp

from chaos.devices import LATE_SECONDS, PRODUCT, SPEC, Fleet
from chaos.process import GatewayProcess, Json
from chaos.record import Kind, Order, Record, instant

FOLLOW_UP_SECONDS = 2
MINUTE = 60_000

SOON = {"when": "in 1 second"}
EVERY_MINUTE = ({"kind": "cron", "expression": "* * * * *"}, {"kind": "interval", "seconds": 60})

_WEIGHTS = {Kind.ABSOLUTE: 4, Kind.REMINDER: 3, Kind.RELATIVE: 2, Kind.TEMPORARY: 1}


async def enrol(gateway: GatewayProcess, fleet: Fleet) -> None:
    await gateway.call("PUT", f"/products/{PRODUCT}", SPEC)
    while (await gateway.call("GET", "/status"))["devices"]["online"] < len(fleet.ids):
        fleet.announce_all()
        await asyncio.sleep(0.1 + len(fleet.ids) / 5000)


class Workload:
    def __init__(self, gateway: GatewayProcess, random: Random, record: Record) -> None:
        self._gateway = gateway
        self._random = random
        self._record = record
        self._keys = itertools.count()
        self.unavailable = 0  # requests that were refused because the database could not be written

    def mixed(self, devices: Sequence[str], count: int, timing: Json, patient_share: float) -> list[tuple[Kind, Json]]:
        """Most runs give up before a late answer comes; the patient ones wait long enough for a timed resend."""
        random = self._random
        kinds = random.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=count)
        timeouts = [25 if random.random() < patient_share else LATE_SECONDS - 1 for _ in kinds]
        return [
            self.task(kind, random.choice(devices), timing | {"timeout_seconds": timeout})
            for kind, timeout in zip(kinds, timeouts, strict=True)
        ]

    def task(self, kind: Kind, device: str, fields: Json) -> tuple[Kind, Json]:
        """The plan is given ready-made, so that a round spends its time on the scheduler and not on sentences."""
        step = {
            Kind.ABSOLUTE: {"step": "set", "property": "target_temperature", "value": self._random.randrange(30, 230)},
            Kind.RELATIVE: {"step": "adjust", "property": "target_temperature", "by": 1},
            Kind.REMINDER: {"step": "remind", "text": "Air the room"},
            Kind.TEMPORARY: {
                "step": "temporarily",
                "seconds": FOLLOW_UP_SECONDS,
                "steps": [{"step": "set", "property": "power", "value": True}],
                "afterwards": [{"step": "set", "property": "power", "value": False}],
            },
        }[kind]
        body = {"instruction": kind, "plan": {"steps": [step]}, "devices": [device], "key": f"k{next(self._keys)}"}
        return kind, body | fields

    async def create(self, batch: Sequence[tuple[Kind, Json]]) -> None:
        while (tasks := await self._try([body for _, body in batch])) is None:
            await asyncio.sleep(0.05)
        for (kind, body), task in zip(batch, tasks, strict=True):
            if task["id"] in self._record.orders:
                self._record.incidents.append(f"the id {task['id']} was given out twice")
            self._record.orders[task["id"]] = Order(kind, body["devices"][0], *_timing(task))

    async def _try(self, bodies: list[Json]) -> list[Json] | None:
        try:
            status, answer = await self._gateway.request("POST", "/tasks/batch", {"items": bodies})
        except aiohttp.ClientError:
            return None
        if status == 201:
            return list(answer["items"])
        if status < 500:
            raise RuntimeError(f"The gateway refused a batch: {answer['detail']}")
        if status == 503:
            self.unavailable += 1
        else:
            self._record.incidents.append(f"creating tasks gave {status}")
        return None


def _timing(task: Json) -> tuple[int, int | None]:
    """The first due time and the period, worked out here and not taken from the gateway's `next_run_at`."""
    created_at, schedule = instant(task["created_at"]), task["schedule"]
    if schedule["kind"] == "once":
        return instant(schedule["at"]), None
    return (created_at if schedule["kind"] == "interval" else created_at // MINUTE * MINUTE) + MINUTE, MINUTE
