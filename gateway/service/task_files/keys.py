"""A key for an entry that has none, such as a spreadsheet's row: its devices and its time.

So a row with another instruction is still the same task, and so is one whose date a spreadsheet has written anew.
"""

from collections import Counter
from contextlib import suppress
from hashlib import sha256

from gateway.domain.errors import Refused
from gateway.domain.schedule import Schedule
from gateway.service import drafting
from gateway.service.agents import AgentDirectory
from gateway.service.task_files.entries import Entry

# Words that mean the same at two unlike moments are not relative to the present.
_MOMENTS = (1_600_000_000_000, 1_660_000_123_000)
_LABEL_LENGTH = 60


def _dumped(schedule: Schedule | None) -> str:
    return f"{schedule.kind} {schedule.model_dump_json(exclude_defaults=True)}" if schedule else ""


def _words(text: str) -> str:
    return " ".join(text.casefold().split())


class Keys:
    def __init__(self, directory: AgentDirectory) -> None:
        self._directory = directory
        self._timings: dict[str, str] = {}
        self._given: Counter[str] = Counter()

    def next_for(self, entry: Entry) -> str:
        """Entries with the same devices and time are numbered in order."""
        tags = sorted(tag.casefold() for tag in entry.tags)
        targets = [*sorted(drafting.select(self._directory, entry.devices, ())), *(f"#{tag}" for tag in tags)]
        timing = self._timing(entry.when) if entry.when else _dumped(entry.schedule)
        timing = timing or _words(entry.text or entry.instruction or "")
        key = f"{'+'.join(targets)[:_LABEL_LENGTH]}@{sha256(ascii((targets, timing)).encode()).hexdigest()[:12]}"
        self._given[key] += 1
        return key if self._given[key] == 1 else f"{key}/{self._given[key]}"

    def _timing(self, when: str) -> str:
        if when not in self._timings:
            self._timings[when] = _words(when)
            with suppress(Refused):
                meanings = {_dumped(drafting.timing(when, now, "UTC", self._directory).schedule) for now in _MOMENTS}
                if len(meanings) == 1:
                    self._timings[when] = meanings.pop()
        return self._timings[when]
