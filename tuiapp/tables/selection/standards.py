"""Whether two columns are plainly a calibration's amounts and readings."""

import math

import numpy as np

from engine import Floats
from tuiapp.tables.sampling import spread_rows
from tuiapp.tables.table import Column

# Rank correlations. Replicates at only three levels reach 0.94, and two channels of a log seldom do.
_PLAIN, _LOOSE = 0.9, 0.5
# A calibration may have this share of bad points.
_BAD_SHARE = 0.1
# In more rows than this, a blank x can be a logger's dropout, so the columns must follow loosely too.
_FEW_STANDARDS = 30


def are_standards(x: Column, y: Column) -> bool:
    """Whether y rises or falls with x, or some readings have no x and are to be read back."""
    has_y = ~np.isnan(y.values)
    rows = np.flatnonzero(has_y & ~np.isnan(x.values))
    has_unknowns = bool((x.blank & has_y).any())
    if has_unknowns and len(rows) <= _FEW_STANDARDS:
        return True
    rows = rows[spread_rows(len(rows))]
    return len(rows) > 2 and _agreement(x.values[rows], y.values[rows]) >= (
        _LOOSE if has_unknowns else _PLAIN
    )


def _agreement(x: Floats, y: Floats) -> float:
    """The size of Spearman's correlation, without the few points that are furthest out of order."""
    count = max(len(x) - math.ceil(_BAD_SHARE * len(x)), 3)
    found = []
    for signed in (y, -y):
        kept = np.argsort(np.abs(_ranks(x) - _ranks(signed)), kind="stable")[:count]
        across, up = _ranks(x[kept]), _ranks(signed[kept])
        found.append(float(across @ up) / (math.sqrt((across @ across) * (up @ up)) or 1))
    return max(found)


def _ranks(values: Floats) -> Floats:
    """Centred on zero. Equal values share their mean rank."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right") - len(values)) / 2
