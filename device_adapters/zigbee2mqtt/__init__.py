"""Zigbee devices behind one or more Zigbee2MQTT bridges."""

from device_adapters.zigbee2mqtt.adapter import Zigbee2MqttAdapter

__all__ = ["Zigbee2MqttAdapter"]
