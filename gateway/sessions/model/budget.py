"""The tokens that each agent has used today."""

import orjson

from gateway.domain.time import Clock, to_datetime
from gateway.store import documents
from gateway.store.database import Database

_DOCUMENT = "tokens_used"


class Budget:
    def __init__(self, database: Database, clock: Clock, timezone: str) -> None:
        self._database = database
        self._clock = clock
        self._timezone = timezone
        self._used: dict[str, tuple[str, int]] = {}  # the day and the count, by agent

    async def load(self) -> None:
        stored = await self._database.read(documents.load, _DOCUMENT)
        self._used = {agent: tuple(orjson.loads(body)) for agent, body in stored.items()}

    def _today(self) -> str:
        return to_datetime(self._clock.now(), self._timezone).date().isoformat()

    def used(self, agent: str) -> int:
        day, count = self._used.get(agent, ("", 0))
        return count if day == self._today() else 0

    async def add(self, agent: str, tokens: int) -> None:
        """It counts at once, and is on disk on return."""
        self._used[agent] = (self._today(), max(0, self.used(agent) + tokens))
        await self._database.write(documents.save, _DOCUMENT, {agent: orjson.dumps(self._used[agent]).decode()})
