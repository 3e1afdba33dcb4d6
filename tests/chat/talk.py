"""A conversation and an event stream as a client has them."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp

from tests.support.rig import TOKEN


class Talk:
    def __init__(self, rig, conversation, token):
        self.rig, self.id, self.token = rig, conversation["id"], token
        self.path = f"/conversations/{self.id}"

    async def send(self, text, **fields):
        return await self.rig.call("POST", f"{self.path}/messages", {"text": text, **fields}, token=self.token)

    async def say(self, text, **fields):
        answer = await self.send(text, **fields)
        await self.rig.settle()
        return answer["reply"]

    async def messages(self, *roles):
        """Oldest first."""
        page = await self.rig.call("GET", f"{self.path}/messages?after=0&limit=1000", token=self.token)
        return [message for message in page["items"] if not roles or message["role"] in roles]

    async def told(self):
        return [message["text"] for message in await self.messages("result", "reminder")]


async def talk(rig, *devices, token=TOKEN, **fields):
    body = {"devices": [device.id for device in devices], **fields}
    return Talk(rig, await rig.call("POST", "/conversations", body, token=token), token)


async def tasks(rig):
    return (await rig.call("GET", "/tasks"))["items"]


async def agent_token(rig, name, *devices):
    await rig.call("PUT", f"/agents/{name}", {"devices": [device.id for device in devices]})
    return await rig.call("POST", "/tokens", {"name": name, "kind": "agent", "agent": name})


class Listener:
    def __init__(self, response):
        self.response, self.events = response, []

    async def next(self):
        """None at the end of the stream."""
        async with asyncio.timeout(20):
            block = (await self.response.content.readuntil(b"\n\n")).decode()
        fields = dict(line.split(": ", 1) for line in block.split("\n") if line)
        if "event" not in fields:
            return await self.next() if block else None
        self.events.append((fields["event"], json.loads(fields["data"])))
        return self.events[-1]

    async def until(self, kind, **wanted):
        while True:
            name, data = await self.next()
            if name == kind and wanted.items() <= data.items():
                return data


@asynccontextmanager
async def listening(rig, query="", token=TOKEN):
    url, headers = f"{rig.gateway.url}/api/v1/events{query}", {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession() as client, client.get(url, headers=headers) as response:
        assert (response.status, response.content_type) == (200, "text/event-stream")
        listener = Listener(response)
        await listener.until("ready")
        yield listener
