"""From a device's report to the command that it sets off, with a watching task on every device."""

import time
from contextlib import closing
from statistics import quantiles

from bench import thermostats, wire
from bench.checks import Expected
from bench.trial import Trial, sleep_until

_SAMPLES = 300
_GAP_SECONDS = 0.02
_TOO_HOT = {"test": "compare", "property": "temperature", "operator": ">", "value": thermostats.ROOM_TEMPERATURE + 1}


def report_to_command(trial: Trial) -> None:
    count = trial.options.size
    gateway = trial.gateway(count)
    task = {"instruction": "Set 24°C", "schedule": {"kind": "state", "condition": _TOO_HOT}}
    gateway.api.create([task | {"devices": [thermostats.device_id(number)]} for number in range(count)])
    names = [thermostats.name(number) for number in range(0, count, max(1, count // _SAMPLES))]
    expected, start = {}, trial.due_after(3)
    with closing(wire.Connection(trial.broker.port)) as reporter, trial.span(gateway.process, start):
        trial.fleet.expect(len(names))
        for index, name in enumerate(names):
            sleep_until(start + index * _GAP_SECONDS)
            expected[name] = Expected(time.time(), {"target_temperature": 24})
            reporter.socket.sendall(thermostats.report(name, {"current_temperature": thermostats.ROOM_TEMPERATURE + 2}))
        trial.fleet.wait()
    trial.figures["p99_ms"] = 1000 * quantiles(trial.fleet.lateness(expected), n=100, method="inclusive")[-1]
