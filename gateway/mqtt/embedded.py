"""A broker inside the gateway's own process, for a home that has none."""

import errno
import ipaddress
import os
from typing import TYPE_CHECKING

import structlog

from gateway.domain.errors import Refused, quoted
from gateway.mqtt.settings import broker_url

if TYPE_CHECKING:
    from gateway.mqtt.amqtt_server import Server

log = structlog.get_logger()


class EmbeddedBroker:
    def __init__(
        self, host: str = "127.0.0.1", port: int = 1883, username: str | None = None, password: str | None = None
    ) -> None:
        if bool(username) != bool(password):
            raise Refused("The embedded broker has only one of a user name and a password. Give both, or neither.")
        if not 0 <= port <= 65535:
            raise Refused(f"The embedded broker's port {port} is out of range. Use 1 to 65535, or 0 for any free one.")
        if not username and not _is_loopback(host):
            raise Refused(
                f"On {quoted(host)} the embedded broker would let anyone on the network command your devices. "
                "Give it a user name and a password, or keep it on 127.0.0.1."
            )
        self.port = port
        self._host = host
        self._login = (username, password) if username and password else None
        self._server: Server | None = None

    @property
    def url(self) -> str:
        """Where a client on this machine connects. It holds no credentials."""
        host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(self._host, self._host)
        return broker_url(host, self.port)

    async def start(self) -> None:
        # amqtt is slow to import, and of no use to a gateway with a broker of its own.
        from gateway.mqtt.amqtt_server import Server

        server = Server(self._login)
        try:
            self.port = await server.listen(self._host, self.port)
        except OSError as error:
            raise Refused(self._cannot_listen(error)) from None
        self._server = server
        log.info("broker.embedded_started", broker=self.url)

    async def stop(self) -> None:
        server, self._server = self._server, None
        if server is not None:
            await server.close()

    def _cannot_listen(self, error: OSError) -> str:
        if error.errno == errno.EADDRINUSE:
            return (
                f"The embedded broker cannot start: port {self.port} is in use. "
                f"If a broker runs there, use it with --broker {self.url}; otherwise choose another port."
            )
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
        return (
            f"The embedded broker cannot listen on {quoted(self._host)}, port {self.port}: {cause}. "
            "Choose an address of this machine and a free port above 1023."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
