from typing import Annotated

import typer

from gateway.cli import model_plans, output, policies, schedules
from gateway.cli.client import ApiError, Client, Document, connect, given
from gateway.cli.options import AgentId, Devices, DryRun, Json, Tags, Timezone, Yes
from gateway.cli.task_display import print_preview, print_task
from gateway.domain.errors import Refused, Unclear

PANEL = "Tasks"


def command(
    sentence: Annotated[
        str, typer.Argument(metavar="SENTENCE", help="When and what, or only when: words, cron or JSON.")
    ],
    instruction: Annotated[
        str | None, typer.Argument(metavar="INSTRUCTION", help="What to do, if SENTENCE is only the timing.")
    ] = None,
    device: Devices = None,
    tag: Tags = None,
    timezone: Timezone = None,
    agent: AgentId = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="What to call it in lists.")] = None,
    key: Annotated[
        str | None, typer.Option("--key", metavar="KEY", help="Makes this safe to repeat: one key, one task.")
    ] = None,
    paused: Annotated[bool, typer.Option("--paused", help="Save it without starting its schedule.")] = False,
    dry_run: DryRun = False,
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
    as_json: Json = False,
) -> None:
    """Create a task from a sentence.

    gateway add "Every morning at 9 AM, switch to eco mode" --device lobby

    gateway add "0 9 * * 1-5" "Set 21°C" --tag offices
    """
    if ask and instruction is None:
        raise Refused('With --ask, give the timing and the request apart: "every hour" "Keep it comfortable".')
    what = {"ask" if ask else "instruction": instruction}
    words = {"text": sentence} if instruction is None else {**schedules.timing(sentence), **what}
    request = given(
        **words,
        devices=device,
        tags=tag,
        timezone=timezone,
        agent=agent,
        name=name,
        key=key,
        enabled=False if paused else None,
        **policies.policy_fields(timeout, max_late, overlap, confirmed, allow_failures, managed),
        model=model,
        prompt=prompt,
    ) | policies.recovery_fields(on_failure, retries, retry_after, hold)
    if limits := schedules.Limits(count, starts, ends, except_date, except_holidays, jitter, cooldown):
        if instruction is None:
            raise Refused('With schedule options, give the timing and the instruction apart: "at sunset" "Turn on".')
        request = limits.added_to(request, connect())
    if dry_run:
        _preview(connect(), request, as_json)
    else:
        _create(connect(), request, yes, as_json)


def _preview(api: Client, request: Document, as_json: bool) -> None:
    previews = api.post("/preview/zones", request)["items"]
    if as_json:
        output.print_one_or_all(previews)
    else:
        for preview in previews:
            output.say("Dry run; nothing was saved or sent.")
            print_preview(preview)
    for preview in previews:
        if preview["question"]:
            raise Unclear(preview["question"])


def _create(api: Client, request: Document, yes: bool, as_json: bool) -> None:
    try:
        tasks = [api.post("/tasks", request)]
    except ApiError as refusal:
        previews = model_plans.second_opinion(api, request, refusal)
        if len(previews) > 1:  # "7 AM local time" is one task for each zone
            tasks = api.post("/tasks/batch", {"items": [request]})["items"]
        else:
            tasks = [api.post("/tasks", model_plans.agreed(previews[0], refusal, yes, as_json))]
    if as_json:
        output.print_one_or_all(tasks)
    else:
        for task in tasks:
            print_task(task, "Saved")
