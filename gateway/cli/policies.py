"""The options that set a task's policies."""

import re
from functools import partial
from typing import Annotated, Any, Literal

import typer

from gateway.cli.client import given
from gateway.domain.errors import Refused, quoted


def panel_option(panel: str, flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


_option = partial(panel_option, "Policies")


Timeout = Annotated[float | None, _option("--timeout", "How long a run waits for a device.", "SECONDS")]
MaxLate = Annotated[float | None, _option("--max-late", "Skip a run that is later than this.", "SECONDS")]
Overlap = Annotated[
    Literal["skip", "parallel"] | None,
    _option("--overlap", "skip or parallel, if the last run is still at work.", "HOW"),
]
RequireConfirmed = Annotated[
    bool | None, _option("--confirmed/--no-confirmed", "Succeed only when the device reports the new state.")
]
FailureShare = Annotated[
    float | None, _option("--allow-failures", "The share of devices that may fail: 0.05.", "SHARE")
]
Managed = Annotated[bool | None, _option("--managed/--no-managed", "Every command waits for approval.")]
OnFailure = Annotated[
    Literal["continue", "retry", "pause"] | None,
    _option("--on-failure", "continue, retry or pause, after a run fails.", "HOW"),
]
Retries = Annotated[int | None, _option("--retries", "Try a failed run again up to this often.", "N")]
RetryAfter = Annotated[float | None, _option("--retry-after", "Before the first retry; it then doubles.", "SECONDS")]
Hold = Annotated[
    str | None,
    _option("--hold", "Leave a change by hand alone: next-change, a time such as 22:00, seconds, or off.", "UNTIL"),
]


def recovery_fields(
    on_failure: str | None, retries: int | None, retry_after: float | None, hold: str | None
) -> dict[str, Any]:
    """Only those that were given. `--hold off` is a null."""
    if retries is not None or retry_after is not None:
        if on_failure not in (None, "retry"):
            raise Refused(
                f"--retries and --retry-after do not go with --on-failure {on_failure}; drop one or the other."
            )
        on_failure = "retry"
    fields = given(on_failure=on_failure, retries=retries, retry_after_seconds=retry_after)
    return fields if hold is None else fields | {"hold": _hold(hold)}


def _hold(text: str) -> str | int | None:
    if re.fullmatch("[0-9]{1,9}", text):
        return int(text)
    if re.fullmatch("[0-9]{1,2}:[0-9]{2}", text):
        return text.zfill(5)
    if text not in ("off", "next-change", "next_change"):
        raise Refused(f"--hold cannot be {quoted(text)}; give next-change, a time such as 22:00, seconds, or off.")
    return None if text == "off" else "next_change"


def policy_fields(
    timeout: float | None,
    max_late: float | None,
    overlap: str | None,
    confirmed: bool | None,
    share: float | None,
    managed: bool | None,
) -> dict[str, Any]:
    return {
        "timeout_seconds": timeout,
        "max_late_seconds": max_late,
        "overlap": overlap,
        "require_confirmed": confirmed,
        "allowed_failure_share": share,
        "managed": managed,
    }
