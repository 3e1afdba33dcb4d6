"""A small, cheap client for the gateway's HTTP API."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from typing import Any

import orjson

from bench import wire
from bench.checks import Failed
from bench.children import PATIENCE_SECONDS

BATCH = 1000


class Api:
    def __init__(self, port: int, token: str) -> None:
        self._port, self._token = port, token
        self._connection = HTTPConnection(wire.HOST, port, timeout=PATIENCE_SECONDS)

    def close(self) -> None:
        self._connection.close()

    def is_ready(self) -> bool:
        self._connection.request("GET", "/readyz")
        with self._connection.getresponse() as response:
            response.read()
            return response.status == 200

    def _send(self, method: str, path: str, body: Any) -> None:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        self._connection.request(method, "/api/v1" + path, None if body is None else orjson.dumps(body), headers)

    def _receive(self, path: str) -> Any:
        response = self._connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise Failed(f"{path} gave {response.status}: {content[:500].decode(errors='replace')}")
        return orjson.loads(content)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        self._send(method, path, body)
        return self._receive(path)

    def get(self, path: str) -> Any:
        return self.call("GET", path)

    def items(self, path: str) -> Iterator[Any]:
        cursor = ""
        while cursor is not None:
            page = self.get(f"{path}?limit={BATCH}&cursor={cursor}")
            yield from page["items"]
            cursor = page["next_cursor"]

    def create(self, tasks: Sequence[dict[str, Any]]) -> list[str]:
        """In batches, one after another. Gives the ids."""
        batches = ({"items": tasks[at : at + BATCH]} for at in range(0, len(tasks), BATCH))
        return [task["id"] for batch in batches for task in self.call("POST", "/tasks/batch", batch)["items"]]

    def create_singly(self, tasks: Sequence[dict[str, Any]], connections: int) -> list[str]:
        """One call for each, with one call under way on every connection. Gives the ids."""
        with ExitStack() as stack:
            callers = [stack.enter_context(closing(Api(self._port, self._token))) for _ in range(connections)]
            created = []
            for turn in range(len(tasks) + connections):
                caller = callers[turn % connections]
                if turn >= connections:
                    created.append(caller._receive("/tasks")["id"])
                if turn < len(tasks):
                    caller._send("POST", "/tasks", tasks[turn])
            return created
