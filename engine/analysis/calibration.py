"""Read-back: the x at which a fitted curve takes a given y, with the interval from the prediction band."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.errors import InputError
from engine.results.fit import Fit

#: The prior weight of a reading: a number in the units of the fit's weights, or a rule of x.
Weight = float | Callable[[Floats], Floats] | None


@dataclass(frozen=True)
class Reading:
    y: float
    #: None if the curve never takes this y.
    x: float | None
    #: The ends of the 95% interval; None where it is unbounded or the fit has no intervals.
    low: float | None = None
    high: float | None = None
    #: Other solutions within the standards' range.
    others: tuple[float, ...] = ()
    flags: tuple[str, ...] = ()


def solutions(fit: Fit, y: float) -> list[float]:
    """The x within the standards' range at which the fit is y, or failing that the one nearest to it."""
    if len(fit.predictors) != 1 or fit.loss.classifies:
        raise InputError("read-back needs a regression on exactly one predictor")
    if not np.isfinite(y):
        raise InputError(f"cannot read back from {y}")
    xs = fit.function.solve(y, fit.problem.rounding(fit.function.theta))
    outside = _outside(fit, xs)
    found: list[float] = (xs[outside == 0] if (outside == 0).any() else xs[np.argsort(outside)[:1]]).tolist()
    return found


def _outside(fit: Fit, xs: Floats) -> Floats:
    low, high = (float(end[0]) for end in fit.ranges)
    gaps: Floats = (np.maximum(low - xs, xs - high) - 1e-9 * (high - low)).clip(0, None)
    return gaps


def invert(fit: Fit, y: float, weight: Weight = None) -> Reading:
    """Read x back from one new reading y. Its weight defaults to the mean of the standards'."""
    xs = solutions(fit, y)
    if not xs:
        return Reading(y, None, flags=("the curve never reaches this reading",))
    x, flags = xs[0], []
    if _outside(fit, np.array([x]))[0]:
        flags.append(f"{'below' if x < fit.ranges[0][0] else 'above'} the standards' range")
    if len(xs) > 1:
        flags.append("two solutions" if len(xs) == 2 else f"{len(xs)} solutions")
    inference = fit.inference
    if inference is None or inference.sigma is None:
        return Reading(y, x, others=tuple(xs[1:]), flags=(*flags, "no interval"))

    def inside(at: Floats) -> Bools:
        with np.errstate(all="ignore"):
            prior = np.abs(weight(at)) if callable(weight) else weight or fit.mean_weight
            covered: Bools = np.abs(fit.predict(at) - y) <= inference.half_width(at, prior)
        return covered

    span = float(np.ptp(fit.ranges)) or 1.0
    low, high = (_edge(inside, x, side * span) for side in (-1, 1))
    flags += ["unbounded interval"] * (low is None or high is None)
    return Reading(y, x, low, high, tuple(xs[1:]), tuple(flags))


def _edge(inside: Callable[[Floats], Bools], x: float, span: float) -> float | None:
    """Where `inside` first fails, going out from x: a geometric scan, then finer and finer ones."""
    at = x + span * np.r_[0, np.geomspace(1e-9, 1e9, 900)]
    for _ in range(6):
        covered = inside(at[1:])
        if covered.all():
            return None if len(at) > 129 else float(at[-1])
        first = int(np.argmin(covered))
        at = np.linspace(at[first], at[first + 1], 129)
    return float(at[0])


def recovery(fit: Fit, x: float, y: float) -> tuple[float | None, float | None]:
    """A standard's x as read back from its y, and that as a share of its known x."""
    found = min(solutions(fit, y), key=lambda root: abs(root - x), default=None)
    return found, None if found is None or x == 0 else found / x
