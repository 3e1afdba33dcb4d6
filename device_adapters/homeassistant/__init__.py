"""Home Assistant MQTT discovery, as spoken by ESPHome, EMS-ESP and many others."""

from device_adapters.homeassistant.adapter import HomeAssistantAdapter

__all__ = ["HomeAssistantAdapter"]
