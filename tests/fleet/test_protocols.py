"""Every protocol through the whole gateway and a real broker."""

import pytest

from gateway.simulation.showcase import showcase_devices
from tests.fleet.support import DIMMER, DOOR_LOCK, VALVE, Bridge, create, listen, needs_samples, play, ran, sample
from tests.support.rig import Rig, outcomes

DAILY = "Every day at 7 AM, "
SHOWCASE = {
    "zigbee2mqtt": ("set 20°C", {"occupied_heating_setpoint": 20}),
    "homeassistant": ("set 20°C", {"target_temperature": 68}),
    "homie": ("set 20°C", {"heater_setpoint": 20}),
    "tasmota": ("turn it on", {"POWER": "ON"}),
    "shelly": ("turn it on", {"switch_0_output": True}),
}


@pytest.mark.parametrize("protocol", SHOWCASE)
async def test_a_simulated_device_is_found_and_obeys_after_a_restart(rig, protocol):
    (device,) = [one for one in showcase_devices() if one.id.startswith(protocol)]
    instruction, wanted = SHOWCASE[protocol]
    await play(rig, device)
    task = await create(rig, f"In 10 minutes, {instruction}", device.id)
    await rig.restart()
    await rig.advance(599)
    assert not wanted.items() <= device.state.items()
    await rig.advance(2)

    (run,) = await rig.runs(task)
    assert wanted.items() <= device.state.items()
    assert (run["status"], outcomes(run)) == ("succeeded", ["confirmed"])


async def test_one_sentence_sets_every_make_of_thermostat_and_nothing_else(rig):
    valve, fahrenheit, plug, relay, homie = devices = showcase_devices()
    hall = await rig.device()
    await play(rig, *devices)
    run = await ran(rig, await create(rig, DAILY + "set all thermostats to 20°C"))

    assert run["status"] == "succeeded"
    assert {action["device"]: action["value"] for action in run["actions"]} == {
        hall.id: 20,
        valve.id: 20,
        homie.id: 20,
        fahrenheit.id: 68,
    }
    detail = await rig.refusal("POST", "/tasks", {"text": DAILY + "set 20°C", "devices": [hall.id, plug.id, relay.id]})
    assert "Coffee plug" in detail
    assert "Porch light" in detail
    assert "hall" not in detail


async def test_examples_can_be_created_and_run_on_every_protocol(rig):
    devices = showcase_devices()
    await play(rig, *devices)
    for device in [*devices, await rig.device(), await rig.device("front", "lock", locked=False)]:
        examples = (await rig.call("GET", f"/devices/{device.id}/examples"))["items"]
        assert examples, device.id
        for sentence in examples:
            assert "unlock" not in sentence
            run = await ran(rig, await create(rig, sentence, device.id))
            assert run["status"] == "succeeded", (device.id, sentence, run)


async def test_half_brightness_is_on_the_dimmers_own_scale_and_everything_spares_locks(rig):
    bridge = Bridge(rig)
    lamp, _ = bridge.add("lamp", DIMMER), bridge.add("front door", DOOR_LOCK)
    await bridge.start()
    side = await rig.device("side", "lock", locked=True)
    await ran(rig, await create(rig, DAILY + "set the brightness to 50%", lamp))
    everything = await create(rig, DAILY + "turn everything off")
    await ran(rig, everything)

    assert bridge.payloads == [{"brightness": 127}, {"state": "OFF"}]
    assert (everything["scope"]["devices"], side.commands) == ([lamp], [])


async def test_a_home_assistant_twin_is_one_device_and_gets_one_command(rig):
    bridge = Bridge(rig)
    lamp = bridge.add("lamp", DIMMER)
    await bridge.start()
    twin = {
        "schema": "json",
        "unique_id": "twin",
        "command_topic": "zigbee2mqtt/lamp/set",
        "state_topic": "zigbee2mqtt/lamp",
        "device": {"identifiers": [lamp.replace(":", "_")], "name": "lamp"},
    }
    rig.stage.publish("homeassistant/light/twin/config", twin)
    await rig.settle()
    assert len(rig.parts.hub.registry.by_id) == 2
    await rig.restart()
    await ran(rig, await create(rig, DAILY + "turn on all lights"))

    assert [device["id"] for device in (await rig.call("GET", "/devices"))["items"]] == [lamp]
    assert bridge.payloads == [{"state": "ON"}]


async def test_reminders_reach_notify_entities_and_configured_topics(tmp_path, broker):
    adapters = {"custom": {"devices": {"sign": {"reminders": {"topic": "screens/sign"}}}}}
    async with Rig(tmp_path, broker, adapters=adapters) as rig:
        shown = await listen(rig, "screens/#")
        config = {"unique_id": "p", "command_topic": "screens/panel", "device": {"identifiers": "p", "name": "Panel"}}
        rig.stage.publish("homeassistant/notify/panel/config", config)
        await rig.settle()
        run = await ran(rig, await create(rig, DAILY + "remind me to water the plants", "Panel", "sign"))

    assert sorted(shown) == [("screens/panel", "water the plants"), ("screens/sign", "water the plants")]
    assert outcomes(run) == ["sent", "sent"]


async def test_a_valves_programme_is_warned_of_and_its_mode_goes_before_the_setpoint(rig):
    bridge = Bridge(rig)
    valve = bridge.add("valve", VALVE, battery=True)
    await bridge.start()
    await bridge.report("valve", system_mode="auto")
    undone = await create(rig, DAILY + "set 21°C", valve)
    kept = await create(rig, DAILY + "set 21°C and switch to heat mode", valve)
    run = await ran(rig, kept, 2)

    assert ["programme" in warning for warning in undone["warnings"]] == [True]
    assert kept["warnings"] == []
    assert [(a["outcome"], "echoed" in a["detail"]) for a in run["actions"]] == [("acknowledged", True)] * 2
    assert bridge.payloads == [{"system_mode": "heat"}, {"current_heating_setpoint": 21}]
    assert "17°C" in await rig.refusal("POST", "/tasks", {"text": DAILY + "switch to eco mode", "devices": [valve]})


async def test_a_mesh_is_paced_and_holds_up_no_other_device(rig):
    bridge = Bridge(rig)
    valves = [bridge.add(f"valve {number}", VALVE) for number in range(5)]
    await bridge.start()
    hall = await rig.device()
    task = await create(rig, DAILY + "set 21°C", *valves, hall.id)
    await rig.do("run", task)
    assert (len(bridge.sets), len(hall.commands)) == (1, 1)
    for _ in range(8):
        await rig.advance(0.125)

    assert [at - bridge.sets[0][0] for at, _, _ in bridge.sets] == [0, 0.25, 0.5, 0.75, 1]
    assert (await rig.runs(task))[0]["status"] == "succeeded"


async def test_a_battery_valve_gets_longer_before_each_of_two_resends(rig):
    bridge = Bridge(rig)
    valves = [bridge.add("mains", VALVE), bridge.add("battery", VALVE, battery=True)]
    await bridge.start()
    bridge.silent = True
    run = await ran(rig, await create(rig, DAILY + "set 21°C", *valves), 302)

    def sent(name):
        return [round(at - bridge.sets[0][0]) for at, to, _ in bridge.sets if to == name]

    assert (sent("mains"), sent("battery")) == ([0, 20, 40], [0, 90, 180])
    assert outcomes(run) == ["unanswered", "unanswered"]


async def test_a_recurring_check_leaves_out_what_a_valve_already_has(rig):
    bridge = Bridge(rig)
    valve = bridge.add("valve", VALVE, battery=True)
    await bridge.start()
    await bridge.report("valve", local_temperature=15, current_heating_setpoint=18)
    await bridge.report("valve", local_temperature=16, current_heating_setpoint=21)
    task = await create(rig, "Every 5 minutes, if the temperature is below 17°C, set the target to 21°C", valve)
    await rig.advance(301)
    await bridge.report("valve", local_temperature=16, current_heating_setpoint=19)
    await rig.advance(300)

    assert [outcomes(run) for run in await rig.runs(task)] == [["unchanged"], ["acknowledged"]]
    assert bridge.payloads == [{"current_heating_setpoint": 21}]


@needs_samples
async def test_real_valves_all_take_a_setpoint_from_one_sentence(rig):
    bridge = Bridge(rig)
    for number, definition in enumerate(sample("zigbee2mqtt/climate-definitions.json")):
        bridge.add(f"valve {number}", *definition["exposes"], battery=True)
    await bridge.start()
    able = [
        device["id"]
        for device in (await rig.call("GET", "/devices"))["items"]
        if [prop["role"] for prop in device["capabilities"]["properties"].values()].count("target_temperature") == 1
    ]
    run = await ran(rig, await create(rig, DAILY + "set 20°C", *able), 10)

    assert len(able) >= 15
    assert run["status"] == "succeeded"
    assert [list(payload.values()) for payload in bridge.payloads] == [[20]] * len(able)


@needs_samples
@pytest.mark.parametrize("network", ["network-a", "network-b"])
async def test_every_real_device_with_a_role_has_examples(rig, network):
    rig.stage.publish("zigbee2mqtt/bridge/devices", sample(f"zigbee2mqtt/{network}.bridge-devices.json"))
    await rig.settle()
    devices = (await rig.call("GET", "/devices?limit=1000"))["items"]
    with_roles = [d for d in devices if any(prop["role"] for prop in d["capabilities"]["properties"].values())]
    assert with_roles
    assert [d["name"] for d in with_roles if not (await rig.call("GET", f"/devices/{d['id']}/examples"))["items"]] == []
