"""What goes into the grammar and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gateway.domain.directory import Directory, KnownDevice
from gateway.domain.plan import Plan
from gateway.domain.schedule import Schedule
from gateway.domain.time import Instant


@dataclass(frozen=True, slots=True)
class Context:
    now: Instant
    timezone: str  # for a time that names no zone
    selected: Sequence[KnownDevice]  # when there are any, a sentence can reach no others
    directory: Directory  # what a sentence may name when nothing is selected


@dataclass(frozen=True, slots=True)
class Understanding:
    schedule: Schedule | None  # None when the text has no timing
    timezone: str | None  # the IANA name of a zone that the text names
    instruction: str  # the text without its timing, so that it can be understood again alone
    plan: Plan | None  # None when the text is only timing
    devices: Sequence[KnownDevice]  # the scope: those selected or, with none, those that the text names
    local_time: bool = False  # the time is each device's own; `schedule` is as in the context's zone
    tags: Sequence[str] = ()  # by which the text chose its devices
    policies: Mapping[str, Any] | None = None  # fields of `gateway.domain.tasks.Policies` that the text states
