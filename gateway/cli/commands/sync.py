import typer

from gateway.cli import output
from gateway.cli.client import connect
from gateway.cli.options import DeviceId, DryRun, Json
from gateway.cli.run_display import await_run, print_run, request_text

PANEL = "Devices"


def command(device: DeviceId, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Send a device the settings that its schedules would have left it with.

    Only plain settings are sent: nothing conditional, relative or temporary, and nothing that opens a door.
    """
    api = connect()
    answer = api.call("POST", "/devices/{}/sync", device, dry_run=dry_run)
    runs = [await_run(api, api.get("/runs/{}", run)) for run in answer["runs"]]
    if as_json:
        output.print_json(answer)
    else:
        if not answer["settings"]:
            output.say(f"No schedule has a setting in force for {answer['device']}, so nothing was sent.")
        elif dry_run:
            rows = [(request_text(one), one["task_id"], output.moment(one["since"])) for one in answer["settings"]]
            output.table(["Would send", "Task", "In force since"], rows)
        for run in runs:
            print_run(run)
        for reason in answer["left_out"]:
            output.warn(f"Left out {reason}.")
    if any(run["status"] != "succeeded" for run in runs):
        raise typer.Exit(1)
