import orjson

from device_adapters.contract import Write
from device_adapters.shelly import ShellyAdapter
from tests.adapters.contract import Case, message

RELAY = {"switch:0": {"id": 0, "output": False, "apower": 0, "temperature": {"tC": 48}}, "input:0": {"state": False}}


def reply(source, request, **outcome):
    frame = orjson.loads(request.payload)
    return message(f"{frame['src']}/rpc", {"id": frame["id"], "src": source, "dst": frame["src"], **outcome})


def responder(devices):
    """`devices` maps a topic prefix to the results of its methods; a callable result is given the parameters."""

    def respond(request):
        results, frame = devices.get(request.topic.removesuffix("/rpc")), orjson.loads(request.payload)
        if results is None:
            return []
        source, result = results["Shelly.GetDeviceInfo"]["id"], results.get(frame["method"])
        if result is None:
            return [reply(source, request, error={"code": 404, "message": "No handler"})]
        return [reply(source, request, result=result(frame["params"]) if callable(result) else result)]

    return respond


def shelly(number, status=RELAY, config=None, **methods):
    info = {"id": f"shellyx-{number:012x}", "mac": f"{number:012X}", "app": "X", "name": None}
    results = {"Shelly.GetDeviceInfo": info, "Shelly.GetConfig": config or {}, "Shelly.GetStatus": status}
    return results | {f"Shelly.{method}": result for method, result in methods.items()}


def notification(prefix, number, method, params):
    return message(f"{prefix}/events/rpc", {"src": f"shellyx-{number:012x}", "method": method, "params": params})


ONE, TWO = "shellyx-000000000001", "shellyx-000000000002"
DYNAMIC = [
    {"key": "blutrv:200", "status": {"target_C": 18, "connected": True}, "config": {"addr": "02:00:00:00:00:0A"}},
    {"key": "enum:200", "status": {"value": "a"}, "config": {"name": "Scene", "options": ["a", "b"]}},
]

CASE = Case(
    adapter=lambda: ShellyAdapter({}, "g1"),
    introduction=[message(f"{prefix}/online", "true", retained=True) for prefix in (ONE, "home/den")],
    respond=responder({ONE: shelly(1, GetComponents={"components": DYNAMIC, "total": 2}), "home/den": shelly(2)}),
    device=f"shelly:{ONE}",
    other=f"shelly:{TWO}",
    report=notification(ONE, 1, "NotifyStatus", {"ts": 1.5, "switch:0": {"id": 0, "apower": 12.5}}),
    reported={"switch_0_apower": 12.5},
    write=Write("switch_0_output", True),
    proof=lambda encoded: [reply(ONE, encoded.messages[0], result={"was_on": False})],
    other_proof=lambda encoded: [reply(TWO, encoded.messages[0], result={"was_on": False})],
    refusal=lambda encoded: [reply(ONE, encoded.messages[0], error={"code": -103, "message": "Bad argument"})],
    is_query=lambda outgoing: ".Get" in orjson.loads(outgoing.payload)["method"],
    samples=[
        message(f"{ONE}/status/switch:0", {"id": 0, "output": False}),
        notification(ONE, 1, "NotifyEvent", {"events": [{"component": "input:0", "event": "single_push"}]}),
        notification("cellar", 3, "NotifyFullStatus", {"sys": {"wakeup_period": 600}, "humidity:0": {"rh": 70}}),
        message("home/den/online", "false"),
    ],
)
