"""Pieces that requests and answers share, with their limits."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from gateway.domain.errors import Refused, quoted
from gateway.domain.plan import printable
from gateway.domain.time import zone_name

MAX_INSTRUCTION_LENGTH = 2000
MAX_NAME_LENGTH = 200
MAX_PAGE = 1000

T = TypeVar("T")
V = TypeVar("V")


def _text(text: str) -> str:
    return printable(text).strip()


def _one_line(text: str) -> str:
    if any(space in text.strip() for space in "\r\n\t"):
        raise ValueError("it must be one line without tabs")
    return _text(text)


def _zone(name: str) -> str:
    try:
        return zone_name(name)
    except Refused as problem:
        raise ValueError(str(problem)) from None


Sentence = Annotated[str, Field(max_length=MAX_INSTRUCTION_LENGTH), AfterValidator(_text)]
Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(_one_line)]
DeviceName = Annotated[str, Field(max_length=2 * MAX_NAME_LENGTH), AfterValidator(_one_line)]
Zone = Annotated[str, Field(max_length=MAX_NAME_LENGTH, examples=["Europe/Berlin"]), AfterValidator(_zone)]
Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class PageQuery(Request):
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    cursor: str | None = Field(None, max_length=2 * MAX_NAME_LENGTH, description="`next_cursor` of the page before.")

    def position(self, parts: int = 1) -> list[int] | None:
        if not self.cursor:
            return None
        numbers = self.cursor.split(".")
        if len(numbers) != parts or not all(re.fullmatch("[0-9]{1,18}", number) for number in numbers):
            raise Refused(f"The cursor {quoted(self.cursor)} is not one of ours; pass `next_cursor` as it came.")
        return list(map(int, numbers))


class Page(TypedDict, Generic[T]):
    items: list[T]
    next_cursor: str | None


def page_of(found: Sequence[T], limit: int, cursor: Callable[[T], object], view: Callable[[T], V]) -> Page[V]:
    """`found` has one item more than the limit if another page follows."""
    more = len(found) > limit
    return {
        "items": [view(item) for item in found[:limit]],
        "next_cursor": str(cursor(found[limit - 1])) if more else None,
    }


def page_by_id(items: Sequence[tuple[str, T]], query: PageQuery) -> Page[T]:
    """For short lists that are held in memory."""
    later = sorted((item for item in items if item[0] > (query.cursor or "")), key=lambda item: item[0])
    return page_of(later, query.limit, lambda item: item[0], lambda item: item[1])
