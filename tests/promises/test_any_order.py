"""Any order of managing, crashes and clock jumps, against a reference model that counts minutes one by one."""

import asyncio
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gateway.domain.time import iso
from tests.support.clock import instant
from tests.support.rig import Rig


@dataclass
class Model:
    id: str
    text: str
    kind: str = ""
    size: int = 0  # seconds of a delay or interval, or minutes of a cron step
    at: int = 0
    status: str = "scheduled"
    due: int | None = None
    armed: int = 0
    ran: set = field(default_factory=set)
    runs: list = field(default_factory=list)  # (due, missed, text)

    def after(self, moment):
        if self.kind == "cron":
            return (moment // (self.size * 60_000) + 1) * self.size * 60_000
        return moment + self.size * 1000

    def arm(self, kind, size, now):
        self.kind, self.size, self.armed = kind, size, now
        self.at = self.after(now)
        self.due = self.at if self.status == "scheduled" else None

    def resume(self, now):
        if self.status == "paused":
            self.status, self.armed = "scheduled", now
            self.due = max(self.at, now) if self.kind == "once" else self.after(now)

    def catch_up(self, now):
        if self.due is None or self.due > now:
            return
        due, missed = self.due, 0
        while self.kind != "once" and self.after(due) <= now:
            due, missed = self.after(due), missed + 1
        if due not in self.ran or self.kind == "once":
            self.ran.add(due)
            self.runs.append((due, missed, self.text))
        self.due, self.status = (None, "completed") if self.kind == "once" else (self.after(due), "scheduled")

    def pass_time(self, until):
        while self.due is not None and self.due <= until:
            self.catch_up(self.due)

    def clock_went_back(self, now):
        if self.due is not None and self.kind != "once" and max(self.armed, *self.ran, 0) > now:
            self.due = min(self.due, self.after(now))

    def clock_caught_up(self, now):
        """A task that passed through this time before goes on from where it really was."""
        horizon = max(self.armed, *self.ran, 0)
        if self.due is not None and self.kind != "once" and self.due <= horizon <= now:
            self.due = self.after(horizon)


def schedule(kind, size, now):
    if kind == "once":
        return {"kind": "once", "at": iso(now + size * 1000)}
    return {"kind": kind, "seconds": size} if kind == "interval" else {"kind": kind, "expression": f"*/{size} * * * *"}


timings = st.one_of(
    st.tuples(st.just("once"), st.sampled_from([5, 70, 400])),
    st.tuples(st.just("interval"), st.sampled_from([60, 97])),
    st.tuples(st.just("cron"), st.sampled_from([1, 2, 5])),
)
which = st.integers(0, 2)
creations = st.tuples(st.just("create"), timings)
steps = st.one_of(
    creations,
    st.tuples(st.sampled_from(["pause", "resume", "resume", "cancel", "run", "edit"]), which),
    st.tuples(st.just("reschedule"), which, timings),
    st.tuples(st.just("wait"), st.sampled_from([7, 65])),
    st.tuples(st.just("crash"), st.sampled_from([0, 45, 700, -200])),
    st.tuples(st.just("jump"), st.sampled_from([90, 1000, -100, -900])),
)


class Play:
    def __init__(self, rig):
        self.rig, self.models, self.devices = rig, [], []

    async def create(self, timing):
        device = await self.rig.device(f"room{len(self.devices)}")
        now = self.rig.clock.now()
        task = await self.rig.task("remind me to vent", device, schedule=schedule(*timing, now))
        self.devices.append(device)
        self.models.append(Model(task["id"], "vent"))
        self.models[-1].arm(*timing, now)

    async def manage(self, verb, index, timing=None):
        model, now = self.models[index % len(self.models)], self.rig.clock.now()
        text = "stretch" if model.text == "vent" else "vent"
        if verb in ("edit", "reschedule"):
            body = {"schedule": schedule(*timing, now)} if timing else {"instruction": f"remind me to {text}"}
            status, _ = await self.rig.request("PATCH", f"/tasks/{model.id}", body)
        else:
            status, _ = await self.rig.request("POST", f"/tasks/{model.id}/{verb}")
        assert (status == 409) == (model.status in ("completed", "cancelled"))
        if status == 409:
            return
        if verb in ("pause", "cancel"):
            model.status, model.due = {"pause": "paused", "cancel": "cancelled"}[verb], None
        elif verb == "resume":
            model.resume(now)
        elif verb == "run":
            model.runs.append((now, 0, model.text))
        elif verb == "edit":
            model.text = text
        else:
            model.arm(*timing, now)

    async def wait(self, seconds):
        await self.rig.advance(seconds)
        for model in self.models:
            model.pass_time(self.rig.clock.now())

    async def upset(self, how, seconds):
        # An odd offset, so that no two occurrences of an interval or a one-shot share an instant by chance.
        now = self.rig.clock.now() + seconds * 1000 + 1
        if how == "crash":
            await self.rig.restart(at=iso(now), crash=True)
        else:
            self.rig.clock.set_wall(now)
            self.rig.parts.scheduler.wake()
        for model in self.models:
            model.clock_went_back(now) if seconds < 0 else model.clock_caught_up(now)

    async def check(self):
        await self.rig.settle()
        for model, device in zip(self.models, self.devices, strict=True):
            model.catch_up(self.rig.clock.now())
            runs = await self.rig.runs({"id": model.id})
            assert [(instant(run["due_at"]), run["missed"]) for run in runs] == [run[:2] for run in model.runs]
            assert device.received == [{"text": text} for _, _, text in model.runs]
            assert {run["status"] for run in runs} <= {"succeeded"}
            assert (await self.rig.current({"id": model.id}))["status"] == model.status


async def play(broker, script):
    with tempfile.TemporaryDirectory() as folder:
        async with Rig(Path(folder), broker) as rig:
            player = Play(rig)
            for verb, *details in script:
                if verb in ("create", "wait"):
                    await getattr(player, verb)(*details)
                else:
                    await (player.upset if verb in ("crash", "jump") else player.manage)(verb, *details)
                await player.check()


@settings(derandomize=True, max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(first=creations, rest=st.lists(steps, min_size=8, max_size=20))
def test_the_gateway_does_what_the_model_does(broker, first, rest):
    asyncio.run(play(broker, [first, *rest]))
