import asyncio

from gateway.mqtt.link import Link
from tests.support.mosquitto import program


class Peer:
    """A running link and a record of what its listener was told."""

    def __init__(self, settings, filters):
        self.ups = self.rooms = 0
        self.downs, self.messages, self.skipped, self.refusals = [], [], [], []
        self.messages_at_up = None
        self.link = Link(settings, self)
        for topic_filter in filters:
            self.link.subscribe(topic_filter)
        self.task = asyncio.create_task(self.link.run())

    def link_up(self):
        self.ups += 1
        self.messages_at_up = list(self.messages)

    def link_down(self, reason):
        self.downs.append(reason)

    def received(self, topic, payload, retained):
        self.messages.append((topic, payload, retained))

    def oversized(self, topic, size):
        self.skipped.append((topic, size))

    def refused(self, ticket, reason):
        self.refusals.append((ticket, reason))

    def has_room(self):
        self.rooms += 1

    @property
    def payloads(self):
        return [payload for _, payload, _ in self.messages]

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                assert not self.task.done(), self.task
                await asyncio.sleep(0.002)

    async def failure(self):
        await self.until(lambda: self.link.last_error)
        return self.link.last_error

    async def stop(self):
        self.task.cancel()
        await asyncio.wait([self.task])
        assert self.task.cancelled()


async def start_tool(name, port, *arguments):
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(
        program(name), "-h", "127.0.0.1", "-p", str(port), *arguments, stdin=pipe, stdout=pipe, stderr=pipe
    )


async def run_tool(name, port, *arguments, feed=None):
    """Runs mosquitto_pub or mosquitto_sub, and gives its exit code and output."""
    tool = await start_tool(name, port, *arguments)
    output, errors = await asyncio.wait_for(tool.communicate(feed), 20)
    return tool.returncode, (output + errors).decode()
