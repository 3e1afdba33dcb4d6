"""A model that follows a script, behind the real wire format of each provider, on loopback."""

import asyncio
import json
from collections import deque

from aiohttp import web

from tests.support.rig import eventually

KEY = "sk-never-to-be-shown"


def call(tool, **arguments):
    return [(tool, arguments)]


def set_target(device, value):
    return call("set_property", device=device.id, property="target_temperature", value=value)


class Hang:
    """Answers with `then` once released."""

    def __init__(self, then="Done."):
        self.then, self.released = then, asyncio.Event()


class ScriptedModel:
    """A turn is a text, a list of calls, a dict (as JSON), an HTTP status, a `Hang`, or bytes to send as they are."""

    def __init__(self):
        self.script = deque()
        self.requests = []
        self.keys = []
        self.tokens = (100, 10)
        self.finish_reason = "stop"

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/{path:.*}", self._answer)
        self._runner = web.AppRunner(app, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def will(self, *turns):
        self.script.extend(turns)

    async def asked(self, times):
        await eventually(lambda: len(self.requests) >= times, 60)

    @property
    def results(self):
        """Of the tool calls in the latest dialogue."""
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.requests[-1]["tools"]]

    async def _answer(self, request):
        body = await request.json()
        self.requests.append(body)
        self.keys += [request.headers.get(name) for name in ("Authorization", "x-api-key", "x-goog-api-key")]
        turn = self.script.popleft() if self.script else "Done."
        if isinstance(turn, Hang):
            await turn.released.wait()
            turn = turn.then
        if isinstance(turn, int):
            return web.json_response({"error": {"code": turn, "message": f"no luck with {KEY}"}}, status=turn)
        if isinstance(turn, bytes):
            return web.Response(body=turn, content_type="application/json")
        if isinstance(turn, dict):
            turn = json.dumps(turn) if "response_format" in body else [("plan", turn)]
        text, calls = (turn, []) if isinstance(turn, str) else (None, turn)
        calls = [(f"c{len(self.requests)}_{index}", *one) for index, one in enumerate(calls)]
        wire = {"completions": self._openai, "messages": self._anthropic}.get(request.path.split("/")[-1], self._gemini)
        return web.json_response(wire(text, calls))

    def _openai(self, text, calls):
        message = {"role": "assistant", "content": text}
        message["tool_calls"] = [
            {"id": key, "type": "function", "function": {"name": name, "arguments": _text(arguments)}}
            for key, name, arguments in calls
        ]
        usage = {"prompt_tokens": self.tokens[0], "completion_tokens": self.tokens[1], "total_tokens": sum(self.tokens)}
        choice = {"index": 0, "finish_reason": self.finish_reason, "message": message}
        return {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}

    def _anthropic(self, text, calls):
        used = [{"type": "tool_use", "id": key, "name": name, "input": arguments} for key, name, arguments in calls]
        return {
            "id": "1",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "content": used or [{"type": "text", "text": text}],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": self.tokens[0], "output_tokens": self.tokens[1]},
        }

    def _gemini(self, text, calls):
        parts = [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments in calls]
        return {
            "candidates": [{"content": {"role": "model", "parts": parts or [{"text": text}]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": self.tokens[0], "candidatesTokenCount": self.tokens[1]},
        }


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


async def ask_task(rig, *devices, ask="Lower the setpoint if the room seems unused", **fields):
    body = {"ask": ask, "schedule": {"kind": "manual"}, "devices": [device.id for device in devices]}
    return await rig.call("POST", "/tasks", body | fields)


async def give_model(rig, agent="default", **fields):
    return await rig.call("PUT", f"/agents/{agent}", {"model": "scripted"} | fields)


async def finished(rig, task):
    """The task's latest run, once none is under way."""
    number = int(task["id"].split("-")[1])
    await rig.settle()
    await eventually(lambda: number not in rig.parts.scheduler.roster.by_task, 100)
    await rig.settle()
    return (await rig.runs(task))[-1]


async def run_once(rig, task):
    await rig.do("run", task)
    return await finished(rig, task)


async def pending(rig, count=1):
    await eventually(lambda: len(rig.parts.world.approvals.pending) == count, 60)
    await rig.settle()
    return (await rig.call("GET", "/approvals"))["items"]


def calls_in(run):
    return [(entry["tool"], entry["ok"]) for entry in run["transcript"] if entry["event"] == "model.tool_call"]
