from typing import Annotated

import typer

from gateway.cli import model_plans, output, policies, schedules
from gateway.cli.client import ApiError, connect, given
from gateway.cli.options import Json, TaskId, Timezone, Yes
from gateway.cli.task_display import print_task
from gateway.domain.errors import Refused

PANEL = "Tasks"


def command(
    task: TaskId,
    instruction: Annotated[
        str | None, typer.Option("--instruction", "-i", metavar="TEXT", help="What to do from now on.")
    ] = None,
    when: Annotated[
        str | None, typer.Option("--when", "--schedule", "-w", metavar="TEXT", help="A schedule: words, cron or JSON.")
    ] = None,
    timezone: Timezone = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="What to call it in lists.")] = None,
    timeout: policies.Timeout = None,
    max_late: policies.MaxLate = None,
    overlap: policies.Overlap = None,
    confirmed: policies.RequireConfirmed = None,
    allow_failures: policies.FailureShare = None,
    managed: policies.Managed = None,
    on_failure: policies.OnFailure = None,
    retries: policies.Retries = None,
    retry_after: policies.RetryAfter = None,
    hold: policies.Hold = None,
    count: schedules.Count = None,
    starts: schedules.Starts = None,
    ends: schedules.Ends = None,
    except_date: schedules.ExceptDates = None,
    except_holidays: schedules.ExceptHolidays = None,
    jitter: schedules.Jitter = None,
    cooldown: schedules.Cooldown = None,
    ask: model_plans.Ask = False,
    model: model_plans.Model = None,
    prompt: model_plans.Prompt = None,
    yes: Yes = False,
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
    if ask and instruction is None:
        raise Refused("--ask goes with --instruction; say what the model is to judge.")
    change = dict.fromkeys(("timeout_seconds", "max_late_seconds") if no_limits else ()) | given(
        instruction=None if ask else instruction,
        ask=instruction if ask else None,
        **({} if when is None else schedules.timing(when)),
        timezone=timezone,
        name=name,
        **policies.policy_fields(timeout, max_late, overlap, confirmed, allow_failures, managed),
        model=model,
        prompt=prompt,
    )
    change |= policies.recovery_fields(on_failure, retries, retry_after, hold)
    if limits := schedules.Limits(count, starts, ends, except_date, except_holidays, jitter, cooldown):
        before = connect().get("/tasks/{}", task)
        kept = {"timezone": before["timezone"]} | ({} if when else {"schedule": before["schedule"]})
        change = limits.added_to(kept | change, connect())
    if not change:
        raise Refused("Nothing to change; give --instruction, --when, --timezone, --name or a policy.")
    api = connect()
    try:
        changed = api.patch("/tasks/{}", change, task)
    except ApiError as refusal:
        if "instruction" not in change or not (before := api.get("/tasks/{}", task))["scope"]:
            raise
        wording = {"instruction": instruction, "devices": before["scope"]["devices"], "agent": before["agent"]}
        preview = model_plans.second_opinion(api, wording, refusal)[0]
        if preview["schedule"]:
            raise
        plan = model_plans.agreed(preview, refusal, yes, as_json)["plan"]
        changed = api.patch("/tasks/{}", change | {"plan": plan}, task)
    output.print_json(changed) if as_json else print_task(changed, "Changed")
