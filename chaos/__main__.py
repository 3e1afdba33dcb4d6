"""`python -m chaos`: the full run, a short round, or the burst. The exit status is 1 if an invariant is broken."""

import argparse
import asyncio
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import structlog

from chaos.burst import burst, losses
from chaos.checks import INVARIANTS, Audit
from chaos.rounds import Round, full_run, play, short_round

_SHOWN = 3

Result = tuple[Counter[str], dict[str, list[str]]]


def _play(plan: Round) -> Result:
    try:
        record, counts = asyncio.run(play(plan))
    except Exception:
        # The other rounds' findings are still worth having.
        return Counter(), {"every_round_ends": [f"seed {plan.seed}: {traceback.format_exc()}"]}
    audit = Audit(record)
    print(f"The round with seed {plan.seed} has ended.", file=sys.stderr)
    return counts + audit.totals(), audit.violations()


def _burst(protocol: str) -> Result:
    record = asyncio.run(burst(10_000, protocol))
    audit = Audit(record)
    return audit.totals(), audit.violations() | {"nothing_is_lost": losses(record)}


def _quiet() -> None:
    """The fleet's link would log each broker restart."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("error"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
    parser.add_argument("run", nargs="?", choices=("full", "short", "burst"), default="full")
    parser.add_argument("--seed", type=int, default=1, help="decides the tasks, the faults and the devices' habits")
    arguments = parser.parse_args()
    began = time.monotonic()
    plans = full_run(arguments.seed) if arguments.run == "full" else [short_round(arguments.seed)]
    # Rounds mostly wait, so they run side by side.
    with ProcessPoolExecutor(max(2, len(plans)), initializer=_quiet) as pool:
        results = list(pool.map(_burst, ("5", "3.1.1")) if arguments.run == "burst" else pool.map(_play, plans))
    for name, count in sorted(sum((counts for counts, _ in results), Counter[str]()).items()):
        print(f"{count:>9,}  {name.replace('_', ' ')}")
    broken = 0
    good = "holds" if all(counts for counts, _ in results) else "in part"  # a round that failed was not checked
    for name in dict.fromkeys(
        [*(check.__name__ for check in INVARIANTS), *(name for _, found in results for name in found)]
    ):
        cases = [case for _, violations in results for case in violations.get(name, ())]
        broken += len(cases)
        print(f"{f'BROKEN {len(cases):,}' if cases else good:>9}  {name.replace('_', ' ')}")
        for case in cases[:_SHOWN]:
            print(f"           {case}")
    print(f"{time.monotonic() - began:>7.0f} s  with seed {arguments.seed}")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
