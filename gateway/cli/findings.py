"""What a check found, and how it is shown."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import typer

from gateway.cli import output

Verdict = Literal["ok", "warning", "failed", "not checked"]

_STYLES = {"ok": "green", "warning": "yellow", "failed": "red", "not checked": "dim"}


class Finding(NamedTuple):
    check: str
    verdict: Verdict
    detail: str


def report(findings: Sequence[Finding], *, as_json: bool) -> None:
    """Exits with status 1 if a check failed."""
    if as_json:
        output.print_json({"items": [finding._asdict() for finding in findings]})
    else:
        rows = [(check, output.styled(verdict, _STYLES[verdict]), detail) for check, verdict, detail in findings]
        output.table(["Check", "Result", "Detail"], rows, wrap=["Detail"])
    if any(finding.verdict == "failed" for finding in findings):
        raise typer.Exit(1)
