"""Large fits beside one busy process, as on a shared server."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from statistics import median
from timeit import repeat

import engine
from benchmarks.data import regression
from benchmarks.timing import duration, outcome

TARGET = 2
#: It ends by itself, should this process be killed first.
_SPIN = "import time\nend = time.time() + 60\nwhile time.time() < end: pass"
_JOBS = (
    (1_000_000, 10, {}),
    (100_000, 100, {}),
    (100_000, 10, {"loss": "mm"}),
    (1_000_000, 10, {"loss": "l1"}),
    (100_000, 100, {"loss": "l2", "penalty": "lasso"}),
)


def _typical(call: Callable[[], object]) -> float:
    """The median: the best time would be one that the other process happened to miss."""
    return median(repeat(call, number=1, repeat=11))


def run(quick: bool) -> list[bool]:
    met = []
    for rows, columns, options in _JOBS:
        if quick and rows > 100_000:
            continue
        fit = partial(engine.fit, *regression(rows, columns, "laplace", "penalty" in options), **options)
        idle = _typical(fit)
        with subprocess.Popen([sys.executable, "-c", _SPIN]) as other:
            busy = _typical(fit)
            other.kill()
        met.append(busy <= TARGET * idle)
        print(
            f"{' '.join(options.values()) or 'huber'} at {rows:,}×{columns}: {duration(idle)} alone, and "
            f"{busy / idle:.2f} times that beside a busy process; target {TARGET}  {outcome(met[-1])}"
        )
    return met
