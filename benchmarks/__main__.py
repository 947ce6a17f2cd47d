"""Time Reweigh and its peers on the same data, and check that its answers are at least as accurate."""

import argparse
import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_info

from benchmarks import rlang
from benchmarks.contest import HEADING, run
from benchmarks.data import KINDS
from benchmarks.jobs import JOBS

#: The modules that have a `run(quick)` of their own.
MODULES = ("refits", "curves", "busy", "memory", "process")
GROUPS = (*dict.fromkeys(job.name for job in JOBS), *MODULES, "dashboard")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="JOB", help=f"{', '.join(GROUPS)}; all by default")
    parser.add_argument("--kind", action="append", choices=KINDS, help="only this kind of data (repeatable)")
    parser.add_argument("--quick", action="store_true", help="one kind of data, and no more than 1e5 rows")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no job is called {min(unknown)}")
    groups = options.groups or GROUPS
    print(_setting())
    jobs = [job for job in JOBS if job.name in groups and not (options.quick and job.rows > 100_000)]
    met = []
    if jobs:
        print(f"\n{HEADING}")
    for job in jobs:
        met += run(job, options.kind or KINDS[: 1 if options.quick else None])
    for name in MODULES:
        if name in groups:
            print()
            met += import_module(f"benchmarks.{name}").run(options.quick)
    if met:
        print(f"\n{sum(met)} of {len(met)} targets met")
    if "dashboard" in groups:
        met.append(not import_module("benchmarks.dashboard").main())
    return 0 if all(met) else 1


def _setting() -> str:
    """What the times depend on. R inherits the thread count from here."""
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    if pools:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(pools[0]["num_threads"]))
    kernels = {
        f"{pool['internal_api']} {pool['version']}, kernel {pool.get('architecture')}, "
        f"{pool['num_threads']} threads"
        for pool in pools
    }
    peers = ", ".join(f"{name} {version(name)}" for name in ("scikit-learn", "statsmodels", "skglm"))
    return "\n".join(
        [
            f"{platform.machine()}, {os.cpu_count()} cores; Python {platform.python_version()}",
            f"numpy {np.__version__}, {peers}",
            *sorted(kernels),
            rlang.description() or "R with MASS, robustbase and quantreg is absent: its peers are left out",
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
