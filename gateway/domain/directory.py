"""What rules and the grammar may know about devices."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from device_adapters.capabilities import Capabilities


class KnownDevice(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def tags(self) -> tuple[str, ...]: ...
    @property
    def capabilities(self) -> Capabilities: ...


class Directory(Protocol):
    @property
    def revision(self) -> int:
        """Changes whenever a device comes, goes, or gets another name, tags or capabilities."""

    def __iter__(self) -> Iterator[KnownDevice]: ...

    def get(self, device_id: str) -> KnownDevice | None: ...

    def tagged(self, tag: str) -> Sequence[KnownDevice]: ...
