"""Where results go besides history: alert channels and files."""

from gateway.service.core import Core
from gateway.service.outlets.alerts import Alerts
from gateway.service.outlets.files import Files
from gateway.service.parts import Loops, Parts


class Outlets:
    def __init__(self, parts: Parts, core: Core) -> None:
        self.alerts = Alerts(parts)
        parts.world.file_writer = Files(parts).write
        core.status.notices.append(self.alerts.notices)

    async def load(self) -> None:
        await self.alerts.load()

    def loops(self) -> Loops:
        return self.alerts.loops()
