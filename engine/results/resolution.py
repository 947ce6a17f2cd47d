"""The resolution of readings that an instrument or a file has rounded."""

import numpy as np

from engine.arrays import Floats, thinned

_ROWS = 2000
#: With fewer rows than this, round numbers are as likely to be an example, unless some of them tie.
_ENOUGH_ROWS = 10
#: A step below this share of the small residuals changes nothing.
_FINE = 0.2
#: How far from a whole number of steps a reading may lie, since steps such as 1/3 are printed rounded.
_SLACK = 0.02


def resolution(y: Floats, r: Floats, rounding: float) -> float:
    """The greatest step that all readings are whole multiples of apart, or zero if it is too fine to matter.

    `r` is their residuals, and `rounding` the difference that floats explain.
    """
    rows = thinned(len(y), _ROWS)
    gaps, sizes = np.diff(np.sort(y[rows])), np.sort(np.abs(r[rows]))
    apart = gaps[gaps > 8 * rounding]
    if len(apart) == 0 or len(apart) == len(gaps) < _ENOUGH_ROWS - 1:
        return 0.0
    # Two values say nothing of a step, unless both recur.
    if len(apart) == 1 and not 0 < int(gaps.argmax()) < len(gaps) - 1:
        return 0.0
    step, finest = float(apart.min()), max(_FINE * float(sizes[len(sizes) // 10]), 1000 * rounding)
    for _ in range(4):  # Euclid's algorithm, on all the gaps at once
        if step < finest:
            break
        left = np.abs(apart - step * np.round(apart / step))
        if left.max() <= _SLACK * step:
            return step
        step = float(left[left > _SLACK * step].min())
    return 0.0
