"""What an instruction says, before it meets any device. Frames compare by identity, so they are cheap keys."""

from dataclasses import dataclass, field
from typing import Any

from gateway.language.meanings import Amount
from gateway.language.words import Place

Key = tuple[str, ...]


@dataclass(eq=False)
class Reference:
    """Words that point at devices. With none of them, it points at whatever is selected or obvious."""

    place: Place | None = None
    name: Key = ()  # a whole name, id or tag that the directory knows
    exact: str | None = None  # the same, in quotes
    words: Key = ()  # rooms, makes and other parts of a name
    neutral: Key = ()
    nouns: Key = ()  # what it is, with the head last: ("fan", "light")
    plural: bool = False
    quantifier: str | None = None  # all or any
    without: list["Reference"] = field(default_factory=list)
    borrowed: bool = False  # from a condition, for an action that names no device: used only if it can do the action

    @property
    def vague(self) -> bool:
        return not (self.name or self.exact or self.words or self.nouns or self.quantifier)


@dataclass(eq=False)
class Action:
    place: Place
    verb: str | None = None
    targets: list[Reference] = field(default_factory=list)
    property: str | None = None  # a role, or one of the vocabulary's near-roles such as `reading`
    own: Key = ()  # a property by the device's own name
    command: Key = ()
    arguments: list[tuple[Key, Any]] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)  # by sense: state, mode, color, level, amount, text, direction
    seconds: int | None = None  # "for 30 minutes"
    open_means_on: bool = False  # its language has one word for both
    fully: bool = False  # "all the way"
    in_room: bool = False  # it speaks of the room, which names no device
    says_it: bool = False  # it points back with "it" or "them"
    restore: bool = False  # "then back"
    afterwards: list["Action"] = field(default_factory=list)
    joins_previous: bool = False  # shares the duration of the action before it


@dataclass(eq=False)
class Message:
    kind: str  # remind, notify, agent, save or backup
    text: str  # or the file's path
    channel: str | None = None
    unworded: bool = False  # the text only stands in for one, and a condition would say more
    about_watched: bool = False  # the text lacks its subject, which is whatever a trigger watches


@dataclass(eq=False)
class Test:
    place: Place
    subject: Reference
    property: str | None = None
    own: Key = ()
    operator: str = "=="
    sense: str = ""  # of the value, as in Action.values; or range
    value: Amount | tuple[Amount, Amount] | str = ""
    negated: bool = False
    average_over: int | None = None  # seconds
    happens: bool = False  # "opens" or "stays open", which a look at one moment cannot tell


@dataclass(eq=False)
class Branch:
    alternatives: list[list[Test]]  # any of these, each with all of its tests
    negated: bool
    then: list["Frame"]
    otherwise: list["Frame"]


@dataclass(eq=False)
class Watch:
    """A trigger, or the condition that ends a schedule."""

    alternatives: list[list[Test]]
    ends: bool = False
    seconds: int = 0  # that it must hold
    cooldown: int | None = None

    @property
    def tests(self) -> list[Test]:
        return [test for tests in self.alternatives for test in tests]


@dataclass(eq=False)
class Week:
    slots: list[tuple[tuple[int, ...], str, list[Action]]]  # the weekdays as in cron, the time, and what to set


Frame = Action | Message | Branch | Week
