"""Plausible requests for any route, made from its declared types, so that a new route is walked unasked."""

import re
from typing import NamedTuple

from gateway.api.routes import ROUTES

SENTENCE = "Every 2 hours, set the temperature to 21°C"


class Estate(NamedTuple):
    """What belongs to one agent."""

    agent: str
    device: str
    tag: str
    task: str
    run: str
    conversation: str
    token_id: str

    def id_for(self, collection):
        """A collection that is new to this table gets the task's id, and so an answer of 404."""
        by_collection = {"agents": self.agent, "devices": self.device, "runs": self.run, "tokens": self.token_id}
        return (
            by_collection | {"products": "thermostat", "conversations": self.conversation, "holidays": "renamed"}
        ).get(collection, self.task)

    def fields(self):
        sentence = {"text": SENTENCE, "devices": [self.device]}
        return sentence | {
            "items": [sentence],
            "name": "renamed",
            "kind": "admin",
            "task_id": self.task,
            "device": self.device,
            "successor": self.device,
            "property": "current_temperature",
        }


def label(route):
    return f"{route.method} {route.path.removeprefix('/api/v1')}"


def path_for(route, estate):
    return re.sub(r"(\w+)/\{\w+\}", lambda found: f"{found[1]}/{estate.id_for(found[1])}", route.path)


def inputs_for(route, fields):
    """The `params` and `json` of a request, with those of the fields that the route takes."""
    return {
        option: {name: value for name, value in fields.items() if name in route.types[part].model_fields}
        for part, option in (("query", "params"), ("body", "json"))
        if part in route.types
    }


def least_destructive_first():
    def harm(route):
        # A skip, and its undoing, need a task that is still on, and a holiday takes only such tasks.
        needs_it_on = route.path.endswith(("/skip", "/holidays", "/holidays/{name}"))
        return not needs_it_on, route.method == "DELETE", route.path.endswith("cancel"), -len(route.path)

    return sorted(ROUTES, key=harm)
