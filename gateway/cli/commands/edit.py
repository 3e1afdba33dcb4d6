from typing import Annotated

import typer

from gateway.cli import output, policies
from gateway.cli.client import connect, given
from gateway.cli.options import Json, TaskId, Timezone
from gateway.cli.task_display import print_task
from gateway.domain.errors import Refused

PANEL = "Tasks"


def command(
    task: TaskId,
    instruction: Annotated[
        str | None, typer.Option("--instruction", "-i", metavar="TEXT", help="What to do from now on.")
    ] = None,
    when: Annotated[
        str | None, typer.Option("--when", "--schedule", "-w", metavar="TEXT", help="A new schedule, in words or cron.")
    ] = None,
    timezone: Timezone = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="What to call it in lists.")] = None,
    timeout: policies.Timeout = None,
    max_late: policies.MaxLate = None,
    overlap: policies.Overlap = None,
    confirmed: policies.RequireConfirmed = None,
    allow_failures: policies.FailureShare = None,
    no_limits: Annotated[
        bool,
        typer.Option("--default-limits", help="Take --timeout and --max-late back.", rich_help_panel="Policies"),
    ] = False,
    as_json: Json = False,
) -> None:
    """Change a task's instruction, schedule, name or policies.

    Its devices stay as they are; `gateway retarget` changes those.

    gateway edit timer-001 --instruction "Set 22°C" --when "weekdays at 8 AM"
    """
    change = dict.fromkeys(("timeout_seconds", "max_late_seconds") if no_limits else ()) | given(
        instruction=instruction,
        when=when,
        timezone=timezone,
        name=name,
        **policies.policy_fields(timeout, max_late, overlap, confirmed, allow_failures),
    )
    if not change:
        raise Refused("Nothing to change; give --instruction, --when, --timezone, --name or a policy.")
    changed = connect().patch("/tasks/{}", change, task)
    output.print_json(changed) if as_json else print_task(changed, "Changed")
