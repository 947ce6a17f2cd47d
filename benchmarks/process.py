"""`reweigh fit` as a whole process, against the script that someone would write instead."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.data import regression
from benchmarks.timing import best, duration, outcome

TARGET = 3

_READ = "import sys, pandas; X = pandas.read_csv(sys.argv[1]); y = X.pop('y')\n"
_SCRIPTS = {
    "pandas and HuberRegressor": _READ
    + "from sklearn.linear_model import HuberRegressor; print(HuberRegressor().fit(X, y).coef_)",
    "pandas and statsmodels": _READ
    + "import statsmodels.api as sm; print(sm.RLM(y, sm.add_constant(X)).fit().summary())",
}


def run(quick: bool) -> list[bool]:
    large, small = _SCRIPTS
    return [_compare(100_000 if quick else 1_000_000, 10, large), _compare(40, 1, small), _light_help()]


def _python(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)


def _compare(rows: int, columns: int, peer: str) -> bool:
    names = [*(f"x{j + 1}" for j in range(columns)), "y"]
    table = pd.DataFrame(np.column_stack(regression(rows, columns, "outliers")), columns=names)
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "data.csv"))
        table.to_csv(path, float_format="%.6f", index=False)
        ours = best(partial(_python, "-m", "tuiapp", "fit", path, "-y", "y"), least=3)[0]
        theirs = best(partial(_python, "-c", _SCRIPTS[peer], path), least=3)[0]
    met = theirs >= TARGET * ours
    print(
        f"reweigh fit on {rows:,}×{columns}: {duration(ours)}; {peer}: {duration(theirs)}; "
        f"ratio {theirs / ours:.1f}, target {TARGET}  {outcome(met)}"
    )
    return met


def _light_help() -> bool:
    seconds, done = best(partial(_python, "-X", "importtime", "-m", "tuiapp", "--help"))
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = sorted(imported & {"numpy", "textual"})
    which = " and ".join(heavy) or "neither numpy nor Textual"
    print(f"reweigh --help: {duration(seconds)}, importing {which}  {outcome(not heavy)}")
    return not heavy
