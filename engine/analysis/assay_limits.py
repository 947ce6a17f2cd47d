"""The limits of detection and quantification, from the prediction band (DIN 32645), and ICH Q2's forms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.analysis.calibration import Calibration
from engine.analysis.roots import Function, crossing
from engine.arrays import Floats
from engine.results.fit import Fit

#: The two-sided band whose edges are one-sided 95% limits.
_ONE_SIDED = 0.90
#: At the limit of quantification, x is this many half-widths of its band.
_QUANTIFIED = 3
_ICH_DETECTED, _ICH_QUANTIFIED = 3.3, 10
#: The step of a central difference, as a share of x. It balances rounding against curvature.
_STEP = 1e-5
#: Slopes over ever shorter steps from zero have settled when they agree this well.
_SETTLED = 1e-4


@dataclass(frozen=True)
class Limits:
    """In the units of x. Each is None where the curve and its band never give one."""

    #: A result above this counts as detected: a blank exceeds it 5% of the time.
    critical: float | None
    #: A sample at this x is detected 95% of the time.
    lod: float | None
    loq: float | None
    lod_ich: float | None
    loq_ich: float | None


def limits(fit: Fit | Calibration) -> Limits | None:
    """None unless x is an amount, the curve is defined at zero, and the fit has a prediction band."""
    calibration = Calibration.of(fit)
    if limits not in calibration.remembered:
        calibration.remembered[limits] = _limits(calibration)
    found: Limits | None = calibration.remembered[limits]
    return found


def _limits(calibration: Calibration) -> Limits | None:
    (x, y), (lowest, highest) = calibration.grid, calibration.range
    if not (calibration.is_amount and lowest >= 0 and highest > 0 and 0 in x):
        return None
    if not calibration.fit.predicts_readings:
        return None
    zero, blank = np.zeros(1), y[x == 0]
    x = x[x >= 0]
    weights = _weights(calibration)

    def half_width(at: Floats, level: float) -> Floats:
        return calibration.half_width(at, weights(at), 1, level)

    def signal(at: Floats) -> Floats:
        change: Floats = calibration.curve(at) - blank
        return np.abs(change)

    def precision(at: Floats) -> Floats:
        """x times the slope, less three half-widths of the band."""
        rise = calibration.curve(at * (1 + _STEP)) - calibration.curve(at * (1 - _STEP))
        return np.abs(rise) / (2 * _STEP) - _QUANTIFIED * half_width(at, 0.95)

    threshold = half_width(zero, _ONE_SIDED)
    slope = _slope_at_zero(calibration)
    noise = float(calibration.fit.sigma_at(calibration.columns(zero), weights(zero))[0])
    return Limits(
        critical=_least(lambda at: signal(at) - threshold, x),
        lod=_least(lambda at: signal(at) - threshold - half_width(at, _ONE_SIDED), x),
        loq=_least(precision, x),
        lod_ich=_ICH_DETECTED * noise / slope if slope else None,
        loq_ich=_ICH_QUANTIFIED * noise / slope if slope else None,
    )


def _weights(calibration: Calibration) -> Callable[[Floats], Floats | None]:
    """The prior weight of a reading at x. Below the standards it stays that of the lowest.

    Carried on to zero, a rule such as 1/x² would give a blank no noise at all.
    """
    fit, standards = calibration.fit, calibration.standards
    if calibration.rule is not None:
        rule, lowest = calibration.rule, standards[standards > 0].min()
        return lambda x: rule(np.maximum(x, lowest))
    if (weighting := fit.weighting) is not None:

        def own(x: Floats) -> Floats:
            return weighting(calibration.columns(x), None)

        # The fit applies its own rule, so this is only the factor that holds that back.
        return lambda x: (own(np.maximum(x, calibration.range[0])) / own(x)).clip(None, 1)
    if fit.observations.prior is None:
        return lambda x: None
    levels, level = np.unique(standards, return_inverse=True)
    variances = np.bincount(level, 1 / fit.observations.prior) / np.bincount(level)
    return lambda x: fit.mean_weight / np.interp(x, levels, variances)


def _least(function: Function, grid: Floats) -> float | None:
    """The least x at which the function turns positive."""
    positive = function(grid) > 0
    first = int(positive.argmax())
    if first == 0:
        return None
    return float(crossing(function, grid[first - 1 : first], grid[first : first + 1])[0])


def _slope_at_zero(calibration: Calibration) -> float | None:
    """Its size; None where it is zero or unbounded, so that steps ten times shorter never agree."""
    steps = calibration.range[1] * 0.1 ** np.arange(14)
    y = calibration.curve(np.r_[0, steps])
    slopes = (y[1:] - y[0]) / steps
    agree = np.abs(np.diff(slopes)) < _SETTLED * np.abs(slopes[1:])
    settled = np.flatnonzero(agree[:-1] & agree[1:])
    if not len(settled):
        return None
    longer, shorter = slopes[settled[0] : settled[0] + 2]
    return abs(float(shorter + (shorter - longer) / 9))  # Richardson's extrapolation to a step of zero
