"""Sentences with triggers, programmes and policies, through the API of a whole gateway."""

import json
from pathlib import Path

import pytest

from device_adapters.device_agent.spec import DeviceSpec
from gateway.language.understanding import Context
from tests.language.household import NOW, ZONE, meaning
from tests.support.rig import Rig
from tools.evaluate_language import Device, Directory

SHARED = Path(__file__).parents[3] / "shared"
WEEK = "Weekdays 21°C at 6:30, 17 at 9, 21 at 17:00 and 16 at 22:30; weekends 21 at 8 and 16 at 23."


async def test_a_programme_keeps_its_text_and_can_be_reworded(rig):
    task = await rig.task(WEEK, await rig.device())
    assert (task["instruction"], len(task["schedule"]["expressions"])) == (WEEK, 6)

    changed = await rig.call("PATCH", f"/tasks/{task['id']}", {"instruction": "Every day 20 at 7:00 and 16 at 22:00"})
    assert changed["schedule"]["expressions"] == ["0 7 * * 0,1,2,3,4,5,6", "0 22 * * 0,1,2,3,4,5,6"]


async def test_policies_in_words_are_the_task_s_own(rig):
    text = "Every hour set 21°C unless it is more than 10 minutes late, and retry 2 times."
    task = await rig.task(text, await rig.device())

    assert task["instruction"] == "Set 21°C."
    assert (task["max_late_seconds"], task["on_failure"], task["retries"]) == (600, "retry", 2)


async def test_a_trigger_watches_its_device(rig):
    task = await rig.task("When the temperature stays above 30°C for 10 minutes, set 24°C", await rig.device())

    assert (task["schedule"]["kind"], task["schedule"]["for_seconds"]) == ("state", 600)
    assert (task["instruction"], task["next_run_at"]) == ("Set 24°C.", None)


async def test_the_configuration_supplies_the_place(tmp_path, broker):
    async with Rig(tmp_path, broker, latitude=48.1, longitude=11.6, country="DE") as rig:
        text = "30 minutes before sunset, except on public holidays"
        preview = await rig.call("POST", "/preview", {"text": text, "now": "2027-12-24T00:00:00Z", "count": 2})

    assert [instant[:13] for instant in preview["next"]] == ["2027-12-24T14", "2027-12-27T14"]


@pytest.mark.parametrize(
    ("spec", "text", "written"),
    [
        ("thermostat.device-spec.json", "Set the target temperature to 24°C.", ("target_temperature", 24)),
        ("thermostat.device-spec.json", "run set_mode with mode eco", ("mode", "eco")),
        ("device-samples/device-agent/digital-pet.device-spec.json", "set fan speed to fast", ("fan_speed", "fast")),
        ("device-samples/device-agent/digital-pet.device-spec.json", "turn off the fan", ("fan_speed", "off")),
    ],
)
def test_a_published_spec_s_commands_do_not_hide_its_writes(spec, text, written):
    if not (SHARED / spec).exists():
        pytest.skip("the shared samples are absent")
    device = Device(
        "d", "d", DeviceSpec.model_validate(json.loads((SHARED / spec).read_bytes())).product().capabilities
    )

    assert meaning(text, Context(NOW, ZONE, [device], Directory([device]))) == "{}={}".format(*written)
