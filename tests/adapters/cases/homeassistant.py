from device_adapters.contract import Call, Write
from device_adapters.events import Reported
from device_adapters.homeassistant import HomeAssistantAdapter
from tests.adapters.contract import ENVELOPE, Bench, Case, message, only

HALL = "homeassistant:hall"


def adapter(**options):
    return HomeAssistantAdapter(options, "gateway-1")


def config(component, object_id, node="hall", /, **keys):
    common = {"~": node, "dev": {"ids": [node], "name": node.title()}, "avty_t": "~/status"}
    return message(f"homeassistant/{component}/{node}/{object_id}/config", common | keys, retained=True)


HEATER = {
    "name": None,
    "modes": ["off", "heat"],
    "pr_modes": ["eco", "boost"],
    "mode_cmd_t": "~/mode/set",
    "mode_stat_t": "~/state",
    "mode_stat_tpl": "{{ 'heat' if value_json.running else 'off' }}",
    "pr_mode_cmd_t": "~/preset/set",
    "temp_cmd_t": "~/set",
    "temp_cmd_tpl": '{"target": {{ value }}}',
    "temp_stat_t": "~/state",
    "temp_stat_tpl": "{{ value_json.target }}",
    "curr_temp_t": "~/state",
    "curr_temp_tpl": "{{ value_json.room | float(0) | round(1) }}",
    "temp_step": "0.5",
}


def heater(node):
    return [config("climate", "heater", node, **HEATER), config("notify", "screen", node, name="Screen", cmd_t="~/say")]


def carried_out(node):
    return lambda encoded: [message(f"{node}/state", {"target": 22.5})]


CASE = Case(
    adapter=adapter,
    introduction=[*heater("hall"), *heater("attic")],
    device="homeassistant:hall",
    other="homeassistant:attic",
    report=message("hall/state", {"room": 19.52, "running": True, "target": 18}),
    reported={"current_temperature": 19.5, "mode": "heat"},
    write=Write("target_temperature", 22.5),
    proof=carried_out("hall"),
    other_proof=carried_out("attic"),
    call=Call("notify", {"text": "Open the window"}),
    samples=[
        message("hall/status", "offline"),
        config(
            "light", "a", "lamp", schema="json", cmd_t="~/set", stat_t="~", sup_clrm=["hs", "color_temp"], max_k=6000
        ),
        message("lamp", {"state": "ON", "brightness": 7, "color_mode": "hs", "color": {"h": 10, "s": 50}}),
        config("cover", "a", "blind", cmd_t="~/set", stat_t="~", pos_t="~/at", set_pos_t="~/to", pos_open=255),
        message("blind/at", {"position": 51}),
        config(
            "lock", "a", "door", cmd_t="~/set", stat_t="+/door", avty=[{"t": "~/up", "val_tpl": "{{ value|lower }}"}]
        ),
        config("fan", "a", "fan", cmd_t="~/set", pct_cmd_t="~/speed", spd_rng_max=3),
        message(
            "homeassistant/device/box/config",
            {
                "dev": {"ids": "box", "cns": [["mac", "02:00:00:00:00:07"]]},
                "stat_t": "box",
                "cmps": {
                    "level": {"p": "number", "cmd_t": "box/level", "min": 1, "max": 9},
                    "scene": {"p": "select", "cmd_t": "box/scene", "ops": ["day", "night"]},
                    "bell": {"p": "event", "evt_typ": ["ring"]},
                },
            },
        ),
        message("box", {"event_type": "ring"}),
        message("homeassistant/fan/fan/a/config", b""),
    ],
)


def home(*messages, **options):
    bench = Bench(adapter(**options))
    bench.deliver(*messages)
    return bench


def capabilities(bench, device=HALL):
    return bench.descriptions[device].capabilities


def sent(bench, request, device=HALL):
    return [(out.topic, out.payload.decode()) for out in bench.adapter.encode(device, request, ENVELOPE).messages]


def state(bench, topic, payload):
    events = only(Reported, bench.deliver(message(topic, payload)))
    return {name: value for event in events for name, value in event.values.items()}
