import asyncio
import json

from tests.models.scripted import ask_task, call, finished, give_model, pending, set_target
from tests.support.process import run_cli
from tests.support.rig import TOKEN, outcomes

WARM = {"step": "set", "property": "target_temperature", "value": 21}
ECO = {"step": "set", "property": "mode", "value": "eco"}


async def waiting_task(rig, devices, *steps, **fields):
    task = await ask_task(rig, *devices, ask=None, plan={"steps": steps}, **fields)
    await rig.do("run", task)
    return task, (await pending(rig))[0]


async def decide(rig, approval, verb):
    await rig.call("POST", f"/approvals/{approval['id']}/{verb}")
    await rig.settle()


async def test_one_approval_covers_a_fleet_and_steps_keep_their_order(rig, hall):
    den = await rig.device("den")
    await give_model(rig, needs_approval=["mode"])
    heard = []
    rig.service.approvals.listeners.append(heard.append)
    task = await ask_task(rig, hall, den, ask=None, plan={"steps": [ECO, WARM]}, schedule=None, when="in 5 seconds")
    await rig.advance(5)
    (approval,) = await pending(rig)
    assert approval["actions"] == [{"device": one.id, "property": "mode", "value": "eco"} for one in (hall, den)]
    (run,) = await rig.runs(task)
    assert (run["status"], run["waiting_for"], hall.commands) == ("queued", f"approval ({approval['id']})", [])
    await decide(rig, approval, "approve")
    assert (await finished(rig, task))["status"] == "succeeded"
    assert hall.received == den.received == [{"mode": "eco"}, {"target_temperature": 21}]
    assert [(one["status"], one["run_id"]) for one in heard] == [("pending", run["id"]), ("approved", run["id"])]
    await rig.refusal("POST", f"/approvals/{approval['id']}/approve", status=404)


async def test_denial_timeout_and_pause_send_nothing(rig, hall):
    task, approval = await waiting_task(rig, [hall], WARM, managed=True, timeout_seconds=30)
    await decide(rig, approval, "deny")
    await rig.do("run", task)
    await rig.advance(29)
    await pending(rig)
    await rig.advance(1)
    await finished(rig, task)
    await rig.do("run", task)
    (approval,) = await pending(rig)
    await rig.do("pause", task)
    await rig.refusal("POST", f"/approvals/{approval['id']}/approve", status=404)
    assert [run["reason"] for run in await rig.runs(task)] == ["denied", "not_approved", "paused"]
    assert hall.commands == []


async def test_a_restart_asks_again_and_sends_once(rig, hall):
    task, before = await waiting_task(rig, [hall], WARM, managed=True)
    await rig.restart(crash=True)
    hall.status("online")
    (after,) = await pending(rig)
    assert after["run_id"] == before["run_id"]
    await decide(rig, after, "approve")
    assert (outcomes(await finished(rig, task)), len(hall.commands)) == (["confirmed"], 1)


async def test_a_temporary_change_is_timed_from_approval_and_its_ending_needs_none(rig, hall):
    _, approval = await waiting_task(rig, [hall], {"step": "temporarily", "steps": [WARM], "seconds": 20}, managed=True)
    await rig.advance(30)
    await decide(rig, approval, "approve")
    await rig.advance(19)
    assert hall.received == [{"target_temperature": 21}]
    await rig.advance(1)
    assert hall.received[1:] == [{"target_temperature": 18}]


async def test_a_token_decides_only_for_its_own_agent_and_approval_restores_nothing_withdrawn(rig, hall):
    await give_model(rig, "mine")
    await give_model(rig, "other")
    kinds = [{"kind": "agent", "agent": "mine"}, {"kind": "agent", "agent": "other"}, {"kind": "read_only"}]
    mine, other, reader = [(await rig.call("POST", "/tokens", {"name": "t"} | kind))["token"] for kind in kinds]
    task, approval = await waiting_task(rig, [hall], WARM, managed=True, agent="mine")
    path = f"/approvals/{approval['id']}/approve"
    assert (await rig.call("GET", "/approvals", token=other))["items"] == []
    await rig.refusal("POST", path, status=404, token=other)
    await rig.refusal("POST", path, status=403, token=reader)
    await give_model(rig, "mine", capabilities=["mode"])
    await rig.call("POST", path, token=mine)
    assert ((await finished(rig, task))["reason"], hall.commands) == ("withdrawn", [])


async def test_a_name_that_would_guard_nothing_is_refused(rig, hall):
    assert "Did you mean 'set_mode'?" in await rig.refusal("PUT", "/agents/careful", {"needs_approval": ["setmode"]})


async def test_a_model_cannot_get_round_approval_by_another_name(rig, model, hall):
    task = await ask_task(rig, hall)
    command = call(
        "send_command", device=hall.id, command="set_target_temperature", parameters={"target_temperature": 16}
    )
    for guarded, attempt in (("set_target_temperature", set_target(hall, 16)), ("target_temperature", command)):
        await give_model(rig, needs_approval=[guarded])
        model.will(attempt, "Done.")
        await rig.do("run", task)
        (approval,) = await pending(rig)
        await decide(rig, approval, "deny")
        assert ((await finished(rig, task))["reason"], hall.commands) == ("denied", [])


async def test_a_managed_model_run_is_approved_from_the_command_line(rig, model, hall):
    async def cli(*arguments):
        env = {"GATEWAY_URL": rig.gateway.url, "GATEWAY_TOKEN": TOKEN, "GATEWAY_DATA_DIR": rig.folder}
        return (await asyncio.to_thread(run_cli, "approvals", *arguments, env=env)).stdout

    model.will(set_target(hall, 16))
    task = await ask_task(rig, hall, managed=True)
    await rig.do("run", task)
    (approval,) = await pending(rig)
    assert f"{approval['id']}  {task['id']}  Set the target temperature of hall to 16." in await cli()
    assert json.loads(await cli("--approve", approval["id"], "--json"))["status"] == "approved"
    assert outcomes(await finished(rig, task)) == ["confirmed"]


async def test_the_summary_shows_a_repeated_step_in_its_place(rig, hall):
    _, approval = await waiting_task(rig, [hall], WARM, WARM | {"value": 10}, WARM, managed=True)
    assert [step.rstrip(".")[-2:] for step in approval["summary"].split("; then ")] == ["21", "10", "21"]
