from gateway.cli import transitions
from gateway.cli.options import Json, TaskIds

PANEL = "Tasks"


def command(tasks: TaskIds, as_json: Json = False) -> None:
    """Pause tasks.

    Queued runs are dropped, and a run that is under way finishes.
    """
    transitions.apply("pause", "Paused", tasks, as_json)
