"""Taking in state reports, published as fast as the broker accepts them."""

import time
from collections.abc import Callable

import psutil

from bench import baselines, thermostats
from bench.checks import Failed
from bench.children import child
from bench.programs import wait_until
from bench.trial import Trial

_HUMIDITIES = range(51, 61)  # a round of reports for each


def _flood(trial: Trial, subject: psutil.Process, wait_for_the_last: Callable[[], None]) -> None:
    packets = b"".join(thermostats.reports(trial.options.size, humidity) for humidity in _HUMIDITIES)
    with trial.span(subject):
        started = time.perf_counter()
        trial.broker.publish(packets)
        wait_for_the_last()
        trial.figures["a_second"] = trial.options.size * len(_HUMIDITIES) / (time.perf_counter() - started)


def gateway(trial: Trial) -> None:
    count = trial.options.size
    api, process, *_ = trial.gateway(count)
    last = f"/devices/{thermostats.device_id(count - 1)}"
    _flood(trial, process, lambda: wait_until(lambda: api.get(last)["state"]["humidity"] == _HUMIDITIES[-1], last))
    if behind := sum(device["state"]["humidity"] != _HUMIDITIES[-1] for device in api.items("/devices")):
        raise Failed(f"{behind:,} devices do not show their last report.")


def floor(trial: Trial) -> None:
    with child(baselines.bare_subscriber, trial.broker.port, trial.options.size * len(_HUMIDITIES)) as subscriber:
        subscriber.answer()
        _flood(trial, subscriber.process, subscriber.answer)
