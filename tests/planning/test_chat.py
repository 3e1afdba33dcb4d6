from tests.chat.talk import talk
from tests.planning.support import cron, ended_runs, planned, programme, target, targets_sent


async def test_a_run_is_skipped_and_a_task_paused_until_a_day(rig):
    task, chat = await planned(rig, cron("0 9 * * *"), target(21), await rig.device()), await talk(rig)
    assert "Mon 4 Jan 2027 09:00 (will be skipped)" in await chat.say("Skip the next run of timer-001")
    assert "Skipped: " in await chat.say("What is planned today?")
    assert "No longer" in await chat.say("Don't skip timer-001 after all")
    await chat.say("/schedule skip timer-001")
    assert (await rig.current(task))["skips_next"]
    assert "is not one time" in await chat.say("Pause timer-001 until pigs fly")
    assert (await rig.current(task))["status"] == "scheduled"
    assert "resumes by itself on Fri 8 Jan 2027 00:00" in await chat.say("Pause timer-001 until Friday")
    assert await chat.say("/agenda tomorrow") == "Nothing is scheduled tomorrow."
    assert "Resumes: " in await chat.say("What will happen to the hall?")


async def test_pausing_everything_until_a_day_leaves_a_paused_task_paused_for_good(rig):
    hall, chat = await rig.device(), await talk(rig)
    tasks = [await planned(rig, cron("0 9 * * *"), target(21), hall, enabled=on) for on in (True, False)]
    await chat.say("Pause all my tasks until March 1")
    assert [(await rig.current(task))["resume_at"] for task in tasks] == ["2027-03-01T00:00:00+00:00", None]


async def test_a_holiday_for_everything_is_confirmed_first_and_one_for_a_tag_is_not(rig):
    hall, chat = await rig.device(), await talk(rig)
    await rig.call("PATCH", f"/devices/{hall.id}", {"tags": ["heating"]})
    weekly = await programme(rig, hall)
    assert "Pause every task until Sunday?" in await chat.say("We're away until Sunday")
    assert (await rig.current(weekly))["status"] == "scheduled"
    assert "until Sun 10 Jan 2027 00:00" in await chat.say("yes")
    assert "until Mon 1 Mar 2027 00:00" in await chat.say("Holiday mode for heating until March 1")
    assert "no device or tag" in await chat.say("/holiday heeting")
    assert "Resumed timer-001" in await chat.say("End the holiday")
    await ended_runs(rig, weekly, 1)
    assert targets_sent(hall) == [21]


async def test_a_programme_is_copied_and_synced(rig):
    hall, loft, chat = await rig.device(), await rig.device("loft"), await talk(rig)
    await programme(rig, hall)
    assert "Created timer-002" in await chat.say("Copy timer-001 to the loft")
    assert "target_temperature = 21 (timer-002)" in await chat.say("Sync the loft")
    assert (targets_sent(hall), targets_sent(loft)) == ([], [21])


async def test_the_same_requests_work_in_chinese(rig):
    task, chat = await planned(rig, cron("0 9 * * *"), target(21), await rig.device()), await talk(rig)
    assert "will be skipped" in await chat.say("跳过 timer-001 的下一次运行")
    assert "timer-001" in await chat.say("明天有什么安排")
    await chat.say("把 timer-001 暂停到明天")
    assert (await rig.current(task))["resume_at"] == "2027-01-05T00:00:00+00:00"
