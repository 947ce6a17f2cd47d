"""The peers in R, which time themselves so that starting R and passing the data do not count."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.accuracy import Answer
from benchmarks.timing import PATIENCE, SLOW
from engine.arrays import Floats

_VERSIONS = """
cat("R ", format(getRversion()), sep = "")
for (name in c("MASS", "robustbase", "quantreg")) cat(",", name, format(packageVersion(name)))
cat(";", extSoftVersion()[["BLAS"]])
"""


@cache
def description() -> str | None:
    """The versions and the BLAS, or None if R or one of its packages is absent."""
    if shutil.which("Rscript") is None:
        return None
    verbose = {**os.environ, "OPENBLAS_VERBOSE": "2"}
    done = subprocess.run(["Rscript", "-e", _VERSIONS], capture_output=True, text=True, env=verbose)
    kernels = [line for line in done.stderr.splitlines() if line.startswith("Core:")]
    return None if done.returncode else ", ".join([done.stdout, *kernels[:1]])


def timed(X: Floats, y: Floats, method: str, tau: float = 0.5) -> tuple[float, Answer] | None:
    if description() is None:
        return None
    with TemporaryDirectory() as folder:
        path = Path(folder, "data")
        np.vstack([y, X.T]).tofile(path)
        words = ["Rscript", Path(__file__).with_name("peers.R"), method, path, len(y), tau, PATIENCE, SLOW]
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    if done.returncode:
        print(f"  {method} is left out: {' '.join(done.stderr.split())}")
        return None
    seconds, delta, *beta = map(float, done.stdout.splitlines()[-1].replace("NA", "NaN").split())
    return seconds, Answer(np.array(beta), delta)
