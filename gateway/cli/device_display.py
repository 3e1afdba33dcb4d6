"""Devices and what they can do, for people."""

from collections.abc import Sequence

from rich.text import Text

from gateway.cli import output
from gateway.cli.client import Document
from gateway.cli.output import joined, styled, value_text
from gateway.domain.errors import listed

_SHOWN_READINGS = 4


def _presence(device: Document) -> Text:
    return output.status("online" if device["online"] else "offline")


def _reading(device: Document, name: str) -> str | None:
    if name not in device["state"]:
        return None
    unit = device["capabilities"]["properties"].get(name, {}).get("unit") or ""
    return value_text(device["state"][name]) + (unit if unit[:1] in "°%" else f" {unit}")


def _state(device: Document) -> str:
    """Properties with a role first, as those are what sentences speak of."""
    properties = device["capabilities"]["properties"]
    names = sorted((name for name in properties if name in device["state"]), key=lambda n: not properties[n]["role"])
    return listed((f"{name}={_reading(device, name)}" for name in names), _SHOWN_READINGS)


def print_devices(devices: Sequence[Document]) -> None:
    rows = []
    for device in devices:
        tags = styled(" ".join(f"#{tag}" for tag in device["tags"]), "cyan") if device["tags"] else None
        who = output.stacked(device["name"], styled(device["id"], "dim"), tags)
        rows.append((who, _presence(device), _state(device)))
    output.table(["Device", "Status", "State"], rows, wrap=["Device", "State"])


def _takes(prop: Document) -> str:
    if not prop["writable"]:
        return ""
    if prop["values"]:
        return ", ".join(map(value_text, prop["values"]))
    if prop["type"] == "bool":
        return f"{value_text(prop['on'])}, {value_text(prop['off'])}"
    if prop["min"] is not None and prop["max"] is not None:
        return f"{value_text(prop['min'])} to {value_text(prop['max'])}"
    return f"any {prop['type']}"


def print_device(device: Document, examples: Sequence[str] = ()) -> None:
    capabilities = device["capabilities"]
    commands = [f"{name}({', '.join(one['parameters'])})" for name, one in capabilities["commands"].items()]
    output.say(styled(device["name"], "bold"), "  ", _presence(device))
    output.fields(
        [
            ("ID", device["id"]),
            ("Kind", joined(capabilities["kind"], capabilities["model"] or None, device["protocol"], separator=", ")),
            ("Tags", ", ".join(device["tags"]) or None),
            ("Time zone", device["timezone"]),
            ("Stale after", f"{device['stale_after_seconds']:g} s"),
            *output.labelled("Commands", commands),
            ("Events", ", ".join(capabilities["events"]) or None),
            *output.labelled("Try", examples),
        ]
    )
    reported = dict.fromkeys(device["state"], "age unknown")
    reported |= {name: output.relative(at) for name, at in device["reported_at"].items()}
    rows = [
        (name, _reading(device, name), styled(reported.get(name), "dim"), _takes(prop))
        for name, prop in capabilities["properties"].items()
    ]
    if rows:
        output.say()
        output.table(["Property", "Value", "Reported", "Can be set to"], rows, wrap=["Value", "Can be set to"])
