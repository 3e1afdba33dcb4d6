"""The attribute topics of Homie 3 and 4, gathered into the form of a version 5 description."""

import re
from typing import Any

ATTRIBUTE = re.compile(
    r"\$(homie|name|nodes|mac)|[^/$]+/\$(type|properties)|[^/$]+/[^/$]+/\$(name|datatype|format|unit|settable|retained)"
)


def _listed(text: str) -> list[str]:
    return [name for part in text.split(",") if (name := part.strip())]


def document_from(attributes: dict[str, str]) -> dict[str, Any] | None:
    """None until there is a property. The pieces come in any order, and a missing one costs only its own property."""
    nodes = {}
    for node in _listed(attributes.get("$nodes", "")):
        found = {
            key: _property(attributes, f"{node}/{key}") for key in _listed(attributes.get(f"{node}/$properties", ""))
        }
        if properties := {key: entry for key, entry in found.items() if entry["datatype"]}:
            nodes[node] = {"type": attributes.get(f"{node}/$type", ""), "properties": properties}
    if not nodes or "$homie" not in attributes:
        return None
    return {"name": attributes.get("$name"), "mac": attributes.get("$mac"), "nodes": nodes}


def _property(attributes: dict[str, str], path: str) -> dict[str, Any]:
    entry: dict[str, Any] = {key: attributes.get(f"{path}/${key}") for key in ("name", "datatype", "format", "unit")}
    if not entry["datatype"] and attributes.get("$homie", "").startswith("3"):
        entry["datatype"] = "string"
    entry["settable"] = attributes.get(f"{path}/$settable", "").lower() == "true"
    entry["retained"] = attributes.get(f"{path}/$retained", "").lower() != "false"
    return entry
