"""Tasks and history as files."""

from functools import partial

from gateway.service.core import Core
from gateway.service.fleet import Fleet
from gateway.service.parts import Parts
from gateway.service.task_files.applying import Applying
from gateway.service.task_files.entries import Reader
from gateway.service.task_files.exporting import Exporting
from gateway.service.task_files.history_csv import history_csv


class TaskFiles:
    def __init__(self, parts: Parts, core: Core, fleet: Fleet) -> None:
        reader = Reader(core.agents, parts.timezone)
        self.exporting = Exporting(parts, reader)
        self.applying = Applying(parts, core, reader, fleet.zones)
        self.history_csv = partial(history_csv, parts.database)
