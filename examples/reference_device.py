"""A lamp that speaks the native protocol, in one file and with only paho-mqtt. See docs/protocols/device-agent.md.

python reference_device.py --spec > lamp.json      # its DeviceSpec, for the product `lamp`
python reference_device.py --host 127.0.0.1 --port 1883 --device desk
"""

import argparse
import json
import signal
import threading
import time

from paho.mqtt.client import CallbackAPIVersion, Client

PRODUCT = "lamp"
SPEC = {
    "name": "Lamp",
    "properties": {
        "power": {"type": "bool"},
        "brightness": {"type": "int", "unit": "%", "min": 0, "max": 100},
    },
    "commands": {
        "set_power": {"parameters": {"power": {"type": "bool", "required": True}}},
        "set_brightness": {"parameters": {"brightness": {"type": "int", "required": True}}},
        "notify": {"parameters": {"text": {"type": "string", "required": True}}},
    },
}
HEARTBEAT_SECONDS = 30
REMEMBERED_REQUESTS = 128


def uptime_ms():
    return int(time.monotonic() * 1000)


class Lamp:
    def __init__(self, device_id):
        self.root = f"device-agent/{PRODUCT}/device/{device_id}"
        self.telemetry = f"v1/{PRODUCT}/{device_id}/telemetry"
        self.state = {"power": False, "brightness": 100}
        self.answers = {}
        self.clock_offset = None  # like most small boards, it has no clock until it is told the time
        self.client = Client(CallbackAPIVersion.VERSION2, client_id=f"{PRODUCT}-{device_id}", clean_session=True)
        self.client.will_set(self.telemetry, json.dumps({"type": "status", "data": {"status": "offline"}}), qos=1)
        self.client.on_connect = self.on_connect
        self.client.on_message = self.on_message

    def publish(self, topic, document):
        # QoS 0, because paho would keep a QoS 1 report through an outage and deliver it later as if it were new.
        self.client.publish(topic, json.dumps(document))

    def report(self, kind, data):
        self.publish(self.telemetry, {"type": kind, "data": data})

    def ask_the_time(self):
        self.publish(f"{self.root}/ntp/request", {"deviceSendTime": uptime_ms()})

    def on_connect(self, client, userdata, flags, reason, properties):
        if reason.is_failure:
            print(f"The broker refused the connection: {reason}", flush=True)
            return
        client.subscribe([(f"{self.root}/commands", 1), (f"{self.root}/ntp/response", 0)])
        self.ask_the_time()
        self.report("status", {"status": "online", "state": self.state})

    def beat(self):
        self.report("status", {"status": "online"})
        self.report("state", self.state)
        if self.clock_offset is None:
            self.ask_the_time()

    def on_message(self, client, userdata, message):
        if message.retain:
            return
        try:
            document = json.loads(message.payload)
            if message.topic.endswith("/commands"):
                self.on_command(document)
            else:
                self.clock_offset = document["serverTime"] - (document["deviceSendTime"] + uptime_ms()) // 2
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            print(f"Ignored a malformed message: {type(error).__name__}", flush=True)

    def on_command(self, command):
        request_id = command["requestId"]
        if request_id not in self.answers:
            self.answers[request_id] = self.carry_out(command)
        code, text = self.answers[request_id]
        if len(self.answers) > REMEMBERED_REQUESTS:
            del self.answers[next(iter(self.answers))]
        self.publish(f"{self.root}/responses", {"code": code, "msg": text, "requestId": request_id})
        if code == 0:
            self.report("state", self.state)

    def carry_out(self, command):
        expires_at = command.get("metadata", {}).get("expiresAt")
        if expires_at and self.clock_offset is not None and uptime_ms() + self.clock_offset > expires_at:
            return 408, "expired"
        match command["cmd"], command.get("params"):
            case "set_power", {"power": bool(power)}:
                self.state["power"] = power
            case "set_brightness", {"brightness": level} if type(level) is int and 0 <= level <= 100:
                self.state["brightness"] = level
            case "notify", {"text": str(text)}:
                print(f"Reminder: {text!r}", flush=True)
            case name, _:
                return (422, "bad parameters") if name in SPEC["commands"] else (404, "no such command")
        return 0, "ok"


def main():
    parser = argparse.ArgumentParser(description="A lamp that speaks the native protocol.")
    parser.add_argument("--spec", action="store_true", help="print the DeviceSpec and stop")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=1883)
    parser.add_argument("--device", default="desk")
    arguments = parser.parse_args()
    if arguments.spec:
        print(json.dumps(SPEC, indent=2))
        return

    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    lamp = Lamp(arguments.device)
    lamp.client.connect_async(arguments.host, arguments.port)
    lamp.client.loop_start()
    while not stopping.wait(HEARTBEAT_SECONDS):
        lamp.beat()
    lamp.report("status", {"status": "offline"})
    lamp.client.disconnect()
    lamp.client.loop_stop()


if __name__ == "__main__":
    main()
