"""Puts the tools on the official SDK's server. There is none for approvals: those are for a person."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.tools import Tool
from mcp.types import ToolAnnotations

from gateway.mcp.cron_tools import CronTools
from gateway.mcp.remote import Api, Remote
from gateway.mcp.task_tools import TaskTools

_INSTRUCTIONS = (
    "Schedules commands for MQTT devices and records what they did. Prefer create_task, whose runs need no model, "
    "to cron_spawn. Check a sentence with preview_task first. A refusal names its cause and the way out."
)


def _tool(function: Callable[..., Any], *, reads: bool = False, destroys: bool = False) -> Tool:
    hints = ToolAnnotations(read_only_hint=reads, destructive_hint=destroys)
    tool = Tool.from_function(function, annotations=hints)
    # The SDK drops unknown arguments, and a misspelt `enabled` or `managed` must not go unnoticed.
    tool.fn_metadata.arg_model.model_config["extra"] = "forbid"
    tool.fn_metadata.arg_model.model_rebuild(force=True)
    tool.parameters["additionalProperties"] = False
    return tool


def make_server(connect: Callable[[], Api], conversation: str | None = None) -> MCPServer:
    remote = Remote(connect, conversation)
    tasks, cron = TaskTools(remote), CronTools(remote)
    reading = (tasks.list_devices, tasks.get_device, tasks.preview_task, tasks.list_tasks, tasks.read_history)
    adding = (tasks.pause_task, tasks.resume_task)
    replacing = (tasks.create_task, tasks.change_task, tasks.remove_task, cron.cron_set, cron.cron_spawn)
    tools = [
        *(_tool(function, reads=True) for function in (*reading, tasks.read_messages, cron.cron_list)),
        *(_tool(function) for function in adding),
        *(_tool(function, destroys=True) for function in (*replacing, cron.cron_remove)),
    ]
    return MCPServer(
        "device-gateway",
        instructions=_INSTRUCTIONS,
        version=version("device-gateway"),
        tools=tools,
        log_level="WARNING",
    )
