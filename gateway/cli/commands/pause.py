from gateway.cli import transitions
from gateway.cli.client import connect, given
from gateway.cli.options import Devices, Json, SomeTaskIds, Tags, Timezone

PANEL = "Tasks"


def command(
    tasks: SomeTaskIds = None,
    device: Devices = None,
    tag: Tags = None,
    everything: transitions.Everything = False,
    until: transitions.Until = None,
    timezone: Timezone = None,
    as_json: Json = False,
) -> None:
    """Pause tasks, for good or until a date.

    Queued runs are dropped, and a run that is under way finishes.

    gateway pause timer-001 --until Monday
    """
    terms = given(until=until, timezone=timezone)
    if chosen := transitions.selection(tasks, device, tag, everything):
        transitions.print_switched("Paused", connect().post("/tasks/pause", chosen | terms), as_json)
    else:
        transitions.apply("pause", "Paused", tasks or (), as_json, terms)
