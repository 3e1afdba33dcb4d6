"""Finds the installed adapters through their entry points."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from device_adapters.contract import Adapter
from gateway.domain.errors import Refused, listed, quoted, suggestion


def load_adapters(options: Mapping[str, Mapping[str, Any]], gateway_id: str) -> dict[str, Adapter]:
    """Every adapter is on unless its table says `enabled = false`."""
    installed = {point.name: point for point in entry_points(group="device_gateway.adapters")}
    for name in options.keys() - installed.keys():
        raise Refused(
            f"There is no adapter {quoted(name)}; choose from {listed(installed)}.{suggestion(name, installed)}"
        )
    adapters = {}
    for name, point in installed.items():
        own = dict(options.get(name, {}))
        if str(own.pop("enabled", True)).lower() != "false":
            try:
                adapters[name] = point.load()(own, gateway_id)
            except ValueError as problem:
                raise Refused(f"The settings of the {name} adapter are not valid: {problem}") from None
    return adapters
