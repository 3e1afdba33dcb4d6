"""Shelly devices from the second generation on, through RPC over MQTT."""

from device_adapters.shelly.adapter import ShellyAdapter

__all__ = ["ShellyAdapter"]
