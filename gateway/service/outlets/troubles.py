"""Which runs are news: a task's first failure, a device's first failure in it, repeated skips, and their end."""

from typing import NamedTuple

from gateway.domain.errors import listed
from gateway.domain.runs import GOOD, Run, RunStatus, Trigger
from gateway.service.outlets.bulletin import Kind

REPEATED_SKIPS = 3

_UNWANTED_SKIPS = ("overlap", "too_late", "overtaken")  # the others are what someone asked for

Told = tuple[Kind, str] | None


class Trouble(NamedTuple):
    """What has been told of a task, and has not ended."""

    failing: bool = False
    devices: tuple[str, ...] = ()
    skipping: bool = False
    skips: int = 0  # since its last run, counted as far as REPEATED_SKIPS
    paused_version: int | None = None  # of the task, when its pause was last looked into

    @property
    def is_open(self) -> bool:
        return self.failing or self.skipping or bool(self.devices)


NO_TROUBLE = Trouble()


def after(was: Trouble, run: Run) -> tuple[Trouble, Told]:
    if run.status == RunStatus.SKIPPED:
        return _after_skip(was, run)
    bad = {a["device"]: a.get("cause", a["outcome"]) for a in run.actions if a["outcome"] not in GOOD}
    failed, untried = run.status == RunStatus.FAILED, _untried(was, run)
    now = was._replace(
        failing=failed or (was.failing and (bool(untried) or (run.is_follow_up and not was.devices))),
        devices=tuple(sorted({*untried, *bad})),
        # A slow run ends after the skips that it caused, so only a run that caused none ends them.
        skipping=was.skipping and was.skips > 0,
        skips=0,
    )
    if failed and not was.failing:
        return now, (Kind.FAILED, f"{run.error}" + (f" (all: {listed(bad)})" if len(bad) > 1 else ""))
    if new := sorted(bad.keys() - set(was.devices)):
        return now, (
            Kind.DEVICES,
            listed(f"{device} ({bad[device]})".replace("not_sent", "not sent") for device in new),
        )
    return now, (Kind.RECOVERED, run.result or "It succeeded.") if was.is_open and not now.is_open else None


def _after_skip(was: Trouble, run: Run) -> tuple[Trouble, Told]:
    if run.reason not in _UNWANTED_SKIPS:
        return was, None
    now = was._replace(skips=min(was.skips + 1, REPEATED_SKIPS))
    if now.skips < REPEATED_SKIPS or was.skipping:
        return now, None
    return now._replace(skipping=True), (Kind.SKIPPING, f"{REPEATED_SKIPS} runs in a row were skipped. {run.result}")


def _untried(was: Trouble, run: Run) -> set[str]:
    """A run for only some devices proves nothing about the others."""
    cause = (run.cause or {}).get("device")
    if cause is None and run.trigger not in (Trigger.FOLLOW_UP, Trigger.RETRY, Trigger.SYNC):
        return set()
    return set(was.devices) - {cause, *(action["device"] for action in run.actions)}
