"""The native protocol: JSON commands, responses and reports, for products described by a DeviceSpec."""

from device_adapters.device_agent.adapter import DeviceAgentAdapter

__all__ = ["DeviceAgentAdapter"]
