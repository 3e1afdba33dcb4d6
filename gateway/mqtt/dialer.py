"""Gets a connection accepted, in the best MQTT version that the broker speaks."""

import asyncio
import os
import socket
import ssl
from dataclasses import replace

from gateway.mqtt.connection import Closed, Connection, HungUp, VersionRefused
from gateway.mqtt.listener import GuardedListener
from gateway.mqtt.settings import Endpoint, LinkSettings, checked_endpoint

_TIMEOUT_SECONDS = 5
_PROBE_AFTER_SECONDS = 0.25


class Dialer:
    def __init__(self, settings: LinkSettings, listener: GuardedListener) -> None:
        self.endpoint = checked_endpoint(settings)
        self._settings = settings
        self._listener = listener
        self._has_spoken_5 = False

    async def dial(self) -> Connection:
        """Raises Closed, with the cause in words."""
        if self._settings.protocol != "auto":
            return await self._connect(self._settings, self.endpoint, version5=self._settings.protocol == "5")
        try:
            connection = await self._connect_or_probe()
        except VersionRefused:
            pass
        except HungUp:
            # Some old brokers refuse this way, but so does a proxy whose broker is restarting.
            if self._has_spoken_5:
                raise
        else:
            self._has_spoken_5 = True
            return connection
        return await self._connect(self._settings, self.endpoint, version5=False)

    async def _connect_or_probe(self) -> Connection:
        # amqtt misreads a version 5 CONNECT with a will or a user name, and waits for ever for the rest of it.
        # A slow broker looks the same and must not lose version 5, so a bare CONNECT settles the question.
        try:
            async with asyncio.timeout(None) as patience:
                probe = asyncio.create_task(self._probe(patience))
                try:
                    return await self._connect(self._settings, self.endpoint, version5=True)
                finally:
                    probe.cancel()
        except TimeoutError:
            raise VersionRefused from None

    async def _probe(self, patience: asyncio.Timeout) -> None:
        await asyncio.sleep(_PROBE_AFTER_SECONDS)
        settings = replace(self._settings, client_id="", status_topic=None)
        try:
            connection = await self._connect(settings, replace(self.endpoint, username=None, password=None), True)
        except Closed as error:
            if isinstance(error, VersionRefused):
                patience.reschedule(0)
        else:
            connection.close(Closed("the probe is over"))

    async def _connect(self, settings: LinkSettings, endpoint: Endpoint, version5: bool) -> Connection:
        connection = Connection(settings, endpoint, version5, self._listener)
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await asyncio.get_running_loop().create_connection(
                    lambda: connection, endpoint.host, endpoint.port, ssl=endpoint.tls
                )
                await connection.accepted()
        except Closed:
            raise
        except OSError as error:
            why = Closed(_in_words(error))
            connection.close(why)
            raise why from error
        except asyncio.CancelledError:
            connection.close(Closed("the attempt was given up"))
            raise
        return connection


def _in_words(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the broker's certificate is not trusted ({error.verify_message}); check the CA file and the host name"
    if isinstance(error, ssl.SSLError | ConnectionResetError):
        return f"the TLS handshake failed ({error!r}); check the port and the client certificate"
    if isinstance(error, socket.gaierror):
        return f"the host name was not found ({error.strerror})"
    if isinstance(error, TimeoutError):
        return f"no answer within {_TIMEOUT_SECONDS} s"
    cause = os.strerror(error.errno) if error.errno else error
    return f"the broker cannot be reached ({cause}); check that it is running at this address"
