"""The gateway as the tools reach it."""

from collections.abc import Callable
from typing import Any, Protocol

from mcp.server.mcpserver.exceptions import ToolError

from gateway.domain.errors import GatewayError

Document = dict[str, Any]

CONVERSATION_KEY = "mcp"
MAX_LISTED = 20  # of a task's devices or a run's actions, since a fleet's would fill a model's context

_TASK_FIELDS = (
    *("id", "name", "instruction", "summary", "schedule", "schedule_summary", "timezone", "agent", "status"),
    *("next_run_at", "last_run_at", "run_count", "last_error", "overlap", "managed", "model", "conversation_id"),
    *("follow_ups", "warnings"),
)


class Api(Protocol):
    def call(self, method: str, path: str, *segments: str, body: Any = None, **query: Any) -> Any: ...


class Remote:
    def __init__(self, connect: Callable[[], Api], conversation: str | None) -> None:
        self._connect = connect
        self._conversation = conversation

    def call(self, method: str, path: str, *segments: str, body: Document | None = None, **query: Any) -> Document:
        """Values of None are left out. It connects afresh, so the gateway may start later or move."""
        given = body and {name: value for name, value in body.items() if value is not None}
        try:
            return self._connect().call(method, path, *segments, body=given, **query) or {}
        except GatewayError as problem:
            raise ToolError(str(problem)) from None

    def conversation(self, asked: str | None = None) -> str:
        """By default one for each token's agent, so that neither a restart nor a second client resets the limits."""
        if asked and self._conversation not in (None, asked):
            raise ToolError(f"This server is tied to the conversation {self._conversation}; leave conversationId out.")
        opening = {"key": CONVERSATION_KEY, "title": "MCP"}
        return asked or self._conversation or str(self.call("POST", "/conversations", body=opening)["id"])

    def put_schedule(self, conversation: str | None, schedule_id: str | None, task: Document) -> Document:
        body = {"schedule_id": schedule_id, "task": {name: value for name, value in task.items() if value is not None}}
        return brief_all(self.call("POST", "/conversations/{}/schedules", self.conversation(conversation), body=body))


def brief(task: Document) -> Document:
    devices = (task["scope"] or {}).get("devices", [])
    named = {"scheduleId": task["schedule_id"]} if task.get("schedule_id") else {}
    kept = {name: task[name] for name in _TASK_FIELDS if name in task}
    return named | kept | {"devices": devices[:MAX_LISTED], "device_count": len(devices)}


def brief_all(page: Document) -> Document:
    """One task as itself; several, as with a local time over several zones, as a list."""
    tasks = list(map(brief, page["items"]))
    return tasks[0] if len(tasks) == 1 else {"items": tasks}
