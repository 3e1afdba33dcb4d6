"""Use cases that span many devices."""

from gateway.service.core import Core
from gateway.service.fleet.coverage import Coverage
from gateway.service.fleet.examples import Examples
from gateway.service.fleet.importing import Importing
from gateway.service.fleet.readings import ReadingHistory
from gateway.service.fleet.recreation import Recreation
from gateway.service.fleet.retries import Retries
from gateway.service.fleet.zones import Zones
from gateway.service.parts import Loops, Parts
from gateway.store import lineage


class Fleet:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._database = parts.database
        self.coverage = Coverage(parts, core.agents)
        self.examples = Examples(parts, core.agents)
        self.importing = Importing(parts, core.devices)
        self.readings = ReadingHistory(parts, core.agents)
        self.recreation = Recreation(parts, core)
        self.retries = Retries(parts)
        self.zones = Zones(parts, core.agents)

    async def load(self) -> None:
        await self._database.write(lineage.drop_dead_links)
        await self.readings.load()

    def loops(self) -> Loops:
        return {"readings": self.readings.run}
