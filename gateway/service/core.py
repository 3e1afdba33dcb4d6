"""The use cases that the others build on."""

from gateway.service.access import Access
from gateway.service.agents import Agents
from gateway.service.approvals import Approvals
from gateway.service.compiling import Compiling
from gateway.service.creation import Creation
from gateway.service.devices import Devices
from gateway.service.history import History
from gateway.service.parts import Parts
from gateway.service.preview import Previews
from gateway.service.products import Products
from gateway.service.reporting import Reporting
from gateway.service.status import Status
from gateway.service.tasks import Tasks
from gateway.sessions.model.budget import Budget
from gateway.sessions.model.runner import ModelRunner


class Core:
    def __init__(self, parts: Parts) -> None:
        self.budget = Budget(parts.database, parts.clock, parts.timezone)
        parts.world.model_runner = ModelRunner(parts.database, self.budget, parts.settings.max_model_runs)
        self.access = Access(parts)
        self.agents = Agents(parts, self.access)
        self.products = Products(parts)
        self.devices = Devices(parts, self.agents)
        self.creation = Creation(parts, self.agents)
        self.previews = Previews(parts, self.agents, Compiling(parts, self.budget))
        self.tasks = Tasks(parts, self.agents)
        self.history = History(parts)
        self.approvals = Approvals(parts)
        self.status = Status(parts)
        self.reporting = Reporting(parts)
        parts.scheduler.recorder.listeners.append(self.reporting.recorded)

    async def load(self) -> None:
        await self.budget.load()
        await self.access.load()
        await self.agents.load()
        await self.products.load()
