"""Products: the DeviceSpecs of devices that speak the native protocol."""

from typing import Any

from device_adapters.device_agent import DeviceAgentAdapter
from device_adapters.device_agent.spec import DeviceSpec, check_product_id
from gateway.domain.errors import Conflict, NotFound, Refused, listed, quoted, suggestion
from gateway.service.fields import Page, PageQuery, page_by_id
from gateway.service.parts import Parts
from gateway.store import documents

MAX_PRODUCTS = 1000

_DOCUMENT = "product"

ProductView = dict[str, Any]  # the DeviceSpec as given, with `id`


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
        return spec.model_dump(mode="json", exclude_unset=True) | {"id": product_id}

    async def put(self, product_id: str, spec: DeviceSpec) -> ProductView:
        self._adapter()
        try:
            check_product_id(product_id)
        except ValueError as problem:
            raise Refused(f"{problem}.") from None
        if product_id not in self._specs and len(self._specs) >= MAX_PRODUCTS:
            raise Refused(f"There are already {MAX_PRODUCTS:,} products, which is the limit; delete one first.")
        await self._parts.database.write(
            documents.save, _DOCUMENT, {product_id: spec.model_dump_json(exclude_unset=True)}
        )
        self._apply(product_id, spec)
        return self.get(product_id)

    def _apply(self, product_id: str, spec: DeviceSpec) -> None:
        self._specs[product_id] = spec
        self._parts.hub.inbox.take(self._adapter(), self._adapter().set_product(product_id, spec))

    async def delete(self, product_id: str) -> None:
        self.get(product_id)
        if used := [device.id for device in self._parts.hub.registry if device.id.startswith(product_id + ":")]:
            raise Conflict(
                f"The product {quoted(product_id)} still has the devices {listed(used)}; delete those first."
            )
        await self._parts.database.write(documents.remove, _DOCUMENT, [product_id])
        self._specs.pop(product_id, None)
        self._adapter().remove_product(product_id)
