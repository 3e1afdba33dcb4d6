import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import ApiError, Client, Document, connect
from gateway.cli.options import AgentId, Devices, Json, Timezone
from gateway.domain.errors import GatewayError

PANEL = "Tasks"

_RECALLED = 10
_RECONNECT_SECONDS = 2
_MARKS = {"user": ("> ", "bold"), "result": ("• ", "cyan"), "reminder": ("• ", "yellow"), "approval": ("? ", "yellow")}


def _show(role: str, text: str) -> None:
    mark, style = _MARKS.get(role, ("", ""))
    for line in text.split("\n"):
        output.say(output.styled(mark + line, style))


class _Chat:
    def __init__(self, api: Client, conversation: str, as_json: bool) -> None:
        self._api, self.conversation, self._as_json = api, conversation, as_json
        self._printing = threading.Lock()
        self._seen = 0

    def recall(self, *, shown: bool) -> None:
        for message in reversed(self._api.items("/conversations/{}/messages", self.conversation, limit=_RECALLED)):
            self._seen = message["id"]
            if shown:
                _show(message["role"], message["text"])

    def say(self, text: str, devices: list[str] | None) -> None:
        body: Document = {"text": text} | ({} if devices is None else {"devices": devices})
        with self._printing:
            reply = self._api.post("/conversations/{}/messages", body, self.conversation)
            if self._as_json:
                output.print_json(reply | {"conversation_id": self.conversation}, indent=None)
            else:
                _show("assistant", reply["reply"])

    def follow(self, stop: threading.Event) -> None:
        """Any event is only a cue to read on from the last message, so a dropped stream loses nothing."""
        while not stop.is_set():
            query = {"kinds": "message", "conversation": self.conversation}
            with suppress(GatewayError), self._api.open("GET", "/events", body=None, **query) as events:
                for line in events:
                    if line.startswith(b"data:"):
                        self._show_news()
            stop.wait(_RECONNECT_SECONDS)

    def _show_news(self) -> None:
        with self._printing:
            for message in self._api.items("/conversations/{}/messages", self.conversation, after=self._seen):
                self._seen = message["id"]
                if message["role"] not in ("user", "assistant"):
                    print()
                    _show(message["role"], message["text"])


def _lines() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
        return
    with suppress(ImportError):
        import readline  # noqa: F401  # gives `input` history and line editing
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("> ")


def _converse(chat: _Chat, devices: list[str] | None) -> None:
    for line in map(str.strip, _lines()):
        if line in ("/quit", "/exit"):
            return
        word, _, names = line.partition(" ")
        text, chosen = line, devices
        if word == "/select":
            chosen = [name.strip() for name in names.split(",") if name.strip()]
            text = "/status" if chosen else "/devices"
        try:
            if text:
                chat.say(text, chosen)
                devices = None
        except ApiError as problem:
            if not sys.stdin.isatty():
                raise
            output.error(problem)


def command(
    words: Annotated[list[str] | None, typer.Argument(metavar="[MESSAGE]", help="Say this, and exit.")] = None,
    devices: Devices = None,
    conversation: Annotated[
        str | None, typer.Option("--conversation", "-c", metavar="ID", help="Go on with this one.")
    ] = None,
    agent: AgentId = None,
    timezone: Timezone = None,
    as_json: Json = False,
) -> None:
    """Create and manage tasks, act now and ask about state, in conversation.

    Say `help` for examples, `/select NAME, NAME` to choose devices, and `/quit` to leave.
    """
    api, interactive = connect(), sys.stdin.isatty() and not words
    if conversation and (agent or timezone):
        raise typer.BadParameter("a conversation keeps its agent and zone; leave --agent and --timezone out")
    opening = {"devices": devices or [], "agent": agent, "timezone": timezone}
    chat = _Chat(api, conversation or api.post("/conversations", opening)["id"], as_json)
    stop = threading.Event()
    if interactive:
        output.note(output.styled(f"{chat.conversation}. Say 'help' for examples, or /quit.", "dim"))
        chat.recall(shown=not as_json)
        if not as_json:
            threading.Thread(target=chat.follow, args=(stop,), daemon=True).start()
    try:
        chat.say(" ".join(words), devices) if words else _converse(chat, devices)
    finally:
        stop.set()
    if not conversation and not as_json:
        output.note(output.styled(f"To go on: gateway chat -c {chat.conversation}", "dim"))
