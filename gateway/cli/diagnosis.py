"""The checks of `gateway doctor`."""

import asyncio
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version

from device_adapters.events import Message
from gateway.cli import location
from gateway.cli.client import ApiError, Client, Document, connect
from gateway.cli.findings import Finding
from gateway.cli.probe import Probe, until
from gateway.domain.errors import GatewayError, listed
from gateway.domain.time import span_text
from gateway.settings import Settings

_SKEW_SECONDS = 5
_ECHO_SECONDS = 3
_LOW_DISK_BYTES = 200 * 2**20
_LOW_BATTERY_PERCENT = 15
_SHOWN = 5


def diagnose(device: str | None) -> Iterator[Finding]:
    settings = None
    try:
        settings = location.settings()
        yield Finding("configuration", "ok", str(location.config_file() or "no file; defaults and GATEWAY_* variables"))
        yield from _disk(settings)
    except GatewayError as problem:
        yield Finding("configuration", "failed", str(problem))
    try:
        api = connect()
        api.timeout = 10
        status = api.get("/status")
    except GatewayError as problem:
        yield Finding("gateway", "failed", str(problem))
        if settings and settings.broker:
            yield asyncio.run(_broker_alone(settings, settings.broker))
        return
    yield from _gateway(api, status)
    yield from _clock(api, status)
    yield from _device(api, device, status) if device else _fleet(api, status)


def _disk(settings: Settings) -> Iterator[Finding]:
    if settings.data_dir.is_dir():
        free = shutil.disk_usage(settings.data_dir).free
        detail = f"{free / 2**20:,.0f} MiB free in {settings.data_dir}"
        low = free < _LOW_DISK_BYTES
        yield Finding("disk", "warning" if low else "ok", detail + "; no run starts once it is full" * low)


async def _broker_alone(settings: Settings, url: str) -> Finding:
    heard: list[Message] = []
    try:
        probe = Probe(settings, url, heard.append)
        probe.link.subscribe(topic := f"gateway/doctor/{probe.id}")
        async with probe.connected():
            probe.publish(Message(topic, b"ping"))
            await until(lambda: heard or probe.refusal, _ECHO_SECONDS)
            where = f"{probe.link.address}, MQTT {probe.link.protocol}"
    except GatewayError as problem:
        return Finding("broker", "failed", str(problem))
    if heard:
        return Finding("broker", "ok", f"{where}; a test message came back")
    why = probe.refusal or "a test message under gateway/ did not come back"
    return Finding("broker", "warning", f"{where} lets us in, but {why}; check its access rules")


def _gateway(api: Client, status: Document) -> Iterator[Finding]:
    broker = status["broker"]
    own = [problem for problem in status["problems"] if not problem.startswith("broker ")]
    yield Finding("gateway", "failed" if own else "ok", "; ".join(own) or f"version {status['version']} at {api.url}")
    if not broker["connected"]:
        yield Finding("broker", "failed", f"{broker['address']}: {broker['error'] or 'still connecting'}")
    elif broker["error"]:
        yield Finding("broker", "warning", f"{broker['address']}: {broker['error']}")
    else:
        kind = "the embedded broker at " if broker["embedded"] else ""
        yield Finding("broker", "ok", f"{kind}{broker['address']}, MQTT {broker['protocol']}")


def _clock(api: Client, status: Document) -> Iterator[Finding]:
    now = datetime.fromisoformat(status["now"])
    skew = (now - datetime.now(UTC)).total_seconds()
    started = [run["started_at"] for run in api.items("/runs", limit=20) if run["started_at"]]
    latest = max(map(datetime.fromisoformat, [status["started_at"], *started]))
    way_out = "check that time synchronisation is on"
    if abs(skew) > _SKEW_SECONDS:
        side = "ahead of" if skew > 0 else "behind"
        yield Finding("clock", "failed", f"the gateway is {span_text(abs(skew))} {side} this computer; {way_out}")
    elif (latest - now).total_seconds() > _SKEW_SECONDS:
        yield Finding("clock", "warning", f"it has gone back: something is on record for {latest}; {way_out}")
    else:
        detail = (
            f"the gateway reads {now:%Y-%m-%d %H:%M} in {status['timezone']}; zone rules here are {version('tzdata')}"
        )
        yield Finding("clock", "ok", detail)


def _strays(api: Client) -> list[Document]:
    try:
        return list(api.get("/unrecognised")["items"])
    except ApiError:  # only an admin may see them
        return []


def _stray(stray: Document) -> Finding:
    return Finding("message", "warning", f"{stray['topic']}: {stray['reason']} ({stray['count']:,} time(s))")


def _fleet(api: Client, status: Document) -> Iterator[Finding]:
    offline = api.items("/devices", online=False, limit=1000)
    if offline:
        names = listed(device["name"] for device in offline)
        yield Finding("devices", "warning", f"offline: {names}; `gateway doctor DEVICE` says more")
    elif api.items("/devices", limit=1):
        yield Finding("devices", "ok", "all are online")
    else:
        elsewhere = "no other broker is set, so they must connect to the embedded one; " * status["broker"]["embedded"]
        yield Finding("devices", "warning", f"none has been found: {elsewhere}a device appears with its first report")
    yield from map(_stray, _strays(api)[:_SHOWN])
    yield from _tasks(api.items("/tasks", view="active", limit=1000))


def _tasks(tasks: list[Document]) -> Iterator[Finding]:
    notes = [f"{task['id']} failed: {task['last_error']}" for task in tasks if task["last_error"]][:_SHOWN]
    notes += [f"{t['id']}: {t['coverage']}; run `gateway retarget {t['id']}`" for t in tasks if t["coverage"]][:_SHOWN]
    yield from (Finding("task", "warning", note) for note in notes)


def _device(api: Client, name: str, status: Document) -> Iterator[Finding]:
    words = {name.rpartition(":")[2].casefold()}
    try:
        device = api.get("/devices/{}", name)
    except ApiError as problem:
        yield Finding("device", "failed", str(problem))
    else:
        words |= {device["id"].partition(":")[2].casefold(), device["name"].casefold()}
        yield from _state(device, datetime.fromisoformat(status["now"]))
        yield from _tasks(api.items("/tasks", view="active", device=device["id"], limit=1000))
    related = [s for s in _strays(api) if any(f"/{word}/" in f"/{s['topic'].casefold()}/" for word in words)]
    yield from map(_stray, related[:_SHOWN])


def _state(device: Document, now: datetime) -> Iterator[Finding]:
    ages = {name: (now - datetime.fromisoformat(at)).total_seconds() for name, at in device["reported_at"].items()}
    last = f"it last reported {span_text(max(0, min(ages.values())))} ago" if ages else "it has sent no live state"
    if device["online"]:
        yield Finding("device", "ok", f"{device['id']} is online; {last}")
    else:
        why = "it or its bridge said so, or its heartbeats stopped; check its power and network"
        yield Finding("device", "failed", f"{device['id']} is offline ({why}); {last}")
    properties, limit = device["capabilities"]["properties"], device["stale_after_seconds"]
    unpolled = [name for name, prop in properties.items() if prop["readable"] and not prop["pollable"]]
    for names, trouble in (
        ([name for name in unpolled if name not in device["state"]], "never reported"),
        ([name for name in unpolled if name in device["state"] and name not in ages], "retained, so of unknown age"),
        ([name for name in unpolled if ages.get(name, 0) > limit], f"older than {span_text(limit)}"),
    ):
        if names:
            yield Finding("readings", "warning", f"{listed(names)}: {trouble}; a condition on these fails")
    for name, prop in properties.items():
        level = device["state"].get(name)
        if prop["role"] == "battery" and type(level) in (int, float) and level < _LOW_BATTERY_PERCENT:
            yield Finding("battery", "warning", f"{level}% is left")
    for own in device["capabilities"]["programmes"]:
        if (value := device["state"].get(own["property"])) in own["values"]:
            yield Finding(
                "programme", "warning", f"{own['property']} is {value}, so its own schedule may undo setpoints"
            )
