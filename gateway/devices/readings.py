"""The recent history of numeric readings, in memory and downsampled.

Most devices report when a value changes, so a reading holds until the next one and means are weighted by time.
"""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from device_adapters.events import Removed, Reported
from gateway.devices.device import Device
from gateway.devices.hub import DeviceEvent
from gateway.domain.time import Clock, Instant

FINE: Instant = 300_000
COARSE: Instant = 3_600_000
KEPT = {FINE: 13, COARSE: 25}  # buckets in memory, by their length: an hour and a day
MAX_SERIES = 50_000
MAX_SERIES_PER_DEVICE = 64

_LARGEST = 1e100  # so that no sum overflows


class Bucket(NamedTuple):
    start: float
    mean: float
    low: float
    high: float
    last: float


_WIDTH = len(Bucket._fields)
_NONE_CLOSED = {FINE: array("d"), COARSE: array("d")}  # shared, and never changed


class Series:
    """One property of one device. Closed buckets are packed, since a fleet has millions."""

    __slots__ = ("area", "at", "closed", "device", "end", "high", "last", "low", "name")

    def __init__(self, device: str, name: str) -> None:
        self.device, self.name = device, name
        self.closed = _NONE_CLOSED
        self.at = self.end = 0  # the latest report, and the end of the open bucket or 0
        self.area = self.low = self.high = self.last = 0.0

    def buckets(self, length: int, since: float = 0) -> list[Bucket]:
        """Oldest first, with the open one as it would close if nothing more came."""
        packed = self.closed[length]
        numbers = iter(packed[bisect_left(packed[::_WIDTH], since) * _WIDTH :])
        found = list(map(Bucket._make, zip(*[numbers] * _WIDTH, strict=True)))
        return [*found, self._open()] if self.end and length == FINE else found

    def _open(self) -> Bucket:
        return Bucket(
            self.end - FINE, (self.area + self.last * (self.end - self.at)) / FINE, self.low, self.high, self.last
        )

    def keep(self, length: int, bucket: Sequence[float]) -> None:
        packed = self.closed[length]
        _drop_from(packed, bucket[0])
        # A new array of the exact size, since one that grows keeps room to spare.
        self.closed = {**self.closed, length: packed[(1 - KEPT[length]) * _WIDTH :] + array("d", bucket)}

    def begin(self, value: float, now: Instant) -> None:
        self.close()
        start, fine = now - now % FINE, self.closed[FINE]
        # Later buckets date from a clock that has since been set back.
        for packed in self.closed.values():
            _drop_from(packed, start + 1)
        before = self.low = self.high = value
        if fine and fine[-_WIDTH] == start:
            _, before, self.low, self.high, _ = fine[-_WIDTH:]
            del fine[-_WIDTH:]
        elif fine and start - fine[-_WIDTH] <= COARSE:
            before = self.low = self.high = fine[-1]
        self.area, self.last, self.at, self.end = before * (now - start), value, now, start + FINE

    def close(self) -> None:
        if self.end:
            self.keep(FINE, self._open())
            self.end = 0

    def sum_up_hour(self) -> Bucket:
        """Bring the latest hour's bucket up to date."""
        fine = self.buckets(FINE)
        start = fine[-1].start - fine[-1].start % COARSE
        area, covered = _integral([(bucket, FINE) for bucket in fine], start, start + COARSE, COARSE)
        within = [bucket for bucket in fine if bucket.start >= start]
        hour = Bucket(start, area / covered, min(b.low for b in within), max(b.high for b in within), fine[-1].last)
        self.keep(COARSE, hour)
        return hour


def _drop_from(packed: "array[float]", start: float) -> None:
    while packed and packed[-_WIDTH] >= start:
        del packed[-_WIDTH:]


def _integral(spans: Sequence[tuple[Bucket, float]], since: float, until: float, hold: float) -> tuple[float, float]:
    """The area under buckets of the given lengths, and the time that they cover, each holding its last value."""
    area = covered = 0.0
    for index, (bucket, length) in enumerate(spans, 1):
        limit = min(spans[index][0].start, until) if index < len(spans) else until
        end = bucket.start + length
        inside = max(0, min(end, limit) - max(bucket.start, since))
        held = max(0, min(end + hold, limit) - max(end, since))
        area += bucket.mean * inside + bucket.last * held
        covered += inside + held
    return area, covered


class Readings:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._by_device: dict[str, dict[str, Series]] = {}
        self.count = 0
        self.unsaved: set[Series] = set()

    def get(self, device: str, name: str) -> Series | None:
        return self._by_device.get(device, {}).get(name)

    def series(self, device: str, name: str) -> Series | None:
        """Made if it is new, unless a limit has been reached."""
        known = self._by_device.setdefault(device, {})
        if name not in known and self.count < MAX_SERIES and len(known) < MAX_SERIES_PER_DEVICE:
            known[name] = Series(device, name)
            self.count += 1
        return known.get(name)

    def _forget(self, device: str) -> None:
        gone = self._by_device.pop(device, {})
        self.count -= len(gone)
        self.unsaved.difference_update(gone.values())

    def heard(self, device: Device, event: DeviceEvent) -> None:
        """Every report passes through here, so the usual case is a few lines of arithmetic."""
        if type(event) is not Reported or not event.fresh:
            if type(event) is Removed:
                self._forget(device.id)
            return
        now, known = self._clock.now(), self._by_device.get(device.id) or {}
        for name, value in event.values.items():
            if (type(value) is not float and type(value) is not int) or not -_LARGEST < value < _LARGEST:
                continue
            if (series := known.get(name) or self.series(device.id, name)) is None:
                continue
            if series.at <= now < series.end:
                series.area += series.last * (now - series.at)
                series.last, series.at = value, now
            else:
                if series.end and series.end - FINE < now - now % COARSE:
                    series.sum_up_hour()
                series.begin(value, now)
                self.unsaved.add(series)
            if value < series.low:
                series.low = value
            elif value > series.high:
                series.high = value

    def average(self, device: str, name: str, seconds: float, hold_seconds: float) -> float | None:
        """Over the last `seconds`, up to a day; None unless readings cover half of that time."""
        if (series := self.get(device, name)) is None:
            return None
        now, fine = self._clock.now(), series.buckets(FINE)
        spans: list[tuple[Bucket, float]] = [(bucket, FINE) for bucket in fine]
        if series.end and series.at <= now < series.end:
            # The open bucket counts only as far as it has got.
            length = now - fine[-1].start
            mean = (series.area + series.last * (now - series.at)) / length if length else series.last
            spans[-1] = fine[-1]._replace(mean=mean), length
        # While no fine bucket has been dropped, an hour that overlaps them holds nothing more.
        horizon = fine[0].start if fine else now
        if len(fine) < KEPT[FINE]:
            horizon -= horizon % COARSE
        hours = [(bucket, COARSE) for bucket in series.buckets(COARSE) if bucket.start < horizon]
        area, covered = _integral([*hours, *spans], now - seconds * 1000, now, hold_seconds * 1000)
        # Rounded, so that a steady 21.1 is not above 21.1.
        return float(f"{area / covered:.12g}") if covered >= seconds * 500 else None
