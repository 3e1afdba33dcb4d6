from device_adapters.contract import Call, Write
from device_adapters.zigbee2mqtt import Zigbee2MqttAdapter
from tests.adapters.contract import Case, message


def expose(kind, name, access=7, key=None, **more):
    return {"type": kind, "name": name, "property": key or name, "access": access, **more}


def binary(name, access=7, on="ON", off="OFF", **more):
    return expose("binary", name, access, value_on=on, value_off=off, **more)


def group(kind, *features, **more):
    return {"type": kind, "features": list(features), **more}


def entry(number, name, exposes, description="", **more):
    definition = {"vendor": "Acme", "model": "A1", "description": description, "exposes": exposes}
    return {"ieee_address": f"0x{number:016x}", "friendly_name": name, "definition": definition, **more}


def device_id(number):
    return f"zigbee2mqtt:0x{number:016x}"


def listing(*entries, base="zigbee2mqtt"):
    return message(f"{base}/bridge/devices", list(entries), retained=True)


def state(name, retained=False, **values):
    return message(f"zigbee2mqtt/{name}", values, retained)


SETPOINT = "occupied_heating_setpoint"
VALVE = [
    group(
        "climate",
        expose("numeric", SETPOINT, unit="°C", value_min=5, value_max=30, value_step=0.5),
        expose("numeric", "local_temperature", 5, unit="°C"),
        expose("enum", "system_mode", values=["off", "heat", "auto"]),
        expose("enum", "preset", 3, values=["manual", "schedule", "eco"]),
    ),
    group("lock", binary("state", 3, "LOCK", "UNLOCK", key="child_lock")),
    expose("enum", "identify", 2, values=["identify"]),
    expose("enum", "action", 1, values=["press"]),
    expose("numeric", "linkquality", 1),
]

CASE = Case(
    adapter=lambda: Zigbee2MqttAdapter({}, "g1"),
    introduction=[
        message("zigbee2mqtt/bridge/state", {"state": "online"}, retained=True),
        listing(entry(1, "hall/valve", VALVE, power_source="Battery"), entry(2, "den", VALVE, power_source="Battery")),
    ],
    device=device_id(1),
    other=device_id(2),
    report=state("hall/valve", local_temperature=19.5, system_mode="heat"),
    reported={"local_temperature": 19.5, "system_mode": "heat"},
    write=Write(SETPOINT, 22.5),
    proof=lambda encoded: [state("hall/valve", **{SETPOINT: 22.5})],
    other_proof=lambda encoded: [state("den", **{SETPOINT: 22.5})],
    call=Call("identify", {}),
    is_query=lambda outgoing: outgoing.topic.endswith("/get"),
    samples=[
        message("zigbee2mqtt/den/availability", {"state": "offline"}),
        message("zigbee2mqtt/den/set", {"preset": "eco"}),
        message("zigbee2mqtt/bridge/groups", [{"friendly_name": "all", "members": [{"ieee_address": "0x01"}]}]),
        message("zigbee2mqtt/bridge/info", {"config": {"advanced": {"cache_state": True}, "devices": {}}}),
        state("den", action="press"),
    ],
)
