"""Tells a device's own word from the bridge's.

The bridge repeats every cached key in each state message, replays the cache when it or Home Assistant starts, and
publishes a requested value as if it were state. The messages look alike, so they are judged by what came before.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_MAX_OPEN_REQUESTS = 4
_RADIO = "linkquality"  # changes with any frame, so it shows life but not what the frame was about


class Request(NamedTuple):
    value: Any  # None when the resulting value cannot be foreseen
    tolerance: float = 0
    ours: bool = False
    token: str | None = None

    def fits(self, value: Any) -> bool:
        if self.tolerance and isinstance(value, int | float):
            return bool(abs(value - self.value) <= self.tolerance)
        return self.value is None or bool(value == self.value)


@dataclass(slots=True)
class Verdict:
    fresh: dict[str, Any] = field(default_factory=dict)
    echoed: dict[str, Any] = field(default_factory=dict)
    cached: dict[str, Any] = field(default_factory=dict)
    answered: list[str] = field(default_factory=list)  # tokens
    read_back: list[str] = field(default_factory=list)  # keys that a `/get` would settle


class Witness:
    """What has been seen of one device."""

    __slots__ = ("_asked", "_last", "_last_seen", "_requests", "_unproven", "heard_live", "replay_due")

    def __init__(self) -> None:
        self.replay_due = False
        self.heard_live = False
        self._last: dict[str, Any] = {}
        self._last_seen: object = None
        self._requests: dict[str, deque[Request]] = {}
        self._unproven: set[str] = set()  # keys whose cached value came from a request
        self._asked: set[str] = set()

    def requested(self, key: str, request: Request) -> None:
        self._requests.setdefault(key, deque(maxlen=_MAX_OPEN_REQUESTS)).append(request)
        self._asked.discard(key)

    def asked(self, key: str) -> None:
        self._asked.add(key)

    def expect_no_answer(self) -> None:
        self._asked.clear()

    def judge(
        self, values: dict[str, Any], last_seen: object, *, settable: set[str], retained: bool, optimistic: bool
    ) -> Verdict:
        new = {key for key in values if key not in self._last}
        changed = {key for key, value in values.items() if self._last.get(key, value) != value}
        heard = bool(new or changed or self._asked) or last_seen != self._last_seen
        heard = heard or (last_seen is None and not self.heard_live)
        self._last.update(values)
        self._last_seen = last_seen
        changed.discard(_RADIO)
        if retained:
            return Verdict(cached=values)
        self.heard_live = True
        replay, self.replay_due = self.replay_due, False
        if replay and not changed & self._requests.keys():
            waiting = {key for key, requests in self._requests.items() if any(r.ours for r in requests)}
            verdict = Verdict(cached=values, read_back=sorted(self._asked | waiting))
            self._asked.clear()
            return verdict

        verdict = Verdict()
        # A requested value that was in the cache already, in a report about something else, says nothing.
        matching = {key for key in values if any(r.fits(values[key]) for r in self._requests.get(key, ()))}
        answers = {key for key in matching if key in changed or not changed - matching}
        is_echo = bool(answers) and optimistic
        for key in answers:
            self._close_request(key, values[key], verdict, read_back=optimistic or key not in changed)
        if is_echo:
            # Converters add side effects, such as `state` to a brightness.
            self._unproven |= answers | ((changed | new) & settable)
        else:
            self._unproven -= changed or self._asked
            self._unproven |= answers - changed - self._asked
            self._asked -= changed or self._asked

        for key, value in values.items():
            if key in matching - answers:
                verdict.cached[key] = value
            elif key in answers or key in changed or (heard and not is_echo):
                (verdict.echoed if key in self._unproven else verdict.fresh)[key] = value
            else:
                verdict.cached[key] = value
        return verdict

    def _close_request(self, key: str, value: Any, verdict: Verdict, *, read_back: bool) -> None:
        """One request for each message: after a resend, the second echo must not pass for the device's word."""
        requests = self._requests[key]
        while not (request := requests.popleft()).fits(value):
            pass  # the bridge works in order, so an earlier request has failed
        if not requests:
            del self._requests[key]
        if request.token:
            verdict.answered.append(request.token)
        elif read_back and (request.ours or any(later.ours for later in requests)):
            verdict.read_back.append(key)
