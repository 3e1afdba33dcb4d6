"""One simulated device for each of the other protocols."""

from gateway.simulation.device import SimulatedDevice
from gateway.simulation.showcase.homeassistant import DiscoveryClimate
from gateway.simulation.showcase.homie import HomieThermostat
from gateway.simulation.showcase.shelly import ShellySwitch
from gateway.simulation.showcase.tasmota import TasmotaPlug
from gateway.simulation.showcase.zigbee2mqtt import ZigbeeValve


def showcase_devices() -> list[SimulatedDevice]:
    return [ZigbeeValve(), DiscoveryClimate(), TasmotaPlug(), ShellySwitch(), HomieThermostat()]
