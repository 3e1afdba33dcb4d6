"""Deciding a condition when some readings may be unknown."""

from collections.abc import Callable

from gateway.domain.errors import Refused
from gateway.domain.plan import Compare, Condition, Not

Verdict = bool | Refused  # a refusal stands for "unknown", and says why


def decide(condition: Condition, compare: Callable[[Compare], Verdict]) -> Verdict:
    """The other parts of a condition may make an unknown one irrelevant."""
    if isinstance(condition, Compare):
        return compare(condition)
    if isinstance(condition, Not):
        inner = decide(condition.condition, compare)
        return inner if isinstance(inner, Refused) else not inner
    parts = [decide(part, compare) for part in condition.conditions]
    decisive = condition.test == "any"
    return decisive if decisive in parts else next((part for part in parts if isinstance(part, Refused)), not decisive)
