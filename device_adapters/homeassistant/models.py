"""Like devices share one Capabilities, and an unchanged device is not described again."""

from collections import OrderedDict
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from device_adapters.capabilities import Capabilities, Description, Property, Role

_MAX_SHARED = 2048


@lru_cache(maxsize=8192)
def shared_property(prop: Property, name: str, label: str, role: Role | None) -> Property:
    return replace(prop, name=name, label=label, role=role)


class Models:
    def __init__(self) -> None:
        self._known: OrderedDict[Any, Capabilities] = OrderedDict()

    def share(self, made: Capabilities) -> Capabilities:
        """Equal properties must be one object: comparing their addresses keeps a large device cheap."""
        commands = tuple((c.name, c.label, repr(c.parameters)) for c in made.commands.values())
        properties = tuple(map(id, made.properties.values()))
        key = (made.kind, made.model, made.guarded, made.battery, made.events, commands, properties)
        shared = self._known.setdefault(key, made)
        self._known.move_to_end(key)
        if len(self._known) > _MAX_SHARED:
            self._known.popitem(last=False)
        return shared


def is_unchanged(old: Description | None, new: Description) -> bool:
    if old is None or (old.name, old.memo, old.mesh, old.identities) != (new.name, new.memo, new.mesh, new.identities):
        return False
    return all(getattr(old.capabilities, f.name) == getattr(new.capabilities, f.name) for f in fields(Capabilities))
