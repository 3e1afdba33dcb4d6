"""Properties that are on or off, open or closed, locked or unlocked, and the pairs of commands that set them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from device_adapters.capabilities import Command, Property, Role, Scalar
from device_adapters.roles import fold, name_words

# For each role, the spellings of its true state and of its false one.
_POLES = {
    Role.POWER: (("on",), ("off",)),
    Role.LOCK: (("locked", "lock"), ("unlocked", "unlock")),
    Role.POSITION: (("open", "opened"), ("closed", "close")),
}
_VERBS = {
    **{word: (role, not index) for role, ends in _POLES.items() for index, words in enumerate(ends) for word in words},
    "enable": (None, True),
    "disable": (None, False),
}
_FILLERS = {"turn", "switch", "power", "set", "control", "is", "state", "status", "enabled", "current"}
_SWITCH_WORDS = {"on", "power", "switch", "enabled", "light", "state"}
_ACTION_PARAMETERS = ("action", "command", "operation")
_SWITCHED = re.compile(
    r"\b(light|lamp|bulb|dimmer|led|fan|plug|socket|outlet|switch|relay|heater|thermostat|conditioner|ac|pump"
    r"|purifier|(de)?humidifier)s?\b"
)
_SYNONYMS = dict.fromkeys(("lamp", "bulb", "dimmer"), "light") | dict.fromkeys(("socket", "outlet"), "plug")
_HARMLESS_COVER = re.compile(r"\b(blind|curtain|shade|shutter|awning|valve)s?\b|窗帘|阀")
_COVER = re.compile(rf"\b(door|garage|gate|barrier|window|cover)s?\b|门|{_HARMLESS_COVER.pattern}")
_DOOR_WORDS = {"door", "garage", "gate"}


class Order(NamedTuple):
    """A command with all its parameters."""

    command: str
    parameters: dict[str, Scalar]


class _Phrase(NamedTuple):
    role: Role | None  # that its verb belongs to
    truth: bool
    subject: frozenset[str]
    order: Order


def poles(prop: Property, role: Role) -> tuple[Scalar, Scalar] | None:
    """The values that stand for the role's true and false states."""
    if prop.type == "bool":
        return True, False
    if role is Role.POWER and prop.type == "int" and (set(prop.values) == {0, 1} or (prop.min, prop.max) == (0, 1)):
        return 1, 0
    true, false = ([value for value in prop.values if fold(str(value)) in words] for words in _POLES[role])
    return (true[0], false[0]) if len(true) == len(false) == 1 else None


def family(prop: Property) -> Role:
    """The role whose words a two-state property is spoken of in."""
    return Role.POSITION if prop.role is Role.OPEN else prop.role if prop.role in _POLES else Role.POWER


def is_harmless_cover(product: str) -> bool:
    return bool(_HARMLESS_COVER.search(name_words(product)))


def _words(name: str) -> list[str]:
    """With its numbers, since `turn_on_2` switches only a part."""
    return name_words(name).split() + re.findall(r"\d+", name)


def _subject(words: Iterable[str]) -> frozenset[str]:
    return frozenset(_SYNONYMS.get(word, word) for word in words).difference(_FILLERS, _VERBS)


@lru_cache(maxsize=1024)
def _subject_of(name: str) -> frozenset[str]:
    return _subject(_words(name))


class Pairs:
    """A product's commands that are a verb and perhaps a subject, such as `turn_on` or `open_door`."""

    def __init__(self, product: str, commands: Iterable[Command]) -> None:
        self._product = name_words(product)
        # The light of a "fan with light" is not the device.
        self._nouns = _subject(found[1] for found in _SWITCHED.finditer(self._product)) - {"led"}
        self._door_words = {*self._product.split(), *_DOOR_WORDS}
        self._phrases: dict[frozenset[str], list[_Phrase]] = {}
        self._about_the_device: dict[Role, list[_Phrase]] = {role: [] for role in _POLES}
        for phrase in (phrase for command in commands for phrase in _phrases(command)):
            self._phrases.setdefault(phrase.subject, []).append(phrase)
            if phrase.role and self._means_the_device(phrase.subject, phrase.role):
                self._about_the_device[phrase.role].append(phrase)

    def _means_the_device(self, subject: frozenset[str], role: Role) -> bool:
        if role is Role.POWER:
            return not subject or subject == {"device"} or (len(self._nouns) == 1 and subject == self._nouns)
        return subject <= self._door_words or (role is Role.POSITION and is_harmless_cover(" ".join(subject)))

    def find(self, prop: Property, properties: Mapping[str, Property]) -> dict[Scalar, Order]:
        """The order for each of the property's two states, or nothing if there is any doubt."""
        role = family(prop)
        if not (ends := poles(prop, role)):
            return {}
        own = _subject_of(prop.name)
        is_main = prop.role in (role, Role.OPEN)
        if not (is_main or own in self._phrases):
            return {}
        rivals = [p for p in properties.values() if p.name != prop.name and family(p) is role and poles(p, role)]
        claimed = {_subject_of(rival.name) for rival in rivals} - {frozenset()}
        found = []
        if own and own not in claimed:
            verbs = (role, None) if role is Role.POWER else (role,)
            found = [phrase for phrase in self._phrases.get(own, ()) if phrase.role in verbs]
        if is_main and not any(rival.role == prop.role for rival in rivals):
            found += [p for p in self._about_the_device[role] if p.subject not in claimed and p not in found[:2]]
        true, false = ([phrase for phrase in found if phrase.truth is truth] for truth in (True, False))
        if len(true) == len(false) == 1 and true[0].subject == false[0].subject:
            return {ends[0]: true[0].order, ends[1]: false[0].order}
        return {}

    def role_in_context(self, prop: Property, properties: Mapping[str, Property]) -> Role | None:
        """The role of a `status` or a `light_on`, which only the product's name or its commands can tell."""
        words = set(_words(prop.name))
        subject = _subject(words)
        for role, nouns in ((Role.POSITION, _COVER), (Role.POWER, _SWITCHED)):
            affirming = set(_POLES[role][0])
            if (
                not poles(prop, role)
                or (words & _VERBS.keys()) - affirming
                or not self._means_the_device(subject, role)
            ):
                continue
            if role is Role.POWER and any(other.role is role for other in properties.values()):
                continue
            # A bool has no words of its own to say which state is which, so its name must.
            if prop.type != "enum" and not words & (affirming if role is Role.POSITION else _SWITCH_WORDS):
                continue
            if nouns.search(f"{self._product} {' '.join(subject)}") or self.find(replace(prop, role=role), properties):
                return role
        return None


def _phrases(command: Command) -> Iterator[_Phrase]:
    words = _words(command.name)
    required = [parameter for parameter in command.parameters.values() if parameter.required]
    said = [] if required else [(words, Order(command.name, {}))]
    for parameter in required if len(required) == 1 else () if required else command.parameters.values():
        if fold(parameter.name) in _ACTION_PARAMETERS:
            # `control_door(action)` with open and close is the same as `open_door` and `close_door`.
            about = [word for word in words if word not in _VERBS and word not in ("operate", *_ACTION_PARAMETERS)]
            orders = (Order(command.name, {parameter.name: value}) for value in parameter.values)
            said += [(about + _words(str(order.parameters[parameter.name])), order) for order in orders]
    for phrase, order in said:
        # `is_open` and `lock_status` are questions.
        verbs = [word for word in phrase if word in _VERBS]
        if len(verbs) == 1 and not {"is", "status", "state"} & set(phrase):
            yield _Phrase(*_VERBS[verbs[0]], _subject(phrase), order)
