"""Where the gateway's time goes, from py-spy."""

import re
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.checks import Failed
from bench.programs import find

_RATE = 250
_SHOWN = 30


@contextmanager
def recording(pid: int, stacks: Path) -> Iterator[None]:
    """Writes folded stacks, which flame graph tools read, and a summary beside them."""
    if (program := find("py-spy")) is None:
        raise Failed("--profile needs py-spy: pip install py-spy.")
    stacks.parent.mkdir(parents=True, exist_ok=True)
    command = [program, "record", "--nonblocking", "--format=raw", f"--rate={_RATE}", f"--pid={pid}", f"-o{stacks}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as spy:
        assert spy.stdout is not None
        try:
            if "Sampling" not in (greeting := spy.stdout.readline()):
                raise Failed(f"py-spy could not attach: {greeting}{spy.stdout.read()}")
            yield
        finally:
            spy.send_signal(signal.SIGINT)
            spy.communicate()
    stacks.with_suffix(".txt").write_text(_summary(stacks.read_text()))


def _summary(folded: str) -> str:
    own: Counter[str] = Counter()
    within: Counter[str] = Counter()
    for line in folded.splitlines():
        stack, _, count = line.rpartition(" ")
        functions = re.sub(r":\d+\)", ")", stack).split(";")
        own[functions[-1]] += int(count)
        within.update(dict.fromkeys(functions, int(count)))
    lines = [f"{own.total()} samples of busy threads, {_RATE} a second"]
    for title, counts, shown in (("In the function itself", own, _SHOWN), ("With what it calls", within, 2 * _SHOWN)):
        lines += ["", title, *(f"{count / own.total():6.1%}  {name}" for name, count in counts.most_common(shown))]
    return "\n".join(lines) + "\n"
