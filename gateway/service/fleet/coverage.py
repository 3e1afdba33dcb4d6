"""What a task shows of its place in the fleet: devices that its tags now match, and the tasks before and after it."""

from collections.abc import Sequence
from functools import cache
from typing import NotRequired

from gateway.domain import ids
from gateway.domain.tasks import FINISHED
from gateway.service.agents import AgentDirectory, Agents
from gateway.service.parts import Parts
from gateway.service.task_views import TaskView
from gateway.store import lineage


class PlacedTaskView(TaskView):
    replaces: NotRequired[str | None]
    replaced_by: NotRequired[str | None]
    not_covered: NotRequired[int]
    coverage: NotRequired[str | None]  # the same in words


def matching(directory: AgentDirectory, tags: Sequence[str], zone: str | None) -> set[str]:
    """The devices that a task's tags would choose now."""
    return {d.id for tag in tags for d in directory.tagged(tag) if zone is None or d.label.timezone == zone}


class Coverage:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents

    async def placed(self, views: Sequence[TaskView]) -> list[PlacedTaskView]:
        numbers = [ids.task_number(view["id"]) for view in views]
        before = await self._parts.database.read(lineage.links, numbers)
        after = {old: new for new, old in before.items()}

        @cache
        def chosen(agent: str, tags: tuple[str, ...], zone: str | None) -> set[str]:
            return matching(self._agents.directory(agent), tags, zone) if agent in self._parts.agents else set()

        placed: list[PlacedTaskView] = []
        for number, view in zip(numbers, views, strict=True):
            count = 0
            if (scope := view["scope"]) and scope["tags"] and view["status"] not in FINISHED:
                wanted = chosen(view["agent"], tuple(scope["tags"]), scope["zone"])
                count = len(wanted) - len(wanted.intersection(scope["devices"]))
            placed.append(
                {
                    **view,
                    "replaces": ids.task_id(before[number]) if number in before else None,
                    "replaced_by": ids.task_id(after[number]) if number in after else None,
                    "not_covered": count,
                    "coverage": f"{count:,} matching device{'s' * (count > 1)} not covered" if count else None,
                }
            )
        return placed
