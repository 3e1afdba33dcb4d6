"""Instructions in conversation: a task for later, one that is due at once, or a plan that a model proposes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gateway.domain import ids
from gateway.domain.errors import NotUnderstood, Refused, Unclear, quoted
from gateway.domain.plan import Read, Remind, asks_agent
from gateway.language.sentences import understand_timing
from gateway.service import drafting
from gateway.service.chat import finding, wording
from gateway.service.chat.memory import Answer, Turn, confirmation
from gateway.service.chat.results import Results, outcome_text
from gateway.service.chat.state import State
from gateway.service.core import Core
from gateway.service.drafting import Meaning
from gateway.service.fleet.zones import Zones
from gateway.service.parts import Parts
from gateway.service.task_requests import NewTask, PreviewRequest

MAX_TASKS_PER_DEVICE = 32


def only_reads(meaning: Meaning) -> list[Read]:
    """The steps of a sentence that just asks for readings now."""
    steps = meaning.plan.steps if meaning.plan and not meaning.schedule else ()
    reads = [step for step in steps if isinstance(step, Read)]
    return reads if len(reads) == len(steps) else []


class Instructing:
    def __init__(self, parts: Parts, core: Core, results: Results, state: State) -> None:
        self._parts = parts
        self._core = core
        self._results = results
        self._state = state
        self._zones = Zones(parts, core.agents)

    def _requests(self, turn: Turn, sentence: str) -> Sequence[NewTask]:
        """One, or one for each zone if the time is local."""
        conversation = turn.conversation
        # The grammar bounds and checks the text itself, in words that suit a reply.
        request = NewTask.model_construct(
            text=sentence, devices=turn.devices, agent=conversation.agent, timezone=conversation.timezone
        )
        return self._zones.split(turn.caller, request)

    def meaning(self, turn: Turn, sentence: str) -> Meaning:
        """Changes nothing, and calls no model."""
        directory = self._core.agents.directory(turn.conversation.agent)
        with self.discreet(turn, sentence):
            return drafting.interpret(self._requests(turn, sentence)[0], directory, turn.now, self._parts.timezone)

    @contextmanager
    def discreet(self, turn: Turn, sentence: str) -> Iterator[None]:
        """The grammar's refusals may name other devices, of which a device that speaks must learn nothing."""
        try:
            yield
        except (Unclear, drafting.DoesNotFit):
            raise
        except Refused:
            if turn.conversation.device is None:
                raise
            understand_timing(sentence, turn.now, turn.timezone)
            raise Refused("That is not something this device can do, and a device speaks only for itself.") from None

    def require_plain(self, turn: Turn, sentence: str) -> None:
        """A model has tools beyond the device, so a device's words never reach one."""
        if turn.conversation.device and (plan := self.meaning(turn, sentence).plan) and asks_agent(plan):
            raise Refused("A device cannot ask the agent's model; say exactly what to do.")

    async def carry_out(self, turn: Turn, sentence: str, *, needs_time: bool = False) -> Answer:
        meaning = self.meaning(turn, sentence)
        if meaning.plan is None:
            raise Unclear("What should happen then? Say, for example, 'turn off the lamp' or 'remind me to call'.")
        just_a_reminder = not meaning.devices and all(isinstance(step, Remind) for step in meaning.plan.steps)
        if (needs_time or just_a_reminder) and meaning.schedule is None:
            raise Unclear("When should that happen? Give a time such as 'in 10 minutes' or 'every day at 9 AM'.")
        if reads := only_reads(meaning):
            return self._state.read(turn, reads, meaning.devices)
        self.require_plain(turn, sentence)
        return await self._save(turn, self._requests(turn, sentence), at_once=meaning.schedule is None)

    async def propose(self, turn: Turn, sentence: str, problem: NotUnderstood) -> Answer:
        """Have the agent's model compile what the grammar could not take. Nothing is saved before a yes."""
        conversation = turn.conversation
        if conversation.device or self._core.agents.directory(conversation.agent).agent.model is None:
            raise problem
        request = PreviewRequest(
            text=sentence, devices=turn.devices, agent=conversation.agent, timezone=conversation.timezone
        )
        preview = await self._core.previews.preview(turn.caller, request)
        if not preview["confirm"]:
            raise problem
        lines = [f"The model {quoted(preview['compiled_by'])} read that as: {preview['summary']}"]
        if preview["schedule"]:
            upcoming = "; ".join(map(wording.moment, preview["next"][: wording.NEXT_RUNS]))
            lines += [f"When: {preview['schedule_summary']}.", f"Next: {upcoming}."]
        lines += [f"Note: {warning}" for warning in preview["warnings"]]
        lines.append("Save it?" if preview["schedule"] else "Do it now?")
        return confirmation("\n".join(lines), sentence, proposal=preview["confirm"])

    async def accept(self, turn: Turn, proposal: dict[str, Any]) -> Answer:
        request = NewTask.model_validate(proposal)
        return await self._save(turn, [request], at_once=request.schedule is None and request.when is None)

    async def _save(self, turn: Turn, requests: Sequence[NewTask], *, at_once: bool) -> Answer:
        conversation = turn.conversation
        if conversation.device:
            held = await self._parts.database.read(finding.visible, turn, finding.OPEN, MAX_TASKS_PER_DEVICE)
            if len(held) >= MAX_TASKS_PER_DEVICE:
                raise Refused(f"A device may hold {MAX_TASKS_PER_DEVICE} active tasks; cancel one first.")
        if at_once:
            # "Now" does not mean hours later, when the gateway or the broker is back.
            limit = min(self._parts.settings.timeout_seconds, 300)
            requests = [request.model_copy(update={"max_late_seconds": limit}) for request in requests]
            self._results.hold(conversation.id)
        created = await self._core.creation.create(turn.caller, requests, conversation.id, at_once=at_once)
        tasks = [task for task, _ in created]
        if at_once:
            return await self.outcome(turn, f"Now, as {tasks[0]['id']}: {tasks[0]['summary']}", tasks[0]["id"])
        text = "\n".join(wording.described("Created", task) for task in tasks)
        return Answer(text, [task["id"] for task in tasks], focus=tasks[0]["id"] if len(tasks) == 1 else None)

    async def outcome(self, turn: Turn, opening: str, task_id: str, run_id: int | None = None) -> Answer:
        """What the device did, or what the run waits for."""
        self._results.hold(turn.conversation.id)
        run = await self._results.progress(ids.task_number(task_id), run_id)
        if run and run.finished_at is not None:
            return Answer(f"{opening}\n{outcome_text(run)}", [task_id], run=run.id)
        awaited = (run and run.waiting_for) or ("the device" if run else "its turn")
        awaited = awaited if self._parts.hub.link.connected else "the broker"
        later = f"Ask for '/schedule history {task_id}' later." if run_id else "The result will appear here."
        return Answer(f"{opening}\nNot done yet: waiting for {awaited}. {later}", [task_id])
