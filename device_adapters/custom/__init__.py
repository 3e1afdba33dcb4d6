"""Any other MQTT device, described in the configuration."""

from device_adapters.custom.adapter import CustomAdapter

__all__ = ["CustomAdapter"]
