from gateway.cli import transitions
from gateway.cli.client import connect
from gateway.cli.options import Devices, Json, SomeTaskIds, Tags

PANEL = "Tasks"


def command(
    tasks: SomeTaskIds = None,
    device: Devices = None,
    tag: Tags = None,
    everything: transitions.Everything = False,
    as_json: Json = False,
) -> None:
    """Resume paused tasks.

    An overdue one-shot runs now, and a recurring task goes on from its next occurrence.
    """
    if chosen := transitions.selection(tasks, device, tag, everything):
        transitions.print_switched("Resumed", connect().post("/tasks/resume", chosen), as_json)
    else:
        transitions.apply("resume", "Resumed", tasks or (), as_json)
