"""Any number of simulated devices on one broker."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from device_adapters.device_agent.spec import check_product_id
from device_adapters.payloads import MAX_ID_LENGTH, is_id
from gateway.domain.errors import Refused, quoted
from gateway.mqtt.link import LinkSettings
from gateway.simulation.device import SimulatedDevice
from gateway.simulation.showcase import showcase_devices
from gateway.simulation.station import Station
from gateway.simulation.thermostat import Thermostat

MAX_DEVICES = 100_000
# Mosquitto queues 1,000 messages for a client, which is then room for two commands to every device at once.
_DEVICES_PER_CONNECTION = 500
# What all devices say at once goes out a connection at a time, so that the gateway's queue does not overflow either.
_PAUSE_SECONDS = 0.1
# A gateway subscribes to other protocols step by step, counting on retained messages. Repeats stand in for those.
_REPEAT_AFTER_SECONDS = (0.25, 1, 4, 16)


class Fleet:
    """`count` thermostats. The first take their device ids from `names`, and the rest are `sim-0001` and so on.

    `showcase` adds one device of each other protocol.
    """

    def __init__(
        self,
        link_settings: LinkSettings,
        count: int,
        product: str = "thermostat",
        names: Sequence[str] = (),
        *,
        showcase: bool = False,
        tick_seconds: float = 10,
        clock: Callable[[], float] = time.time,
    ) -> None:
        try:
            check_product_id(product)
        except ValueError as error:
            raise Refused(f"{error}.") from None
        devices: list[SimulatedDevice] = [Thermostat(product, name, clock) for name in _device_names(count, names)]
        self._showcase = showcase_devices() if showcase else []
        devices = [*self._showcase, *devices]
        self._repeats: list[asyncio.TimerHandle] = []
        self.devices = {device.id: device for device in devices}
        self._tick_seconds = tick_seconds
        self._to_announce: asyncio.Queue[Station] = asyncio.Queue()
        self._stations = [
            Station(
                replace(link_settings, client_id=f"{link_settings.client_id}-sim{first}", status_topic=None),
                devices[first : first + _DEVICES_PER_CONNECTION],
                self._to_announce.put_nowait,
            )
            for first in range(0, len(devices), _DEVICES_PER_CONNECTION)
        ]

    async def ready(self) -> None:
        """Wait until every device listens and has announced itself."""
        for station in self._stations:
            await station.announced.wait()

    async def run(self) -> None:
        """Until cancelled; the devices then say that they are offline."""
        links = [asyncio.create_task(station.link.run()) for station in self._stations]
        try:
            async with asyncio.TaskGroup() as work:
                work.create_task(self._announce())
                if self._stations:
                    work.create_task(self._tick())
        finally:
            self._repeat_showcase(())
            try:
                for station, link in zip(self._stations, links, strict=True):
                    await self._take_leave(station, link)
            finally:
                for link in links:
                    link.cancel()

    async def _announce(self) -> None:
        while True:
            station = await self._to_announce.get()
            if station.link.connected:
                for device in station.devices:
                    device.announce()
                if station is self._stations[0]:
                    self._repeat_showcase(_REPEAT_AFTER_SECONDS)
                station.announced.set()
                await self._pause()

    def _repeat_showcase(self, delays: Sequence[float]) -> None:
        for repeat in self._repeats:
            repeat.cancel()
        later = asyncio.get_running_loop().call_later
        self._repeats = [later(delay, device.announce) for delay in delays for device in self._showcase]

    async def _tick(self) -> None:
        while True:
            for station in self._stations:
                await asyncio.sleep(self._tick_seconds / len(self._stations))
                for device in station.devices:
                    device.tick(self._tick_seconds)

    async def _take_leave(self, station: Station, link: asyncio.Task[None]) -> None:
        was_connected = station.link.connected
        for device in station.devices:
            device.leave()
        link.cancel()
        await asyncio.wait([link])
        if was_connected:
            await self._pause()

    async def _pause(self) -> None:
        if len(self._stations) > 1:
            await asyncio.sleep(_PAUSE_SECONDS)


def _device_names(count: int, names: Sequence[str]) -> list[str]:
    if not 0 <= count <= MAX_DEVICES:
        raise Refused(f"{count:,} simulated devices are out of range. Use 0 to {MAX_DEVICES:,}.")
    if len(names) > count:
        raise Refused(f"There are {len(names):,} names for {count:,} devices. Raise the count, or give fewer names.")
    chosen = [*names, *(f"sim-{number:04}" for number in range(len(names) + 1, count + 1))]
    for name, uses in Counter(chosen).items():
        if not is_id(name):
            raise Refused(f"{quoted(name)} cannot name a device. Use 1 to {MAX_ID_LENGTH} characters without / + or #.")
        if uses > 1:
            raise Refused(f"{uses} devices would be named {quoted(name)}. Give each a name of its own.")
    return chosen
