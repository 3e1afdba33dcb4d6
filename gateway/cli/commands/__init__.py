"""One module to a command: `check_device.py` is `gateway check-device`. Nothing else needs to know of it.

A module defines a function `command`, whose docstring is the help, or a `typer.Typer` named `app` for subcommands.

    from gateway.cli import output
    from gateway.cli.client import connect
    from gateway.cli.options import Json, TaskId

    def command(task: TaskId, as_json: Json = False) -> None:
        "Print a task's plan."
        found = connect().get("/tasks/{}", task)
        output.print_json(found) if as_json else output.say(found["summary"])

- `--data-dir` and `--config` are added to every command. `connect()` and `location.settings()` honour them.
- Raise a `gateway.domain.errors.GatewayError` for a user's mistake: its text is printed and the exit status is 1.
- `--help` and completion import every module here, so import anything heavy (pydantic, aiohttp, SQLAlchemy, paho,
  `gateway.app`) inside the function.
- An optional `PANEL = "Devices"` places the command in `gateway --help`; see `gateway.cli.main.PANELS`.
"""
