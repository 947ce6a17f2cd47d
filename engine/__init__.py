"""Robust and regularised regression: arrays in, records out.

Names load on first use, so that reading `engine.spec` for a `--help` costs no numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.errors import InputError
from engine.spec import Spec

if TYPE_CHECKING:
    from engine.analysis.calibration import Reading, invert
    from engine.analysis.verdict import Verdict, verdict
    from engine.fitting import fit, steps
    from engine.results.fit import Fit, Step
    from engine.selection.cross_validation import folds
    from engine.selection.sweep import Sweep, sweep

__all__ = [
    "Fit",
    "InputError",
    "Reading",
    "Spec",
    "Step",
    "Sweep",
    "Verdict",
    "fit",
    "folds",
    "invert",
    "steps",
    "sweep",
    "verdict",
]

_HOMES = {
    "analysis.calibration": ("Reading", "invert"),
    "fitting": ("fit", "steps"),
    "results.fit": ("Fit", "Step"),
    "selection.sweep": ("Sweep", "sweep"),
    "selection.cross_validation": ("folds",),
    "analysis.verdict": ("Verdict", "verdict"),
}


def __getattr__(name: str) -> object:
    if name == "estimator":
        return import_module(f"engine.{name}")
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = found = getattr(import_module(f"engine.{module}"), name)
            return found
    raise AttributeError(f"module 'engine' has no attribute {name!r}")
