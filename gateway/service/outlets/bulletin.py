"""News gathered into one message. However much is added, it stays small."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, Field

from gateway.domain.time import Instant, to_datetime
from gateway.service.outlets.channel import Alert
from gateway.service.outlets.text import one_line

_NAME_LENGTH = 80
_LINE_LENGTH = 300


class Kind(StrEnum):
    """In the order shown."""

    BROKER_LOST = "broker_lost"
    PAUSED = "paused"
    FAILED = "failed"
    DEVICES = "devices"
    SKIPPING = "skipping"
    BROKER_BACK = "broker_back"
    RECOVERED = "recovered"
    MESSAGE = "message"


class _Wording(NamedTuple):
    one: str
    many: str
    level: str
    shown: int = 10


_WORDING = {
    Kind.BROKER_LOST: _Wording("The broker is lost", "The broker was lost {count} times", "failure"),
    Kind.PAUSED: _Wording("{task} was paused", "{count} tasks were paused", "failure"),
    Kind.FAILED: _Wording("{task} failed", "{count} task failures", "failure"),
    Kind.DEVICES: _Wording("{task} has newly failing devices", "{count} runs had newly failing devices", "warning"),
    Kind.SKIPPING: _Wording("{task} keeps being skipped", "{count} tasks keep being skipped", "warning"),
    Kind.BROKER_BACK: _Wording("The broker is back", "The broker came back {count} times", "success"),
    Kind.RECOVERED: _Wording("{task} works again", "{count} task recoveries", "success"),
    Kind.MESSAGE: _Wording("Message from {task}", "{count} messages", "info", shown=100),
}


class News(NamedTuple):
    kind: Kind
    at: Instant
    text: str
    task: str = ""  # its id
    name: str = ""
    channel: str | None = None  # by default every one


class Bulletin(BaseModel):
    counts: dict[Kind, int] = Field(default_factory=dict)
    shown: dict[Kind, list[News]] = Field(default_factory=dict)

    @classmethod
    def of(cls, news: Iterable[News]) -> "Bulletin":
        bulletin = cls()
        for item in news:
            bulletin._add(item.kind, 1, [item])
        return bulletin

    def __bool__(self) -> bool:
        return bool(self.counts)

    def __add__(self, later: "Bulletin") -> "Bulletin":
        both = Bulletin()
        for part in (self, later):
            for kind, count in part.counts.items():
                both._add(kind, count, part.shown[kind])
        return both

    def _add(self, kind: Kind, count: int, news: list[News]) -> None:
        self.counts[kind] = self.counts.get(kind, 0) + count
        shown = self.shown.setdefault(kind, [])
        shown += news[: _WORDING[kind].shown - len(shown)]

    @property
    def size(self) -> int:
        return sum(self.counts.values())

    def alert(self, timezone: str) -> Alert:
        """The title holds no text from outside, since services treat titles each in their own way."""
        kinds = [kind for kind in Kind if kind in self.counts]
        title, level = "; ".join(map(self._heading, kinds)), _WORDING[kinds[0]].level
        if self.counts == {Kind.MESSAGE: 1}:
            return Alert(title, self.shown[Kind.MESSAGE][0].text, level)
        lines: list[str] = []
        for kind in kinds:
            lines += ["", f"{self._heading(kind)}:"] if len(kinds) > 1 else []
            lines += (_line(news, timezone) for news in self.shown[kind])
            if more := self.counts[kind] - len(self.shown[kind]):
                lines.append(f"And {more:,} more, which `gateway history` shows.")
        return Alert(title, "\n".join(lines).strip(), level)

    def _heading(self, kind: Kind) -> str:
        wording, count = _WORDING[kind], self.counts[kind]
        return (wording.one if count == 1 else wording.many).format(task=self.shown[kind][0].task, count=f"{count:,}")


def _line(news: News, timezone: str) -> str:
    subject = f" {news.task} ({one_line(news.name, _NAME_LENGTH)}):" if news.task else ""
    return f"{to_datetime(news.at, timezone):%a %H:%M:%S}{subject} {one_line(news.text, _LINE_LENGTH)}"
