"""Time and memory as the rows grow, and the memory that a long history takes."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import islice

import engine
from benchmarks.data import regression
from benchmarks.timing import best, duration, outcome
from engine.arrays import Data
from engine.fitting import Job


def run(quick: bool) -> list[bool]:
    rows = 1_000_000 if quick else 10_000_000
    return [*_growth(rows), _history(rows // 100)]


def _allocated(call: Callable[[], object]) -> tuple[int, int]:
    """The bytes that the result holds, and the most that were held on the way. numpy reports its arrays."""
    tracemalloc.start()
    result = call()
    found = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return found


def _growth(rows: int) -> list[bool]:
    X, y = regression(rows, 10, "outliers")
    tenth, whole = (best(partial(engine.fit, X[:n], y[:n]), least=4)[0] for n in (rows // 10, rows))
    # A tenth of the rows fits in cache better, so linear time is allowed twice its share.
    linear = whole < 20 * tenth
    print(f"{rows:,}×10 takes {duration(whole)}, {whole / tenth:.1f} times a tenth of it  {outcome(linear)}")
    peak = 1 + _allocated(partial(engine.fit, X, y))[1] / (X.nbytes + y.nbytes)
    print(f"peak memory is {peak:.2f} times the data, which it includes; target 3  {outcome(peak < 3)}")
    return [linear, peak < 3]


def _history(rows: int) -> bool:
    def held(n: int) -> int:
        job = Job(Data.of(*regression(n, 1, "outliers")), engine.Spec())
        # No run takes a thousand steps, so several runs on one design make them up.
        return _allocated(lambda: list(islice((step for _ in range(1000) for step in job.steps()), 1000)))[0]

    few, many = held(rows // 10), held(rows)
    met = many < 1.1 * few
    print(
        f"1,000 steps hold {few / 1e6:.2f} MB at {rows // 10:,} rows "
        f"and {many / 1e6:.2f} MB at {rows:,}  {outcome(met)}"
    )
    return met
