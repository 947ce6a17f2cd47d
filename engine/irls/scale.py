"""Estimates of the noise scale, and the rules that turn residuals into a scale and a δ."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, sqrt

import numpy as np

from engine.arrays import Floats, thinned
from engine.caching import lazy
from engine.losses import Tukey
from engine.progress import report_progress
from engine.solvers.distances import QUARTILE as QUARTILE

#: Tukey's δ over the scale in the S-estimate, which gives it a breakdown point of one half.
S_TUNING = 1.54764


def middle(values: Floats) -> float:
    """The median. Reorders `values`."""
    half = len(values) // 2
    if len(values) < 200:
        values.sort()
        return (float(values[half]) + float(values[~half])) / 2
    values.partition(half)
    return float(values[half] if len(values) % 2 else (values[half] + values[:half].max()) / 2)


def mad(r: Floats) -> float:
    """median|r| / 0.6745. The residuals are not centred."""
    return middle(abs(r)) / QUARTILE


def mads(r: Floats) -> Floats:
    """The `mad` of each row."""
    size, half = np.sort(abs(r), axis=1), r.shape[1] // 2
    return (size[:, half] + size[:, ~half]) / 2 / QUARTILE


def m_scale(r: Floats, total: float, rounding: float = 0.0) -> float:
    """The s with Σχ(r/s) = total, where χ is Tukey's ρ scaled to [0, 1]; Newton's method on log s.

    It is zero if no more than `total` residuals are larger than `rounding`.
    """
    if np.count_nonzero(np.abs(r) > rounding) <= total:
        return 0.0
    s = m_scale(r[thinned(len(r), 5000)], total * 5000 / len(r)) if len(r) > 20_000 else 0.0
    s = s or mad(r) or float(np.abs(r[r != 0]).min())
    low, high = 0.0, np.inf
    for _ in range(500):
        report_progress()
        v = Tukey.reach(r, S_TUNING * s)
        found, slope = Tukey.total_share(v)
        excess = found - total
        low, high = (s, high) if excess > 0 else (low, s)
        step = excess / max(slope, abs(excess) / 2, 1e-300)
        s *= exp(step)
        if abs(step) < 1e-7:
            break
        if not low < s < high:
            s = sqrt(low) * sqrt(high)
    return s


@dataclass(frozen=True)
class ScaleRule:
    """δ is `tuning` times the scale measured from each step's residuals, unless `delta` fixes it."""

    measure: Callable[[Floats], float] = mad
    tuning: float = 1.0
    delta: float | None = None
    #: The least scale, from the resolution of rounded readings.
    floor: float = 0.0
    #: How many times the S-estimate's scale a held scale is.
    raised: float = 1

    @lazy
    def moves(self) -> bool:
        return self.delta is None
