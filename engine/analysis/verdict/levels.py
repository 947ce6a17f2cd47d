"""The verdict that the rows are several groups, told apart by a column that the fit does not use."""

from collections.abc import Callable, Iterable
from itertools import permutations

import numpy as np

from engine.analysis.verdict.record import Verdict
from engine.arrays import Floats, Ints, thinned
from engine.results.distributions import f_tail
from engine.results.fit import Fit
from engine.results.serial import lag_one

#: For some rows of a fit, each column's name and its level in each of them: a code from 0, or -1 for none.
Levels = Callable[[Ints], Iterable[tuple[str, Ints]]]

#: A difference worth grouping for is plain in this many rows, and more are not looked at.
_ROWS = 600
_MOST_LEVELS = 12
#: Grouping leaves out the rows that have no level, so they must be under this share.
_UNLABELLED = 0.1
#: How often chance may give such a difference, and the share of the squared residuals that it must explain.
_LEVEL, _WORTHWHILE = 1e-4, 0.3
#: Residuals are cut off at this many σ. They are not dropped, since one group can pass for outliers.
_CLIP = 3.0
#: The knots of the bend that all levels share, and of each level's own departure from it.
_SHARED_KNOTS, _OWN_KNOTS = 16, 4


def differing(fit: Fit, levels: Levels) -> Verdict | None:
    """For the column that explains the residuals best, if any does so far beyond chance."""
    if fit.exact and not fit.outliers.any():
        return None
    counted = np.flatnonzero(np.isfinite(fit.standardized))
    sampled = thinned(len(counted), _ROWS)
    rows, model = counted[sampled], fit.problem.model
    z = fit.standardized[rows].clip(-_CLIP, _CLIP)
    along = model.predictors()[sampled, 0] if len(fit.predictors) == 1 else fit.points().fitted[rows]
    found = []
    for name, codes in levels(rows):
        known = codes >= 0
        if known.mean() >= 1 - _UNLABELLED and _can_group(codes[known], along[known], model.size):
            chance, share = _difference(z[known], along[known], codes[known])
            if chance < _LEVEL and share > _WORTHWHILE:
                found.append((chance, -share, name))
    if not found:
        return None
    chance, _, name = min(found)
    text = f"The rows differ by {name}, so one fit does not suit them all."
    return Verdict("groups", text, remedy={"by": name}, data={"column": name, "p": chance})


def _can_group(codes: Ints, along: Floats, parameters: int) -> bool:
    """Whether the levels are few and overlap in x, and each could be fitted alone with rows to spare.

    Levels that only follow one another, such as low and high, cannot be told from a bend or a drift.
    """
    present, counts = np.unique(codes, return_counts=True)
    if not 1 < len(present) <= _MOST_LEVELS or counts.min() < parameters + 2:
        return False
    spans = [np.unique(along[codes == code]) for code in present]
    if min(map(len, spans)) < max(parameters, 2):
        return False
    return any(other[0] <= np.median(own) <= other[-1] for own, other in permutations(spans, 2))


def _difference(z: Floats, along: Floats, codes: Ints) -> tuple[float, float]:
    """The F test of a broken line for each level against one for all, and the share that it explains.

    The shared line takes up what the model misses, which a column that follows x would otherwise explain.
    """
    present, counts = np.unique(codes, return_counts=True)
    places = np.unique(along, return_inverse=True)[1]
    shared = _hats(places, min(_SHARED_KNOTS, len(z) // 3))
    own = _hats(places, min(_OWN_KNOTS, int(counts.min()) // 4))
    before, rank = _left(z, shared)
    after, full_rank = _left(z, np.hstack([shared, *(own * (codes == code)[:, None] for code in present)]))
    extra, dof, left = full_rank - rank, len(z) - full_rank, float(after @ after) + 1e-12
    gain = float(before @ before) - left
    if extra < 1 or dof < 1 or gain <= 0:
        return 1.0, 0.0
    # Noise that wanders sets one run of rows apart from the next.
    rho = min(max(lag_one(after), 0), 0.99)
    f = gain / extra / (left / dof) * (1 - rho) / (1 + rho)
    return f_tail(f, extra, dof), gain / (gain + left)


def _hats(places: Ints, most: int) -> Floats:
    """The columns of a broken line through evenly spaced knots, of which there are at least two."""
    count = max(min(most, int(places.max()) + 1), 2)
    hats: Floats = (1 - np.abs(places[:, None] * (count - 1) / places.max() - np.arange(count))).clip(0)
    return hats


def _left(z: Floats, columns: Floats) -> tuple[Floats, int]:
    """What least squares on the columns leaves, and their rank."""
    coefficients, _, rank, _ = np.linalg.lstsq(columns, z, rcond=1e-9)
    return z - columns @ coefficients, int(rank)
