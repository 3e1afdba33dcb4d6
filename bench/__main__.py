"""The benchmark's command line."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench import large_store, machine, report
from bench.checks import Failed
from bench.scenarios import at_scale, bursts, console, creation, discovery, idle, rivals, telemetry, triggers
from bench.targets import DISK_SYNC
from bench.timetable import Scenario, run_all
from bench.trial import Options

PROFILES = Path(tempfile.gettempdir(), "gateway-profiles")

SCENARIOS = (
    Scenario("burst", bursts.plain, 9, cron=True),
    Scenario("floor", rivals.floor, 4, baseline=True),
    Scenario("apscheduler-memory", rivals.apscheduler_in_memory, 9, baseline=True),
    Scenario("apscheduler-durable", rivals.apscheduler_durable, 28, baseline=True),
    Scenario("mixed", bursts.mixed, 14, cron=True),
    Scenario("one-task", bursts.one_task, 9),
    Scenario("tenfold", bursts.tenfold, 38, cron=True),
    Scenario("trigger", triggers.report_to_command, 16),
    Scenario("lone", at_scale.lone, 17, prepare=large_store.build),
    Scenario("create", creation.create, 10),
    Scenario("start", at_scale.start, 6, prepare=large_store.build),
    Scenario("pages", at_scale.pages, 16, prepare=large_store.build),
    Scenario("console", console.pages, 25, prepare=large_store.build),
    Scenario("telemetry", telemetry.gateway, 7),
    Scenario("telemetry-floor", telemetry.floor, 4, baseline=True),
    Scenario("idle", idle.rest, 25, repeated=False),
    Scenario("list", idle.listing, 5),
    Scenario("zigbee", discovery.zigbee, 8),
    Scenario("home-assistant", discovery.home_assistant, 12),
)


def _arguments() -> argparse.Namespace:
    names = [scenario.name for scenario in SCENARIOS]
    parser = argparse.ArgumentParser(prog="python -m bench", description="Measure the gateway against its targets.")
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help=f"all by default: {', '.join(names)}")
    add("--quick", action="store_true", help="one run, one-shot tasks in place of cron, and no baselines unless asked")
    add("--baselines", action="store_true", help="also run every baseline")
    add("--runs", type=int, help="how many runs each median is of (default: 3)")
    add("--size", type=int, default=10_000, help="tasks in the plain burst; the rest scales with it (default: 10000)")
    add(
        "--profile", action="store_const", const=PROFILES, help=f"record each measured span with py-spy into {PROFILES}"
    )
    arguments = parser.parse_args()
    for name in arguments.scenarios:
        if name not in names:
            parser.error(f"there is no scenario {name!r}; choose from {', '.join(names)}")
    if arguments.runs is None:
        arguments.runs = 1 if arguments.quick else 3
    if arguments.runs < 1:
        parser.error(f"--runs is {arguments.runs}; use 1 or more")
    if not 10 <= arguments.size <= 10_000:
        parser.error(f"--size is {arguments.size}; use 10 to 10000, as ten times that is the default device limit")
    return arguments


def main() -> int:
    """The status is 1 when a trial failed. A missed target is a result, not a failure."""
    arguments = _arguments()
    names = arguments.scenarios or [one.name for one in SCENARIOS if not (one.baseline and arguments.quick)]
    chosen = [one for one in SCENARIOS if one.name in names or (one.baseline and arguments.baselines)]
    with tempfile.TemporaryDirectory(prefix="gateway-bench-") as folder:
        options = Options(Path(folder), arguments.size, arguments.quick, arguments.profile)
        sync_ms = machine.disk_sync_ms(options.folder)
        results = run_all(chosen, arguments.runs, options)
    results.samples[DISK_SYNC].append(sync_ms)
    print(report.markdown(results, options, arguments.runs))
    return 1 if results.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failed as problem:
        sys.exit(str(problem))
