"""Turns a message into a reply. A refusal is a reply too, and a question can be answered in the next message."""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace

from gateway.domain.errors import GatewayError, NotFound, NotUnderstood, Refused, Unclear
from gateway.language.management import answers
from gateway.language.management.phrasebook import phrasebooks
from gateway.language.management.requests import Verb, readings, spellings, task_ids
from gateway.language.sentences import understand_timing
from gateway.language.words import Ambiguous, name_words
from gateway.service.chat.dispatch import Dispatch
from gateway.service.chat.instructing import only_reads
from gateway.service.chat.managing import ANY_TASK, AboutChange
from gateway.service.chat.memory import Answer, Question, Turn, choice, confirmation
from gateway.service.chat.results import Results
from gateway.service.core import Core
from gateway.service.drafting import Meaning
from gateway.service.parts import Parts

_FRAGMENT_WORDS = 3  # "2 degrees warmer" is an instruction, but so short that it may be meant as an answer


def _split(sentence: str) -> tuple[str, str]:
    """A slash command's own words, and the sentence after them."""
    for request in readings(sentence) if sentence.startswith("/") else ():
        if request.verb in (Verb.ADD, Verb.NOW, Verb.CHANGE):
            return sentence.removesuffix(request.text), request.text
    return "", sentence


def _asking(problem: Refused, sentence: str) -> Answer:
    if isinstance(problem, AboutChange):
        return _asking(problem.cause, problem.sentence)
    if isinstance(problem, NotUnderstood):
        return Answer(f"{problem} Nothing was done; say 'help' for examples.")
    prefix = _split(sentence)[0]
    choices = (
        {label: prefix + text for label, text in problem.choices.items()} if isinstance(problem, Ambiguous) else {}
    )
    return Answer(str(problem), question=Question(sentence=sentence, choices=choices))


class Dialogue:
    def __init__(self, parts: Parts, core: Core, results: Results) -> None:
        self._agents = core.agents
        self._dispatch = Dispatch(parts, core, results)
        self._instructing = self._dispatch.instructing

    async def answer(self, turn: Turn, text: str, question: Question | None) -> Answer:
        try:
            return (question and await self._as_answer(turn, text, question)) or await self._as_request(turn, text)
        except GatewayError as problem:
            return Answer(str(problem), focus=turn.focus)

    async def _as_request(self, turn: Turn, text: str) -> Answer:
        try:
            try:
                return await self._dispatch.carry_out(turn, text)
            except NotUnderstood as problem:
                if answers.is_yes(text) or answers.is_no(text):
                    return Answer("No question is open, so nothing was done.", focus=turn.focus)
                return await self._instructing.propose(turn, _split(text)[1], problem)
        except Refused as problem:
            # With no device selected, naming one may be all that it takes.
            if isinstance(problem, Unclear) or not turn.devices:
                return _asking(problem, text)._replace(focus=turn.focus)
            raise

    async def _as_answer(self, turn: Turn, text: str, question: Question) -> Answer | None:
        """None if the text is a new request."""
        if answers.is_no(text):
            return Answer("All right, nothing was done.", focus=turn.focus)
        earlier = replace(turn, devices=question.devices or turn.devices)
        if question.confirming:
            if not answers.is_yes(text):
                return None
            if question.proposal:
                return await self._instructing.accept(earlier, question.proposal)
            return await self._as_request(replace(earlier, confirmed=question), question.sentence)
        labels = list(question.choices)
        if label := labels[0] if len(labels) == 1 and answers.is_yes(text) else answers.chosen(text, labels):
            return await _remembering(earlier, self._as_request(earlier, question.choices[label]))
        if ANY_TASK in question.sentence:
            named = task_ids(text)
            return (
                await self._as_request(turn, question.sentence.replace(ANY_TASK, named[0], 1))
                if len(named) == 1
                else None
            )
        if not question.sentence:
            return None
        if devices := self._devices_named(turn, text):
            chosen = replace(turn, devices=devices)
            return await _remembering(chosen, self._as_request(chosen, question.sentence))
        if answer := await self._dispatch.managed(turn, text):
            return answer
        alone = self._understood(turn, text)
        if alone and alone.plan:
            return await self._instruction_after_question(turn, text, alone, question)
        if len(name_words(text)) > _FRAGMENT_WORDS and self._is_new_request(turn, text, question):
            return None
        return await _remembering(earlier, self._completed(earlier, text, question))

    def _understood(self, turn: Turn, text: str) -> Meaning | None:
        try:
            return self._instructing.meaning(turn, text)
        except Refused:
            return None

    def _is_new_request(self, turn: Turn, text: str, question: Question) -> bool:
        """Whether the text has an action of its own, although an unclear one, where the open request has one too."""
        if (earlier := self._understood(turn, _split(question.sentence)[1])) and earlier.plan is None:
            return False
        try:
            try:
                understand_timing(text, turn.now, turn.timezone)
            except Ambiguous as about_time:
                text = next(iter(about_time.choices.values()))
        except Refused:
            return False
        try:
            return self._instructing.meaning(turn, text).plan is not None
        except Refused as problem:
            return not isinstance(problem, NotUnderstood)

    def _devices_named(self, turn: Turn, text: str) -> tuple[str, ...]:
        """The ids, if the text is nothing but names of devices."""
        if turn.conversation.device:
            return ()
        directory = self._agents.directory(turn.conversation.agent)

        def find(name: str) -> str | None:
            for spelling in spellings(name):
                with suppress(NotFound, Unclear):
                    return directory.find(spelling).id
            return None

        for book in phrasebooks():
            for names in ([book.trimmed(text)], book.split(book.trimmed(text))):
                if 0 < len(names) <= 10 and all(found := [find(name) or "" for name in names]):
                    return tuple(found)
        return ()

    async def _instruction_after_question(
        self, turn: Turn, text: str, alone: Meaning, question: Question
    ) -> Answer | None:
        """It could be carried out at once, but may be meant for the time or condition of the open request."""
        prefix, sentence = _split(question.sentence)
        open_request = self._understood(turn, sentence)
        if alone.schedule or (only_reads(alone) and text.endswith(("?", "？"))):
            return None
        if open_request and open_request.plan is None:
            return await self._completed(turn, text, question)
        try:
            timed = understand_timing(sentence, turn.now, turn.timezone)[0] is not None
        except Refused:
            return None  # the question was about the time, which this does not give
        if only_reads(alone) or not (timed or prefix or len(name_words(text)) <= _FRAGMENT_WORDS):
            return None
        for joined in answers.completions(sentence, text):
            if self._understood(turn, joined):
                both = {f"Add it to the earlier request: {joined}": prefix + joined, "Do it now, by itself": text}
                return choice("What is that for?", "", both)
        return confirmation("That does not answer the question. Drop the earlier request and do this now?", text)

    async def _completed(self, turn: Turn, text: str, question: Question) -> Answer | None:
        """Work the text into the open request. Nothing changes unless the result is understood in full."""
        prefix, sentence = _split(question.sentence)
        # "7 pm" in the place of "07:00", for instance.
        swapped = [whole.replace(label, text, 1) for label, whole in question.choices.items() if label in whole][:1]
        further: list[Answer] = []
        for candidate in [*swapped, *(prefix + joined for joined in answers.completions(sentence, text))]:
            try:
                return await self._dispatch.carry_out(turn, candidate)
            except Unclear as problem:
                if (asked := _asking(problem, candidate)).question and asked.text != question.text:
                    further.append(asked)
            except Refused as problem:
                further.append(Answer(str(problem), question=question))
        if further:
            return max(further, key=lambda answer: bool(answer.question and answer.question.choices))
        if len(name_words(text)) <= _FRAGMENT_WORDS:
            return Answer(f"That did not answer it. {question.text}", question=question)
        return None


async def _remembering(turn: Turn, answering: Awaitable[Answer | None]) -> Answer | None:
    """A further question keeps the devices that an earlier answer chose."""
    answer = await answering
    if answer and answer.question:
        answer.question.devices = turn.devices
    return answer
