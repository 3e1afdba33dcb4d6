"""Who is signed in. A session stands for a token, which is checked again at every request."""

import secrets
from hashlib import sha256, shake_256

from pydantic import BaseModel
from sqlalchemy import Connection

from gateway.domain.errors import Forbidden, Unauthenticated
from gateway.domain.time import Instant
from gateway.service.access import Access, Caller, TokenKind
from gateway.service.parts import Parts
from gateway.store import documents

SESSION_SECONDS = 30 * 86_400
MAX_SESSIONS_PER_OWNER = 100

_DOCUMENT = "console_session"
_MAY_SIGN_IN = (TokenKind.ADMIN, TokenKind.READ_ONLY, TokenKind.AGENT)


class _Stored(BaseModel):
    owner: str
    masked_token: str
    expires_at: Instant


def _derived(purpose: str, secret: str) -> str:
    return sha256(f"{purpose} {secret}".encode(errors="replace")).hexdigest()


def _masked(data: bytes, secret: str) -> bytes:
    """Its own inverse. The database holds one half and the cookie the other, so neither gives the token away."""
    pad = shake_256(f"pad {secret}".encode()).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, pad, strict=True))


def form_key(secret: str) -> str:
    """What a change must carry besides the cookie. Another site can send the cookie, but cannot read this."""
    return _derived("form", secret)


class Sessions:
    def __init__(self, parts: Parts, access: Access) -> None:
        self._parts = parts
        self._access = access
        self._stored: dict[str, _Stored] = {}

    async def load(self) -> None:
        found = await self._parts.database.read(documents.load, _DOCUMENT)
        self._stored = {key: _Stored.model_validate_json(body) for key, body in found.items()}

    async def open(self, token: str) -> str:
        """The secret for the cookie."""
        if not token:
            raise Unauthenticated("Paste a token, or run `gateway open` for a link that signs you in.")
        caller, now = self._access.authenticate(token), self._parts.clock.now()
        if caller.kind not in _MAY_SIGN_IN:
            raise Forbidden(f"A token of the kind {caller.kind} cannot sign in; use an admin, agent or read-only one.")
        secret, owner = secrets.token_urlsafe(32), f"{caller.kind} {caller.agent}"
        key, masked = _derived("id", secret), _masked(token.encode(errors="replace"), secret).hex()
        new = _Stored(owner=owner, masked_token=masked, expires_at=now + SESSION_SECONDS * 1000)
        owned = sorted((one.expires_at, name) for name, one in self._stored.items() if one.owner == owner)
        gone = {name for _, name in owned[: 1 - MAX_SESSIONS_PER_OWNER]}
        gone |= {name for name, one in self._stored.items() if one.expires_at <= now}

        def write(connection: Connection) -> None:
            documents.remove(connection, _DOCUMENT, gone)
            documents.save(connection, _DOCUMENT, {key: new.model_dump_json()})

        await self._parts.database.write(write)
        self._stored = {name: one for name, one in self._stored.items() if name not in gone} | {key: new}
        return secret

    def caller(self, secret: str) -> Caller:
        stored = self._stored.get(_derived("id", secret))
        if stored is None or stored.expires_at <= self._parts.clock.now():
            raise Unauthenticated("You are signed out; sign in again.")
        return self._access.authenticate(_masked(bytes.fromhex(stored.masked_token), secret).decode())

    async def close(self, secret: str) -> None:
        key = _derived("id", secret)
        await self._parts.database.write(documents.remove, _DOCUMENT, [key])
        self._stored.pop(key, None)
