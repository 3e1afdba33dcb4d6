"""`gateway chat`, as a process."""

import asyncio
import os
import pty
import select
import subprocess
import time

from tests.chat.talk import tasks
from tests.support.process import GATEWAY, environment, run_cli
from tests.support.rig import TOKEN


def variables(rig):
    return {"GATEWAY_URL": rig.gateway.url, "GATEWAY_TOKEN": TOKEN}


async def test_piped_lines_are_one_conversation(rig):
    await rig.device()
    lines = "\ufeff/select hall\r\nEvery day at 7, set 21°C\r\n\r\npm\r\n/schedule list\r\n"
    done = await asyncio.to_thread(run_cli, "chat", stdin=lines, env=variables(rig))
    assert "Created timer-001" in done.stdout and "gateway chat -c chat-001" in done.stderr
    assert (await tasks(rig))[0]["schedule"]["expression"] == "0 19 * * *"


def read_until(terminal, wanted):
    seen, deadline = "", time.monotonic() + 60
    while wanted not in seen:
        assert select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")


async def test_a_reminder_appears_at_the_prompt(rig):
    terminal, theirs = pty.openpty()
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen([*GATEWAY, "chat"], env=environment(**variables(rig)), **ends)
    try:
        await asyncio.to_thread(read_until, terminal, "> ")
        os.write(terminal, b"In 1 minute, remind me to stretch\n")
        await asyncio.to_thread(read_until, terminal, "Next run")
        await rig.advance(60)
        await asyncio.to_thread(read_until, terminal, "Reminder: stretch")
        os.write(terminal, b"/quit\n")
        assert await asyncio.to_thread(process.wait, 30) == 0
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(theirs)
