"""A stored task, decoded for running."""

from typing import NamedTuple

from gateway.domain.plan import Plan, load_plan
from gateway.domain.schedule import Schedule, load_schedule
from gateway.domain.scope import Scope, load_scope
from gateway.domain.tasks import Policies, Task, load_policies
from gateway.domain.time import zone


class Job(NamedTuple):
    task: Task
    plan: Plan
    schedule: Schedule
    policies: Policies
    scope: Scope


def decode(task: Task) -> Job:
    """Raises one of `gateway.domain.tasks.DAMAGE` if the task is damaged."""
    zone(task.timezone)
    return Job(
        task, load_plan(task.plan), load_schedule(task.schedule), load_policies(task.policies), load_scope(task.scope)
    )
