"""The HTTP client of the commands.

    api = connect()
    task = api.post("/tasks", {"text": sentence})
    api.get("/devices/{}", name)                       # each {} is filled with one quoted path segment
    api.items("/runs", status="failed", limit=20)      # follows `next_cursor`; a query value of None is left out

Paths are below /api/v1. A problem document is raised as `ApiError`, and an unreachable gateway as `Unavailable`;
left uncaught, either is printed as an error. `api.url` and `api.token` serve other clients, and `api.open` streams.
"""

import json
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from ipaddress import ip_address
from itertools import islice
from pathlib import Path
from typing import Any
from urllib import request as http
from urllib.parse import quote, urlencode, urlsplit

from gateway.cli import location
from gateway.domain.errors import GatewayError, Refused, Unavailable

Document = dict[str, Any]

_PAGE = 1000


class ApiError(GatewayError):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class Client:
    def __init__(self, url: str, token: str | None, ca_file: str | None = None, timeout: float = 120) -> None:
        self.url, self.token, self.timeout = _checked(url), token, timeout
        if token and not (token.isascii() and token.isprintable()):
            raise Refused("The token holds a character that no token has; copy it again into GATEWAY_TOKEN.")
        # No handler follows redirects, so the token goes to this address only.
        self._opener = http.OpenerDirector()
        self._opener.add_handler(http.HTTPHandler())
        if urlsplit(self.url).scheme == "https":
            self._opener.add_handler(http.HTTPSHandler(context=_trusting(ca_file)))
        if not is_loopback(self.url):
            self._opener.add_handler(http.ProxyHandler())

    def get(self, path: str, *segments: str, **query: Any) -> Any:
        return self.call("GET", path, *segments, **query)

    def post(self, path: str, body: Any = None, *segments: str) -> Any:
        return self.call("POST", path, *segments, body=body)

    def put(self, path: str, body: Any, *segments: str) -> Any:
        return self.call("PUT", path, *segments, body=body)

    def patch(self, path: str, body: Any, *segments: str) -> Any:
        return self.call("PATCH", path, *segments, body=body)

    def delete(self, path: str, *segments: str, **query: Any) -> None:
        self.call("DELETE", path, *segments, **query)

    def items(self, path: str, *segments: str, limit: int | None = None, **query: Any) -> list[Document]:
        """Every item of a list, or the first `limit`."""
        return list(islice(self.walk(path, *segments, page_size=min(limit or _PAGE, _PAGE), **query), limit))

    def walk(self, path: str, *segments: str, page_size: int = _PAGE, **query: Any) -> Iterator[Document]:
        cursor = None
        while True:
            page = self.get(path, *segments, limit=page_size, cursor=cursor, **query)
            yield from page["items"]
            if not (cursor := page["next_cursor"]):
                return

    def call(self, method: str, path: str, *segments: str, body: Any = None, **query: Any) -> Any:
        with self.open(method, path, *segments, body=body, **query) as answer:
            content = answer.read()
        try:
            return json.loads(content) if content else None
        except ValueError:
            raise Unavailable(f"What answers at {self.url} is not a gateway; check GATEWAY_URL.") from None

    @contextmanager
    def open(self, method: str, path: str, *segments: str, body: Any = None, **query: Any) -> Iterator[HTTPResponse]:
        """A successful answer, still to be read."""
        if "" in segments:
            raise Refused("An id or name is empty; give one.")
        target = f"{self.url}/api/v1" + path.format(*(quote(part, safe="", errors="replace") for part in segments))
        if query := given(**query):
            target += "?" + urlencode(query, doseq=True, errors="replace")
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {self.token}"} if self.token else {}
        )
        request = http.Request(target, _encoded(body), headers, method=method)
        try:
            with self._opener.open(request, timeout=self.timeout) as answer:
                if answer.status >= 300:
                    raise ApiError(answer.status, self._detail(answer))
                yield answer
        except (OSError, HTTPException) as problem:
            raise self._unreachable(method, getattr(problem, "reason", problem)) from None

    def _detail(self, answer: HTTPResponse) -> str:
        try:
            return str(json.loads(answer.read())["detail"])
        except (ValueError, LookupError, TypeError):
            return f"{self.url} answered {answer.status} {answer.reason}, and not as a gateway; check GATEWAY_URL."

    def _unreachable(self, method: str, cause: object) -> Unavailable:
        if isinstance(cause, ConnectionRefusedError):
            return Unavailable(f"No gateway answers at {self.url}. Start it with `gateway serve`, or set GATEWAY_URL.")
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Unavailable(
                f"The certificate of {self.url} is not trusted: {cause.verify_message.rstrip('.')}. Set GATEWAY_URL "
                "to a name on the certificate, and GATEWAY_CA_FILE to the certificate of whoever signed it."
            )
        doubt = "" if method == "GET" else " The request may have been carried out; look before you repeat it."
        return Unavailable(f"No answer from {self.url}: {cause}.{doubt}")


def _encoded(body: Any) -> bytes | None:
    return body if body is None or isinstance(body, bytes) else json.dumps(body).encode()


def given(**fields: Any) -> Document:
    """A request's body, without the options that were left out."""
    return {name: value for name, value in fields.items() if value is not None}


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        plain = url.isascii() and not {"@", " "} & set(url.strip()) and (parts.hostname or "").encode("idna")
        if plain and parts.scheme in ("http", "https") and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/api/v1')}"
    except ValueError:
        pass
    # The value is not repeated, in case it holds a password.
    raise Refused("The gateway's address is not valid; write GATEWAY_URL like http://127.0.0.1:8780.")


def _trusting(ca_file: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as problem:
        raise Refused(f"Cannot use the certificates in {ca_file}: {problem}. Give a PEM file.") from None
    return context


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _line_in(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except FileNotFoundError:
        return None
    except OSError as problem:
        raise Refused(
            f"Cannot read {path}: {problem.strerror}. Run as the gateway's user, or set GATEWAY_URL and GATEWAY_TOKEN."
        ) from None


def connect() -> Client:
    """The gateway at GATEWAY_URL, or the one that last ran in the data folder. --data-dir beats the variable."""
    url, token = os.environ.get("GATEWAY_URL"), location.setting("token")
    ca_file = location.setting("tls_cert_file")
    if url and "data_dir" in location.flags and (own := _line_in(location.data_dir() / "url")) != _checked(url):
        # The variables describe another gateway, whose token must not go to this one.
        url, token = own, None
    if not url and not (url := _line_in(location.data_dir() / "url")):
        raise Unavailable(
            f"No gateway has run in {location.data_dir()}. Start one with `gateway serve` or `gateway demo`, "
            "or say where yours is with --data-dir or GATEWAY_URL."
        )
    # The generated token is this machine's secret, and is not offered to any other.
    if not token and (is_loopback(_checked(url)) or url == _line_in(location.data_dir() / "url")):
        token = _line_in(location.data_dir() / "token")
    return Client(url, token and token.strip(), os.environ.get("GATEWAY_CA_FILE") or ca_file)
