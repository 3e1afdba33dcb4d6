from gateway.cli import transitions
from gateway.cli.options import Json, TaskIds

PANEL = "Tasks"


def command(tasks: TaskIds, as_json: Json = False) -> None:
    """Resume paused tasks.

    An overdue one-shot runs now, and a recurring task goes on from its next occurrence.
    """
    transitions.apply("resume", "Resumed", tasks, as_json)
