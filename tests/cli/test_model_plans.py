import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gateway.simulation.thermostat import SPEC
from tests.support.process import GatewayProcess

VAGUE = "give the place that hygge feeling"


class Keyboard(io.StringIO):
    def isatty(self):
        return True


class Model(BaseHTTPRequestHandler):
    """Speaks just enough of OpenAI's protocol to answer with one plan."""

    def do_POST(self):
        asked = self.rfile.read(int(self.headers["Content-Length"]))
        step = {"step": "set", "property": "target_temperature", "value": 26 if b"extra" in asked else 23}
        plan = {"when": None, "instruction": VAGUE, "devices": [], "steps": [step], "question": None}
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": json.dumps(plan)}}
        answer = {"id": "1", "object": "chat.completion", "created": 1, "model": "small", "choices": [choice]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


@pytest.fixture
def gateway(tmp_path, mosquitto):
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        models = {"local": {"model": "small", "base_url": f"http://127.0.0.1:{server.server_port}/v1"}}
        with GatewayProcess(tmp_path, mosquitto.url, models=json.dumps(models)) as started:
            started.api.put("/products/thermostat", SPEC)
            yield started
        server.shutdown()


def test_a_models_plan_is_saved_only_once_it_is_agreed_to(cli, gateway, device):
    cli("agents", "add", "helper", "--model", "local")
    add = ("add", "0 18 * * *", VAGUE, "-d", device.name, "--agent", "helper")
    unasked = cli(*add, code=1)
    assert "23" in unasked.out and "--yes" in unasked.err
    assert "Nothing was changed" in cli(*add, code=1, stdin=Keyboard("n\n")).err
    assert gateway.api.items("/tasks") == []

    assert "Saved timer-001" in cli(*add, stdin=Keyboard("y\n")).out
    assert "23" in cli(*add, "--yes", "--json").json()["summary"]

    edit = ("edit", "timer-001", "--instruction", f"{VAGUE}, extra strong")
    assert "26" in cli(*edit, code=1).out and "23" in gateway.api.get("/tasks/timer-001")["summary"]
    assert "26" in cli(*edit, "--yes", "--json").json()["summary"]

    asking = cli(*add, "--ask", "--managed", "--json").json()
    assert asking["managed"] and asking["plan"]["steps"][0]["prompt"] == VAGUE
