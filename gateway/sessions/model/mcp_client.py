"""One exchange with an MCP server, on a connection of its own: nothing carries over between runs."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, TextContent

from gateway.sessions.model.messages import Tool, as_json
from gateway.settings import McpServerSettings

_MAX_PAGES = 20


@asynccontextmanager
async def _connected(config: McpServerSettings) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if config.url:
            headers = {"Authorization": f"Bearer {config.token.get_secret_value()}"} if config.token else {}
            http = httpx2.AsyncClient(headers=headers, timeout=config.timeout_seconds + 5)
            transport = streamable_http_client(config.url, http_client=await stack.enter_async_context(http))
        else:
            env = {name.upper(): value.get_secret_value() for name, value in config.env.items()}
            program = StdioServerParameters(command=config.command[0], args=list(config.command[1:]), env=env)
            # What it writes to standard error may hold its keys, and would break our log's format.
            nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
            transport = stdio_client(program, nowhere)
        yield await stack.enter_async_context(Client(transport))


async def list_tools(config: McpServerSettings) -> list[Tool]:
    tools: list[Tool] = []
    cursor = None
    async with _connected(config) as client:
        for _ in range(_MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += [Tool(tool.name, tool.description or "", tool.input_schema) for tool in page.tools]
            if not (cursor := page.next_cursor):
                break
    return tools


async def call_tool(config: McpServerSettings, name: str, arguments: dict[str, Any]) -> tuple[bool, str]:
    """Whether it worked, and its text."""
    async with _connected(config) as client:
        try:
            result = await client.call_tool(name, arguments)
        except MCPError as problem:
            if problem.code != INVALID_PARAMS:
                raise
            return False, problem.message
    text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
    return not result.is_error, text or as_json(result.structured_content)
