"""Every request to a model passes here, and is held to its agent's limits."""

from typing import Any

from gateway.domain.errors import quoted
from gateway.domain.scope import Agent
from gateway.domain.time import span_text
from gateway.sessions.model.aside import aside, load, time_limit
from gateway.sessions.model.budget import Budget
from gateway.sessions.model.messages import Answer, Dialogue, Stop
from gateway.sessions.world import World

_SHORTEST_ANSWER = 16  # tokens
_NOT_CHARGED = ("no_model", "model_unavailable", "model_rate_limited", "model_rejected")


class Meter:
    """For one run, or one sentence to compile."""

    def __init__(self, world: World, budget: Budget, agent: str, override: str | None) -> None:
        self._world = world
        self._budget = budget
        self._agent = agent
        self._override = override
        self.usage: dict[str, Any] = {
            "model": self._model(),
            "requests": 0,
            "input_tokens": 0,
            "output_tokens": 0,
            "tool_calls": 0,
        }

    @property
    def agent(self) -> Agent:
        """As it is now, so that a limit which is lowered holds at once."""
        agent = self._world.agents.get(self._agent)
        if agent is None or agent.model is None:
            raise Stop("no_model", f"This task asks a model, and agent {quoted(self._agent)} has none; give it one.")
        return agent

    def _model(self) -> str:
        own = self.agent.model
        if (name := self._override or own or "") not in self._world.settings.models:
            raise Stop("no_model", f"The configuration no longer has the model {quoted(name)}; add it or name another.")
        return name

    async def ask(self, dialogue: Dialogue) -> Answer:
        name, estimate = self.usage["model"], dialogue.size
        config = self._world.settings.models[name]
        room, exhausted = self._room()
        if room - estimate < _SHORTEST_ANSWER:
            raise exhausted
        limit = min(config.max_output_tokens, room - estimate)
        # Charged first, so that neither a crash nor runs side by side can spend unseen.
        await self._budget.add(self._agent, estimate)
        self.usage["requests"] += 1
        waited = span_text(config.timeout_seconds)
        slow = Stop("model_timeout", f"The model {name!r} did not answer in {waited}; raise its timeout_seconds.")
        try:
            async with time_limit(self._world.clock, config.timeout_seconds, slow):
                answer: Answer = await aside(
                    lambda: load("gateway.sessions.model.providers").request(name, config, dialogue, limit)
                )
        except Stop as stop:
            if stop.reason in _NOT_CHARGED:
                await self._budget.add(self._agent, -estimate)
            raise
        # Some servers report no usage.
        answer = answer._replace(
            input_tokens=max(0, answer.input_tokens) or estimate,
            output_tokens=max(0, answer.output_tokens) or answer.size,
        )
        self.usage["input_tokens"] += answer.input_tokens
        self.usage["output_tokens"] += answer.output_tokens
        spent = answer.input_tokens + answer.output_tokens
        await self._budget.add(self._agent, spent - estimate)
        if (answer.calls and not dialogue.form and spent > room) or (
            answer.cut_short and limit < config.max_output_tokens
        ):
            raise exhausted
        if answer.cut_short:
            raise Stop("token_limit", f"The model {name!r} was cut off in mid-answer; raise its max_output_tokens.")
        return answer

    def _room(self) -> tuple[int, Stop]:
        """The tokens left under the nearer limit, and what to say at that limit."""
        agent, whose = self.agent, f"agent {quoted(self._agent)}"
        in_run = agent.max_tokens_per_run - self.usage["input_tokens"] - self.usage["output_tokens"]
        today = agent.max_tokens_per_day - self._budget.used(self._agent)
        if in_run < today:
            error = (
                f"The {agent.max_tokens_per_run:,} tokens a run of {whose} are not enough; raise max_tokens_per_run."
            )
            return in_run, Stop("token_limit", error)
        error = f"Too few of today's {agent.max_tokens_per_day:,} tokens of {whose} are left; raise max_tokens_per_day."
        return today, Stop("daily_token_limit", error)
