from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli import files, output
from gateway.cli.client import Document, connect
from gateway.cli.device_display import print_device, print_devices
from gateway.cli.groups import collection
from gateway.cli.listing import Limit, page_size, print_list
from gateway.cli.options import DeviceId, DryRun, Json, Yes, complete_device, complete_zone
from gateway.cli.task_display import print_warnings
from gateway.domain.errors import listed

PANEL = "Devices"

app = collection("List devices; name, tag, import, replace or remove them.")

TagNames = Annotated[list[str], typer.Argument(metavar="TAG...")]


@app.command("list")
def list_devices(
    tag: Annotated[str | None, typer.Option("--tag", "-t", metavar="TAG", help="Only those with this tag.")] = None,
    search: Annotated[
        str | None, typer.Option("--search", "-s", metavar="TEXT", help="Part of the id or name.")
    ] = None,
    online: Annotated[bool | None, typer.Option("--online/--offline", help="Only these.", show_default=False)] = None,
    unrecognised: Annotated[
        bool, typer.Option("--unrecognised", "--unrecognized", help="Recent messages that fit no device, and why.")
    ] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List devices with their state."""
    api = connect()
    if unrecognised:
        print_list(iter(api.get("/unrecognised")["items"]), _print_strays, "No such messages lately.", limit, as_json)
        return
    devices = api.walk("/devices", page_size=page_size(limit, as_json), tag=tag, q=search, online=online)
    none_yet = "No device has reported yet. If one should have, `gateway devices --unrecognised` may say why."
    print_list(
        devices,
        print_devices,
        "No device matches." if tag or search or online is not None else none_yet,
        limit,
        as_json,
    )


def _print_strays(strays: Sequence[Document]) -> None:
    rows = [(one["topic"], f"{one['count']:,}", output.relative(one["at"]), one["reason"]) for one in strays]
    output.table(["Topic", "Count", "Last", "Reason"], rows, wrap=["Topic", "Reason"])


@app.command()
def show(device: DeviceId, as_json: Json = False) -> None:
    """Show a device's state, what it can do, and sentences to try."""
    api = connect()
    found = api.get("/devices/{}", device)
    if as_json:
        output.print_json(found)
    else:
        print_device(found, api.get("/devices/{}/examples", found["id"])["items"])


def _change(device: str, field: str, value: object, label: str, as_json: bool) -> None:
    changed = connect().patch("/devices/{}", {field: value}, device)
    now = ", ".join(changed[field]) if field == "tags" else changed[field] and output.value_text(changed[field])
    if as_json:
        output.print_json(changed)
    else:
        output.say(f"{label} of ", output.styled(changed["id"], "bold"), f": {now or 'none'}")


@app.command()
def rename(
    device: DeviceId,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Leave it out for the device's own.")] = None,
    as_json: Json = False,
) -> None:
    """Give a device the name that you call it by."""
    _change(device, "name", name, "Name", as_json)


@app.command()
def tag(device: DeviceId, tags: TagNames, as_json: Json = False) -> None:
    """Add tags to a device. Tasks that exist keep their devices."""
    _change(device, "tags", [*connect().get("/devices/{}", device)["tags"], *tags], "Tags", as_json)


@app.command()
def untag(device: DeviceId, tags: TagNames, as_json: Json = False) -> None:
    """Take tags off a device."""
    unwanted = {tag.casefold() for tag in tags}
    left = [tag for tag in connect().get("/devices/{}", device)["tags"] if tag.casefold() not in unwanted]
    _change(device, "tags", left, "Tags", as_json)


@app.command()
def zone(
    device: DeviceId,
    zone: Annotated[
        str | None, typer.Argument(metavar="ZONE", help="An IANA name, or leave it out.", autocompletion=complete_zone)
    ] = None,
    as_json: Json = False,
) -> None:
    """Say which time zone a device is in."""
    _change(device, "timezone", zone, "Time zone", as_json)


@app.command()
def stale_after(
    device: DeviceId,
    seconds: Annotated[float | None, typer.Argument(metavar="SECONDS", help="Leave it out for the default.")] = None,
    as_json: Json = False,
) -> None:
    """Say how old a device's reading may be for a condition to act on it."""
    _change(device, "stale_after_seconds", seconds, "Seconds until stale", as_json)


@app.command()
def remove(device: DeviceId, yes: Yes = False, as_json: Json = False) -> None:
    """Forget a device. It comes back if it reports again."""
    api = connect()
    found = api.get("/devices/{}", device)
    if tasks := [task["id"] for task in api.items("/tasks", device=found["id"], view="active")]:
        output.confirm(f"Remove {found['name']}, although the runs of {listed(tasks)} will then fail?", yes)
    api.delete("/devices/{}", found["id"])
    output.done("Removed", found["id"], as_json)


@app.command("import")
def import_devices(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV with the columns id, name, tags and timezone.")],
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Name, tag and place many devices from a spreadsheet."""
    report = connect().call("POST", "/devices/import", body=files.read(file), dry_run=dry_run or None)
    if as_json:
        output.print_json(report)
        return
    verb = "would change" if dry_run else "changed"
    output.say(f"Read {output.counted(report['rows'], 'row')}; {verb} {output.counted(report['changed'], 'device')}.")
    if report["waiting"]:
        output.warn(f"Not seen yet, so their rows apply when they first report: {listed(report['waiting'])}.")
    if report["ignored_columns"]:
        output.warn(f"These columns were not used: {listed(report['ignored_columns'])}.")


@app.command()
def replace(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The device that goes.", autocompletion=complete_device)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its successor.", autocompletion=complete_device)],
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put a new device in an old one's place, and recreate the old one's tasks for it."""
    api = connect()
    change = api.post("/devices/{}/replace", {"successor": new, "dry_run": True}, old)
    if not as_json:
        _print_replacement(change)
    if not dry_run:
        output.confirm(f"Replace {old} with {new}, and recreate {output.counted(len(change['tasks']), 'task')}?", yes)
        change = api.post("/devices/{}/replace", {"successor": new, "expect": change["digest"]}, old)
    if as_json:
        output.print_json(change)
    elif dry_run:
        output.say("Dry run; nothing was changed.")
    else:
        output.say(f"Replaced {old} with {new}.")
        output.fields((task["replaces"], f"is now {task['id']}") for task in change["tasks"])


def _print_replacement(change: Document) -> None:
    output.say(change["summary"])
    if rows := [(task["replaces"], task["schedule_summary"], task["summary"]) for task in change["tasks"]]:
        output.table(["Task", "Schedule", "New plan"], rows, wrap=["Schedule", "New plan"])
    for part in (change, *change["tasks"]):
        print_warnings(part)
