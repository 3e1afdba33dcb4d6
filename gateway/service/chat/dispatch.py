"""Decides whether a message is about tasks, about state, or an instruction for devices."""

from gateway.domain.errors import NotUnderstood, Refused, quoted
from gateway.language.management.requests import By, Request, Verb, readings
from gateway.service.chat import approving, wording
from gateway.service.chat.instructing import Instructing
from gateway.service.chat.managing import LISTS, Managing, command
from gateway.service.chat.memory import Answer, Turn, choice
from gateway.service.chat.planning import PLANS, Planning
from gateway.service.chat.results import Results
from gateway.service.chat.state import State
from gateway.service.core import Core
from gateway.service.parts import Parts


class Dispatch:
    def __init__(self, parts: Parts, core: Core, results: Results) -> None:
        self._core = core
        self._state = State(parts, core)
        self.instructing = Instructing(parts, core, results, self._state)
        self._planning = Planning(parts, core)
        self._managing = Managing(parts, core, self.instructing, self._planning)

    async def managed(self, turn: Turn, text: str) -> Answer | None:
        """The answer, unless the text is an instruction or nothing that is known."""
        for request in readings(text):
            if answer := await self._attempt(turn, request, text):
                return answer
        if text.startswith("/"):
            return Answer(f"{quoted(text)} is not a command, or lacks a part. {wording.HELP}")
        return None

    async def carry_out(self, turn: Turn, text: str) -> Answer:
        """Whatever this refuses, it refuses before anything has changed."""
        return await self.managed(turn, text) or await self.instructing.carry_out(turn, text)

    async def _attempt(self, turn: Turn, request: Request, text: str) -> Answer | None:
        match request.verb:
            case Verb.HELP:
                return Answer(wording.HELP)
            case Verb.DEVICES:
                return self._state.devices(turn)
            case Verb.STATE:
                return self._state.overview(turn, request.devices) or self._loose_state(turn, request, text)
            case Verb.ADD | Verb.NOW:
                return await self.instructing.carry_out(turn, request.text, needs_time=request.verb is Verb.ADD)
            case Verb.APPROVALS | Verb.APPROVE | Verb.DENY:
                return None if " " in request.text else approving.decide(self._core, turn, request)
            case verb if verb in PLANS:
                return await self._planning.answer(turn, request, text)
            case verb if verb in LISTS:
                return await self._managing.list(turn, verb)
        return await self._about_tasks(turn, request, text)

    def _loose_state(self, turn: Turn, request: Request, text: str) -> Answer | None:
        """By part of a name, as in "is the lamp on?", unless the grammar reads a question about one property."""
        if self._is_instruction(turn, text):
            return None
        found = self._state.named_loosely(turn, request.devices[0])
        if not found and text.startswith("/"):
            raise Refused(f"There is no device {quoted(request.devices[0])}; /devices lists them.")
        return self._state.of(turn, found) if found else None

    async def _about_tasks(self, turn: Turn, request: Request, text: str) -> Answer | None:
        reference = request.tasks
        assert reference is not None
        found = await self._managing.find(turn, request)
        if reference.by is not By.ID and not text.startswith("/"):
            # Such words may also be for a device: "stop the fan", "set the timer to 30", "change it to 22°C".
            for_device = found.exact and self._is_instruction(turn, text) and not self._is_timing(turn, request.text)
            if for_device and (request.verb is Verb.CHANGE or reference.by is By.NAME):
                if request.verb is Verb.SHOW:
                    return None
                task = found.tasks[0]
                both = {f"The task {wording.label(task)}": command(request, task["id"]), "The device": f"/now {text}"}
                return choice("Is that for the task or for the device?", "", both)
            surely_a_task = reference.certain and (found.tasks or request.verb not in (Verb.CHANGE, Verb.SHOW))
            if not (surely_a_task or found.exact):
                if not found.tasks or reference.by is By.ALL or not self._is_foreign(turn, text):
                    return None
                if request.verb in (Verb.PAUSE, Verb.PAUSE_UNTIL, Verb.RESUME, Verb.SKIP):
                    # "Stop the heating" must not look done when only a task about it was paused.
                    return self._managing.which(
                        "I did not understand that for a device. Is a task meant?", request, found.tasks
                    )
        return await self._managing.apply(turn, request, found)

    def _is_instruction(self, turn: Turn, text: str) -> bool:
        try:
            return self.instructing.meaning(turn, text).plan is not None
        except Refused:
            return False

    def _is_timing(self, turn: Turn, text: str) -> bool:
        try:
            return bool(text) and self.instructing.meaning(turn, text).plan is None
        except Refused:
            return False

    def _is_foreign(self, turn: Turn, text: str) -> bool:
        """Whether the grammar has not even a question about it."""
        try:
            self.instructing.meaning(turn, text)
        except Refused as problem:
            return isinstance(problem, NotUnderstood)
        return False
