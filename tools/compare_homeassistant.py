"""Compares the discovery adapter's commands with those of Home Assistant's own MQTT integration.

    python -m tools.compare_homeassistant /path/to/python-with-homeassistant [FILE.json ...]

Each file is a list of {"topic", "payload"} configs. This side writes every settable value through the adapter. The
other interpreter runs this file with --oracle: it validates each config with Home Assistant's schema, builds the real
entity, calls the matching method and records what would be published. No broker is involved.
"""

import asyncio
import importlib
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ATTRIBUTES = ("brightness", "color_temp", "effect")
BASIC_LIGHT = {"cmd_t": "l/set", "fx_list": ["loop"], **{f"{key}_command_topic": f"l/{key}" for key in ATTRIBUTES}}
JSON_LIGHT = {"schema": "json", "cmd_t": "l/set", "brightness": True, "effect": True, "fx_list": ["loop"]}
COLOR_MODES = ("rgb", "rgbw", "rgbww", "hs", "xy")
COVER = {"cmd_t": "c/set", "pos_t": "c/at", "set_pos_t": "c/to"}
OWN_CONFIGS = [
    *(("light", BASIC_LIGHT | {"on_cmd_type": order, "bri_scl": 100}) for order in ("first", "last", "brightness")),
    *(("light", BASIC_LIGHT | {f"{mode}_cmd_t": "l/color", "clr_temp_k": True}) for mode in COLOR_MODES),
    ("light", BASIC_LIGHT | {"rgb_cmd_t": "l/color", "rgb_cmd_tpl": "{{ '%02x%02x%02x' | format(red, green, blue) }}"}),
    *(("light", JSON_LIGHT | {"sup_clrm": [mode, "color_temp"], "bri_scl": 1000}) for mode in COLOR_MODES),
    (
        "light",
        {
            "schema": "template",
            "cmd_t": "l/set",
            "cmd_on_tpl": "on,{{ brightness|d }},{{ red|d }}-{{ green|d }}-{{ blue|d }},{{ hue|d }}",
            "cmd_off_tpl": "off",
            **{f"{key}_template": "{{ value }}" for key in ("brightness", "red", "green", "blue")},
        },
    ),
    ("cover", COVER | {"pos_open": 0, "pos_clsd": 255, "tilt_cmd_t": "c/tilt", "tilt_max": 180}),
    ("cover", COVER | {"pos_open": 10, "set_pos_tpl": "{{ value }}/{{ position }}", "pl_cls": "DOWN", "pl_stop": None}),
    ("lock", {"cmd_t": "k/set", "pl_open": "UNLATCH", "cmd_tpl": '{"do": "{{ value | lower }}"}'}),
    ("fan", {"cmd_t": "f", "pct_cmd_t": "f/speed", "osc_cmd_t": "f/swing", "dir_cmd_t": "f/turn", "pl_on": True}),
    ("number", {"cmd_t": "n", "min": -1, "max": 1, "step": 0.25, "cmd_tpl": "{{ (value * 100) | round }}"}),
    ("switch", {"cmd_t": "s", "pl_on": 1, "pl_off": 0, "cmd_tpl": "{{ {'relay': value | int} | to_json }}"}),
    ("notify", {"cmd_t": "say", "cmd_tpl": '{"text": {{ value | tojson }}}'}),
    ("button", {"cmd_t": "b", "cmd_tpl": "b'\\x01\\x02'"}),
    ("climate", {"temp_lo_cmd_t": "t/low", "temp_hi_cmd_t": "t/high", "hum_cmd_t": "t/rh", "temp_unit": "F"}),
]
ENTITY_CLASSES = {
    "light/basic": ("light.schema_basic", "MqttLight"),
    "light/json": ("light.schema_json", "MqttLightJson"),
    "light/template": ("light.schema_template", "MqttLightTemplate"),
    "text": ("text", "MqttTextEntity"),
}


def trial_values(prop):
    if prop.type in ("int", "float"):
        step = prop.step or 1
        middle = prop.min + round((prop.max - prop.min) * 0.4 / step) * step
        return [int(value) if prop.type == "int" else value for value in (prop.min, middle, prop.max)]
    return {"bool": [True, False], "color": ["#ff0000", "#00ff80", "#ffc080"], "string": ["Hello"]}.get(
        prop.type, prop.values
    )


def our_trials(topic, payload):
    from device_adapters.contract import Call, Envelope, Write
    from device_adapters.events import Described, Message
    from device_adapters.homeassistant import HomeAssistantAdapter

    adapter = HomeAssistantAdapter({}, "compare")
    events = list(adapter.decode(Message(topic, json.dumps(payload).encode())))
    for description in (event.description for event in events if isinstance(event, Described)):
        capabilities = description.capabilities
        requests = [
            *(Write(p.name, v) for p in capabilities.properties.values() if p.writable for v in trial_values(p)),
            *(Call(c.name, dict.fromkeys(c.parameters, 'Tea "now"')) for c in capabilities.commands.values()),
        ]
        [record] = description.memo
        for request in requests:
            is_write = isinstance(request, Write)
            name = request.property if is_write else request.command
            encoded = adapter.encode(description.id, request, Envelope("", "", "", 0, 0))
            yield {
                "component": record["component"],
                "config": payload,
                "name": name.removeprefix(f"{record['stem']}_") if record["stem"] else name,
                "value": request.value if is_write else request.parameters.get("text"),
                "max": capabilities.properties[name].max if is_write else None,
                "ours": [[message.topic, message.payload.decode()] for message in encoded.messages],
            }


def entity_configs(paths):
    yield from ((f"homeassistant/{component}/own/config", config) for component, config in OWN_CONFIGS)
    for path in paths:
        listed = json.loads(Path(path).read_text(encoding="utf-8"))
        for item in listed if isinstance(listed, list) else ():
            if item["topic"].startswith("homeassistant/device/"):
                for config in item["payload"]["components"].values():
                    yield f"homeassistant/{config['p']}/part/config", {k: v for k, v in config.items() if k != "p"}
            elif item["topic"].endswith("/config"):
                yield item["topic"], item["payload"]


def light_arguments(entity, trial):
    """What Home Assistant's light service hands to an entity, in a colour mode that the entity has."""
    from homeassistant.util import color

    name, value = trial["name"], trial["value"]
    if name == "brightness":
        return {"brightness": value * 255 / trial["max"]}
    if name == "color_temperature":
        return {"color_temp_kelvin": value if entity._color_temp_kelvin else 1_000_000 // value}
    if name != "color":
        return {name: value} if name == "effect" else {}
    rgb = tuple(bytes.fromhex(value[1:]))
    kelvins = entity.min_color_temp_kelvin, entity.max_color_temp_kelvin
    converted = {
        "rgb": rgb,
        "rgbw": color.color_rgb_to_rgbw(*rgb),
        "rgbww": color.color_rgb_to_rgbww(*rgb, *kelvins),
        "hs": color.color_RGB_to_hs(*rgb),
        "xy": color.color_RGB_to_xy(*rgb),
    }
    return next({f"{mode}_color": parts} for mode, parts in converted.items() if mode in entity.supported_color_modes)


def their_call(entity, trial):
    component, name, value = trial["component"], trial["name"], trial["value"]
    if component == "light":
        return entity.async_turn_on(**light_arguments(entity, trial)) if value else entity.async_turn_off()
    if component == "switch" or (name == "power" and component in ("fan", "climate")):
        return entity.async_turn_on() if value else entity.async_turn_off()
    calls = {
        "number": lambda: entity.async_set_native_value(float(value)),
        "select": lambda: entity.async_select_option(value),
        "text": lambda: entity.async_set_value(value),
        "button": lambda: entity.async_press(),
        "notify": lambda: entity.async_send_message(value),
        "lock/locked": lambda: entity.async_lock() if value else entity.async_unlock(),
        "lock/open": lambda: entity.async_open(),
        "cover/open": lambda: entity.async_open_cover() if value else entity.async_close_cover(),
        "cover/stop": lambda: entity.async_stop_cover(),
        "cover/position": lambda: entity.async_set_cover_position(position=value),
        "cover/tilt": lambda: entity.async_set_cover_tilt_position(tilt_position=value),
        "fan/speed": lambda: entity.async_set_percentage(value * 100 // trial["max"]),
        "fan/oscillation": lambda: entity.async_oscillate(value),
        "fan/preset": lambda: entity.async_set_preset_mode(value),
        "climate/preset": lambda: entity.async_set_preset_mode(value),
        "climate/mode": lambda: entity.async_set_hvac_mode(value),
        "climate/target_humidity": lambda: entity.async_set_humidity(value),
        "climate/target_temperature": lambda: entity.async_set_temperature(temperature=float(value)),
        "climate/target_temperature_low": lambda: entity.async_set_temperature(target_temp_low=float(value)),
        "climate/target_temperature_high": lambda: entity.async_set_temperature(target_temp_high=float(value)),
    }
    call = calls.get(component) or calls.get(f"{component}/{name}")
    return call() if call else getattr(entity, f"async_set_{name}")(value)


async def their_messages(hass, trial):
    from homeassistant.components.mqtt import discovery

    component, config = trial["component"], discovery.MQTTDiscoveryPayload(json.loads(json.dumps(trial["config"])))
    discovery._replace_all_abbreviations(config)
    for needs_a_registry in ("device", "unique_id"):
        config.pop(needs_a_registry, None)
    if "~" in config:
        discovery._replace_topic_base(config)
    config = importlib.import_module(f"homeassistant.components.mqtt.{component}").DISCOVERY_SCHEMA(dict(config))
    key = f"light/{config['schema']}" if component == "light" else component
    module, name = ENTITY_CLASSES.get(key, (component, f"Mqtt{component.title()}"))
    published = []

    class Recording(getattr(importlib.import_module(f"homeassistant.components.mqtt.{module}"), name)):
        name = "entity"

        def async_write_ha_state(self):
            pass

        async def async_publish_with_config(self, topic, payload):
            published.append([topic, payload.decode() if isinstance(payload, bytes) else str(payload)])

    entity = Recording(hass, config, None, None)
    entity.entity_id = f"{component}.entity"
    await their_call(entity, trial)
    return published


async def oracle():
    from homeassistant.core import HomeAssistant

    with tempfile.TemporaryDirectory() as folder:
        hass = HomeAssistant(folder)
        json.dump([await their_messages(hass, trial) for trial in json.load(sys.stdin)], sys.stdout)


def main(python, *paths):
    trials = [trial for topic, payload in entity_configs(paths) for trial in our_trials(topic, payload)]
    answer = subprocess.run(
        [python, __file__, "--oracle"], input=json.dumps(trials), stdout=subprocess.PIPE, text=True, check=True
    )
    different = Counter()
    for trial, theirs in zip(trials, json.loads(answer.stdout), strict=True):
        if trial["ours"] != theirs:
            different[f"{trial['component']} {trial['name']}"] += 1
            print(
                f"{trial['component']} {trial['name']} = {trial['value']}\n  ours   {trial['ours']}\n  theirs {theirs}"
            )
    configs = len({json.dumps(trial["config"]) for trial in trials})
    print(f"{len(trials) - different.total()} of {len(trials)} commands on {configs} configs are byte for byte alike")
    print(f"Different: {dict(different)}")


if __name__ == "__main__":
    if sys.argv[1:] == ["--oracle"]:
        asyncio.run(oracle())
    elif len(sys.argv) > 1:
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
