"""Short ways to write a DeviceSpec in a test."""

BOOL, INT, FLOAT = {"type": "bool"}, {"type": "int"}, {"type": "float"}
PERCENT = {"type": "int", "min": 0, "max": 100}


def enum(choices):
    return {"type": "enum", "enum": choices.split()}


def optional(parameter):
    return {**parameter, "required": False}


def spec(name, properties, commands):
    """Parameters are required unless they say otherwise. Commands without any may be given as one string."""
    commands = {command: {} for command in commands.split()} if isinstance(commands, str) else commands
    declared = {
        command: {"parameters": {key: {"required": True, **value} for key, value in parameters.items()}}
        for command, parameters in commands.items()
    }
    return {"name": name, "properties": properties, "commands": declared}
