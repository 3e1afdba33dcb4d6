"""Imports the gateway once, then forks a new `python -m gateway serve` for each line of standard input.

Hundreds of restarts would otherwise be spent mostly on imports. It prints each child's pid, then how it ended.
"""

import gc
import os
import runpy
import sys
from importlib import import_module
from importlib.metadata import entry_points

from gateway.language.sentences import understand_timing


def main() -> None:
    for module in ("gateway.app", "gateway.cli.main", "sqlalchemy.dialects.sqlite", "uvloop"):
        import_module(module)
    for adapter in entry_points(group="device_gateway.adapters"):
        adapter.load()
    understand_timing("in 1 second", 0, "UTC")  # loads the grammar
    gc.freeze()
    child = None
    while sys.stdin.readline():
        if child:
            os.waitpid(child, 0)
        if not (child := os.fork()):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.argv = ["gateway", "serve"]
            runpy.run_module("gateway", run_name="__main__")
            return
        print(child, flush=True)
        # Left unreaped until the next start, so that a late signal cannot reach another process with its pid.
        ended = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        assert ended is not None
        print(ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status, flush=True)


if __name__ == "__main__":
    main()
