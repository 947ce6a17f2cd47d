"""Which axes of a plot or a figure are logarithmic until the user chooses."""

import numpy as np

from engine import Floats, Spec, thinned
from tuiapp.workspace.sample import Sample

#: Seven two-fold dilutions span a little more than this.
_WIDE = 60
#: Readings that span two decades leave the lowest standards in one corner of linear axes.
_DECADES = 100


def usual_log_axes(sample: Sample, spec: Spec) -> tuple[bool, bool]:
    """Log x where its logarithm is fitted, or where a curve's x is a series of dilutions.

    Both are logarithmic for a calibration run whose standards span decades of x and of y.
    """
    units = sample.dataset.x_units
    if units is None or sample.x is None or (units.column is not None and units.column.kind != "number"):
        return False, False
    if not units.is_plain:
        return units.is_log, False
    if _spans_decades(sample.x) and _spans_decades(sample.y) and _is_dilution_series(sample.x):
        dataset = sample.dataset
        if dataset.y_units.is_plain and (dataset.has_roles or dataset.qcs or dataset.unknowns):
            return True, True
    return not spec.linear and _is_dilution_series(sample.x), False


def _spans_decades(values: Floats) -> bool:
    return bool(len(values) and 0 < _DECADES * values.min() <= values.max())


def _is_dilution_series(x: Floats) -> bool:
    """None is negative, the positive ones span decades, and they are more evenly spaced as logarithms."""
    doses = np.unique(x[thinned(len(x), 1000)])
    if len(doses) < 3 or doses[0] < 0:
        return False
    doses = doses[doses > 0]
    low, middle, high = doses[0], np.median(doses), doses[-1]
    linear, logarithmic = (middle - low) / (high - low), np.log(middle / low) / np.log(high / low)
    return bool(high >= _WIDE * low and abs(logarithmic - 0.5) < abs(linear - 0.5))
