"""What the gateway is compared with. Each function is the whole job of one process, set up in its own favour."""

# APScheduler 3 ships no types.
# mypy: disable-error-code="import-untyped"

import json
import threading
import time
import uuid
from datetime import UTC, datetime
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from apscheduler.jobstores.memory import MemoryJobStore
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from sqlalchemy import Engine, create_engine, event

from bench import thermostats, wire
from bench.workloads import SETPOINT


@cache
def _client(port: int) -> Client:
    client = Client(CallbackAPIVersion.VERSION2)
    # With any window, paho scans its messages at every acknowledgement.
    client.max_inflight_messages = 0
    client.connect(wire.HOST, port)
    while not client.is_connected():
        client.loop()
    return client


def send_command(port: int, device: int) -> None:
    now = int(time.time() * 1000)
    command = {"cmd": "set_target_temperature", "params": SETPOINT, "requestId": uuid.uuid4().hex, "ts": now}
    _client(port).publish(thermostats.command_topic(device), json.dumps(command), qos=1)


def bare_loop(pipe: Connection, port: int, count: int) -> None:
    """Sends when the pipe says. With no network thread, each publish goes straight to the socket."""
    client = _client(port)
    pipe.send(None)
    due = pipe.recv()
    pipe.send(None)
    time.sleep(max(0, due - time.time()))
    for device in range(count):
        send_command(port, device)
    client.loop_forever()


def _durable_engine(path: Path) -> Engine:
    engine = create_engine(f"sqlite:///{path}")

    @event.listens_for(engine, "connect")
    def configure(driver: Any, _record: object) -> None:
        driver.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON")

    return engine


def apscheduler(pipe: Connection, port: int, count: int, database: Path | None) -> None:
    """A cron job for each device on the default thread pool, with no logging and no limit on lateness."""
    _client(port).loop_start()
    store = SQLAlchemyJobStore(engine=_durable_engine(database)) if database else MemoryJobStore()
    defaults = {"misfire_grace_time": None}
    scheduler = BackgroundScheduler(jobstores={"default": store}, job_defaults=defaults, timezone=UTC)
    # Paused, it stores each job at once but does not wake for it.
    scheduler.start(paused=True)
    pipe.send(None)
    due, started = datetime.fromtimestamp(pipe.recv(), UTC), time.perf_counter()
    for device in range(count):
        trigger = CronTrigger(hour=due.hour, minute=due.minute, second=due.second, timezone=UTC)
        scheduler.add_job(send_command, trigger, (port, device))
    pipe.send(count / (time.perf_counter() - started))
    scheduler.resume()
    threading.Event().wait()


def bare_subscriber(pipe: Connection, port: int, count: int) -> None:
    """Parses telemetry, and says when it has had `count` messages."""
    left = count

    def parse(_client: Client, _data: object, message: MQTTMessage) -> None:
        nonlocal left
        json.loads(message.payload)
        left -= 1
        if not left:
            pipe.send(None)

    client = _client(port)
    client.on_message = parse
    client.on_subscribe = lambda *_: pipe.send(None)
    client.subscribe(thermostats.TELEMETRY, qos=1)
    client.loop_forever()
