"""What a round leaves behind: what was asked for, what the devices saw, and what the gateway says happened."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    ABSOLUTE = "absolute"
    RELATIVE = "relative"
    REMINDER = "reminder"
    TEMPORARY = "temporary"


class Order(NamedTuple):
    """A task whose creation the gateway confirmed."""

    kind: Kind
    device: str
    first_due: int
    period: int | None  # in milliseconds, if it recurs


class Command(NamedTuple):
    """As its device received it."""

    device: str
    task_id: str
    run_id: str
    request_id: str
    parameters: dict[str, Any]
    stamped_at: int  # by the gateway
    carried_out: bool
    after_announced_end: bool  # it came down the wire behind the announcement that its run had ended


@dataclass
class Record:
    orders: dict[str, Order] = field(default_factory=dict)  # by task id
    commands: list[Command] = field(default_factory=list)
    reports: dict[tuple[str, str, Any], list[int]] = field(default_factory=dict)  # by device, property and value
    announced: dict[str, str] = field(default_factory=dict)  # each run's final status, as heard on MQTT
    tasks: list[dict[str, Any]] = field(default_factory=list)
    runs: list[dict[str, Any]] = field(default_factory=list)
    closed_at: int = 0  # what was due by then has had time to end
    incidents: list[str] = field(default_factory=list)  # crashes, hangs and server errors


def now() -> int:
    return time.time_ns() // 1_000_000


def instant(text: str) -> int:
    return round(datetime.fromisoformat(text).timestamp() * 1000)
