"""The policy `on_failure: retry`: a failed run's successor, stored in the same transaction as its failure."""

from gateway.devices.hub import Hub
from gateway.domain import ids
from gateway.domain.errors import Conflict
from gateway.domain.plan import dump_plan
from gateway.domain.runs import Run, RunStatus, Trigger
from gateway.domain.time import Instant
from gateway.sessions.job import Job
from gateway.sessions.retry_plan import retry_plan

# Trying again cannot help with these, or would be a repeat.
_FINAL_REASONS = ("interrupted", "withdrawn", "denied", "not_approved", "too_late", "internal_error")


def next_attempt(job: Job, failed: Run, following: Instant | None, hub: Hub) -> Run | None:
    policies, cause = job.policies, failed.cause or {}
    attempt = cause.get("attempt", 1)
    if (
        failed.is_follow_up
        or failed.reason in _FINAL_REASONS
        or attempt > policies.retries
        or failed.finished_at is None
    ):
        return None
    due_at = failed.finished_at + round(policies.retry_after_seconds * 1000 * 2 ** (attempt - 1))
    if following is not None and due_at >= following:
        return None
    try:
        # With no action on record nothing has happened, unless a model's tool did something.
        whole = not failed.actions and not (failed.usage and failed.usage.get("tool_calls"))
        # A retry keeps the first attempt's rank, so later writes supersede it as they would have that one.
        plan = job.plan if whole else retry_plan(job, failed, hub, {})[0]
    except Conflict:
        return None
    # A run that fails before its claim has no id yet.
    earlier = {"retry_of": ids.run_id(failed.id)} if failed.id else {}
    return Run(
        id=0,
        task_id=failed.task_id,
        status=RunStatus.QUEUED,
        trigger=Trigger.RETRY,
        due_at=due_at,
        instruction=failed.instruction,
        ranked_at=failed.ranked_at or failed.due_at,
        plan=dump_plan(plan),
        waiting_for="its time",
        cause={**cause, **earlier, "attempt": attempt + 1},
    )
