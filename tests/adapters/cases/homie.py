from device_adapters.contract import Call, Write
from device_adapters.homie import HomieAdapter
from tests.adapters.contract import Case, message

HEATER = {
    "heater": {
        "properties": {
            "setpoint": {"datatype": "float", "format": "5:30:0.5", "unit": "°C", "settable": True},
            "temperature": {"datatype": "float", "unit": "°C"},
            "mode": {"datatype": "enum", "format": "off,heat,eco", "settable": True},
            "boost": {"datatype": "boolean", "settable": True, "retained": False},
        }
    }
}


def version_5(name, nodes, **more):
    return [
        message(f"homie/5/{name}/$state", "ready", retained=True),
        message(f"homie/5/{name}/$description", {"homie": "5.0", "version": 1, "nodes": nodes, **more}, retained=True),
    ]


def version_4(name, nodes, base="homie"):
    topics = {"$homie": "4.0", "$name": name.title(), "$state": "ready", "$nodes": ",".join(nodes)}
    for node, content in nodes.items():
        topics[f"{node}/$properties"] = ",".join(content["properties"])
        for key, attributes in content["properties"].items():
            topics |= {f"{node}/{key}/${attribute}": value for attribute, value in attributes.items()}
    return [message(f"{base}/{name}/{path}", payload, retained=True) for path, payload in topics.items()]


CASE = Case(
    adapter=lambda: HomieAdapter({}, "g1"),
    introduction=version_5("hall", HEATER) + version_4("den", HEATER),
    device="homie:hall",
    other="homie:den",
    report=message("homie/5/hall/heater/temperature", "19.5"),
    reported={"heater_temperature": 19.5},
    write=Write("heater_setpoint", 22.5),
    proof=lambda encoded: [message("homie/5/hall/heater/setpoint", "22.50")],
    other_proof=lambda encoded: [message("homie/den/heater/setpoint", "22.50")],
    call=Call("heater_boost", {}),
    samples=[message("homie/5/hall/heater/setpoint/$target", "20"), message("homie/den/$state", "lost")],
)
