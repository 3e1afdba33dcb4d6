"""One turn of a conversation: what it starts from, and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from gateway.domain.time import Instant
from gateway.service.access import Caller
from gateway.store.conversations import Conversation


class Question(BaseModel):
    """What the next message may answer."""

    sentence: str  # the request that it is about
    text: str = ""  # as it was asked
    choices: dict[str, str] = {}  # each label with the request that it stands for
    confirming: bool = False  # "yes" carries the sentence out
    tasks: tuple[str, ...] = ()  # the very ones that were shown for confirmation
    proposal: dict[str, Any] | None = None  # the task that "yes" saves, as a model compiled it
    devices: tuple[str, ...] | None = None  # when an earlier answer chose them


class Memory(BaseModel):
    devices: tuple[str, ...] = ()
    focus: str | None = None  # the task that "it" means
    question: Question | None = None

    def dump(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


@dataclass(frozen=True, slots=True)
class Turn:
    caller: Caller  # the speaker, within the limits of the conversation's owner
    conversation: Conversation
    devices: tuple[str, ...]
    focus: str | None
    now: Instant
    timezone: str
    confirmed: Question | None = None  # the one that has just been answered with yes


class Answer(NamedTuple):
    text: str
    task_ids: Sequence[str] = ()
    question: Question | None = None
    focus: str | None = None
    run: int | None = None  # whose outcome the text gives


def confirmation(text: str, sentence: str, **fields: Any) -> Answer:
    return Answer(f"{text} (yes or no)", question=Question(sentence=sentence, confirming=True, **fields))


def choice(text: str, sentence: str, choices: dict[str, str]) -> Answer:
    options = "".join(f"\n{place}. {label}" for place, label in enumerate(choices, 1))
    return Answer(text + options, question=Question(sentence=sentence, choices=choices))
