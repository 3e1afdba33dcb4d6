"""The options that set a task's policies."""

from typing import Annotated, Any, Literal

import typer


def _option(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Policies", show_default=False)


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
