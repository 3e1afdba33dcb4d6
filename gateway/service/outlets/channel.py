"""One configured destination, reached through Apprise. Its URL is a secret, and so is whatever Apprise says of it."""

import asyncio
import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from pydantic import SecretStr

from gateway.domain.errors import Refused, quoted
from gateway.service.outlets.text import for_chat

TIMEOUT_SECONDS = 30

_ANSWER_SECONDS = 20


class Alert(NamedTuple):
    title: str
    body: str
    level: str = "info"  # or success, warning, failure


class Channel:
    def __init__(self, name: str, url: SecretStr) -> None:
        self.name = name
        self._url = url
        self._apprise: Any = None
        # Its own, so that a channel which hangs holds up nothing else.
        self._thread = ThreadPoolExecutor(1, f"alerts-{name}")

    async def open(self) -> None:
        """Checks the URL, and sends nothing."""
        await asyncio.get_running_loop().run_in_executor(self._thread, self._open)

    def _open(self) -> None:
        import apprise

        for library in map(logging.getLogger, ("apprise", "urllib3")):
            library.propagate = False
        url, asset = self._url.get_secret_value().strip(), apprise.AppriseAsset(app_id="Gateway", async_mode=False)
        try:
            service = apprise.Apprise.instantiate(url, asset)
        except Exception:
            service = None
        if service is None or re.search(r"[\s,]\w+://", url):
            raise Refused(
                f"The alert channel {quoted(self.name)} is not one URL that Apprise can use. Write it like "
                "ntfys://HOST/TOPIC, mailtos://USER:PASSWORD@HOST?to=ADDRESS or, for a webhook, jsons://HOST/PATH."
            )
        service.optional = False  # or a failure would count as a delivery
        if "rto=" not in url:
            # Apprise waits 4 s, so a slow service would be sent again what it has already taken.
            service.socket_read_timeout = _ANSWER_SECONDS
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
            service.overflow_mode = apprise.OverflowMode.SPLIT
        self._apprise = apprise.Apprise(service, asset)

    async def send(self, alert: Alert) -> str | None:
        """Why it failed, or None if the service took it."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._send, alert)

    def _send(self, alert: Alert) -> str | None:
        try:
            result = self._apprise.notify(
                for_chat(alert.body), alert.title, alert.level, body_format="text", timeout=TIMEOUT_SECONDS
            )
        except Exception as problem:
            return f"Apprise failed with {type(problem).__name__}"
        if result.timeout_count:
            return f"no answer came within {TIMEOUT_SECONDS} s"
        return None if result else _cause([entry.message for entry in result.logs()])


def _cause(complaints: Sequence[str]) -> str:
    """In our own words, since Apprise's may quote a part of the URL."""
    text = " ".join(complaints)
    if status := re.search(r"\berror=([1-5]\d\d)\b", text):
        return f"the service answered with HTTP status {status[1]}"
    if "connection" in text.lower():
        return "the connection failed, timed out or was turned down"
    return "the service did not take the message"
