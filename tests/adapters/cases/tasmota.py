from device_adapters.contract import Write
from device_adapters.tasmota import TasmotaAdapter
from tests.adapters.contract import Case, message


def config(topic, mac="A0B1C2000001", **changes):
    document = {
        "dn": topic.title(),
        "hn": f"{topic}-host",
        "mac": mac,
        "md": "Generic",
        "t": topic,
        "ft": "%prefix%/%topic%/",
        "tp": ["cmnd", "stat", "tele"],
        "state": ["OFF", "ON", "TOGGLE", "HOLD"],
        "onln": "Online",
        "ofln": "Offline",
        "rl": [1, 0, 0, 0],
        "so": {"4": 0, "20": 0},
        "lk": 1,
        "lt_st": 0,
    }
    return message(f"tasmota/discovery/{mac}/config", document | changes, retained=True)


def is_query(outgoing):
    command = outgoing.topic.rpartition("/")[2]
    return command == "Status" or (not outgoing.payload and not command.startswith("Shutter"))


CASE = Case(
    adapter=lambda: TasmotaAdapter({}, "g1"),
    introduction=[config("desk", rl=[2, 3, 3], lt_st=5), config("sofa", "A0B1C2000002", rl=[2, 3, 3], lt_st=5)],
    device="tasmota:A0B1C2000001",
    other="tasmota:A0B1C2000002",
    report=message("tele/desk/STATE", {"POWER1": "ON", "Dimmer": 10, "Color": "1A00000000", "HSBColor": "0,100,10"}),
    reported={"POWER1": "ON", "Dimmer": 10, "Color": "#ff0000"},
    write=Write("Dimmer", 40),
    proof=lambda encoded: [message("stat/desk/RESULT", {"POWER1": "ON", "Dimmer": 40})],
    other_proof=lambda encoded: [message("stat/sofa/RESULT", {"POWER1": "ON", "Dimmer": 40})],
    refusal=lambda encoded: [message("stat/desk/RESULT", {"Command": "Unknown"})],
    is_query=is_query,
    samples=[
        message("tele/desk/LWT", "Online", retained=True),
        message("tasmota/discovery/A0B1C2000001/sensors", {"sn": {"SHT3X": {"Temperature": 20.5}, "TempUnit": "C"}}),
        message("stat/desk/STATUS10", {"StatusSNS": {"ENERGY": {"Power": [1, 2]}, "Shutter1": {"Position": 5}}}),
        message("stat/sofa/RESULT", {"ThermostatModeSet1": 1, "TempFormatSet1": 1}),
    ],
)
