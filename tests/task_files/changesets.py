"""Applies entries through the API, as `gateway apply` does."""

from gateway.cli import yaml_text


async def stage(rig, entries, prune=False):
    path = "/changesets/" + (await rig.call("POST", "/changesets", {"prune": prune}))["id"]
    items = [{"place": f"Task {number}", "task": entry} for number, entry in enumerate(entries, 1)]
    for start in range(0, len(items), 1000):
        await rig.call("POST", f"{path}/tasks", {"items": items[start : start + 1000]})
    return path


async def apply(rig, entries, prune=False):
    answer = await rig.call("POST", await stage(rig, entries, prune) + "/apply")
    await rig.settle()
    return answer


async def actions(rig, entries, prune=False):
    return [(change["action"], change["key"]) for change in (await apply(rig, entries, prune))["changes"]]


async def export(rig, **options):
    """Through YAML and back."""
    return yaml_text.load(yaml_text.dump(await rig.call("GET", "/export/tasks", **options)), 2**24)["tasks"]


async def tasks(rig, view="active"):
    return (await rig.call("GET", f"/tasks?view={view}&limit=1000"))["items"]
