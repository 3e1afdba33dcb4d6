"""What people do in the console, in a real browser."""

import asyncio
from dataclasses import replace
from urllib.parse import quote

import pytest
from playwright.async_api import expect

from gateway.simulation.fleet import Fleet
from gateway.simulation.thermostat import SPEC
from tests.console.visitor import DAILY
from tests.models.scripted import ScriptedModel, ask_task, call, give_model, run_once
from tests.support.rig import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_sentence_is_previewed_saved_run_and_traced_to_its_logs(tab):
    rig, page = tab.rig, tab.page
    await tab.shows("No devices yet")
    hall = await rig.device()
    await rig.task("Every day at 9 AM, set the temperature to 17°C", hall)
    await page.get_by_role("link", name="New task").click()
    await page.get_by_label("hall").check()
    await tab.shows("Try one of these")
    sentence = page.get_by_label("What should happen")
    await sentence.fill("Every day at 9 AM, make it nice")
    await tab.shows("Not understood yet")
    await sentence.fill(DAILY)
    for text in ("Target temperature → 21°C", "Today 09:00", "Fri 8 Jan 09:00", "Check this: Task timer-001"):
        await tab.shows(text, "#preview")
    assert hall.commands == []
    await sentence.press("Enter")
    await tab.told("Saved timer-002")
    await tab.press("Copy timer-002")
    await tab.told("Copied")
    assert await page.evaluate("navigator.clipboard.readText()") == "timer-002"
    await tab.press("Run now")
    await tab.told("Started run-001")
    await rig.settle()
    await page.locator(".run summary").click()
    await tab.shows("Confirmed", ".evidence")
    await tab.shows("session-001")
    assert hall.received == [{"target_temperature": 21}]

    await rig.advance_to("2027-01-04T09:00:01+00:00")
    await expect(page.locator(".run")).to_have_count(2)
    await expect(page.locator(".run[open]")).to_have_attribute("data-key", "run-001")
    await page.locator(".run[open]").get_by_role("link", name="View logs").click()
    await expect(page.get_by_label("Task id")).to_have_value("timer-002")
    await tab.shows("action.finished")


async def test_the_plain_form_and_every_change_to_a_task(tab):
    rig, page = tab.rig, tab.page
    hall, task = await rig.device(), {"id": "timer-001"}
    await tab.open(f"new?mode=form&devices={hall.id}")
    await page.get_by_label("Instruction").fill("Set the temperature to 19°C")
    await page.get_by_label("Time zone").fill("Asia/Tokyo")
    await page.get_by_label("Trigger").select_option("once")
    await page.get_by_label("Date and time").fill("2027-02-01T07:30")
    await tab.shows("Mon 1 Feb 07:30 (Sun 22:30 your time)", "#preview")
    await page.get_by_label("Trigger").select_option("interval")
    await tab.shows("Every 30 minutes", "#preview")
    await page.get_by_label("Trigger").select_option("weekly")
    await page.get_by_label("Sun", exact=True).uncheck()
    await page.get_by_label("Timeout").fill("45")
    await page.get_by_label("If a run fails").select_option("retry")
    await tab.press("Save task")
    await tab.told("Saved timer-001")
    saved = await rig.current(task)
    assert (saved["next_run_at"], saved["timeout_seconds"], saved["on_failure"]) == (
        "2027-01-05T07:00:00+09:00",
        45,
        "retry",
    )

    await tab.press("Edit")
    await page.get_by_label("Instruction").fill("Set the temperature to 99°C")
    await tab.press("Save")
    await tab.shows("99", "#edit [data-error]")
    tab.was_refused(422)
    await page.get_by_label("Instruction").fill("Set the temperature to 22°C")
    await page.get_by_label("New schedule").fill("every day at 8 PM")
    await tab.press("Save")
    await tab.shows("Every day at 20:00")
    await tab.shows("to 22°C")
    await tab.press("Skip next")
    await tab.shows("will be skipped")
    await tab.press("Pause until")
    await page.get_by_label("Until", exact=True).fill("in 3 days")
    await page.keyboard.press("Enter")
    await tab.shows("Resumes")
    await tab.press("Resume")
    await tab.shows("Scheduled")
    await tab.press("Cancel task")
    await tab.press("Back")
    assert (await rig.current(task))["status"] == "scheduled"
    await tab.press("Cancel task")
    await tab.press("Yes, cancel it")
    await tab.shows("Finished tasks are read-only")
    await expect(page.get_by_role("button", name="Run now")).to_have_count(0)
    await tab.press("Delete")
    await tab.press("Yes, delete it")
    await tab.shows("No active tasks")
    await rig.refusal("GET", "/tasks/timer-001", status=404)


async def test_schedules_are_searched_and_paused_together(tab):
    rig, page = tab.rig, tab.page
    hall, attic = await rig.device(), await rig.device("attic")
    tasks = [await rig.task(DAILY, device) for device in (hall, attic, attic)]
    await tab.open("tasks")
    await page.get_by_label("Search tasks").fill("attic")
    await expect(page.locator(".tasks li")).to_have_count(2)
    await page.get_by_label("Select all").check()
    await rig.do("run", tasks[1])
    await tab.shows("Succeeded")
    await tab.press("Pause")
    await tab.told("Paused 2 tasks")
    assert [(await rig.current(task))["status"] for task in tasks] == ["scheduled", "paused", "paused"]
    await tab.shows("Paused", ".tasks")
    await page.get_by_label("Select timer-003").check()
    await tab.press("Resume")
    await tab.told("Resumed 1 task.")


async def test_a_programme_is_drawn_edited_copied_and_followed(tab):
    rig, page = tab.rig, tab.page
    hall, attic = await rig.device(), await rig.device("attic")
    await tab.open(f"week?device={hall.id}")
    await page.get_by_role("link", name="Weekly programme").click()
    monday = page.get_by_role("region", name="Monday")
    await tab.press("Add", monday)
    await monday.get_by_label("From").last.fill("12:00")
    await monday.get_by_label("target temperature").last.fill("23.5")
    await tab.press("Copy", monday)
    await page.get_by_role("checkbox", name="Wednesday").check()
    await tab.press("Copy", page.locator("#copy-days"))
    await tab.press("Save programme")
    await tab.told("Saved timer-001")
    await expect(page.get_by_role("img", name="23.5°C, 12:00 to 22:00")).to_have_count(2)
    await page.get_by_role("link", name="Edit programme").click()
    await monday.get_by_label("target temperature").nth(1).fill("24")
    await tab.press("Save programme")
    await expect(page.get_by_role("img", name="24°C, 12:00 to 22:00")).to_have_count(1)
    await page.get_by_role("link", name="Edit programme").click()
    await tab.press("Copy to other rooms")
    await page.get_by_label("attic").check()
    await tab.press("Copy", page.locator("#copy-rooms"))
    await tab.told("Copied as timer-002")
    await rig.jump_to("2027-01-04T12:00:00+00:00")
    assert hall.received[-1] == attic.received[-1] == {"target_temperature": 24}
    await tab.open(f"week?device={attic.id}")
    await expect(page.get_by_role("link", name="12:00 Weekly programme: succeeded")).to_have_count(1)


async def test_a_simulated_device_is_nudged_and_set_and_shows_its_reminders(tab):
    rig, page = tab.rig, tab.page
    await rig.call("PUT", "/products/sim", SPEC)
    fleet = Fleet(replace(rig.gateway.link, client_id="sim"), 1, "sim", ["den"], clock=lambda: rig.clock.now() / 1000)
    den, running = fleet.devices["sim:den"], asyncio.create_task(fleet.run())
    try:
        await eventually(lambda: rig.parts.hub.registry.get(den.id))
        await tab.open(f"devices/{den.id}")
        await page.get_by_label("Make it temperature").fill("31")
        await page.keyboard.press("Enter")
        await tab.shows("31°C", ".readings")
        assert den.state["current_temperature"] == 31
        await tab.press("Raise target")
        await tab.press("Set", page.locator(".control").first)
        await tab.shows("21.5°C", ".readings")
        await rig.do("run", await rig.task("In 1 hour, remind me to open the window", den))
        await tab.shows("open the window", "[data-key=reminders]")
        await expect(page.locator(".chart .mark.succeeded")).to_have_count(2)
        await expect(page.locator("path.measured, path.target")).to_have_count(2)
    finally:
        running.cancel()
        await asyncio.wait([running])


async def test_chat_shows_results_and_approvals_as_they_arrive(tab):
    rig, page = tab.rig, tab.page
    hall = await rig.device()
    await tab.open("chat")
    await page.get_by_label("hall").check()
    await page.get_by_label("Message", exact=True).fill("In 5 minutes, set the temperature to 22°C")
    await page.keyboard.press("Enter")
    await tab.shows("timer-001", "#messages")
    await page.get_by_label("Message", exact=True).fill("List my")
    await rig.advance(301)
    await tab.shows("run-001", "#messages")
    await expect(page.get_by_label("Message", exact=True)).to_have_value("List my")
    await rig.do("run", await rig.task(DAILY, hall, managed=True))
    await tab.shows("Waiting for approval")
    assert len(hall.commands) == 1
    await tab.press("Approve")
    await tab.told("Approved")
    await rig.settle()
    assert hall.received[-1] == {"target_temperature": 21}


async def test_a_model_is_asked_only_on_request_and_its_transcript_is_shown(tab):
    rig, page = tab.rig, tab.page
    async with ScriptedModel() as model:
        rig.settings["models"] = {"scripted": {"model": "scripted-1", "base_url": model.url}}
        await page.goto("about:blank")
        await rig.restart()
        await give_model(rig)
        hall = await rig.device()
        await tab.sign_in()
        await tab.open(f"new?devices={hall.id}")
        await page.get_by_label("What should happen").fill("Make the place toasty as the rooster crows")
        await tab.shows("Not understood yet")
        assert model.requests == []
        warm = {"step": "set", "property": "target_temperature", "value": 23}
        model.will(
            {"when": "every day at 9 AM", "instruction": "Toasty", "devices": [], "question": None, "steps": [warm]}
        )
        await tab.press("Ask the agent's model")
        await tab.shows("Target temperature → 23°C")
        await tab.press("Save task")
        await tab.shows("Every day at 09:00", "#task")
        model.will(call("read_state", device=hall.id), "All is well.")
        run = await run_once(rig, await ask_task(rig, hall))
        await tab.open(f"runs/{run['id']}")
        await tab.shows("The model called read_state")
        await tab.shows("20°C", ".steps")


async def test_a_lock_is_opened_only_after_a_question(tab):
    door, answers = await tab.rig.device("door", "lock", locked=True), iter(("dismiss", "accept"))
    tab.page.on("dialog", lambda dialog: getattr(dialog, next(answers))())
    await tab.open(f"devices/{door.id}")
    await tab.press("Unlocked")
    assert (await tab.rig.call("GET", "/tasks"))["items"] == []
    await tab.press("Unlocked")
    await tab.shows("Unlocked", ".readings")
    assert door.received == [{"locked": False}]


async def test_markup_stays_text_and_every_page_fits_a_phone_with_its_fields_labelled(tab):
    rig, page = tab.rig, tab.page
    name, odd = "<script>alert(1)</script>\"'><img src=x>", await rig.device('<b>{x}?&%"')
    await tab.open(f"devices/{quote(odd.id, safe='')}")
    await tab.press("Name and tags")
    await page.get_by_label("Name", exact=True).fill(name)
    await page.get_by_label("Tags, one").fill(name)
    await tab.press("Save")
    await tab.shows(name, "h1")
    chat = await rig.call("POST", "/conversations", {"text": name, "devices": [odd.id]})
    await rig.do("run", await rig.task(DAILY, odd, name=name))
    await page.set_viewport_size({"width": 360, "height": 700})
    device = f"devices/{quote(odd.id, safe='')}"
    paths = ["", "new", "tasks", "tasks/timer-001", "runs", "runs/run-001", "logs?task_id=timer-001", "week", "devices"]
    for path in (*paths, device, f"{device}/programme", f"chat/{chat['id']}"):
        await tab.open(path)
        await tab.shows(name)
        faults = await page.evaluate("""() => ({
            injected: document.querySelectorAll('main :is(script, img, b)').length,
            unlabelled: [...document.querySelectorAll('input:not([type=hidden]), select, textarea')]
                .filter((field) => !field.labels.length && !field.ariaLabel).length,
            overflow: Math.max(0, document.documentElement.scrollWidth - innerWidth),
        })""")
        assert not any(faults.values()), (path, faults)
    session = await page.context.new_cdp_session(page)
    assert (await session.send("Page.getAppManifest"))["errors"] == []


async def test_a_burst_is_a_few_refreshes_of_a_bounded_page(tab):
    rig, page, count = tab.rig, tab.page, 1000
    items = [{"text": "In 1 minute, check the temperature", "devices": [(await rig.device()).id]}] * count
    await rig.call("POST", "/tasks/batch", {"items": items})
    await tab.open("runs")
    fetched, started = [], asyncio.get_running_loop().time()
    page.on("request", lambda request: request.resource_type == "fetch" and fetched.append(request.url))
    await rig.advance(61)
    await tab.shows(f"run-{count}", ".run")
    # The script's own pace: it leaves 0.4 s between refreshes.
    assert 1 <= len(fetched) <= 2 + (asyncio.get_running_loop().time() - started) / 0.4
    await expect(page.locator(".run")).to_have_count(30)


async def test_revoking_a_token_signs_its_open_page_out(tab):
    rig, page = tab.rig, tab.page
    made = await rig.call("POST", "/tokens", {"name": "wall", "kind": "read_only"})
    await tab.press("Sign out")
    await page.wait_for_url("**/sign-in")
    await tab.open("devices")
    await page.get_by_label("Token").fill(made["token"])
    await tab.press("Sign in")
    await tab.shows("Devices", "h1")
    await rig.device()
    await tab.shows("hall")
    assert await page.evaluate("document.cookie") == ""
    await rig.call("DELETE", f"/tokens/{made['id']}")
    await page.wait_for_url("**/sign-in?next=*")
    # Whether a stream reconnects before the page has left is a race.
    tab.errors = [error for error in tab.errors if "status of 401" not in error]
