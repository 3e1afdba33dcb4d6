"""What the figures were measured on."""

import os
import platform
import sqlite3
import subprocess
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median

import psutil

from bench.programs import mosquitto_program


def disk_sync_ms(folder: Path) -> float:
    """The median time to append one page to a file and sync it."""
    times = []
    with (folder / "sync").open("wb", buffering=0) as file:
        for _ in range(200):
            started = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times.append(1000 * (time.perf_counter() - started))
    return median(times)


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    return next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())


def description() -> str:
    broker = subprocess.run([mosquitto_program(), "-h"], capture_output=True, text=True).stdout.splitlines()[0]
    return (
        f"{_processor()}, {psutil.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}; Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"Mosquitto {broker.split()[-1]}, paho-mqtt {version('paho-mqtt')}, APScheduler {version('apscheduler')}"
    )
