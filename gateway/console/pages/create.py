"""Making a task, from a sentence or a plain form, with a preview as you type."""

from typing import Any

import orjson
from aiohttp import web
from pydantic import ValidationError

from gateway.api import problems
from gateway.console.formats import link
from gateway.console.listings import device_choices
from gateway.console.visit import Pages, Visit, done
from gateway.domain.errors import NotFound, NotUnderstood, Refused, Unavailable
from gateway.service.access import Need
from gateway.service.task_requests import NewTask, PreviewRequest

_EXAMPLES = 4
_TAGS = 20
_ZONES_PREVIEWED = 5

pages = Pages()


def _timing(visit: Visit) -> dict[str, Any]:
    """In words wherever the grammar has them, so that the rules of time stay in one place."""
    match visit.text("trigger"):
        case "weekly":
            if not visit.every("days") or not visit.text("time"):
                raise Refused("Choose a time and at least one day.")
            hour, _, minute = visit.text("time").partition(":")
            expression = f"{minute} {hour} * * {','.join(visit.every('days'))}"
            return {"schedule": {"kind": "cron", "expression": expression}}
        case "once":
            if not visit.text("at"):
                raise Refused("Choose a date and a time.")
            return {"when": "on " + visit.text("at").replace("T", " at ")}
        case "interval":
            return {"when": f"every {visit.text('every')} {visit.text('unit')}"}
        case "manual":
            return {"schedule": {"kind": "manual"}}
    return visit.given("when")


def _request(visit: Visit) -> dict[str, Any]:
    chosen = {"devices": visit.every("devices"), "tags": visit.every("tags"), **visit.given("agent")}
    if "text" in visit.fields:
        return chosen | visit.given("text")
    named = visit.given("name", "instruction", "timezone", "timeout_seconds", "on_failure")
    return chosen | named | _timing(visit) | ({"managed": True} if visit.text("managed") else {})


async def _examples(visit: Visit) -> list[str]:
    devices = visit.every("devices")
    return (await visit.service.fleet.examples.of(visit.caller, devices[0]))["items"][:_EXAMPLES] if devices else []


@pages.get("/new")
async def create_page(visit: Visit) -> web.Response:
    devices = visit.service.agents.directory(visit.caller.agent).listed()
    return visit.render(
        "create.html",
        choices=device_choices(visit, visit.every("devices")),
        tags=sorted({tag for device in devices for tag in device.tags})[:_TAGS],
        agents=sorted(visit.parts.agents) if visit.caller.agent is None else [],
    )


@pages.post("/preview", Need.READ)
async def preview(visit: Visit) -> web.Response:
    """A sentence that is not understood yet is the usual case while typing, so it is no error."""
    service, caller = visit.service, visit.caller
    shown: dict[str, Any] = {"previews": [], "question": None, "examples": [], "may_compile": False, "task_count": 0}
    try:
        if visit.text("text") or visit.text("instruction"):
            request = PreviewRequest(**_request(visit), use_model=bool(visit.text("use_model")))
            zones = service.fleet.zones.split(caller, request)
            shown["task_count"] = len(zones)
            shown["previews"] = [await service.previews.preview(caller, one) for one in zones[:_ZONES_PREVIEWED]]
        else:
            shown["examples"] = await _examples(visit)
    except NotUnderstood as problem:
        agent = service.agents.directory(service.agents.acting_for(caller, visit.text("agent") or None)).agent
        shown |= {"question": str(problem), "may_compile": agent.model is not None}
    except (Refused, NotFound, Unavailable) as problem:
        shown["question"] = str(problem)
    except ValidationError as error:
        shown["question"] = orjson.loads(problems.from_validation(error, PreviewRequest).text or "")["detail"]
    return visit.render("preview.html", **shown)


@pages.post("/new")
async def create(visit: Visit) -> web.Response:
    confirmed = visit.text("confirm")
    request = NewTask.model_validate_json(confirmed) if confirmed else NewTask(**_request(visit), **visit.given("key"))
    requests = visit.service.fleet.zones.split(visit.caller, request)
    (task, _), *others = await visit.service.creation.create(visit.caller, requests)
    if others:
        return done(f"Saved {len(requests)} tasks, one for each time zone.", link("tasks"))
    return done(" ".join([f"Saved {task['id']}.", *task.get("warnings", [])]), link("tasks", task["id"]))
