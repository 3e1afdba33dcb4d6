"""From a request to a task that is understood in full and fits its devices, or to a refusal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from device_adapters.capabilities import Role
from gateway.devices.device import Device
from gateway.domain import values
from gateway.domain.checks import capability_used, check_plan, modes_first, opens_guarded, uses
from gateway.domain.errors import Forbidden, NotFound, NotUnderstood, Refused, Unclear, listed, quoted, suggestion
from gateway.domain.occurrences import Untimed
from gateway.domain.plan import AskAgent, Plan, Remind, Set, TakeBackup, asks_agent, dump_plan, named_devices, walk
from gateway.domain.schedule import Interval, Schedule
from gateway.domain.scope import Scope, capture_scope, dump_scope
from gateway.domain.tasks import GUARDED_MAX_LATE_SECONDS, Task, TaskStatus, arm, arm_at_once
from gateway.domain.time import Instant
from gateway.domain.triggers import OnDevice
from gateway.language.readback import describe_plan
from gateway.language.sentences import understand
from gateway.language.understanding import Context, Understanding
from gateway.service import completion, local_time
from gateway.service.access import Caller, TokenKind
from gateway.service.agents import AgentDirectory
from gateway.service.task_requests import NewTask, stored_policies
from gateway.store.tasks import Draft

ONE_ZONE = "A task has one time zone, so it cannot change to local time; name a zone, or none."

_NAME_LENGTH = 60
_SEARCHABLE_DEVICES = 20


class DoesNotFit(Refused):
    """The sentence and its devices are clear, but the devices cannot do it."""


@dataclass(frozen=True, slots=True)
class Meaning:
    """A request as it was understood. Parts that it did not give are None."""

    schedule: Schedule | None
    timezone: str
    zone_was_given: bool
    instruction: str
    plan: Plan | None
    devices: Mapping[str, Device]
    local: bool = False  # the time is each device's own
    local_zone: str | None = None
    tags: Sequence[str] = ()  # that chose the devices
    policies: Mapping[str, Any] | None = None  # that the sentence states


def select(directory: AgentDirectory, names: Sequence[str], tags: Sequence[str]) -> dict[str, Device]:
    try:
        chosen = [directory.find(name) for name in names]
    except NotFound as problem:
        raise Refused(str(problem)) from None
    for tag in tags:
        if not (tagged := directory.tagged(tag)):
            known = {known for device in directory for known in device.tags}
            raise Refused(f"No device has the tag {quoted(tag)}; tag some first.{suggestion(tag, known)}")
        chosen += tagged
    return {device.id: device for device in chosen}


def timing(
    when: str, now: Instant, timezone: str, directory: AgentDirectory, selected: Iterable[Device] = ()
) -> Understanding:
    understood = understand(when, Context(now, timezone, list(selected), directory))
    if understood.schedule is None or understood.plan is not None:
        raise Unclear(f"{quoted(when)} is not just a time; write something like 'every day at 9 AM' or '0 9 * * *'.")
    return understood


def interpret(request: NewTask, directory: AgentDirectory, now: Instant, default_zone: str) -> Meaning:
    meaning = _interpret(request, directory, now, default_zone)
    schedule = completion.completed(meaning.schedule, meaning.plan, directory.settings, now)
    if schedule is not meaning.schedule:
        meaning = replace(meaning, schedule=schedule)
    if meaning.plan:
        completion.check_outlets(meaning.plan, directory.settings)
        if isinstance(schedule, OnDevice) or getattr(schedule, "until", None):
            require_watchable(schedule, meaning.devices, capture_scope(directory.agent, list(meaning.devices.values())))
    if request.local_zone:
        plan, devices = local_time.in_zone(request.local_zone, meaning.plan, meaning.devices)
        return replace(meaning, plan=plan, devices=devices, local_zone=request.local_zone)
    if meaning.local:
        zone = local_time.only_zone(meaning.plan, meaning.devices)
        return interpret(request.model_copy(update={"local_zone": zone}), directory, now, default_zone)
    return meaning


def _interpret(request: NewTask, directory: AgentDirectory, now: Instant, default_zone: str) -> Meaning:
    devices = select(directory, request.devices, request.tags)
    schedule, zone = request.schedule, request.local_zone or request.timezone
    if not request.when:
        return _with_instruction(request, schedule, zone, devices, directory, now, default_zone)
    when = timing(request.when, now, zone or default_zone, directory, devices.values())
    meaning = _with_instruction(request, when.schedule, when.timezone or zone, devices, directory, now, default_zone)
    if watched := [device.id for device in when.devices if device.id not in meaning.devices]:
        raise Unclear(
            f"{quoted(request.when)} watches {listed(watched)}, which the instruction does not name. "
            "Say both in one sentence, or select every device."
        )
    policies = merged_policies(meaning.policies or {}, when.policies)
    return replace(meaning, local=meaning.local or when.local_time, policies=policies)


def _with_instruction(
    request: NewTask,
    schedule: Schedule | None,
    zone: str | None,
    devices: dict[str, Device],
    directory: AgentDirectory,
    now: Instant,
    default_zone: str,
) -> Meaning:
    if plan := request.given_plan():
        devices = devices or select(directory, [*named_devices(plan), *completion.schedule_devices(schedule)], ())
        plan = fit(plan, devices)
        label = request.ask or request.instruction or describe_plan(plan, devices)
        return Meaning(schedule, zone or default_zone, zone is not None, label, plan, devices, tags=request.tags)
    if not (sentence := request.text or request.instruction):
        return Meaning(schedule, zone or default_zone, zone is not None, "", None, devices)
    understood = understand(sentence, Context(now, zone or default_zone, list(devices.values()), directory))
    if understood.schedule and schedule:
        raise Unclear(
            f"{quoted(sentence)} has timing of its own beside the schedule; which one is meant? Remove the other."
        )
    zone = understood.timezone or zone
    if not devices:
        devices = {device.id: found for device in understood.devices if (found := directory.get(device.id))}
    instruction = understood.instruction if understood.schedule else sentence
    return Meaning(
        understood.schedule or schedule,
        zone or default_zone,
        zone is not None,
        instruction,
        understood.plan and fit(understood.plan, devices),
        devices,
        understood.local_time,
        tags=request.tags or understood.tags,
        policies=understood.policies,
    )


def with_way_out(problem: NotUnderstood, directory: AgentDirectory) -> NotUnderstood:
    """A sentence outside the grammar is never saved unseen, so say how to have it compiled."""
    if directory.agent.model is None:
        return problem
    return NotUnderstood(
        f"{problem} To have the agent's model compile it, preview it and save the plan that it shows; "
        "for a judgement in each run, give it as `ask`."
    )


def fit(plan: Plan, devices: Mapping[str, Device]) -> Plan:
    try:
        check_plan(plan, devices)
    except Refused as problem:
        if not devices:
            raise
        raise DoesNotFit(str(problem)) from None
    if any(isinstance(step, AskAgent) for step in [*walk(plan.steps)][:-1]):
        raise Refused("A plan asks the agent once, as its last step; move the other steps before it or into it.")
    if any(device.description.mesh for device in devices.values()):
        return Plan(steps=modes_first(plan.steps))
    return plan


def require_permitted(caller: Caller, plan: Plan) -> None:
    if caller.kind is not TokenKind.ADMIN and any(isinstance(step, TakeBackup) for step in walk(plan.steps)):
        raise Forbidden("A backup holds every agent's data, so only an admin token may schedule or change one.")


def require_model(plan: Plan, override: str | None, directory: AgentDirectory) -> None:
    if override is not None or asks_agent(plan):
        directory.model(override)


def require_within(plan: Plan, devices: Mapping[str, Device], scope: Scope, way_out: str) -> None:
    for use, touched in uses(plan, list(devices)):
        needed = {model: capability_used(use, model) for model in {devices[key].capabilities for key in touched}}
        for device in (devices[key] for key in touched):
            if (name := needed[device.capabilities]) not in scope.capabilities[device.id]:
                raise Refused(f"{quoted(name)} on {quoted(device.name)} is outside the task's scope; {way_out}.")


def require_watchable(schedule: Schedule | None, devices: Mapping[str, Device], scope: Scope) -> None:
    for device, name in completion.check_schedule(schedule, devices):
        if name not in scope.capabilities[device]:
            raise Refused(f"{quoted(name)} on {quoted(device)} is outside the task's scope, so it cannot be watched.")


def require_audience(
    plan: Plan, devices: Mapping[str, Device], conversation_id: str | None, directory: AgentDirectory
) -> None:
    for step in () if conversation_id or directory.settings.channels else walk(plan.steps):
        if isinstance(step, Remind) and not (devices if step.devices is None else step.devices):
            raise Refused(
                "Nobody would see this reminder, since no device is selected; choose one that can show it, "
                "ask in a conversation, or configure an alert channel."
            )


def default_name(instruction: str) -> str:
    name = " ".join(instruction.split())
    return name if len(name) <= _NAME_LENGTH else name[: _NAME_LENGTH - 1] + "…"


def device_words(devices: Mapping[str, Device]) -> str:
    return "\n".join(device.name for device in devices.values()) if len(devices) <= _SEARCHABLE_DEVICES else ""


def merged_policies(first: Mapping[str, Any], stated: Mapping[str, Any] | None) -> dict[str, Any]:
    given = dict(first)
    for name, value in (stated or {}).items():
        if given.setdefault(name, value) != value:
            raise Unclear(
                f"The sentence makes `{name}` {value}, but it is also given as {given[name]}; which is meant?"
            )
    return given


def with_safe_lateness(policies: dict[str, object], plan: Plan, devices: Mapping[str, Device]) -> dict[str, object]:
    guarded = any(device.capabilities.guarded for device in devices.values())
    if guarded and policies.get("max_late_seconds") is None and opens_guarded(plan, devices):
        return policies | {"max_late_seconds": GUARDED_MAX_LATE_SECONDS}
    return policies


def draft(
    request: NewTask,
    meaning: Meaning,
    agent: str,
    directory: AgentDirectory,
    now: Instant,
    conversation_id: str | None,
    *,
    at_once: bool = False,
) -> Draft:
    """With `at_once`, a request without timing is due now."""
    plan, devices = meaning.plan, meaning.devices
    if plan is None:
        raise Unclear("What should happen? Give `text` such as 'Every day at 9 AM, set 21°C', or an `instruction`.")
    require_model(plan, request.model, directory)
    if meaning.schedule:
        armed = arm(meaning.schedule, meaning.timezone, now, paused=not request.enabled)
    elif at_once:
        armed = arm_at_once(meaning.timezone, now, paused=not request.enabled)
    else:
        raise Unclear(
            f"When should {quoted(meaning.instruction)} happen? Add a time such as 'in 10 minutes' or "
            "'every day at 9 AM', or give a schedule."
        )
    scope = capture_scope(directory.agent, list(devices.values()))
    if meaning.tags or meaning.local_zone:
        scope = scope._replace(tags=meaning.tags, zone=meaning.local_zone)
    if directory.agent.capabilities is not None:
        require_within(plan, devices, scope, f"agent {quoted(agent)} may not use it, so choose another agent")
    task = Task(
        id=0,
        name=request.name or default_name(meaning.instruction),
        instruction=meaning.instruction,
        summary=describe_plan(plan, devices),
        plan=dump_plan(plan),
        agent=agent,
        scope=dump_scope(scope),
        policies=stored_policies(
            with_safe_lateness(merged_policies(request.given_policies(), meaning.policies), plan, devices)
        ),
        status=TaskStatus.SCHEDULED if request.enabled else TaskStatus.PAUSED,
        created_at=now,
        key=request.key,
        key_digest=request.digest(),
        conversation_id=conversation_id,
        **armed,
    )
    return Draft(task, list(devices), device_words(devices))


def warnings(meaning: Meaning) -> Iterator[str]:
    devices = meaning.devices.values()
    wall_time = meaning.schedule is not None and not isinstance(meaning.schedule, Interval | Untimed)
    if wall_time and not meaning.zone_was_given:
        elsewhere = [
            f"{d.name} ({d.label.timezone})" for d in devices if d.label.timezone not in (None, meaning.timezone)
        ]
        if elsewhere:
            yield (
                f"The time is in the server's zone, {meaning.timezone}, which is not that of {listed(elsewhere)}. "
                "Name a zone to choose another."
            )
    if offline := [device.name for device in devices if not device.online]:
        yield f"Offline at the moment: {listed(offline)}."
    if meaning.plan and (
        programmed := [d.name for d in devices if d.capabilities.programmes and _undone(meaning.plan, d)]
    ):
        yield (
            f"The device's own programme is on for {listed(programmed)}, and may undo this setpoint later. "
            "Switch it to its manual mode."
        )


def _undone(plan: Plan, device: Device) -> bool:
    """Whether the plan sets the target while, by then, the device follows a programme of its own."""
    state, sets_target = dict(device.state), False
    for step in walk(plan.steps):
        if isinstance(step, Set) and (step.devices is None or device.id in step.devices):
            prop, state[prop.name] = values.resolve_write(device.capabilities, step.property, step.value, step.unit)
            sets_target |= prop.role is Role.TARGET_TEMPERATURE
    return sets_target and any(state.get(own.property) in own.values for own in device.capabilities.programmes)
