"""From a sentence outside the grammar to a request with a plan in it, for its author to confirm."""

import asyncio
from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

from pydantic import ValidationError

from gateway.devices.device import Device
from gateway.domain.errors import NotUnderstood, Refused, Unclear, quoted
from gateway.domain.plan import named_devices
from gateway.domain.time import Instant
from gateway.language.sentences import understand_timing
from gateway.service import drafting
from gateway.service.agents import AgentDirectory
from gateway.service.parts import Parts
from gateway.service.task_requests import NewTask
from gateway.sessions.model.budget import Budget
from gateway.sessions.model.catalogue import MAX_LISTED, catalogue
from gateway.sessions.model.compiler import Compiled, compile_sentence
from gateway.sessions.model.messages import as_json, tamed
from gateway.sessions.model.meter import Meter

T = TypeVar("T")

_REMEMBERED = 128
_LONGEST_QUESTION = 500


class Compiling:
    def __init__(self, parts: Parts, budget: Budget) -> None:
        self._parts = parts
        self._budget = budget
        self._places = asyncio.Semaphore(parts.settings.max_model_runs)  # apart from the runs', so neither starves
        self._remembered: dict[str, Compiled] = {}  # previewing again costs nothing and shows the same

    async def propose(
        self, request: NewTask, agent: str, directory: AgentDirectory, now: Instant, show: Callable[[NewTask], T]
    ) -> T:
        """`show` checks the proposal, and raises if it will not do."""
        model, sentence = directory.model(request.model), request.text or request.instruction or ""
        selected = list(drafting.select(directory, request.devices, request.tags).values())
        timed = request.schedule is not None or request.when is not None
        # Where code can read the timing, it does, and its questions stand.
        timing = {} if timed else self._timing(request, sentence, now)
        shown = catalogue(_shown(selected, directory), lambda _device, name: directory.agent.may_do(name))
        prompt = request.prompt or directory.agent.prompt
        key = as_json([agent, model, prompt, sentence, shown])
        if (compiled := self._remembered.get(key)) is None:
            async with self._places:
                meter = Meter(self._parts.world, self._budget, agent, request.model)
                compiled = await compile_sentence(meter, sentence, shown, prompt)
        if compiled.question or not compiled.steps:
            question = " ".join(tamed(compiled.question or "What should happen?", _LONGEST_QUESTION).split())
            raise Unclear(f"The model asks: {question}")
        if compiled.when and timed:
            raise Unclear(f"{quoted(sentence)} seems to have timing of its own beside the schedule; remove one.")
        if compiled.when and not timing:
            timing = {"when": compiled.when}
        fields = request.model_dump(include=request.model_fields_set & NewTask.model_fields.keys() - {"text"}) | timing
        fields |= {"instruction": compiled.instruction if timing else sentence, "plan": compiled.plan()}
        if not selected:
            fields["devices"] = list(dict.fromkeys([*compiled.devices, *named_devices(compiled.plan())]))
        try:
            view = show(NewTask(**fields))
        except ValidationError:
            raise Unclear("The model's plan is not a valid one; can you say it more simply?") from None
        except Refused as problem:
            raise Unclear(f"The model's reading of the sentence cannot be used. {problem}") from None
        self._remembered[key] = compiled
        if len(self._remembered) > _REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return view

    def _timing(self, request: NewTask, sentence: str, now: Instant) -> dict[str, Any]:
        try:
            schedule, zone = understand_timing(sentence, now, request.timezone or self._parts.timezone)
        except NotUnderstood:
            return {}
        return {"schedule": schedule, "timezone": zone or request.timezone} if schedule else {}


def _shown(selected: list[Device], directory: AgentDirectory) -> list[Device]:
    """A model that saw only some of the devices would leave the rest out without a word."""
    if len(devices := list(islice(selected or directory, MAX_LISTED + 1))) > MAX_LISTED:
        raise Refused(
            f"The sentence needs the model, which can weigh up to {MAX_LISTED} devices; select fewer, "
            "or preview it with one device and save that plan for the others."
        )
    return devices
