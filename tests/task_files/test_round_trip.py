from typing import get_args

from gateway.domain.plan import Step, load_plan, walk
from gateway.domain.schedule import Schedule
from gateway.domain.tasks import Policies
from gateway.store import tasks as stored
from tests.support.devices import THERMOSTAT
from tests.support.mosquitto import Mosquitto
from tests.support.rig import Rig
from tests.task_files.changesets import actions, apply, export, tasks

HALL = "thermostat:hall"
HOT = {"test": "compare", "property": "temperature", "operator": ">", "value": 30}
HEAT = {"step": "set", "property": "target_temperature", "value": 21}
SCHEDULES = [
    {"kind": "once", "at": "2027-06-01T07:30:00+02:00"},
    {"kind": "interval", "seconds": 300},
    {"kind": "interval", "seconds": 3600, "jitter_seconds": 60, "count": 5, "until": HOT},
    {"kind": "cron", "expression": "30 7 * * 1-5", "except_dates": ["2027-12-24"], "except_holidays": {}},
    {"kind": "calendar", "expressions": ["0 9 * * 1"], "every": {"unit": "week", "count": 2, "anchor": "2027-01-04"}},
    {"kind": "sun", "event": "sunset", "offset_seconds": -1800, "ends_at": "2028-01-01T00:00:00Z"},
    {"kind": "manual"},
    {"kind": "state", "condition": {"test": "not", "condition": HOT}, "for_seconds": 600},
    {"kind": "event", "event": "overheat"},
    {"kind": "presence", "online": False},
    {"kind": "folder", "path": "new", "pattern": "*.csv"},
]
PLANS = [
    [HEAT, {"step": "set", "property": "mode", "value": "off"}, {"step": "set", "property": "mode", "value": "eco"}],
    [{"step": "adjust", "property": "target_temperature", "by": -1.5, "unit": "°F"}],
    [{"step": "toggle", "devices": ["switch:lamp"]}],
    [{"step": "set", "property": "locked", "value": False, "devices": ["lock:door"]}],
    [{"step": "command", "command": "notify", "parameters": {"text": text}} for text in ("off", "07:30", "1e3", "~")],
    [{"step": "remind", "text": "a: b # c\n\u2028 °"}, {"step": "notify", "text": "x" * 3000}],
    [{"step": "if", "condition": HOT, "then": [HEAT], "otherwise": [{"step": "read", "property": "mode"}]}],
    [{"step": "temporarily", "steps": [HEAT], "seconds": 600}],
    [{"step": "save_result", "path": "a-{YYYY}.md"}, {"step": "backup"}],
    [{"step": "programme", "slots": [{"weekdays": [1, 2], "at": "06:30", "steps": [HEAT]}]}],
]
POLICIES = {
    "timeout_seconds": 20,
    "max_late_seconds": 0,
    "overlap": "parallel",
    "require_confirmed": True,
    "allowed_failure_share": 0.1,
    "on_failure": "retry",
    "retries": 5,
    "retry_after_seconds": 1.5,
    "hold": "17:30",
    "managed": True,
    "model": "local",
    "prompt": "Be brief.",
}


def site(folder, broker):
    (folder / "inbox" / "new").mkdir(parents=True)
    models = {"local": {"model": "m", "base_url": "http://127.0.0.1:1/v1"}}
    place = {"latitude": 52.5, "longitude": 13.4, "country": "DE"}
    return Rig(folder, broker, watch_roots=[folder / "inbox"], results_dir=folder / "out", models=models, **place)


async def furnish(rig):
    await rig.device()
    await rig.device("lamp", "switch", power=True)
    await rig.device("door", "lock", locked=True)
    await rig.call("PATCH", f"/devices/{HALL}", {"tags": ["upstairs"], "timezone": "Asia/Tokyo"})
    await rig.call("PUT", "/agents/helper", {"model": "local"})


def bodies():
    usual = {"devices": [HALL], "instruction": "Set 21°C"}
    yield from (usual | {"schedule": schedule, "timezone": "Europe/Berlin"} for schedule in SCHEDULES)
    for steps in PLANS:
        when = {} if steps[0]["step"] == "programme" else {"when": "0 9 * * *"}
        yield {"plan": {"steps": steps}, "devices": steps[0].get("devices", [HALL]), **when}
    yield usual | POLICIES | {"when": "every hour", "agent": "helper", "name": "007", "key": "12", "enabled": False}
    yield {"ask": "Is it cosy?", "agent": "helper", "when": "every hour", "devices": [HALL]}
    yield {"text": "Every day at 9 AM local time, set 20°C", "tags": ["upstairs"]}
    yield {"text": "In 10 minutes, turn off the lamp"}


async def definitions(rig):
    found = await rig.parts.database.read(stored.where)
    fields = ("name", "instruction", "summary", "plan", "schedule", "timezone", "agent", "scope", "policies", "status")
    return [[getattr(task, name).replace(str(rig.folder), "") for name in fields] for task in sorted(found)]


async def test_an_export_changes_nothing_here_and_gives_the_same_tasks_elsewhere(tmp_path, broker):
    def kinds(union, field):
        return {kind.model_fields[field].default for kind in get_args(get_args(union)[0])}

    with Mosquitto() as other:
        async with site(tmp_path / "a", broker) as first, site(tmp_path / "b", other) as second:
            for rig in (first, second):
                await furnish(rig)
            await first.call("POST", "/tasks/batch", {"items": list(bodies())})
            entries, expected = await export(first), await definitions(first)
            assert {entry["schedule"]["kind"] for entry in entries if "schedule" in entry} == kinds(Schedule, "kind")
            assert {step.step for row in expected for step in walk(load_plan(row[3]).steps)} == kinds(Step, "step")
            assert POLICIES.keys() == Policies.model_fields.keys()
            assert [index for index, entry in enumerate(entries) if "plan" in entry and index < len(SCHEDULES)] == []

            await first.advance(30)
            assert await actions(first, entries, prune=True) == []
            assert (await apply(second, entries))["counts"]["create"] == len(expected)
            assert await definitions(second) == expected
            assert await export(second) == entries
            assert await actions(second, entries, prune=True) == []


async def test_a_task_without_a_key_is_not_taken_for_another_gateways(rig, tmp_path):
    await rig.task("Every hour, set 21°C", await rig.device())
    with Mosquitto() as broker:
        async with Rig(tmp_path / "b", broker) as other:
            await other.task("Every hour, set 19°C", await other.device())
            assert [action for action, _ in await actions(other, await export(rig))] == ["create"]


async def test_an_export_is_no_change_after_the_devices_have_changed(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    await rig.call("PATCH", f"/devices/{HALL}", {"tags": ["all"]})
    await rig.task("Every hour, set 21°C", tags=["all"])
    await rig.task("Every hour, set 21°C", attic)
    before = await export(rig)
    await rig.device("new")
    await rig.call("PATCH", "/devices/thermostat:new", {"tags": ["all"]})
    await rig.call("PUT", "/products/thermostat", THERMOSTAT | {"commands": THERMOSTAT["commands"] | {"beep": {}}})
    await rig.call("DELETE", f"/devices/{attic.id}")
    assert await actions(rig, before) == await actions(rig, await export(rig)) == []
    assert "timer-002 could not be created again" in (await rig.call("GET", "/export/tasks"))["warnings"][0]

    beep = {"plan": {"steps": [{"step": "command", "command": "beep"}]}, "instruction": None}
    assert await actions(rig, [before[0] | beep]) == [("replace", before[0]["key"])]
    assert (await tasks(rig))[-1]["scope"]["devices"] == [hall.id]


async def test_a_key_follows_a_retargeted_task(rig):
    hall, attic = await rig.device(), await rig.device("attic")
    task = await rig.task("Every hour, set 21°C", hall, key="heat")
    entries = await export(rig)
    await rig.call("POST", f"/tasks/{task['id']}/recreate", {"devices": [attic.id]})
    assert [(entry["key"], entry["devices"]) for entry in await export(rig)] == [("heat", [attic.id])]
    assert await actions(rig, entries) == [("replace", "heat")]
    assert await export(rig) == entries


async def test_an_agents_token_exports_only_its_tasks(rig):
    hall = await rig.device()
    await rig.call("PUT", "/agents/guest", {})
    await rig.task("Every hour, set 21°C", hall, key="ours")
    await rig.task("Every hour, set 21°C", hall, key="theirs", agent="guest")
    token = (await rig.call("POST", "/tokens", {"name": "t", "kind": "agent", "agent": "guest"}))["token"]
    assert [entry["key"] for entry in await export(rig, token=token)] == ["theirs"]
