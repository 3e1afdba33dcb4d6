"""What each discovery component means. A builder turns a config into an entity, or raises BadPayload."""

from collections.abc import Callable

from device_adapters.homeassistant.components import basic, climate, cover, events, light
from device_adapters.homeassistant.configs import Config
from device_adapters.homeassistant.entities import Entity

BUILDERS: dict[str, Callable[[Config], Entity]] = {
    "binary_sensor": basic.binary_sensor,
    "button": basic.button,
    "climate": climate.climate,
    "cover": cover.cover,
    "device_automation": events.trigger,
    "event": events.event,
    "fan": climate.fan,
    "light": light.light,
    "lock": cover.lock,
    "notify": basic.notify,
    "number": basic.number,
    "select": basic.select,
    "sensor": basic.sensor,
    "switch": basic.switch,
    "text": basic.text,
}
