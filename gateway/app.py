"""Wires the parts together. This is the only place that knows them all."""

import asyncio
import signal
import ssl
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import structlog
import tzlocal
from aiohttp import web

from gateway import console
from gateway.api.server import make_application
from gateway.clock import SystemClock
from gateway.devices.adapters import load_adapters
from gateway.devices.hub import Hub
from gateway.domain.errors import Refused, Unavailable
from gateway.domain.scope import Agent
from gateway.domain.time import Clock, zone_name
from gateway.garbage import collect_when_quiet, hold_off
from gateway.logs import configure_logging
from gateway.mqtt.embedded import EmbeddedBroker
from gateway.mqtt.link import LinkSettings
from gateway.scheduler.housekeeping import Housekeeping
from gateway.scheduler.scheduler import Scheduler
from gateway.service.parts import Parts
from gateway.service.service import Service
from gateway.sessions.world import World
from gateway.settings import Settings, host_and_port
from gateway.store import facts
from gateway.store.database import Database
from gateway.supervisor import Supervisor

URL_FILE = "url"  # in the data folder, for the command line

log = structlog.get_logger()


@dataclass(frozen=True)
class Gateway:
    url: str
    link: LinkSettings
    parts: Parts
    service: Service


@asynccontextmanager
async def running(settings: Settings, clock: Clock | None = None) -> AsyncIterator[Gateway]:
    """A gateway that serves until the block ends, and then stops gracefully."""
    clock = clock or SystemClock()
    async with AsyncExitStack() as stack:
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as problem:
            raise Refused(f"Cannot create the data folder {settings.data_dir}: {problem.strerror}.") from None
        database = Database(settings.database_url)
        stack.push_async_callback(database.close)
        await database.open()
        gateway_id = f"gateway-{await database.read(facts.get, facts.GATEWAY_ID):012x}"
        link = link_settings(settings, settings.broker or await _embedded_broker(settings, stack), gateway_id)
        hub = Hub(link, load_adapters(settings.adapters, gateway_id), database, clock, settings)
        agents: dict[str, Agent] = {}
        world = World(hub, agents, clock, settings)
        scheduler = Scheduler(database, world)
        parts = Parts(settings, clock, database, hub, agents, world, scheduler, settings.timezone or _server_zone())
        service = Service(parts)

        await hub.saver.load()
        await service.load()
        hub.restore()
        await scheduler.start()
        url = await _listen(parts, service, stack)
        (settings.data_dir / URL_FILE).write_text(url + "\n")

        stack.push_async_callback(_save_devices, hub)
        supervisor = Supervisor(service.status.failing_loops)
        stack.push_async_callback(supervisor.stop)
        supervisor.start("link", hub.run)
        supervisor.start("heartbeats", hub.watch_heartbeats)
        supervisor.start("saver", hub.saver.run)
        supervisor.start("recorder", scheduler.recorder.run)
        supervisor.start("agenda", scheduler.agenda.run)
        supervisor.start("triggers", scheduler.triggers.run)
        supervisor.start("scheduler", scheduler.run)
        supervisor.start("housekeeping", Housekeeping(database, scheduler, clock, settings).run)
        for name, loop in service.loops().items():
            supervisor.start(name, loop)
        stack.callback(service.reporting.catch_up)
        stack.push_async_callback(scheduler.stop, settings.shutdown_grace_seconds)
        log.info("gateway.started", url=url, broker=hub.link.address, data_dir=str(settings.data_dir))
        yield Gateway(url, link, parts, service)
        log.info("gateway.stopping")


def link_settings(settings: Settings, url: str, client_id: str) -> LinkSettings:
    return LinkSettings(
        url=url,
        client_id=client_id,
        username=settings.broker_username,
        password=settings.broker_password.get_secret_value() if settings.broker_password else None,
        ca_file=settings.broker_ca_file,
        cert_file=settings.broker_cert_file,
        key_file=settings.broker_key_file,
        protocol=settings.broker_protocol,
        keepalive_seconds=settings.broker_keepalive_seconds,
        status_topic="gateway/status",
    )


async def _embedded_broker(settings: Settings, stack: AsyncExitStack) -> str:
    password = settings.broker_password.get_secret_value() if settings.broker_password else None
    broker = EmbeddedBroker(*host_and_port(settings.embedded_broker_listen), settings.broker_username, password)
    await broker.start()
    stack.push_async_callback(broker.stop)
    return broker.url


def _server_zone() -> str:
    try:
        return zone_name(tzlocal.get_localzone_name() or "UTC")
    except (Refused, LookupError, ValueError) as problem:
        raise Refused(
            f"The server's time zone has no IANA name ({problem}); set `timezone` or GATEWAY_TIMEZONE."
        ) from None


async def _save_devices(hub: Hub) -> None:
    with suppress(Unavailable):
        await hub.saver.save_all()


async def _listen(parts: Parts, service: Service, stack: AsyncExitStack) -> str:
    settings, application = parts.settings, make_application(service)
    console.mount(application, service, parts)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    host, port = host_and_port(settings.listen)
    tls = _tls(settings)
    try:
        await web.TCPSite(runner, host, port, ssl_context=tls, backlog=1024).start()
    except OSError as problem:
        raise Refused(
            f"Cannot listen on {settings.listen}: {problem.strerror}. Choose another with --listen."
        ) from None
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{'https' if tls else 'http'}://{f'[{local}]' if ':' in local else local}:{runner.addresses[0][1]}"


def _tls(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_cert_file is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file, password="")
    except OSError as problem:
        raise Refused(
            f"Cannot use {settings.tls_cert_file} for HTTPS: {problem}. Give PEM files with no passphrase."
        ) from None
    return context


def serve(settings: Settings, beside: Callable[[Gateway], Awaitable[None]] | None = None) -> None:
    """Run a gateway as this process's job, until a signal comes or `beside` returns."""

    async def main() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        async with running(settings) as gateway:
            work = [
                stop.wait(),
                collect_when_quiet(gateway.parts.scheduler.is_quiet),
                *([beside(gateway)] if beside else []),
            ]
            jobs = [asyncio.ensure_future(job) for job in work]
            done, pending = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            for job in pending:
                job.cancel()
            await asyncio.gather(*pending, return_exceptions=True)
            done.pop().result()

    sink = configure_logging(settings.log_level)
    hold_off()
    # A database thread must not wait long for the interpreter while the event loop is busy sending.
    sys.setswitchinterval(0.001)
    try:
        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(main())
    finally:
        sink.close()


def new_event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
