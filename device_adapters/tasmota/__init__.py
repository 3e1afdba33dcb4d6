"""Devices that run Tasmota, found through its own discovery messages."""

from device_adapters.tasmota.adapter import TasmotaAdapter

__all__ = ["TasmotaAdapter"]
