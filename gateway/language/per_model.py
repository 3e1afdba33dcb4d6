"""Work that is done once for each model of device, with refusals that name the devices."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from device_adapters.capabilities import Capabilities
from gateway.domain.directory import KnownDevice
from gateway.domain.errors import NotUnderstood, Refused, Unclear
from gateway.language.abilities import Unfit
from gateway.language.finding import Devices, names_of

T = TypeVar("T")


def about(devices: Devices, problem: Refused) -> Refused:
    """Put the devices' names before a refusal that is only a clause."""
    text = str(problem)
    if not text[0].islower() or not devices[0].name:
        return problem
    kind = Unclear if isinstance(problem, Unclear) else Refused
    return kind(f"For {names_of(devices)}, {text}{'' if text.endswith('?') else '.'}")


@contextmanager
def naming(devices: Devices) -> Iterator[None]:
    try:
        yield
    except Refused as problem:
        raise about(devices, problem) from None


def can(attempt: Callable[[Capabilities], object], model: Capabilities) -> bool:
    try:
        attempt(model)
    except Refused as problem:
        return not isinstance(problem, Unfit | NotUnderstood)
    return True


def by_model(devices: Devices) -> dict[Capabilities, list[KnownDevice]]:
    groups = defaultdict(list)
    for device in devices:
        groups[device.capabilities].append(device)
    return groups


def for_each_model(devices: Devices, attempt: Callable[[Capabilities], T]) -> list[tuple[T, list[KnownDevice]]]:
    """Each model's result with its devices, or one refusal that names all that cannot."""
    results, problems = [], []
    for model, like in by_model(devices).items():
        try:
            results.append((attempt(model), like))
        except Refused as problem:
            if (named := about(like, problem)) is problem:
                raise
            problems.append(named)
    if problems:
        raise type(problems[0])(" ".join(map(str, problems[:5])))
    return results
