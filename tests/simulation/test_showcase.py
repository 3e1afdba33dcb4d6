"""Each protocol's simulated device against its adapter, through a real broker."""

import pytest

from device_adapters.capabilities import Role
from device_adapters.contract import Write
from device_adapters.events import Unrecognised
from device_adapters.homeassistant import HomeAssistantAdapter
from device_adapters.homie import HomieAdapter
from device_adapters.shelly import ShellyAdapter
from device_adapters.tasmota import TasmotaAdapter
from device_adapters.zigbee2mqtt import Zigbee2MqttAdapter
from gateway.domain.values import find_property, resolve_write
from gateway.mqtt.link import LinkSettings
from gateway.simulation.fleet import Fleet
from tests.adapters.contract import only, proves
from tests.simulation.observer import Observer, running

HEATING = [(Role.MODE, "eco", None), (Role.TARGET_TEMPERATURE, 25, "°C")]
SWITCHING = [(Role.POWER, True, None), (Role.POWER, False, None)]


@pytest.mark.parametrize(
    ("adapter", "requests"),
    [
        (Zigbee2MqttAdapter, HEATING),
        (HomeAssistantAdapter, HEATING),
        (HomieAdapter, HEATING),
        (TasmotaAdapter, SWITCHING),
        (ShellyAdapter, SWITCHING),
    ],
)
async def test_a_device_is_found_obeys_with_proof_and_leaves(broker, adapter, requests):
    fleet = Fleet(LinkSettings(broker.url, "f"), 1, showcase=True)
    [device] = [device for device in fleet.devices.values() if device.id.startswith(f"{adapter.name}:")]
    async with running(Observer(broker.url, adapter({}, "g"))) as gateway:
        seen = gateway.state[device.id]
        async with running(fleet):
            await gateway.until(lambda: device.id in gateway.online and seen == device.state)
            assert list(gateway.descriptions) == [device.id]
            capabilities = gateway.descriptions[device.id].capabilities
            assert not capabilities.guarded
            for request in requests:
                prop, value = resolve_write(capabilities, *request)
                start, encoded = len(gateway.events), gateway.send(device.id, Write(prop.name, value))
                await gateway.until(lambda start=start, sent=encoded: proves(gateway.events[start:], device.id, sent))
                assert device.state[prop.name] == value

            if requests is HEATING:
                sensor = find_property(capabilities, Role.TEMPERATURE, writable=False).name
                before = device.state[sensor]
                device.tick(3600)
                await gateway.until(lambda: seen[sensor] > before)
        await gateway.until(lambda: not gateway.online)
    assert not only(Unrecognised, gateway.events)
