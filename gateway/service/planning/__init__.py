"""Living with schedules: the agenda, pauses and holidays, copies, sync, conflict warnings and watched folders."""

from gateway.service.core import Core
from gateway.service.parts import Loops, Parts
from gateway.service.planning.agenda import Agenda
from gateway.service.planning.conflicts import Conflicts
from gateway.service.planning.copies import Copies
from gateway.service.planning.feed import Feed
from gateway.service.planning.folders import Folders
from gateway.service.planning.pauses import Pauses
from gateway.service.planning.resuming import Resuming
from gateway.service.planning.returns import Returns
from gateway.service.planning.sync import Sync


class Planning:
    def __init__(self, parts: Parts, core: Core) -> None:
        self.agenda = Agenda(parts, core.agents)
        self.feed = Feed(parts, self.agenda)
        self.pauses = Pauses(parts, core)
        self.copies = Copies(parts, core)
        self.sync = Sync(parts, core.agents)
        self.resuming = Resuming(parts, core)
        self._returns = Returns(parts, self.sync)
        self.folders = Folders(parts)
        core.status.notices.append(lambda: self.folders.troubles.values())
        conflicts = Conflicts(parts)
        core.creation.advisers.append(conflicts.advise)
        core.previews.advisers.append(conflicts.advise)

    async def load(self) -> None:
        await self.folders.load()
        # Before the scheduler recovers, so that what these tasks missed merges with all else that is overdue.
        await self.resuming.resume_due()

    def loops(self) -> Loops:
        return {"resuming": self.resuming.run, "returns": self._returns.run, "folders": self.folders.run}
