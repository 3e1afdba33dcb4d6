"""Products: the DeviceSpecs of devices that speak the native protocol."""

from collections.abc import Container, Sequence
from typing import Any

from pydantic import Field

from device_adapters.capabilities import Capabilities
from device_adapters.device_agent import DeviceAgentAdapter
from device_adapters.device_agent.spec import DeviceSpec, check_product_id
from gateway.domain import ids
from gateway.domain.checks import capability_used, uses
from gateway.domain.errors import Conflict, NotFound, Refused, listed, quoted, suggestion
from gateway.domain.tasks import DAMAGE, Task
from gateway.service.fields import Page, PageQuery, Request, page_by_id
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices
from gateway.sessions.job import decode
from gateway.store import documents, lineage

MAX_PRODUCTS = 1000

_DOCUMENT = "product"
_LISTED_BREAKS = 1000

ProductView = dict[str, Any]  # the DeviceSpec as given, with `id`


class ProductQuery(Request):
    dry_run: bool = Field(False, description="Only list the tasks that it would break.")


def _view(product_id: str, spec: DeviceSpec) -> ProductView:
    return spec.model_dump(mode="json", exclude_unset=True) | {"id": product_id}


def _why_broken(task: Task, devices: Container[str], capabilities: Capabilities) -> str | None:
    try:
        job = decode(task)
    except DAMAGE:
        return None
    for use, touched in uses(job.plan, list(job.scope.capabilities)):
        if not (grants := {job.scope.capabilities[device] for device in touched if device in devices}):
            continue
        try:
            name = capability_used(use, capabilities)
        except Refused as problem:
            return str(problem)
        if any(name not in granted for granted in grants):
            return f"it would need {quoted(name)}, which is outside the scope that it captured; recreate it"
    return None


class Products:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._specs: dict[str, DeviceSpec] = {}

    def _adapter(self) -> DeviceAgentAdapter:
        adapter = self._parts.hub.adapters.get(DeviceAgentAdapter.name)
        if not isinstance(adapter, DeviceAgentAdapter):
            raise Conflict("Products need the device_agent adapter, which is turned off in the configuration.")
        return adapter

    async def load(self) -> None:
        if DeviceAgentAdapter.name in self._parts.hub.adapters:
            for product_id, body in (await self._parts.database.read(documents.load, _DOCUMENT)).items():
                self._apply(product_id, DeviceSpec.model_validate_json(body))

    def list(self, query: PageQuery) -> Page[ProductView]:
        return page_by_id([(product_id, self.get(product_id)) for product_id in self._specs], query)

    def get(self, product_id: str) -> ProductView:
        if (spec := self._specs.get(product_id)) is None:
            raise NotFound(
                f"There is no product {quoted(product_id)}; add its DeviceSpec.{suggestion(product_id, self._specs)}"
            )
        return _view(product_id, spec)

    async def put(self, product_id: str, spec: DeviceSpec, *, dry_run: bool = False) -> ProductView:
        """The answer also lists, in `breaks`, the first tasks that cannot run under this DeviceSpec."""
        self._adapter()
        try:
            check_product_id(product_id)
        except ValueError as problem:
            raise Refused(f"{problem}.") from None
        if product_id not in self._specs and len(self._specs) >= MAX_PRODUCTS:
            raise Refused(f"There are already {MAX_PRODUCTS:,} products, which is the limit; delete one first.")
        breaks = await self._breaks(product_id, spec)
        if not dry_run:
            await self._parts.database.write(
                documents.save, _DOCUMENT, {product_id: spec.model_dump_json(exclude_unset=True)}
            )
            self._apply(product_id, spec)
        return _view(product_id, spec) | {"breaks": breaks[:_LISTED_BREAKS], "breaks_count": len(breaks)}

    async def _breaks(self, product_id: str, spec: DeviceSpec) -> Sequence[dict[str, str]]:
        if not (devices := set(self._devices(product_id))):
            return []
        capabilities = spec.product().capabilities
        return [
            {"task_id": ids.task_id(task.id), "name": task.name, "reason": reason}
            async for task in in_slices(await self._parts.database.read(lineage.open_tasks_of, devices))
            if (reason := _why_broken(task, devices, capabilities))
        ]

    def _devices(self, product_id: str) -> Sequence[str]:
        return [device.id for device in self._parts.hub.registry if device.id.startswith(product_id + ":")]

    def _apply(self, product_id: str, spec: DeviceSpec) -> None:
        self._specs[product_id] = spec
        self._parts.hub.inbox.take(self._adapter(), self._adapter().set_product(product_id, spec))

    async def delete(self, product_id: str) -> None:
        self.get(product_id)
        if used := self._devices(product_id):
            raise Conflict(
                f"The product {quoted(product_id)} still has the devices {listed(used)}; delete those first."
            )
        await self._parts.database.write(documents.remove, _DOCUMENT, [product_id])
        self._specs.pop(product_id, None)
        self._adapter().remove_product(product_id)
