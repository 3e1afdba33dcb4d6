"""The tools of MCP servers that a task captured."""

import re
from collections.abc import Awaitable, Callable
from types import ModuleType
from typing import Any, TypeVar

from gateway.domain.errors import quoted
from gateway.domain.time import span_text
from gateway.sessions.model.aside import aside, load, time_limit
from gateway.sessions.model.messages import Stop, Tool, tamed
from gateway.sessions.session import Session
from gateway.settings import McpServerSettings

T = TypeVar("T")

_LONGEST_RESULT = 8000
_LONGEST_DESCRIPTION = 1000
_SHORTEST_SECRET = 8  # a shorter variable is a switch such as "1", and hiding it would garble results


class OutsideTools:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.names: dict[str, str] = {}  # `server/tool`, by the name that the model knows

    async def offer(self) -> list[Tool]:
        """Whatever else a server has, or adds later, is never shown."""
        offered: list[Tool] = []
        listings: dict[str, list[Tool]] = {}
        for captured in dict.fromkeys(self._session.job.scope.tools):
            server, name, config = self._permit(captured)
            if server not in listings:
                listings[server] = await self._exchange(server, config, lambda client, c: client.list_tools(c))
            if (tool := next((tool for tool in listings[server] if tool.name == name), None)) is None:
                raise Stop(
                    "tool_unavailable",
                    f"The MCP server {quoted(server)} has no tool {quoted(name)}; correct the agent's tools, "
                    "then create the task again.",
                )
            known_as = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}__{name}")[:60]
            known_as += f"_{len(offered)}" if known_as in self.names else ""
            self.names[known_as] = captured
            offered.append(Tool(known_as, tamed(tool.description, _LONGEST_DESCRIPTION), tool.schema))
        return offered

    async def call(self, captured: str, arguments: dict[str, Any]) -> tuple[bool, str]:
        server, name, config = self._permit(captured)
        worked, text = await self._exchange(server, config, lambda client, c: client.call_tool(c, name, arguments))
        keys = [value for value in config.env.values() if len(value) >= _SHORTEST_SECRET]
        return worked, tamed(text, _LONGEST_RESULT, [config.token, *keys])

    def _permit(self, captured: str) -> tuple[str, str, McpServerSettings]:
        world, (server, _, name) = self._session.world, captured.partition("/")
        agent = world.agents.get(self._session.job.task.agent)
        if agent is None or captured not in agent.tools or server not in world.settings.mcp_servers:
            raise Stop(
                "withdrawn",
                f"The tool {quoted(captured)} is no longer allowed or configured; restore it, or recreate the task.",
            )
        return server, name, world.settings.mcp_servers[server]

    async def _exchange(
        self, server: str, config: McpServerSettings, work: Callable[[ModuleType, McpServerSettings], Awaitable[T]]
    ) -> T:
        about, seconds = f"The MCP server {quoted(server)}", config.timeout_seconds
        slow = Stop("tool_unavailable", f"{about} did not answer in {span_text(seconds)}; raise its timeout_seconds.")
        async with time_limit(self._session.world.clock, seconds, slow):
            try:
                return await aside(lambda: work(load("gateway.sessions.model.mcp_client"), config))
            except Stop:
                raise
            except Exception as problem:
                cause: BaseException = problem
                while isinstance(cause, BaseExceptionGroup):
                    cause = cause.exceptions[0]
                # Only its kind, since its text may hold the address or the command line.
                error = f"{about} failed ({type(cause).__name__}); check its command or url, and its token."
                raise Stop("tool_unavailable", error) from None
