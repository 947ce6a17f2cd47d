"""Robust and regularised regression: arrays in, records out.

Names load on first use, so that reading `engine.spec` for a `--help` costs no numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.errors import InputError
from engine.spec import Spec

if TYPE_CHECKING:
    from engine.calibration import Reading, invert
    from engine.fitting import fit, steps
    from engine.records import Fit, Step
    from engine.selection import Sweep, sweep
    from engine.validation import folds
    from engine.verdicts import Verdict, verdict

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
    "calibration": ("Reading", "invert"),
    "fitting": ("fit", "steps"),
    "records": ("Fit", "Step"),
    "selection": ("Sweep", "sweep"),
    "validation": ("folds",),
    "verdicts": ("Verdict", "verdict"),
}


def __getattr__(name: str) -> object:
    if name in ("estimator", "simulate"):
        return import_module(f"engine.{name}")
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = found = getattr(import_module(f"engine.{module}"), name)
            return found
    raise AttributeError(f"module 'engine' has no attribute {name!r}")
