"""Tokens, and what their holders may do."""

import os
import secrets
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from typing import NotRequired, Self

from pydantic import BaseModel, Field, model_validator
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.errors import Forbidden, NotFound, Refused, Unauthenticated, quoted, suggestion
from gateway.domain.tasks import require_open
from gateway.domain.time import Instant, iso
from gateway.service.fields import Name, Page, PageQuery, Request, Timestamp, page_by_id
from gateway.service.parts import Parts
from gateway.store import documents, tasks

TOKEN_FILE = "token"

_DOCUMENT = "token"


class TokenKind(StrEnum):
    ADMIN = "admin"
    READ_ONLY = "read_only"
    AGENT = "agent"
    TASK = "task"  # runs one task and reads its runs
    CALENDAR = "calendar"  # reads the agenda's feed


class Need(StrEnum):
    NOTHING = "nothing"
    READ = "read"
    WRITE = "write"  # tasks and runs
    ADMIN = "admin"  # anything that could widen what an agent may do
    FIRE = "fire"  # run a task now
    RUNS = "runs"  # read one task's runs
    CALENDAR = "calendar"


_READS = {Need.NOTHING, Need.READ, Need.RUNS, Need.CALENDAR}
_MEETS = {
    TokenKind.ADMIN: set(Need),
    TokenKind.AGENT: set(Need) - {Need.ADMIN},
    TokenKind.READ_ONLY: _READS,
    TokenKind.TASK: {Need.NOTHING, Need.FIRE, Need.RUNS},
    TokenKind.CALENDAR: {Need.NOTHING, Need.CALENDAR},
}
_LIMITS = {
    TokenKind.READ_ONLY: "This token is read-only; use an admin or agent token to change anything.",
    TokenKind.TASK: "This token can only run its own task and read that task's runs; use another for anything else.",
    TokenKind.CALENDAR: "This token can only read the calendar feed; use another for anything else.",
}


@dataclass(frozen=True, slots=True)
class Caller:
    kind: TokenKind
    agent: str | None = None  # the only agent whose devices and tasks exist for this caller
    task: str | None = None  # the only task that a token of that kind reaches

    def may(self, need: Need) -> bool:
        return need in _MEETS[self.kind]

    def require(self, need: Need) -> None:
        if need is Need.ADMIN and self.kind is not TokenKind.ADMIN:
            raise Forbidden(f"This needs an admin token, and this one is of the kind {self.kind}.")
        if not self.may(need):
            raise Forbidden(_LIMITS[self.kind])

    def require_task(self, task_id: str) -> None:
        if self.task is not None and ids.task_number(task_id) != ids.task_number(self.task):
            raise Forbidden(_LIMITS[TokenKind.TASK])


ADMIN = Caller(TokenKind.ADMIN)


class NewToken(Request):
    name: Name
    kind: TokenKind
    agent: Name | None = Field(None, description="For the kind `agent`; it may also narrow a `calendar` token.")
    task: Name | None = Field(None, description="For the kind `task`.")

    @model_validator(mode="after")
    def _agent_with_its_kind(self) -> Self:
        if self.kind is not TokenKind.CALENDAR and (self.kind is TokenKind.AGENT) != (self.agent is not None):
            raise ValueError("`agent` goes with the kind `agent`, and otherwise only with `calendar`")
        if (self.kind is TokenKind.TASK) != (self.task is not None):
            raise ValueError("`task` goes with the kind `task`, and only with it")
        return self


class TokenView(TypedDict):
    id: str
    name: str
    kind: TokenKind
    agent: str | None
    task: str | None
    created_at: Timestamp
    token: NotRequired[str]  # shown once, at creation


class _Stored(BaseModel):
    id: str
    name: str
    kind: TokenKind
    agent: str | None
    task: str | None = None
    created_at: Instant

    def view(self) -> TokenView:
        return {
            "id": self.id,
            "name": self.name,
            "kind": self.kind,
            "agent": self.agent,
            "task": self.task,
            "created_at": iso(self.created_at),
        }


def _digest(token: str) -> str:
    # Our tokens are long and random, so a slow hash would add nothing.
    return sha256(token.encode(errors="replace")).hexdigest()


def _new_token() -> str:
    return "gw_" + secrets.token_urlsafe(32)


def _generated_token(folder: Path) -> str:
    path = folder / TOKEN_FILE
    if not path.exists() or not path.read_text().strip():
        path.unlink(missing_ok=True)
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(_new_token() + "\n")
            file.flush()
            os.fsync(file.fileno())
    return path.read_text().strip()


class Access:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._admin = ""
        self._tokens: dict[str, _Stored] = {}  # by digest

    async def load(self) -> None:
        settings = self._parts.settings
        given = settings.token.get_secret_value().strip() if settings.token else ""
        self._admin = _digest(given or _generated_token(settings.data_dir))
        stored = await self._parts.database.read(documents.load, _DOCUMENT)
        self._tokens = {digest: _Stored.model_validate_json(body) for digest, body in stored.items()}

    def authenticate(self, token: str | None) -> Caller:
        if not token:
            raise Unauthenticated(
                "A token is needed: send `Authorization: Bearer TOKEN`. "
                "The admin token is GATEWAY_TOKEN, or the file `token` in the data folder."
            )
        digest = _digest(token)
        if secrets.compare_digest(digest, self._admin):
            return ADMIN
        if stored := self._tokens.get(digest):
            return Caller(stored.kind, stored.agent, stored.task)
        raise Unauthenticated("The token is wrong or has been revoked; ask an admin for a new one.")

    def authenticate_link(self, token: str) -> Caller:
        """An address ends up in other people's logs, so only a token that is good for nothing else may be in one."""
        if (caller := self.authenticate(token)).kind is not TokenKind.CALENDAR:
            raise Forbidden("Only a token of the kind `calendar` may be part of an address; create one for the feed.")
        return caller

    async def create(self, request: NewToken) -> TokenView:
        agents = self._parts.agents
        if request.agent is not None and request.agent not in agents:
            raise Refused(
                f"There is no agent {quoted(request.agent)}; create it first.{suggestion(request.agent, agents)}"
            )
        if request.task is not None:
            require_open(await self._parts.database.read(tasks.get, ids.task_number(request.task)), "given a token")
        token = _new_token()
        stored = _Stored(id=f"token-{secrets.token_hex(4)}", created_at=self._parts.clock.now(), **request.model_dump())
        await self._parts.database.write(documents.save, _DOCUMENT, {_digest(token): stored.model_dump_json()})
        self._tokens[_digest(token)] = stored
        return {**stored.view(), "token": token}

    def list(self, query: PageQuery) -> Page[TokenView]:
        return page_by_id([(stored.id, stored.view()) for stored in self._tokens.values()], query)

    async def revoke(self, token_id: str) -> None:
        if not await self._remove({digest for digest, stored in self._tokens.items() if stored.id == token_id}):
            # The value is not repeated, in case it is the secret itself.
            raise NotFound("There is no token with that id; ids look like token-1a2b3c4d, and are in the token list.")

    async def revoke_for_agent(self, agent: str) -> None:
        await self._remove({digest for digest, stored in self._tokens.items() if stored.agent == agent})

    async def _remove(self, digests: set[str]) -> bool:
        await self._parts.database.write(documents.remove, _DOCUMENT, digests)
        self._tokens = {digest: stored for digest, stored in self._tokens.items() if digest not in digests}
        return bool(digests)
