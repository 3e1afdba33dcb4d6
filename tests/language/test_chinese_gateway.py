"""Chinese through the whole gateway: a preview, a task that runs, and a conversation."""

from tests.chat.talk import talk, tasks


async def test_a_preview_shows_the_schedule_and_the_writes(rig):
    hall = await rig.device()
    preview = await rig.call("POST", "/preview", {"text": "每天北京时间早上９点，把温控器设为华氏68度。"})

    assert (preview["schedule"]["expression"], preview["timezone"]) == ("0 9 * * *", "Asia/Shanghai")
    assert preview["writes"] == [{"device": hall.id, "property": "target_temperature", "value": 20}]
    assert hall.commands == []


async def test_a_conversation_asks_for_the_hour_and_the_device(rig):
    await rig.device()
    bedroom = await rig.device("bedroom")
    await rig.call("PATCH", f"/devices/{bedroom.id}", {"name": "卧室温控器"})
    chat = await talk(rig)

    assert (await chat.send("工作日七点半把温控器调到二十二度"))["choices"] == ["07:30", "19:30"]
    await chat.say("早上")
    await chat.say("卧室")
    (task,) = await tasks(rig)
    assert (task["scope"]["devices"], task["schedule"]["expression"]) == ([bedroom.id], "30 7 * * 1-5")
    assert task["instruction"] == '把"卧室温控器"调到二十二度。'

    await chat.say("把timer-001改为每隔半小时执行一次")
    (task,) = await tasks(rig)
    assert (task["schedule"]["seconds"], task["schedule"].get("count")) == (1800, None)


async def test_a_negation_sends_nothing_and_a_command_does(rig):
    hall = await rig.device()
    chat = await talk(rig, hall)

    assert "不要" in await chat.say("不要把温度设为25度")
    assert (hall.commands, await tasks(rig)) == ([], [])
    await chat.say("把温度调高两度")
    await rig.settle()
    assert [command["params"] for command in hall.commands] == [{"target_temperature": 20}]
