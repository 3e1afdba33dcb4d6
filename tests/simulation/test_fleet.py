import pytest

from device_adapters.contract import Call, Write
from device_adapters.device_agent import DeviceAgentAdapter
from device_adapters.device_agent.spec import DeviceSpec
from device_adapters.events import Answered, Happened, Presence, Unrecognised
from gateway.domain.errors import Refused
from gateway.mqtt.link import LinkSettings
from gateway.simulation.fleet import Fleet
from gateway.simulation.thermostat import SPEC, Thermostat
from tests.adapters.contract import only
from tests.simulation.observer import Observer, running

HALL = "thermostat:hall"


def observer(broker, **settings):
    adapter = DeviceAgentAdapter({}, "g")
    adapter.set_product("thermostat", DeviceSpec.model_validate(SPEC))
    return Observer(broker.url, adapter, **settings)


async def test_thermostats_appear_obey_and_say_goodbye(broker):
    async with running(observer(broker)) as gateway:
        async with running(Fleet(LinkSettings(broker.url, "f"), 2, names=["hall"])) as fleet:
            await gateway.until(lambda: gateway.online == {HALL, "thermostat:sim-0002"})
            gateway.send(HALL, Call("notify", {"text": "Open the window"}))
            gateway.send(HALL, Write("target_temperature", 24))
            await gateway.until(lambda: gateway.state[HALL]["target_temperature"] == 24)
            assert list(fleet.devices[HALL].reminders) == ["Open the window"]
            assert fleet.devices["thermostat:sim-0002"].state["target_temperature"] == 21

            fleet.devices[HALL].nudge("current_temperature", 41)
            await gateway.until(lambda: only(Happened, gateway.events))
            assert only(Happened, gateway.events) == [Happened(HALL, "overheat", {"current_temperature": 41})]
        await gateway.until(lambda: not gateway.online)
    assert [answer.ok for answer in only(Answered, gateway.events)] == [True, True]
    assert not only(Unrecognised, gateway.events)


async def test_a_gateway_that_starts_later_or_a_restarted_broker_is_told_again(broker):
    async with running(Fleet(LinkSettings(broker.url, "f"), 1, names=["hall"], tick_seconds=3600)) as fleet:
        await fleet.ready()
        async with running(observer(broker)) as gateway:
            await gateway.until(lambda: HALL in gateway.online)
            broker.stop()
            await gateway.until(lambda: not gateway.link.connected)
            fleet.devices[HALL].nudge("mode", "eco")
            broker.start()
            await gateway.until(lambda: gateway.state[HALL]["mode"] == "eco")


async def test_the_fleet_keeps_its_devices_ticking(broker, monkeypatch):
    monkeypatch.setattr("gateway.simulation.thermostat.HEARTBEAT_SECONDS", 0.02)
    fleet = Fleet(LinkSettings(broker.url, "f"), 1, tick_seconds=0.01)
    async with running(observer(broker)) as gateway, running(fleet):
        await gateway.until(lambda: sum(event.heartbeat for event in only(Presence, gateway.events)) >= 2)
        assert gateway.online == set(fleet.devices)


async def test_ten_thousand_devices_lose_nothing_on_a_default_mosquitto(broker):
    fleet = Fleet(LinkSettings(broker.url, "f"), 10_000)
    async with running(observer(broker)) as gateway:
        await gateway.until(lambda: gateway.link.connected)
        async with running(fleet):
            await gateway.until(lambda: len(gateway.online) == 10_000)
            devices = list(fleet.devices)
            for first in range(0, 10_000, 500):
                batch = devices[first : first + 500]
                for device in batch:
                    gateway.send(device, Write("mode", "eco"))
                await gateway.until(lambda batch=batch: all(gateway.state[d]["mode"] == "eco" for d in batch))
        await gateway.until(lambda: not gateway.online)
    assert len(only(Answered, gateway.events)) == 10_000
    assert all(isinstance(device, Thermostat) and len(device.commands) == 1 for device in fleet.devices.values())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"count": -1}, "Use 0 to 100,000"),
        ({"count": 10**9}, "Use 0 to 100,000"),
        ({"count": 1, "names": ["a", "b"]}, "2 names for 1"),
        ({"count": 2, "names": ["sim-0002"]}, "2 devices would be named 'sim-0002'"),
        ({"count": 1, "names": ["a/#"]}, "cannot name a device"),
        ({"count": 1, "product": "a:b"}, "cannot be a product id"),
    ],
)
def test_a_bad_fleet_is_refused(arguments, complaint):
    with pytest.raises(Refused, match=complaint):
        Fleet(LinkSettings("mqtt://127.0.0.1:1", "f"), **arguments)
