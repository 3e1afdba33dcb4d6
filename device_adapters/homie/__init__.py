"""Devices that follow the Homie convention, versions 3 to 5."""

from device_adapters.homie.adapter import HomieAdapter

__all__ = ["HomieAdapter"]
