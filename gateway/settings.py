"""Configuration. Flags beat GATEWAY_* variables, which beat the TOML file."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from gateway.domain.errors import Refused, quoted, suggestion
from gateway.domain.time import zone_name

_SECRET_WORDS = ("password", "token", "key", "broker", "database", "models", "mcp_", "channels")
_TOML_HINTS = {
    "\xa0": "That line has a no-break space; type an ordinary one.",
    "[\u2018\u2019\u201c\u201d\u201e]": "That line has curly quotation marks; type straight ones.",
    "^```": "Remove the code fence.",
    r'"[^"]*\\': "Put a path with backslashes in single quotes.",
    r"=\s*[^\s\"'\[{]": "Put text in quotes, and write true and false in lower case.",
}


def host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit("//" + address)
        if parts.hostname and parts.port is not None and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError(f"{quoted(address)} is not HOST:PORT; write, for example, 127.0.0.1:8780")


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or "@" in parts.netloc:
        raise ValueError("write it like http://127.0.0.1:11434/v1, with no login in it")
    return url


def _credential(secret: SecretStr) -> SecretStr:
    value = secret.get_secret_value().strip()
    if not (value and value.isascii() and value.isprintable()):
        raise ValueError("it is empty or holds a character that no key has; copy it again, or leave it out")
    return SecretStr(value)


def _entry_name(name: str) -> str:
    # Lower case, since that is how a GATEWAY_* variable spells it.
    if not re.fullmatch(r"(?=.{1,32}$)[a-z0-9]+([_-][a-z0-9]+)*", name):
        raise ValueError("name it with up to 32 lower-case letters and digits, joined by single `_` or `-`")
    return name


WebAddress = Annotated[str, AfterValidator(_web_address)]
Credential = Annotated[SecretStr, AfterValidator(_credential)]
EntryName = Annotated[str, AfterValidator(_entry_name)]


class ModelSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    provider: Literal["openai", "anthropic", "gemini"] = "openai"
    model: str = Field(min_length=1)
    base_url: WebAddress | None = Field(None, repr=False)
    api_key: Credential | None = None
    timeout_seconds: float = Field(100, ge=1, le=3600)
    max_output_tokens: int = Field(4096, ge=16, le=1_000_000)
    temperature: float | None = Field(None, ge=0, le=2)

    @model_validator(mode="after")
    def _address_or_key(self) -> Self:
        if not (self.base_url or self.api_key):
            raise ValueError("give base_url for a server of your own, or api_key for the provider's service")
        return self


class McpServerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    command: tuple[str, ...] = Field((), repr=False)
    env: dict[str, SecretStr] = Field(default_factory=dict)
    url: WebAddress | None = Field(None, repr=False)
    token: Credential | None = None
    timeout_seconds: float = Field(60, ge=1, le=3600)

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if bool(self.command) == bool(self.url) or (self.env and self.url) or (self.token and self.command):
            raise ValueError("give either command (with env) or url (with token)")
        return self


class Settings(BaseSettings):
    """config/gateway.example.toml explains each setting."""

    model_config = SettingsConfigDict(env_prefix="GATEWAY_", env_nested_delimiter="__", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("device-gateway", appauthor=False))
    database: str | None = Field(None, repr=False)
    timezone: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    listen: str = "127.0.0.1:8780"
    token: SecretStr | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None

    broker: str | None = Field(None, repr=False)
    broker_username: str | None = None
    broker_password: SecretStr | None = None
    broker_ca_file: Path | None = None
    broker_cert_file: Path | None = None
    broker_key_file: Path | None = None
    broker_protocol: Literal["auto", "5", "3.1.1"] = "auto"
    broker_keepalive_seconds: int = Field(15, ge=1, le=3600)
    embedded_broker_listen: str = "127.0.0.1:1883"
    announce_runs: bool = True
    device_chat: bool = False

    timeout_seconds: float = Field(300, ge=1, le=86_400)
    stale_after_seconds: float = Field(3600, ge=1, le=1e9)
    max_awaiting_replies: int = Field(500, ge=1, le=60_000)
    mesh_gap_seconds: float = Field(0.25, ge=0, le=60)
    shutdown_grace_seconds: float = Field(10, ge=0, le=3600)

    max_devices: int = Field(100_000, ge=1)
    history_runs: int = Field(1_000_000, ge=100)
    history_runs_per_task: int = Field(1000, ge=1)

    latitude: float | None = Field(None, ge=-89, le=89)
    longitude: float | None = Field(None, ge=-180, le=180)
    country: str | None = None
    region: str | None = None
    watch_roots: tuple[Path, ...] = ()
    results_dir: Path | None = None
    backups_kept: int = Field(7, ge=1, le=10_000)
    channels: dict[EntryName, SecretStr] = Field(default_factory=dict)

    models: dict[EntryName, ModelSettings] = Field(default_factory=dict)
    mcp_servers: dict[EntryName, McpServerSettings] = Field(default_factory=dict)
    max_model_runs: int = Field(4, ge=1, le=256)
    model_schedules_per_conversation: int = Field(32, ge=1)
    model_min_interval_seconds: int = Field(300, ge=60)

    adapters: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @field_validator("listen", "embedded_broker_listen")
    @classmethod
    def _address(cls, address: str) -> str:
        host_and_port(address)
        return address

    @field_validator("timezone")
    @classmethod
    def _zone(cls, name: str | None) -> str | None:
        return name and zone_name(name)

    @field_validator("data_dir", "results_dir")
    @classmethod
    def _folder(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().absolute()

    @field_validator("watch_roots")
    @classmethod
    def _folders(cls, folders: tuple[Path, ...]) -> tuple[Path, ...]:
        return tuple(folder.expanduser().absolute() for folder in folders)

    @field_validator("country")
    @classmethod
    def _country(cls, code: str | None) -> str | None:
        if code is not None and not re.fullmatch("[A-Za-z]{2,3}", code.strip()):
            raise ValueError("write its ISO 3166 code, such as DE, or leave it out")
        return code and code.strip().upper()

    @field_validator("channels")
    @classmethod
    def _channels(cls, channels: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name in channels.keys() & cls.model_fields.keys():
            if "://" not in channels[name].get_secret_value():
                raise ValueError(f"{name} is a setting of its own; move it above the first [heading]")
        return channels

    @model_validator(mode="after")
    def _whole_place(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("only one of latitude and longitude is set; set both")
        return self

    @model_validator(mode="after")
    def _certificate_with_key(self) -> Self:
        if self.tls_key_file and not self.tls_cert_file:
            raise ValueError("tls_key_file is set without tls_cert_file; set both for HTTPS")
        return self

    @property
    def database_url(self) -> str:
        return self.database or f"sqlite:///{self.data_dir / 'gateway.db'}"


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """A flag of None was not given."""
    values = _read(config) if config else {}
    for name in values.keys() - Settings.model_fields.keys():
        raise Refused(f"{config} has the unknown setting {quoted(name)}.{suggestion(name, Settings.model_fields)}")
    try:
        values = _merged(values, EnvSettingsSource(Settings)())
        return Settings(**values | {name: value for name, value in flags.items() if value is not None})
    except SettingsError as problem:
        raise Refused(f"A GATEWAY_* variable is not valid: {problem}; a table is written as JSON.") from None
    except ValidationError as problem:
        raise Refused(" ".join(map(_complaint, problem.errors()))) from None


def _complaint(error: Any) -> str:
    # An address where a name belongs may hold a secret.
    name = ".".join("…" if "/" in str(part) else str(part) for part in error["loc"] if part != "[key]")
    secret = any(word in name for word in _SECRET_WORDS)
    shown = "" if secret or isinstance(error["input"], dict | list) else f" {quoted(error['input'])}"
    return f"The setting {name}{shown} is not valid: {error['msg'].removeprefix('Value error, ')}."


def _merged(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    tables = [
        name for name in lower.keys() & upper.keys() if isinstance(lower[name], dict) and isinstance(upper[name], dict)
    ]
    return lower | upper | {name: _merged(lower[name], upper[name]) for name in tables}


def _read(config: Path) -> dict[str, Any]:
    try:
        text = config.read_text(encoding="utf-8-sig")
        values = tomllib.loads(text)
    except OSError as problem:
        raise Refused(f"Cannot read the configuration {config}: {problem.strerror}. Check the path.") from None
    except ValueError as problem:
        hint = _toml_hint(text, problem) if isinstance(problem, tomllib.TOMLDecodeError) else ""
        raise Refused(f"The configuration {config} is not valid TOML in UTF-8: {problem}.{hint}") from None
    return values | {
        name: _beside(config, value) for name, value in values.items() if name.endswith(("_dir", "_file", "_roots"))
    }


def _toml_hint(text: str, problem: Exception) -> str:
    """The line itself is not shown, since it may hold a secret."""
    number = re.search(r"at line (\d+)", str(problem))
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    return next((f" {hint}" for pattern, hint in _TOML_HINTS.items() if re.search(pattern, line)), "")


def _beside(config: Path, value: Any) -> Any:
    """A path in the file means the same wherever the gateway is started from."""
    if isinstance(value, list):
        return [_beside(config, item) for item in value]
    return config.parent / Path(value).expanduser() if isinstance(value, str) else value
