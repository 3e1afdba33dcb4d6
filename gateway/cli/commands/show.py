from gateway.cli import output
from gateway.cli.client import connect
from gateway.cli.options import Json, TaskId
from gateway.cli.run_display import print_runs
from gateway.cli.task_display import print_task_in_full

PANEL = "Tasks"


def command(task: TaskId, as_json: Json = False) -> None:
    """Show a task and its latest runs."""
    api = connect()
    found = api.get("/tasks/{}", task)
    if as_json:
        output.print_json(found)
        return
    print_task_in_full(found)
    if runs := api.items("/tasks/{}/runs", task, limit=3):
        output.say()
        print_runs(runs, of_one_task=True)
