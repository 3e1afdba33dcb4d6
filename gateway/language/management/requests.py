"""Requests to list, show, pause, resume, cancel and change tasks, and questions about state."""

from collections.abc import Iterator
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from gateway.domain import ids
from gateway.language.management.phrasebook import Phrasebook, phrasebooks
from gateway.language.words import QUOTES


class Verb(StrEnum):
    HELP = auto()
    DEVICES = auto()
    STATE = auto()
    LIST = auto()
    LIST_PAUSED = auto()
    LIST_FINISHED = auto()
    ADD = auto()
    NOW = auto()
    APPROVALS = auto()
    APPROVE = auto()
    DENY = auto()
    SHOW = auto()
    HISTORY = auto()
    PAUSE = auto()
    RESUME = auto()
    CANCEL = auto()
    DELETE = auto()
    RUN = auto()
    RENAME = auto()
    CHANGE = auto()
    SKIP = auto()
    UNSKIP = auto()
    PAUSE_UNTIL = auto()
    COPY = auto()
    AGENDA = auto()
    AGENDA_TODAY = auto()
    AGENDA_TOMORROW = auto()
    SYNC = auto()
    HOLIDAY = auto()
    HOLIDAY_END = auto()


class By(Enum):
    ID = auto()
    NAME = auto()
    LAST = auto()
    ALL = auto()


class Reference(NamedTuple):
    """Which tasks are meant."""

    by: By
    words: tuple[str, ...] = ()  # the ids, or the spellings that the name may have
    certain: bool = True  # false when a device may be meant instead, as in "stop the fan"
    reminders: bool = False  # only those that remind


class Request(NamedTuple):
    verb: Verb
    tasks: Reference | None = None
    devices: tuple[str, ...] = ()  # the spellings that one device's name may have
    text: str = ""


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] + text[-1] in (*QUOTES, "''") else text


def spellings(name: str) -> tuple[str, ...]:
    """A name as it was said, and without its article."""
    bare = [slots["text"] for book in phrasebooks() for _, slots in book.fits("bare", name)]
    return tuple(map(unquoted, [name, *bare]))


def task_ids(text: str) -> tuple[str, ...]:
    """The ids in "timer-001 and task 2"; none unless the text is nothing else."""
    for book in phrasebooks():
        numbers = [
            next((slots["number"] for any_book in phrasebooks() for _, slots in any_book.fits("id", part)), None)
            for part in book.split(text)
        ]
        if numbers and None not in numbers:
            return tuple(dict.fromkeys(ids.task_id(int(number or 0)) for number in numbers))
    return ()


def _reference(text: str, book: Phrasebook, slash: bool) -> Reference:
    called = [slots["text"] for _, slots in book.fits("called_task", text)]
    if found := next(filter(None, map(task_ids, [text, *called])), ()):
        return Reference(By.ID, found)
    reminders = any(book.fits("reminders", text))
    for section, by, certain in (
        ("every_task", By.ALL, True),
        ("everything", By.ALL, slash),
        ("last_task", By.LAST, True),
        ("it", By.LAST, slash),
    ):
        if any(book.fits(section, text)):
            return Reference(by, (), certain, reminders)
    return Reference(By.NAME, (*spellings(text), *map(unquoted, called)), slash or bool(called), reminders)


def readings(text: str) -> Iterator[Request]:
    """Every way in which the text can be such a request, the likeliest first."""
    slash = text.startswith("/")
    for book in phrasebooks():
        for verb, slots in book.requests(text if slash else book.trimmed(text)):
            if any(book.fits("new_task", slots.get("task", ""))):
                continue
            tasks = _reference(slots["task"], book, slash) if "task" in slots else None
            devices = spellings(slots["device"]) if "device" in slots else ()
            yield Request(Verb(verb), tasks, devices, slots.get("text", ""))
