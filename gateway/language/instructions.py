"""An instruction's shape: actions and messages in a row, some of them under an "if"."""

from collections.abc import Sequence
from dataclasses import replace

from gateway.domain.errors import NotUnderstood, Unclear, quoted
from gateway.language.actions import read_actions
from gateway.language.conditions import read_condition
from gateway.language.frames import Action, Branch, Frame, Message, Reference, Test
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import not_understood, place_of, trimmed

_MAX_DEPTH = 8


def _find(phrases: Sequence[Phrase], *senses: str) -> int:
    return next((index for index, phrase in enumerate(phrases) if phrase.any_of(*senses)), len(phrases))


class InstructionReader:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._conditions = 0

    def read(self, phrases: Sequence[Phrase], about: Sequence[Reference] = ()) -> list[Frame]:
        phrases = trimmed(phrases)
        at = _find(phrases, "if", "unless")
        if at == len(phrases):
            return self._plain(phrases, about)
        self._conditions += 1
        if self._conditions > _MAX_DEPTH:
            raise Unclear(f"The sentence has more than {_MAX_DEPTH} conditions; split it into several tasks.")
        before, after = phrases[:at], phrases[at + 1 :]
        opens = not before or before[-1].any_of("stop", "and", "then")
        earlier = self._plain(trimmed(before), about)
        last = earlier[-1] if earlier else None
        checked = last if isinstance(last, Action) and last.verb in ("check", "read") else None
        if "whether" in phrases[at] and not (checked and checked.verb == "check"):
            raise not_understood([phrases[at]], self._language)
        tests, rest = read_condition(after, self._language, checked)
        _require_momentary(tests, rest)
        worded = place_of(after[: len(after) - len(rest)]).text
        branch = Branch(tests, "unless" in phrases[at], [], [])
        body = rest[: _find(rest, "otherwise")]
        if opens or (checked and trimmed(body)):
            if checked and checked.verb == "check" and _covers(tests, checked):
                earlier.pop()  # the condition is the check
            return [*earlier, *self._guarding(branch, rest, subjects_of(tests) or about, worded)]
        # The condition trails what it guards: "turn on the fan unless the window is open".
        sentence = max((index + 1 for index, phrase in enumerate(before) if "stop" in phrase), default=0)
        if any("then" in phrase for phrase in before[sentence:]) and not _is_timed(earlier):
            raise Unclear("Which of the steps does the condition hold for? Put 'if …' before them.")
        if trimmed(body) and "stop" not in body[0]:
            raise Unclear(f"Does the condition hold for {quoted(place_of(trimmed(body)).text)} too? Put 'if …' first.")
        branch.then = self._plain(trimmed(before[sentence:]), about)
        _word_messages(branch, worded)
        leading = self._plain(trimmed(before[:sentence]), about)
        if trimmed(body):
            return [*leading, branch, *self.read(rest, about)]
        branch.otherwise = self._otherwise(rest[len(body) :], _targets(branch.then) or about)
        return [*leading, branch]

    def _guarding(self, branch: Branch, rest: Sequence[Phrase], about: Sequence[Reference], worded: str) -> list[Frame]:
        """A branch whose condition came first, and whatever follows it."""
        rest = trimmed(rest)
        rest = trimmed(rest[1:]) if rest and "if_so" in rest[0] else rest
        body = rest[: _find(rest, "otherwise")]
        # A further "if" after a separator begins a branch of its own.
        ends = (i for i in range(1, len(body)) if "if" in body[i] and body[i - 1].any_of("stop", "and", "comma"))
        end = next(ends, len(body))
        guarded = trimmed(body[:end])
        if (stop := _find(guarded, "stop")) < len(guarded):
            later = place_of(trimmed(guarded[stop:])).text
            raise Unclear(f"Does the condition hold for {quoted(later)} too? Join it with 'and', or put it first.")
        if end == len(body) < len(rest) and _find(guarded, "if", "unless") < len(guarded):
            raise Unclear("Which condition does the 'otherwise' belong to? Join the conditions with 'and'.")
        branch.then = self.read(guarded, about)
        if not branch.then:
            raise Unclear("What should happen if that is so? Add an action after the condition.")
        _word_messages(branch, worded)
        if end < len(body):
            return [branch, *self.read(rest[end:], about)]
        branch.otherwise = self._otherwise(rest[end:], _targets(branch.then) or about)
        return [branch]

    def _otherwise(self, phrases: Sequence[Phrase], about: Sequence[Reference]) -> list[Frame]:
        if phrases and not trimmed(phrases[1:]):
            raise Unclear("What should happen otherwise? Add an action, or leave the word out.")
        return [] if len(body := trimmed(phrases[1:])) == 1 and "idle" in body[0] else self.read(body, about)

    def _plain(self, phrases: Sequence[Phrase], about: Sequence[Reference]) -> list[Frame]:
        if stray := [phrase for phrase in phrases if phrase.any_of("otherwise", "or")]:
            raise not_understood(stray, self._language)
        frames: list[Frame] = []
        while phrases:
            at = _find(phrases, "message")
            frames += read_actions(phrases[:at], self._language, about)
            if at < len(phrases):
                frames.append(Message(*phrases[at].senses["message"]))
            phrases = phrases[at + 1 :]
        return frames


def _require_momentary(tests: list[list[Test]], rest: Sequence[Phrase]) -> None:
    if rest and rest[0].any_of("duration", "held"):
        raise NotUnderstood(f"A condition is judged at the moment of a run, not {quoted(rest[0].place.text)}.")
    for test in (test for group in tests for test in group if test.sense in ("presence", "event")):
        raise NotUnderstood(
            f"{quoted(test.place.text)} cannot be checked in a run; say 'when …', with no other timing."
        )


def _word_messages(branch: Branch, condition: str) -> None:
    for frame in branch.then:
        if isinstance(frame, Message) and frame.unworded:
            frame.text, frame.unworded = condition, False


def _is_timed(frames: Sequence[Frame]) -> bool:
    return len(frames) == 1 and isinstance(frames[0], Action) and bool(frames[0].seconds)


def _covers(tests: list[list[Test]], checked: Action) -> bool:
    return any((test.property, test.own) == (checked.property, checked.own) for group in tests for test in group)


def subjects_of(tests: list[list[Test]]) -> list[Reference]:
    """What a later "it" may mean: "if the lamp is on, turn it off"."""
    subjects = {test.subject for group in tests for test in group if not test.subject.vague}
    return [replace(subjects.pop(), borrowed=True)] if len(subjects) == 1 else []


def _targets(frames: Sequence[Frame]) -> list[Reference]:
    return frames[-1].targets if isinstance(frames[-1], Action) else []
