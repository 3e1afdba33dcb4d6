"""Agents: named profiles of what tasks may use."""

import re
from collections.abc import Iterator, Sequence

from device_adapters.capabilities import Role
from gateway.devices.device import Device
from gateway.domain.errors import Conflict, Forbidden, NotFound, Refused, listed, quoted, suggestion
from gateway.domain.scope import DEFAULT_AGENT, Agent
from gateway.service.access import Access, Caller
from gateway.service.fields import Page, PageQuery, page_by_id
from gateway.service.parts import Parts
from gateway.settings import Settings
from gateway.store import documents

_DOCUMENT = "agent"


class AgentView(Agent):
    id: str


def _require_configured(settings: Settings, model: str) -> None:
    if model not in settings.models:
        known = f"choose {listed(settings.models)}, or add" if settings.models else "add"
        raise Refused(f"No model is called {quoted(model)}; {known} a [models.NAME] table to the configuration.")


def _require_tool(settings: Settings, tool: str) -> None:
    server, _, name = tool.partition("/")
    if not re.fullmatch(r"[A-Za-z0-9_./-]{1,128}", name):
        raise Refused(f"{quoted(tool)} does not name one tool; write `server/tool`, such as weather/forecast.")
    if server not in settings.mcp_servers:
        raise Refused(
            f"No MCP server is called {quoted(server)}; add an [mcp_servers.NAME] table to the configuration."
            + suggestion(server, settings.mcp_servers)
        )


class AgentDirectory:
    """The devices as one agent sees them. No other is found, listed or hinted at."""

    def __init__(self, parts: Parts, agent: Agent) -> None:
        self._registry = parts.hub.registry
        self.settings = parts.settings
        self.agent = agent
        self._limited = agent.devices is not None or agent.tags is not None

    @property
    def revision(self) -> int:
        return self._registry.revision

    def __iter__(self) -> Iterator[Device]:
        return iter(self.listed())

    def __contains__(self, device_id: object) -> bool:
        return isinstance(device_id, str) and self.get(device_id) is not None

    def listed(self) -> Sequence[Device]:
        return self._allowed(self._registry.listed)

    def get(self, device_id: str) -> Device | None:
        device = self._registry.get(device_id)
        return device if device and self.agent.may_use(device) else None

    def tagged(self, tag: str) -> Sequence[Device]:
        return self._allowed(self._registry.tagged(tag))

    def find(self, name: str) -> Device:
        return self._registry.find(name, self if self._limited else None)

    def model(self, override: str | None) -> str:
        """The configured model that a task would use. An agent without one gains none through its tasks."""
        if self.agent.model is None:
            raise Refused(
                "This needs a language model, and the agent has none; add a [models.NAME] table to the configuration "
                "and give the agent that `model`, or say exactly what to do instead."
            )
        _require_configured(self.settings, override or self.agent.model)
        return override or self.agent.model

    def _allowed(self, devices: Sequence[Device]) -> Sequence[Device]:
        return list(filter(self.agent.may_use, devices)) if self._limited else devices


class Agents:
    def __init__(self, parts: Parts, access: Access) -> None:
        self._parts = parts
        self._access = access
        self._directories: dict[str, AgentDirectory] = {}

    async def load(self) -> None:
        stored = await self._parts.database.read(documents.load, _DOCUMENT)
        self._parts.agents[DEFAULT_AGENT] = Agent()
        self._parts.agents.update({name: Agent.model_validate_json(body) for name, body in stored.items()})

    def directory(self, name: str | None) -> AgentDirectory:
        """With no name, every device."""
        name = name or DEFAULT_AGENT
        if (agent := self._parts.agents.get(name)) is None:
            raise Refused(f"There is no agent {quoted(name)}; create it first.{suggestion(name, self._parts.agents)}")
        if name not in self._directories:
            self._directories[name] = AgentDirectory(self._parts, agent)
        return self._directories[name]

    def acting_for(self, caller: Caller, asked: str | None) -> str:
        if caller.agent is not None and asked not in (None, caller.agent):
            raise Forbidden(f"This token is limited to the agent {quoted(caller.agent)}; leave `agent` out.")
        return caller.agent or asked or DEFAULT_AGENT

    def list(self, caller: Caller, query: PageQuery) -> Page[AgentView]:
        names = [name for name in self._parts.agents if caller.agent in (None, name)]
        return page_by_id([(name, self.get(caller, name)) for name in names], query)

    def get(self, caller: Caller, name: str) -> AgentView:
        if name not in self._parts.agents or caller.agent not in (None, name):
            raise NotFound(f"There is no agent {quoted(name)}; list the agents to see which exist.")
        return AgentView(id=name, **dict(self._parts.agents[name]))

    async def put(self, caller: Caller, name: str, agent: Agent) -> AgentView:
        """Whatever this withdraws is withdrawn from the agent's tasks at once; what it adds reaches only new tasks."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
            raise Refused(f"{quoted(name)} cannot name an agent; use up to 64 letters, digits, `_`, `.` and `-`.")
        if name == DEFAULT_AGENT and (agent.devices, agent.tags, agent.capabilities) != (None, None, None):
            raise Conflict("The agent `default` may always use every device; create another agent to set limits.")
        if agent.model is not None:
            _require_configured(self._parts.settings, agent.model)
        for tool in agent.tools:
            _require_tool(self._parts.settings, tool)
        self._require_known(agent, self._parts.agents.get(name))
        if agent.devices:
            agent = agent.model_copy(update={"devices": frozenset(map(self._device_id, agent.devices))})
        await self._parts.database.write(documents.save, _DOCUMENT, {name: agent.model_dump_json()})
        self._parts.agents[name] = agent
        self._directories.pop(name, None)
        return self.get(caller, name)

    def _require_known(self, agent: Agent, before: Agent | None) -> None:
        """A misspelt name would guard nothing."""
        if added := agent.needs_approval - (before.needs_approval if before else frozenset()):
            models = {device.capabilities for device in self._parts.hub.registry.by_id.values()}
            known = {*map(str, Role), *agent.tools}.union(*({*model.properties, *model.commands} for model in models))
            for name in sorted(added - known):
                raise Refused(
                    f"`needs_approval` has {quoted(name)}, which is no role, no tool of the agent, and no command or "
                    f"property of a known device; correct it, or connect the device first.{suggestion(name, known)}"
                )

    def _device_id(self, name: str) -> str:
        try:
            return self._parts.hub.registry.find(name).id
        except NotFound as problem:
            raise Refused(str(problem)) from None

    async def delete(self, caller: Caller, name: str) -> None:
        self.get(caller, name)
        if name == DEFAULT_AGENT:
            raise Conflict("The agent `default` always exists and cannot be deleted.")
        await self._access.revoke_for_agent(name)
        await self._parts.database.write(documents.remove, _DOCUMENT, [name])
        self._parts.agents.pop(name, None)
        self._directories.pop(name, None)
