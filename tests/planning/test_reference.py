"""docs/schedules.md is complete, and its examples work."""

import json
import re
from pathlib import Path
from typing import get_args

from gateway.domain.schedule import Schedule
from gateway.domain.tasks import Policies
from tests.support.rig import Rig

PAGE = (Path(__file__).parents[2] / "docs" / "schedules.md").read_text(encoding="utf-8")
KINDS = get_args(get_args(Schedule)[0])


def test_every_field_of_a_schedule_and_every_policy_is_described():
    names = {name for model in (*KINDS, Policies) for name in model.model_fields} - {"jitter_seed"}
    assert [name for name in sorted(names) if f"`{name}`" not in PAGE] == []


async def test_the_examples_are_accepted_and_cover_every_kind(tmp_path, broker):
    (tmp_path / "watched" / "inbox").mkdir(parents=True)
    async with Rig(tmp_path, broker, watch_roots=[tmp_path / "watched"]) as rig:
        await rig.device()
        await rig.device("lamp", "switch", power=False)
        examples = [json.loads(block) for block in re.findall(r"```json\n(.*?)```", PAGE, re.S)]
        tasks = [await rig.call("POST", "/tasks", example) for example in examples]
    assert {task["schedule"]["kind"] for task in tasks} == {kind.model_fields["kind"].default for kind in KINDS}
