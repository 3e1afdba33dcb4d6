"""Seeded play with unruly devices, checked by invariants that need no model. PLAY_SEEDS=0:500 plays more."""

import math
import os
import random
from collections import Counter, defaultdict
from typing import NamedTuple

import pytest

from gateway.domain import ids
from gateway.domain.time import iso
from gateway.store import runs as stored_runs
from tests.support.rig import eventually

SEEDS = range(*map(int, os.environ.get("PLAY_SEEDS", "0:5").split(":")))
MOVES = 40
# Only temporary changes use these, so a device must not end with one.
BOOSTS = {"target_temperature": (30, 32), "mode": ("cool",)}
LASTING = {"target_temperature": (14, 15, 16, 17, 18, 19), "mode": ("heat", "eco", "auto", "off")}


class Arrival(NamedTuple):
    device: str
    command: dict
    behaviour: str

    @property
    def run(self):
        return ids.run_number(self.command["metadata"]["runId"])


class Play:
    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)
        self.pick = self.random.choice
        self.devices, self.tasks, self.arrivals = [], [], []
        self.removed, self.ended = set(), set()
        self.checked = 0

    def tell(self, *what):
        print(iso(self.rig.clock.now())[11:19], *what)

    async def add_device(self, name):
        device = await self.rig.device(name)
        take = device.take

        def taken(command):
            self.arrivals.append(Arrival(device.id, command, device.behaviour))
            self.tell("   ->", name, command["params"], device.behaviour, *list(command["metadata"].values())[:2])
            if device.behaviour == "acknowledge" and command["cmd"] != "notify":
                device.state |= command["params"]
            take(command)

        device.take = taken
        self.devices.append(device)

    def write(self, values):
        name = self.pick(["target_temperature", "target_temperature", "mode"])
        return {"step": "set", "property": name, "value": self.pick(values[name])}

    def step(self, kind):
        if kind == "adjust":
            return {"step": "adjust", "property": "target_temperature", "by": self.pick([-0.25, 0.25])}
        if kind == "remind":
            return {"step": "remind", "text": "vent"}
        if kind == "boost":
            boost = self.write(BOOSTS)
            afterwards = self.pick([[], [boost | {"value": self.pick(LASTING[boost["property"]])}]])
            return {"step": "temporarily", "steps": [boost], "seconds": self.pick([10, 45]), "afterwards": afterwards}
        if kind == "if":
            test = {"test": "compare", "property": "current_temperature", "operator": "<", "value": 20}
            return {"step": "if", "condition": test, "then": [self.write(LASTING)], "otherwise": [self.write(LASTING)]}
        return self.write(LASTING)

    def plan(self):
        kinds = self.random.sample(["set", "set", "adjust", "remind", "boost", "if"], self.pick([1, 1, 2, 3]))
        return {"steps": [*map(self.step, kinds)]}

    async def request(self, method, path, body=None):
        status, answer = await self.rig.request(method, path, body)
        self.tell(method, path, body or "", status, answer.get("id", answer.get("detail")) if answer else "")
        assert status < 500, answer
        return answer if status < 300 else None

    async def create(self):
        once = {"kind": "once", "at": iso(self.rig.clock.now() + self.pick([2000, 20_000]))}
        recurring = [{"kind": "interval", "seconds": 70}, {"kind": "cron", "expression": "* * * * *"}]
        body = {
            "plan": self.plan(),
            "schedule": self.pick([once, once, {"kind": "manual"}, *recurring]),
            "devices": [device.id for device in self.random.sample(self.devices, self.pick([1, 1, 2]))],
            "timeout_seconds": self.pick([8, 50, 100]),
        }
        policies = [{"on_failure": "retry", "retries": 2, "retry_after_seconds": 5}] * 3
        policies += [{"on_failure": "pause"}, {"require_confirmed": True}, {"overlap": "parallel"}]
        for policy in self.random.sample([*policies, {"max_late_seconds": 20}], self.pick([0, 1, 2])):
            body |= policy
        if task := await self.request("POST", "/tasks", body):
            self.tasks.append(task["id"])

    async def manage(self):
        path = f"/tasks/{self.pick(self.tasks[-4:])}"
        verb = self.pick(["run"] * 5 + ["run?only_failed=true", "pause", "resume", "resume", "cancel", "skip", "edit"])
        await (
            self.request("PATCH", path, {"plan": self.plan()})
            if verb == "edit"
            else self.request("POST", f"{path}/{verb}")
        )
        # Runs that are due in the same millisecond have no order.
        await self.rig.advance(0.01)

    async def upset_device(self):
        device = self.pick(self.devices)
        how = self.pick(["offline", "offline", "online", "online", "hand", "obey", "silent", "refuse", "acknowledge"])
        self.tell(device.name, how)
        if how == "offline":
            device.status(how)
        elif how == "online":
            device.status(how, **self.pick([{}, device.state]))
        elif how == "hand":
            device.report(target_temperature=self.pick([21, 22]), current_temperature=self.pick([19, 21]))
        else:
            device.behaviour = how

    async def remove(self):
        self.removed.add((device := self.pick(self.devices)).id)
        await self.request("DELETE", f"/devices/{device.id}")

    async def wait(self):
        await self.rig.advance(self.pick([1, 3, 12, 25, 60]))

    async def restart(self):
        crash, down = self.pick([True, False]), self.pick([1, 15, 150])
        self.tell("crash" if crash else "stop", down)
        await self.rig.restart(at=iso(self.rig.clock.now() + down * 1000), crash=crash)

    async def lose_broker(self):
        links = (self.rig.parts.hub.link, self.rig.stage.link)
        self.tell("broker down")
        self.rig.broker.stop()
        await eventually(lambda: not any(link.connected for link in links))
        await self.wait()
        self.rig.broker.start()
        await eventually(lambda: all(link.connected for link in links))
        self.tell("broker up")

    async def play(self):
        for name in ("hall", "den"):
            await self.add_device(name)
        await self.create()
        moves = {self.create: 10, self.manage: 22, self.upset_device: 28, self.wait: 28, self.restart: 8}
        moves |= {self.lose_broker: 0.7, self.remove: 0.5}
        for move in self.random.choices(list(moves), list(moves.values()), k=MOVES):
            await move()
            await self.check()
        await self.calm_down()

    async def check(self):
        await self.rig.settle()
        runs = {run.id: run for run in await self.rig.parts.database.read(stored_runs.where)}
        for arrival in self.arrivals[self.checked :]:
            assert arrival.run not in self.ended, f"arrived for an ended run: {arrival}"
        self.checked, self.ended = len(self.arrivals), {run.id for run in runs.values() if run.finished_at}
        self.check_arrivals(runs)
        self.check_evidence(runs)
        return runs

    def check_arrivals(self, runs):
        seen, taken, latest = set(), Counter(), {}
        for arrival in self.arrivals:
            run, request_id = runs[arrival.run], arrival.command["requestId"]
            (name,) = arrival.command["params"]
            own = [action for action in run.actions if action["device"] == arrival.device]
            record = next((action for action in own if action.get("request_id") == request_id), {})
            assert record.get("outcome") not in ("not_sent", "unchanged"), f"on record as not sent: {arrival}"
            if name == "text" or record.get("relative"):
                assert request_id not in seen, f"arrived twice: {arrival}"
                first = run.ranked_at or run.due_at, run.task_id, arrival.device, name
                taken[first] += arrival.behaviour != "refuse"
                assert taken[first] <= 1, f"repeated by a retry: {arrival}"
            elif record:
                rank, key = (run.ranked_at or run.due_at, run.task_id), (arrival.device, name)
                before, proved_at = latest.get(key, (rank, math.inf))
                # An ending gives way only to a write that is known to have worked.
                excused = run.is_follow_up and arrival.command["ts"] <= proved_at
                assert rank >= before or excused or arrival.device in self.removed, f"out of order: {arrival}"
                if rank >= before and arrival.behaviour != "refuse" and not run.is_follow_up:
                    proved = record["outcome"] in ("confirmed", "acknowledged")
                    latest[key] = (rank, record["settled_at"] if proved else math.inf)
            seen.add(request_id)

    def check_evidence(self, runs):
        behaviours = defaultdict(set)
        for arrival in self.arrivals:
            behaviours[arrival.command["requestId"]].add(arrival.behaviour)
        for run in runs.values():
            for action in run.actions:
                met = behaviours[action.get("request_id")]
                assert action["outcome"] != "acknowledged" or met & {"obey", "acknowledge"}, f"no evidence: {run}"
                assert action["outcome"] != "confirmed" or met, f"no evidence: {run}"
                assert action["outcome"] != "rejected" or "refuse" in met, f"not refused: {run}"
                good = action["outcome"] in ("confirmed", "acknowledged", "unchanged", "superseded")
                assert good or run.status != "succeeded", f"false success: {run}"

    async def calm_down(self):
        self.tell("calm")
        for task in self.tasks:
            await self.rig.request("POST", f"/tasks/{task}/pause")
        for device in self.devices:
            device.behaviour = "obey"
            device.status("online", **device.state)
        await self.rig.advance(260)
        runs, delivery = await self.check(), self.rig.parts.hub.delivery
        assert not [run for run in runs.values() if not run.finished_at], "a run never ended"
        assert not self.rig.parts.scheduler.roster.by_task, "the roster is not empty"
        for lane in delivery.lanes.values():
            unsettled = [action for action in lane.sent if action.outcome is None]
            assert not (lane.queue or lane.parked or lane.busy or lane.listed or unsettled), "a lane is not empty"
        assert delivery._window.free == self.rig.parts.settings.max_awaiting_replies, "a reply slot is lost"
        assert not [run for run in runs.values() if run.reason == "internal_error"], "a run crashed"
        for device in self.devices:
            boosted = device.state["target_temperature"] > 28 or device.state["mode"] in BOOSTS["mode"]
            assert device.id in self.removed or not boosted, f"left boosted: {device.name} {device.state}"


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_promises_hold_in_random_play(rig, seed):
    await Play(rig, seed).play()
