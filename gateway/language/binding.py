"""Frames meet devices and become a plan."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from device_adapters.capabilities import Capabilities, Role, Scalar
from gateway.domain import plan as p
from gateway.domain.directory import KnownDevice
from gateway.domain.errors import Refused, Unclear
from gateway.domain.values import level_as_switch
from gateway.language.comparisons import alike_for, combined, each_named
from gateway.language.finding import Devices, Finder, names_of, only_able
from gateway.language.frames import Action, Branch, Frame, Key, Message, Reference, Test, Watch, Week
from gateway.language.names import NameIndex
from gateway.language.parsing import Parsed
from gateway.language.per_model import about, can, for_each_model
from gateway.language.provisos import built
from gateway.language.steps import Simple, steps_for
from gateway.language.temporary import merged, temporarily
from gateway.language.triggers import Trigger, end_for, trigger_for, watchable
from gateway.language.words import name_words

_UNSAID = Reference()


class _Alone(NamedTuple):
    """Stands for any single device of a model, so that its plan is built once."""

    capabilities: Capabilities
    id: str = ""
    name: str = ""
    tags: tuple[str, ...] = ()


class Bound(NamedTuple):
    plan: p.Plan | None
    scope: Devices
    trigger: Trigger | None = None
    until: p.Condition | None = None


def bind(parsed: Parsed, selected: Devices, index: NameIndex) -> Bound:
    finder = Finder(index, selected, parsed.language)
    if len(selected) != 1 or parsed.watch:
        return _Binder(finder, selected).bind(parsed.frames, parsed.watch)
    for reference, frame in _references(parsed):
        attempt = partial(steps_for, frame, reference.nouns) if isinstance(frame, Action) else partial(watchable, frame)
        finder.find(reference, partial(can, attempt), frame.place, acts=isinstance(frame, Action))
    try:
        return Bound(_plan_alone(parsed, selected[0].capabilities), selected)
    except Refused as problem:
        raise about(selected, problem) from None


def tags_named(parsed: Parsed, devices: Devices) -> list[str]:
    """The tags that actions are aimed at, with no exception to narrow them."""
    aimed = [target for target, frame in _references(parsed) if isinstance(frame, Action) and not target.without]
    named = {target.name or target.words for target in aimed if not (target.name and target.words)}
    return sorted(tag for tag in {tag for device in devices for tag in device.tags} if name_words(tag) in named)


def _walk(frames: Sequence[Frame]) -> Iterator[Action | Message | Test]:
    for frame in frames:
        if isinstance(frame, Branch):
            yield from (test for tests in frame.alternatives for test in tests)
            yield from _walk(frame.then + frame.otherwise)
        elif isinstance(frame, Week):
            yield from (action for _, _, actions in frame.slots for action in actions)
        else:
            yield frame
            yield from frame.afterwards if isinstance(frame, Action) else ()


@lru_cache(maxsize=256)
def _references(parsed: Parsed) -> list[tuple[Reference, Action | Test]]:
    return [
        (reference, frame)
        for frame in _walk(parsed.frames)
        if not isinstance(frame, Message)
        for reference in (frame.targets if isinstance(frame, Action) else [frame.subject])
        if not reference.vague
    ]


@lru_cache(maxsize=1024)
def _plan_alone(parsed: Parsed, model: Capabilities) -> p.Plan | None:
    return _Binder(None, [_Alone(model)]).bind(parsed.frames).plan


class _Binder:
    """Without a finder, every reference means the one selected device."""

    def __init__(self, finder: Finder | None, selected: Devices) -> None:
        self._finder, self._selected = finder, selected
        self._targets: dict[Action, list[tuple[Key, Devices]]] = {}
        self._subjects: dict[Test, Devices | None] = {}  # None where each device is judged alone
        self._judged: dict[Test, Devices] = {}
        self._scope = selected
        self._passed_over: list[tuple[Action, Devices]] = []
        self._used: dict[str, KnownDevice] = {}
        self._aimed_at: set[str] = set()  # by an action's own words, not by an "it"
        self._watched: Devices = ()

    def bind(self, frames: Sequence[Frame], watch: Watch | None = None) -> Bound:
        self._resolve(frames)
        acted_on = self._acted_on(frames)
        subjects = {test: self._tested(test, acted_on) for test in watch.tests} if watch else {}
        self._watched = next(iter(subjects.values()), ())
        # A selected device that cannot do it is left out only if it is there for another part of the sentence.
        for action, able in self._passed_over:
            left = [d for d in self._selected if d.id not in self._used] if len(able) < len(self._selected) else []
            settable = [d for d in left if any(prop.writable for prop in d.capabilities.properties.values())]
            for_each_model(settable, partial(steps_for, action, ()))
        self._scope = self._selected or list(self._used.values())
        plan = p.Plan(steps=self._steps(frames)) if frames else None
        if not watch:
            return Bound(plan, self._scope)
        if watch.ends:
            return Bound(plan, self._scope, until=end_for(watch, subjects, self._scope))
        return Bound(plan, self._scope, trigger_for(watch, subjects, self._scope, self._aimed_at))

    def _find(self, reference: Reference, attempt: Callable[[Capabilities], object], frame: Action | Test) -> Devices:
        if not self._finder:
            return self._selected
        return self._finder.find(reference, partial(can, attempt), frame.place, acts=isinstance(frame, Action))

    def _use(self, devices: Devices) -> None:
        self._used |= {device.id: device for device in devices}

    def _resolve(self, frames: Sequence[Frame]) -> None:
        for frame in frames:
            if isinstance(frame, Action):
                for action in (frame, *frame.afterwards):
                    self._targets[action] = [self._target(action, each) for each in action.targets or [_UNSAID]]
            elif isinstance(frame, Branch):
                self._resolve(frame.then + frame.otherwise)
                acted_on = self._acted_on([frame])
                targets = [t for action in _walk([frame]) if isinstance(action, Action) for t in action.targets]
                for test in (test for tests in frame.alternatives for test in tests):
                    self._subjects[test] = self._subject(test, acted_on, targets)
            elif isinstance(frame, Week):
                self._resolve([action for _, _, actions in frame.slots for action in actions])

    def _acted_on(self, frames: Sequence[Frame]) -> Devices:
        actions = [action for action in _walk(frames) if isinstance(action, Action)]
        acted_on = {d.id: d for action in actions for _, devices in self._targets[action] for d in devices}
        if self._selected and any(isinstance(f, Message) and f.kind == "remind" for f in _walk(frames)):
            acted_on |= {device.id: device for device in self._reminded()}
        return list(acted_on.values())

    def _target(self, action: Action, reference: Reference) -> tuple[Key, Devices]:
        attempt = partial(steps_for, action, reference.nouns)
        found = self._find(reference, attempt, action)
        if reference.borrowed and (able := only_able(found, partial(can, attempt))):
            found = able
        elif reference.borrowed and not (action.says_it and (not self._selected or action.verb in ("open", "close"))):
            return self._target(action, _UNSAID)
        if reference.vague and self._selected:
            self._passed_over.append((action, found))
        if not reference.vague and not reference.borrowed:
            self._aimed_at.update(device.id for device in found)
        self._use(found)
        return reference.nouns, found

    def _tested(self, test: Test, acted_on: Devices) -> Devices:
        attempt = partial(watchable, test)
        their_own = test.subject.vague and acted_on and not (test.sense == "presence" and self._selected)
        if their_own and len(only_able(acted_on, partial(can, attempt))) == len(acted_on):
            found = acted_on
        else:
            found = self._find(test.subject, attempt, test)
        self._use(found)
        return found

    def _subject(self, test: Test, acted_on: Devices, targets: Sequence[Reference]) -> Devices | None:
        found, judged = self._tested(test, acted_on), acted_on or self._selected
        # "If any lamp is on, turn it off" is about each lamp.
        each = test.subject.quantifier == "any" and bool(targets) and all(target.borrowed for target in targets)
        alone = len(found) == 1 or not test.subject.quantifier or each
        if alone and (found is judged or {d.id for d in found} == {d.id for d in judged}):
            self._judged[test] = found
            return None
        return found

    def _ids(self, devices: Devices) -> p.Devices:
        return None if len(devices) == len(self._scope) else tuple(device.id for device in devices)

    def _reminded(self) -> Devices:
        """Every selected device, but for those that cannot show it and are there for another purpose."""
        return [
            d for d in self._selected if "notify" in d.capabilities.commands or d.id not in self._used
        ] or self._selected

    def _steps(self, frames: Sequence[Frame]) -> tuple[p.Step, ...]:
        steps: list[p.Step] = []
        for frame in frames:
            if isinstance(frame, Branch):
                then, otherwise = self._steps(frame.then), self._steps(frame.otherwise)
                steps.append(p.If(condition=self._condition(frame), then=then, otherwise=otherwise))
            elif isinstance(frame, Week):
                steps.append(self._programme(frame))
            elif isinstance(frame, Message):
                # The agent is asked last, and a result is saved at the run's end wherever its step stands.
                asked = frame.kind == "save" and bool(steps) and isinstance(steps[-1], p.AskAgent)
                steps.insert(len(steps) - asked, self._message(frame))
            else:
                steps += [self._temporarily(frame)] if frame.seconds else self._simple(frame)
        needed = [step for step, later in pairwise([*steps, None]) if step and not self._is_implied(step, later)]
        return _checked_for_repeats(merged(needed))

    def _is_implied(self, step: p.Step, later: p.Step | None) -> bool:
        """ "Turn on and set 50%", where the level is the device's only switch."""
        if not (isinstance(step, p.Set) and isinstance(later, p.Set) and step.devices == later.devices):
            return False
        if (step.property, step.value) != (Role.POWER, True) or later.value in (0, "off"):
            return False
        models = {d.capabilities for d in self._scope if step.devices is None or d.id in step.devices}
        return all((level := level_as_switch(model)) and later.property in (level.name, level.role) for model in models)

    def _message(self, message: Message) -> p.Step:
        text = message.text
        if message.kind in ("save", "backup"):
            step: type[p.SaveResult | p.TakeBackup] = p.SaveResult if message.kind == "save" else p.TakeBackup
            return built(step, **({"path": text} if text else {}))
        if message.about_watched:
            names = [device.name for device in self._watched[:4]]
            text = f"{' / '.join(names[:3])}{' / …' * (len(names) > 3)} {text}"
        if not text.strip():
            raise Unclear("What should it say? Put the text in quotes.")
        if message.kind == "remind":
            return built(p.Remind, devices=self._ids(self._reminded()), text=text)
        if message.kind == "notify":
            return built(p.Notify, text=text, channel=message.channel)
        return built(p.AskAgent, prompt=text)

    def _programme(self, week: Week) -> p.Programme:
        if guarded := [device for device in self._used.values() if device.capabilities.guarded]:
            raise Refused(
                f"A programme may be applied late, so it cannot move {names_of(guarded)}; make a task for each time."
            )
        slots, writes = [], set()
        for weekdays, at, actions in week.slots:
            steps = self._steps(actions)
            if not steps or not all(isinstance(step, p.Set) for step in steps):
                raise Unclear(
                    f"A programme holds only settings, and the one at {at} is not; make it a task of its own."
                )
            writes |= {(step.property, step.value) for step in steps if isinstance(step, p.Set)}
            slots.append({"weekdays": weekdays, "at": at, "steps": steps})
            # A missed slot is made up for at any later time, which only suits one that the next slot would replace.
            if len(self._acted_on(actions)) < len(self._used):
                raise Unclear(f"The setting at {at} is for other devices than the rest; make a task for each device.")
        if _stays_off(writes) and not all(level_as_switch(device.capabilities) for device in self._used.values()):
            raise Unclear(
                "The programme switches off, and no slot switches on again. "
                "Add the way on to a slot, as in 'heat mode and 21°C at 6:30' or 'on at 6:30'."
            )
        return built(p.Programme, slots=slots)

    def _simple(self, action: Action) -> list[Simple]:
        groups: dict[tuple[str, ...], tuple[tuple[Simple, ...], list[KnownDevice]]] = {}
        seen: set[str] = set()
        for nouns, found in self._targets[action]:
            fresh = [device for device in found if device.id not in seen] if seen else found
            seen |= {device.id for device in fresh} if len(self._targets[action]) > 1 else set()
            for steps, devices in for_each_model(fresh, partial(steps_for, action, nouns)):
                groups.setdefault(tuple(map(repr, steps)), (steps, []))[1].extend(devices)
        return [
            step.model_copy(update={"devices": self._ids(devices)})
            for steps, devices in groups.values()
            for step in steps
        ]

    def _temporarily(self, action: Action) -> p.Temporarily:
        afterwards = [step for later in action.afterwards for step in self._simple(later)]
        return temporarily(action, self._simple(action), afterwards)

    def _condition(self, branch: Branch) -> p.Condition:
        alternatives = [combined("all", [self._test(test) for test in tests]) for tests in branch.alternatives]
        condition = combined("any", alternatives)
        return p.Not(condition=condition) if branch.negated else condition

    def _test(self, test: Test) -> p.Condition:
        subjects = self._subjects[test]
        return alike_for(test, self._judged[test]) if subjects is None else each_named(test, subjects)


def _stays_off(writes: set[tuple[str, Scalar]]) -> bool:
    """Whether a programme sets values on a device that it only ever switches off."""
    switches = {write for write in writes if write[0] in (Role.POWER, Role.MODE)}
    return bool(switches) and switches != writes and switches <= {(Role.POWER, False), (Role.MODE, "off")}


def _checked_for_repeats(steps: list[p.Step]) -> tuple[p.Step, ...]:
    """Two values for one property at one moment mean that some timing was lost."""
    writes = [inner for step in steps for inner in (step.steps if isinstance(step, p.Temporarily) else (step,))]
    seen: dict[tuple[str, p.Devices], p.Set] = {}
    for step in writes:
        if isinstance(step, p.Set) and seen.setdefault((step.property, step.devices), step) != step:
            raise Unclear(
                f"The sentence gives the {step.property.replace('_', ' ')} two values at once. "
                "Say 'for 10 minutes, then …', or make a task for each."
            )
    return tuple(steps)
