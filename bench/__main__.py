"""The benchmark's command line."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.scenarios import bursts
from bench.timetable import Scenario, run_all
from bench.trial import Options

PROFILES = Path(tempfile.gettempdir(), "gateway-profiles")

SCENARIOS = (
    Scenario("burst", bursts.plain, 10, cron=True),
    Scenario("mixed", bursts.mixed, 15, cron=True),
    Scenario("one-task", bursts.one_task, 10),
    Scenario("tenfold", bursts.tenfold, 45, cron=True),
)


def main() -> int:
    names = [scenario.name for scenario in SCENARIOS]
    parser = argparse.ArgumentParser(prog="python -m bench", description="Measure the gateway against its targets.")
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"all by default: {', '.join(names)}")
    parser.add_argument("--quick", action="store_true", help="one run, one-shot tasks in place of cron, no baselines")
    parser.add_argument("--runs", type=int, help="how many runs each median is of (3)")
    parser.add_argument("--size", type=int, default=10_000, help="tasks in the plain burst; the rest scales with it")
    parser.add_argument("--profile", nargs="?", const=PROFILES, type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    chosen = [one for one in SCENARIOS if one.name in (arguments.scenarios or names)]
    with tempfile.TemporaryDirectory(prefix="gateway-bench-") as folder:
        options = Options(Path(folder), arguments.size, arguments.quick, arguments.profile)
        results = run_all(chosen, arguments.runs or (1 if arguments.quick else 3), options)
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
