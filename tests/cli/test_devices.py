import json
import subprocess

from gateway.simulation.thermostat import SPEC
from tests.support.process import GATEWAY, environment, until

HOURLY = "Every 60 minutes, set 30°C"


def test_naming_tagging_and_removing(cli, device):
    cli("devices", "rename", device.id, "Hall [red]/ {é}?")
    cli("devices", "tag", "Hall [red]/ {é}?", "north", "ground floor")
    cli("devices", "untag", device.id, "NORTH")
    cli("devices", "stale-after", device.id, "90")
    shown = cli("devices", device.id).out
    assert all(part in shown for part in ("Hall [red]/ {é}?", "ground floor", "90 s", "31°C", "5 to 35", "Try"))
    (row,) = cli("devices", "--tag", "ground floor").out.splitlines()[1:]
    assert device.id in row and "north" not in row and "mode=heat" in row

    task = cli("add", HOURLY, "-d", device.id, "--json").json()["id"]
    assert task in cli("devices", "remove", device.id, code=1).err
    cli("devices", "remove", device.id, "--yes")
    assert cli("devices", "-s", device.id, "--json").json() == {"items": []}


def test_a_devices_words_cannot_steer_the_terminal(cli, gateway, device):
    device.publish("v1/mystery\u202e/x/telemetry", {"type": "state", "data": {"a": 1}})
    until(lambda: gateway.api.get("/unrecognised")["items"])
    for options in ((), ("--json",)):
        shown = cli("devices", "--unrecognised", *options).out
        assert "mystery" in shown and "\u202e" not in shown


def test_import_then_coverage_then_replacement(cli, new_device, tmp_path):
    old, late, new = new_device(), new_device(), new_device()
    sheet = tmp_path / "devices.csv"
    sheet.write_text(f"id,name,tags\n{old.id},Kitchen,cafes\nthermostat:unborn,Later,cafes\n")
    assert "would change" in cli("devices", "import", sheet, "--dry-run").out
    cli("devices", "Kitchen", code=1)
    assert "thermostat:unborn" in cli("devices", "import", sheet).err

    task = cli("add", HOURLY, "--tag", "cafes", "--json").json()["id"]
    cli("devices", "tag", late.id, "cafes")
    assert "1 matching device not covered" in cli("show", task).out

    assert task in cli("devices", "replace", "Kitchen", new.id, code=1).out
    (successor,) = cli("devices", "replace", "Kitchen", new.id, "--yes", "--json").json()["tasks"]
    assert cli("show", successor["id"], "--json").json()["scope"]["devices"] == [new.id]


def test_a_product_from_yaml(cli, tmp_path):
    spec = tmp_path / "fan.device-spec.yaml"
    spec.write_text("name: Fan\nproperties:\n  mode: {type: enum, enum: [off, on, auto]}\n")
    assert "mode: off, on, auto" in cli("products", "add", spec).out
    assert cli("products", "fan", "--json").json()["properties"]["mode"]["enum"] == ["off", "on", "auto"]
    assert "Fan" in cli("products").out
    cli("products", "remove", "fan")
    cli("products", "show", "fan", code=1)


def test_a_spec_that_breaks_tasks_is_saved_only_on_purpose(cli, gateway, device, tmp_path):
    task = cli("add", HOURLY, "-d", device.id, "--json").json()["id"]
    spec = tmp_path / "narrow.json"
    spec.write_text(json.dumps(SPEC).replace('"max": 35', '"max": 25'))
    assert task in cli("products", "add", "thermostat", spec, code=1).err
    assert "to 35" in cli("products", "thermostat").out
    assert "to 25" in cli("products", "add", "thermostat", spec, "--yes").out
    gateway.api.put("/products/thermostat", SPEC)


def test_simulated_devices_join_the_gateways_broker_and_leave(gateway):
    def online():
        return len(gateway.api.items("/devices", q="trial:", online=True))

    variables = environment(GATEWAY_DATA_DIR=gateway.data_dir)
    with subprocess.Popen([*GATEWAY, "simulate", "-n", "2", "--product", "trial"], env=variables) as simulating:
        try:
            until(lambda: online() == 2)
        finally:
            simulating.terminate()
    assert simulating.returncode == 0
    until(lambda: online() == 0)


def test_editing_an_agent_keeps_its_limits(cli, device):
    cli("agents", "add", "tenant", "-d", device.name, "--capability", "mode")
    assert "already" in cli("agents", "add", "tenant", code=1).err
    agent = cli("agents", "edit", "tenant", "--needs-approval", "mode", "--max-steps", "5", "--json").json()
    assert (agent["devices"], agent["capabilities"], agent["max_steps"]) == ([device.id], ["mode"], 5)
    assert "all" in cli("agents", "edit", "tenant", "--reset", "capability").out
    assert device.id in cli("agents").out
    cli("agents", "remove", "tenant", "--yes")
    cli("agents", "tenant", code=1)


def test_a_token_is_read_only_by_default_and_can_be_revoked(cli, monkeypatch):
    secret = cli("tokens", "add", "wall display").out.strip()
    (token,) = cli("tokens", "--json").json()["items"]
    with monkeypatch.context() as patch:
        patch.setenv("GATEWAY_TOKEN", secret)
        assert "is healthy" in cli("status").out
        assert "admin token" in cli("tokens", "revoke", token["id"], code=1).err
    cli("tokens", "revoke", token["id"])
    monkeypatch.setenv("GATEWAY_TOKEN", secret)
    assert "revoked" in cli("status", code=1).err
