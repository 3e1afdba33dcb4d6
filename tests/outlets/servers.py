"""A mail server and a webhook on loopback, and a gateway that has them as channels."""

import asyncio
from email import message_from_bytes, policy

from aiohttp import web
from aiosmtpd.smtp import SMTP

from tests.support.rig import Rig, eventually

SECRET = "s3cr3t-w0rd"


class Webhook:
    """`status` is its answer, which it gives once `open` is set."""

    async def __aenter__(self):
        self.attempts, self.received, self.status, self.open = 0, [], 200, asyncio.Event()
        self.open.set()
        application = web.Application()
        application.router.add_post("/{path:.*}", self._take)
        self._runner = web.AppRunner(application, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"json://user:{SECRET}@127.0.0.1:{self._runner.addresses[0][1]}/{SECRET}"
        return self

    async def __aexit__(self, *_):
        self.open.set()
        await self._runner.cleanup()

    async def _take(self, request):
        self.attempts += 1
        body = await request.json()
        await self.open.wait()
        if self.status == 200:
            self.received.append(body)
        return web.Response(status=self.status, text=f"echo {request.path}")

    @property
    def titles(self):
        return [alert["title"] for alert in self.received]


class Mailbox:
    async def __aenter__(self):
        self.received = []
        self._server = await asyncio.get_running_loop().create_server(
            lambda: SMTP(self, hostname="localhost"), "127.0.0.1", 0
        )
        port = self._server.sockets[0].getsockname()[1]
        self.url = f"mailto://127.0.0.1:{port}?from=gateway@example.org&to=owner@example.org"
        return self

    async def __aexit__(self, *_):
        self._server.close()

    async def handle_DATA(self, server, session, envelope):
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


class AlertRig(Rig):
    async def told(self, seconds=20):
        """Let this much time pass for the alerts, in steps, with every delivery finished."""
        for step in (0, *[seconds / 4] * 4):
            self.clock.pass_time(round(step * 1000))
            await self.settle()
            await eventually(lambda: not self.service.outlets.alerts.busy)

    async def planned(self, *steps, devices=(), **fields):
        body = {"plan": {"steps": steps}, "schedule": {"kind": "manual"}, "devices": [one.id for one in devices]}
        return await self.call("POST", "/tasks", body | fields)
