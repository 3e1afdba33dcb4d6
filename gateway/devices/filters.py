"""Which subscriptions a topic matches. paho's matcher costs more per new topic than decoding the message does."""

import re
from collections.abc import Sequence
from typing import Generic, TypeVar

T = TypeVar("T")

_MAX_REMEMBERED = 500_000
_LONGEST_REMEMBERED = 256


class _Group(Generic[T]):
    """Filters with one prefix. Most topics match none of them, which one expression can tell."""

    def __init__(self) -> None:
        self.members: dict[tuple[str, T], re.Pattern[str]] = {}
        self.any = re.compile("")

    def add(self, tail: str, listener: T) -> None:
        pattern = re.escape(tail).replace(r"\+", "[^/]*").replace(r"/\#", "(?:/.*)?").replace(r"\#", ".*")
        self.members[tail, listener] = re.compile(pattern, re.DOTALL)
        self.any = re.compile("|".join(member.pattern for member in self.members.values()), re.DOTALL)


class Filters(Generic[T]):
    def __init__(self) -> None:
        self._exact: dict[str, tuple[T, ...]] = {}
        # By the levels before the first wildcard, so that thousands of per-device filters cost no more than one.
        self._groups: dict[str, _Group[T]] = {}
        self._prefix_lengths: list[int] = []
        self._remembered: dict[str, tuple[T, ...]] = {}

    def add(self, topic_filter: str, listener: T) -> None:
        prefix = re.split("[+#]", topic_filter, maxsplit=1)[0]
        if prefix == topic_filter:
            if listener not in self._exact.get(topic_filter, ()):
                self._exact[topic_filter] = (*self._exact.get(topic_filter, ()), listener)
                self._remembered.pop(topic_filter, None)
            return
        # `a/#` matches `a` too, so the slash belongs to the pattern.
        prefix = prefix.removesuffix("/")
        group, tail = self._groups.setdefault(prefix, _Group()), topic_filter[len(prefix) :]
        if (tail, listener) not in group.members:
            group.add(tail, listener)
            self._prefix_lengths = sorted({*self._prefix_lengths, len(prefix)})
            self._remembered.clear()

    def matching(self, topic: str) -> Sequence[T]:
        if (found := self._remembered.get(topic)) is not None:
            return found
        found = self._exact.get(topic, ())
        for length in self._prefix_lengths:
            if (
                length <= len(topic)
                and (group := self._groups.get(topic[:length]))
                and group.any.fullmatch(topic, length)
            ):
                for (_, listener), pattern in group.members.items():
                    if listener not in found and pattern.fullmatch(topic, length):
                        found += (listener,)
        if len(self._remembered) >= _MAX_REMEMBERED:
            self._remembered.clear()
        if len(topic) <= _LONGEST_REMEMBERED:
            self._remembered[topic] = found
        return found
