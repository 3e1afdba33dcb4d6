import orjson

from device_adapters.contract import Call, Write
from device_adapters.device_agent import DeviceAgentAdapter
from device_adapters.device_agent.spec import DeviceSpec
from tests.adapters.contract import Case, message

HEATER = {
    "name": "Heater",
    "properties": {
        "room_temperature": {"type": "float", "unit": "celsius", "min": -40, "max": 125},
        "setpoint": {"type": "float", "unit": "C", "min": 5, "max": 30},
        "mode": {"type": "enum", "enum": ["off", "heat", "eco"]},
    },
    "commands": {
        "set_setpoint": {"parameters": {"value": {"type": "float", "required": True}}},
        "configure": {"parameters": {"mode": {"type": "string"}, "beep": {"type": "bool", "required": False}}},
        "notify": {"parameters": {"text": {"type": "string", "required": True}}},
    },
    "events": {"tipped": {"eventType": "alert", "outputData": {"angle": {"type": "int"}}}},
}


def adapter(**options):
    made = DeviceAgentAdapter(options, "gateway-1")
    made.set_product("heater", DeviceSpec.model_validate(HEATER))
    return made


def telemetry(device, kind, data, product="heater", retained=False):
    return message(f"v1/{product}/{device}/telemetry", {"type": kind, "data": data, "ts": 1}, retained)


def response(device, encoded, code=0, **fields):
    request_id = orjson.loads(encoded.messages[0].payload)["requestId"]
    return message(f"device-agent/heater/device/{device}/responses", {"code": code, "requestId": request_id, **fields})


def carried_out(device):
    return lambda encoded: [response(device, encoded), telemetry(device, "state", {"setpoint": 22.5})]


CASE = Case(
    adapter=adapter,
    introduction=[telemetry(name, "status", {"status": "online", "state": {"setpoint": 18}}) for name in ("a", "b")],
    device="heater:a",
    other="heater:b",
    report=telemetry("a", "state", {"room_temperature": 19.5, "mode": "eco"}),
    reported={"room_temperature": 19.5, "mode": "eco"},
    write=Write("setpoint", 22.5),
    proof=carried_out("a"),
    other_proof=carried_out("b"),
    refusal=lambda encoded: [response("a", encoded, 422, msg="child lock is on")],
    call=Call("notify", {"text": "Open the window"}),
    samples=[
        telemetry("a", "status", {"status": "offline"}),
        telemetry("c", "state", {"level": 1}, product="unknown"),
        message("v1/heater/a/event", {"type": "event", "data": {"event": "tipped", "angle": 80}}),
        message("device-agent/heater/device/a/ntp/request", {"deviceSendTime": 5}),
    ],
)
