"""Where the broker is and how to be let in."""

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NoReturn
from urllib.parse import unquote, urlsplit

from gateway.domain.errors import Refused, quoted
from gateway.mqtt.packets import topic_field

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class LinkSettings:
    url: str = field(repr=False)  # may hold a password
    client_id: str
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    protocol: Literal["auto", "5", "3.1.1"] = "auto"
    keepalive_seconds: int = 15
    status_topic: str | None = None
    max_payload_bytes: int = 16 * 2**20


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    tls: ssl.SSLContext | None
    username: str | None
    password: str | None = field(repr=False)

    @property
    def address(self) -> str:
        return broker_url(self.host, self.port, secure=self.tls is not None)


def broker_url(host: str, port: int, *, secure: bool = False) -> str:
    shown = f"[{host}]" if ":" in host else host
    return f"{'mqtts' if secure else 'mqtt'}://{shown}:{port}"


def checked_endpoint(settings: LinkSettings) -> Endpoint:
    """Refuse now whatever would fail at every attempt to connect."""
    try:
        url = urlsplit(settings.url.strip())
        host, port = url.hostname or "", url.port
        host.encode("idna")
    except ValueError:
        raise _bad_url(settings.url) from None
    if url.scheme not in DEFAULT_PORTS or not host or port == 0 or url.path.strip("/") or url.query or url.fragment:
        raise _bad_url(settings.url)
    username = settings.username or unquote(url.username or "") or None
    password = settings.password or unquote(url.password or "") or None
    if password and not username:
        raise Refused("The broker password comes without a user name. Give both.")
    for name, text in (("client id", settings.client_id), ("user name", username), ("password", password)):
        if not _fits_a_packet(text or ""):
            raise Refused(f"The broker {name} must be valid UTF-8 of at most 65,535 bytes.")
    if not 1 <= settings.keepalive_seconds <= 65535:
        raise Refused(f"A keepalive of {settings.keepalive_seconds} s is out of range. Use 1 to 65535.")
    if settings.status_topic is not None:
        try:
            topic_field(settings.status_topic)
        except ValueError as error:
            raise Refused(f"The status topic cannot be used. {error}") from None
    if url.scheme == "mqtt" and (settings.ca_file or settings.cert_file or settings.key_file):
        raise Refused("TLS files are set, but an mqtt:// address is not encrypted. Use mqtts://, or remove the files.")
    tls = _tls_context(settings) if url.scheme == "mqtts" else None
    return Endpoint(host, port or DEFAULT_PORTS[url.scheme], tls, username, password)


def _fits_a_packet(text: str) -> bool:
    try:
        return len(text.encode()) <= 65535
    except UnicodeEncodeError:
        return False


def _bad_url(url: str) -> Refused:
    # In a malformed URL a secret can be anywhere, so only one with no place for a secret is shown.
    shown = f" {quoted(url)}" if re.fullmatch(r"(\w+://)?[\w.-]*(:\d*)?/?", url) else ""
    return Refused(
        f"The broker address{shown} is not valid. Write mqtt://HOST:PORT or mqtts://HOST:PORT, with a port from 1 to "
        "65535, and percent-encode any special characters in a user name or password."
    )


def _tls_context(settings: LinkSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise Refused(
            f"The CA file {quoted(settings.ca_file, 300)} cannot be used: {error.strerror}. Give a PEM certificate."
        ) from None
    if settings.cert_file is None:
        if settings.key_file is not None:
            raise Refused("The TLS key file comes without a certificate file. Give both.")
        return context
    key_file = quoted(settings.key_file or settings.cert_file, 300)

    def refuse_encrypted_key() -> NoReturn:
        # OpenSSL would otherwise stop and ask on the terminal.
        raise Refused(f"The key in {key_file} is encrypted. Give a copy without a passphrase.")

    try:
        context.load_cert_chain(settings.cert_file, settings.key_file, refuse_encrypted_key)
    except OSError as error:
        raise Refused(
            f"The certificate {quoted(settings.cert_file, 300)} with the key in {key_file} cannot be used: "
            f"{error.strerror}. Give a matching pair in PEM format."
        ) from None
    return context
