"""One task's view of its folder: what it has acted on, and what is still changing."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from gateway.domain.time import Clock, Instant
from gateway.domain.triggers import OnFolder
from gateway.service.planning.folder_scan import File


class Change(NamedTuple):
    name: str
    kind: str  # created, modified or deleted
    mark: str | None
    due_at: Instant


class FolderWatch:
    def __init__(self, trigger: OnFolder, era: str, known: dict[str, str], last_look: Instant) -> None:
        self.trigger = trigger
        self.era = era  # what is known holds only while the task has not been paused or rescheduled
        self.known = known  # each file's mark when it last settled
        self.unsettled: dict[str, tuple[str | None, float, Instant]] = {}  # the mark, since when, and when it happened
        self._last_look = last_look

    def settled(self, files: Mapping[str, File], clock: Clock) -> list[Change]:
        """Take in a scan, and give the changes that have been left alone for long enough, oldest first."""
        now, elapsed, wait = clock.now(), clock.elapsed(), self.trigger.settle_seconds
        before, self.unsettled, changes = self.unsettled, {}, []
        for name in files.keys() | self.known.keys():
            mark = files[name].mark if name in files else None
            if mark == self.known.get(name):
                continue
            if name in before and before[name][0] == mark:
                _, since, happened = self.unsettled[name] = before[name]
                if elapsed - since >= wait:
                    kind = "deleted" if mark is None else "modified" if name in self.known else "created"
                    changes.append(Change(name, kind, mark, min(now, happened + wait * 1000)))
            else:
                # A change from before a stop is late, which matters to a task with a lateness limit.
                age = max(0, time.time() - files[name].changed_at) if mark else (now - self._last_look) / 1000
                self.unsettled[name] = (mark, elapsed, now - int(age * 1000))
        self._last_look = now
        return sorted(changes, key=lambda change: (change.due_at, change.name))

    def accept(self, change: Change) -> None:
        del self.unsettled[change.name]
        if change.mark is None:
            del self.known[change.name]
        else:
            self.known[change.name] = change.mark
