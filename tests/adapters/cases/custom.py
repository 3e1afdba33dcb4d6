import tomllib

from device_adapters.contract import Call, Write
from device_adapters.custom import CustomAdapter
from tests.adapters.contract import Case, message

VAT = """
[devices.NAME]
state_topic = "NAME/state"
command_topic = "NAME/set"
availability = { topic = "NAME/status" }
poll = { topic = "NAME/get" }
reminders = { topic = "NAME/screen" }
properties.temperature = { path = "probes.0", unit = "C" }
properties.setpoint = { path = "goal", payload = '{"goal": {{ value }}}', min = 5, max = 40 }
properties.pump = { template = "{{ value_json.flow > 0 }}", type = "bool" }
"""


def adapter(toml):
    return CustomAdapter(tomllib.loads(toml), "gateway-1")


def carried_out(name):
    return lambda encoded: [message(f"{name}/state", {"goal": 22.5})]


CASE = Case(
    adapter=lambda: adapter(VAT.replace("NAME", "ale") + VAT.replace("NAME", "stout")),
    introduction=[message("ale/status", "online", retained=True)],
    device="custom:ale",
    other="custom:stout",
    report=message("ale/state", {"probes": [19.5, 4], "goal": 18, "flow": 2}),
    reported={"temperature": 19.5, "pump": True},
    write=Write("setpoint", 22.5),
    proof=carried_out("ale"),
    other_proof=carried_out("stout"),
    call=Call("notify", {"text": "Add the hops"}),
    is_query=lambda outgoing: outgoing.topic.endswith("/get"),
    samples=[message("stout/status", "offline")],
)
