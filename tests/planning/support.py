"""The rig starts on Monday 2027-01-04 at 08:00 UTC."""

import asyncio
from urllib.parse import urlencode

EVERY_DAY = list(range(7))


def target(value, **more):
    return {"step": "set", "property": "target_temperature", "value": value, **more}


def cron(expression, **more):
    return {"kind": "cron", "expression": expression, **more}


async def planned(rig, schedule, steps, *devices, **fields):
    steps = steps if isinstance(steps, list) else [steps]
    body = {"schedule": schedule, "plan": {"steps": steps}, "devices": [device.id for device in devices], **fields}
    task = await rig.call("POST", "/tasks", body)
    await rig.settle()
    return task


async def programme(rig, *devices, slots=None, **fields):
    slots = slots or {"06:30": [target(21)], "09:00": [target(17)], "17:00": [target(22)]}
    step = {"step": "programme", "slots": [{"weekdays": EVERY_DAY, "at": at, "steps": s} for at, s in slots.items()]}
    return await planned(rig, None, step, *devices, **fields)


async def agenda(rig, token=None, **query):
    """Every page."""
    entries, options = [], {"token": token} if token else {}
    while True:
        page = await rig.call("GET", "/agenda?" + urlencode(query), **options)
        entries += page["items"]
        if not page["next_cursor"]:
            return entries
        query["cursor"] = page["next_cursor"]


async def ended_runs(rig, task, count):
    """Waits for background work that the rig does not know of."""
    async with asyncio.timeout(20):
        while True:
            await rig.settle()
            runs = await rig.runs(task)
            if len(runs) >= count and all(run["finished_at"] for run in runs):
                return runs


def targets_sent(device):
    return [sent["target_temperature"] for sent in device.received if "target_temperature" in sent]
