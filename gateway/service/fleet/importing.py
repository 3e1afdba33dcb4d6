"""Names, tags and zones for many devices at once, from a spreadsheet."""

import asyncio
import re

from pydantic import Field, ValidationError
from typing_extensions import TypedDict

from gateway.devices.device import NO_LABEL
from gateway.domain.errors import Refused, listed, quoted
from gateway.domain.spreadsheet import Row, RowProblems, read_sheet
from gateway.service.devices import DeviceChange, Devices
from gateway.service.fields import Request
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices

MAX_ROWS = 100_000

_COLUMNS = {
    "id": ("device", "device id"),
    "name": ("device name", "friendly name", "display name"),
    "tags": ("tag",),
    "timezone": ("tz", "time zone name"),
}
_ID = re.compile(r"[^\s:/+#]{1,64}:.{1,300}")


class ImportQuery(Request):
    dry_run: bool = Field(False, description="Check the file, and change nothing.")


class ImportView(TypedDict):
    dry_run: bool
    rows: int
    changed: int
    waiting: list[str]  # ids that have not reported yet; their rows apply when they do
    ignored_columns: list[str]


def _change(row: Row) -> DeviceChange:
    fields: dict[str, object] = {name: cell for name, cell in row.cells.items() if name != "id"}
    if "name" in row.cells:
        fields["name"] = " ".join(row.cells["name"].split())
    if "tags" in row.cells:
        fields["tags"] = [tag.strip() for tag in re.split(r"[,;|\r\n]", row.cells["tags"]) if tag.strip()]
    try:
        return DeviceChange.model_validate(fields)
    except ValidationError as problem:
        error = problem.errors()[0]
        reason = error["msg"].removeprefix("Value error, ")
        raise Refused(f"{quoted(error['input'])} under {error['loc'][0]} is not valid: {reason}") from None


class Importing:
    def __init__(self, parts: Parts, devices: Devices) -> None:
        self._parts = parts
        self._devices = devices
        self._registry = parts.hub.registry

    async def labels(self, data: bytes, *, dry_run: bool = False) -> ImportView:
        """All or nothing. An empty cell leaves its field as it is."""
        sheet = await asyncio.to_thread(read_sheet, data, _COLUMNS, MAX_ROWS)
        if len(sheet.columns) < 2 or not sheet.rows:
            others = f" Its other headings are {listed(map(quoted, sheet.ignored))}." if sheet.ignored else ""
            raise Refused(f"The file changes nothing; it needs rows with an id and a name, tags or timezone.{others}")
        changes = await self._changes(sheet.rows)
        known = self._registry.labels
        if len(known.keys() | changes.keys()) > 2 * (limit := self._parts.settings.max_devices):
            raise Refused(f"This would label more than twice max_devices ({limit:,}); raise that setting.")
        changed = {
            key: change
            async for key, change in in_slices(changes.items())
            if change.applied_to(label := known.get(key, NO_LABEL)) != label
        }
        if changed and not dry_run:
            await self._devices.relabel(changed)
        return {
            "dry_run": dry_run,
            "rows": len(sheet.rows),
            "changed": len(changed),
            "waiting": [key for key in changes if key not in self._registry.by_id],
            "ignored_columns": sheet.ignored,
        }

    async def _changes(self, rows: list[Row]) -> dict[str, DeviceChange]:
        changes: dict[str, DeviceChange] = {}
        first_rows: dict[str, int] = {}
        problems = RowProblems()
        by_folded_id = {key.casefold(): key for key in self._registry.by_id}
        names = {device.name.casefold() for device in self._registry}
        async for row in in_slices(rows):
            try:
                key, change = self._device_id(row.cells.get("id"), by_folded_id, names), _change(row)
            except Refused as problem:
                problems.add(row.number, problem)
                continue
            first = first_rows.setdefault(key, row.number)
            if changes.setdefault(key, change) != change:
                problems.add(row.number, f"{quoted(key)} is also in row {first}, with other values; keep one")
        problems.refuse_if_any()
        return changes

    def _device_id(self, given: str | None, by_folded_id: dict[str, str], names: set[str]) -> str:
        if given is None:
            raise Refused("the id is empty; give one, or delete the row")
        if given not in self._registry.by_id:
            given = by_folded_id.get(given.casefold(), given)
        if given in self._registry.by_id or given.casefold() in names:
            return self._registry.find(given).id
        if _ID.fullmatch(given) and given.isprintable():
            return given
        raise Refused(
            f"there is no device {quoted(given)}; for one that has not reported yet, give its whole id, "
            "such as thermostat:hall"
        )
