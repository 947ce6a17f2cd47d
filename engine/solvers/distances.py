"""How far each row of a matrix lies from the others."""

import numpy as np

from engine.arrays import Bools, Floats, Ints, thinned
from engine.solvers.squares import inverse, leverages

#: The median of |N(0, 1)|.
QUARTILE = 0.6744897501960817
_TYPICAL_ROWS, _SCATTER_ROWS = 255, 5000
#: Values are held within this many MADs, so that one wild row cannot set every direction.
_FAR = 30
#: Directions start from this many rows and take this many steps, and the best few are kept.
_SEEDS, _SPLIT_STEPS, _DIRECTIONS = 40, 6, 4


def medians(A: Floats) -> Floats:
    """Each column's median. numpy's own loads `numpy.ma`, which takes longer than a small fit."""
    ordered, half = np.sort(A, axis=0), len(A) // 2
    found: Floats = (ordered[half] + ordered[~half]) / 2
    return found


def remoteness(A: Floats, centre: Floats | float = 0.0) -> Floats:
    """Each row's mean distance from the centre, in typical distances of its columns. It is never zero."""
    gaps = np.abs(A - centre)
    sample = np.sort(gaps[thinned(len(A), _TYPICAL_ROWS)], axis=0)
    zeros = np.count_nonzero(sample == 0, axis=0)
    typical = sample[np.minimum((zeros + len(sample)) // 2, len(sample) - 1), np.arange(A.shape[1])]
    lengths: Floats = gaps @ (1 / np.where(typical > 0, typical, 1)) / A.shape[1] + 1e-300
    return lengths


def _squared(rows: Floats, core: Floats) -> Floats | None:
    """Squared Mahalanobis distances by the mean and covariance of `core`, if that is regular."""
    mean = core.mean(axis=0)
    scatter = (core - mean).T @ (core - mean) / (len(core) - 1)
    return None if inverse(scatter) is None else leverages(rows - mean, scatter)


def tightest_half(distances: Floats, columns: int) -> Ints:
    return np.argsort(distances)[: (len(distances) + columns + 1) // 2]


def concentrated(Z: Floats, distances: Floats, steps: int = 20) -> Floats:
    """Squared distances after the C-steps of the MCD (Rousseeuw and Van Driessen, 1999) from these."""
    for _ in range(steps):
        tighter = _squared(Z, Z[np.sort(tightest_half(distances, Z.shape[1]))])
        if tighter is None or np.array_equal(tighter, distances):
            break
        distances = tighter
    return distances


def standardised(X: Floats) -> Floats:
    """About the median, in MADs. A column with one value in most rows has no tight half, and is left out."""
    sample = X[thinned(len(X), _SCATTER_ROWS)]
    centre = medians(sample)
    width = medians(np.abs(sample - centre)) / QUARTILE
    varied = (width > 0) & (np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0), axis=0) > 1)
    Z: Floats = (X[:, varied] - centre[varied]) / width[varied]
    return Z


def robust_distance(X: Floats) -> Floats:
    """Mahalanobis distance from the tightest half of the rows: a deterministic, reweighted MCD."""
    from scipy.special import chdtr, chdtri

    Z = standardised(X)
    sample = Z[thinned(len(X), _SCATTER_ROWS)]
    n, p = sample.shape
    plain: Floats = np.linalg.norm(Z, axis=1)
    if p == 0 or n < 3 * p:
        return plain
    distances = concentrated(sample, (sample * sample).sum(axis=1))
    cut = float(chdtri(p, 0.025))
    final = _squared(Z, sample[distances <= cut * np.median(distances) / chdtri(p, 0.5)])
    return plain if final is None else np.sqrt(final.clip(0, None) * chdtr(p + 2, cut) / 0.975)


def clean_halves(X: Floats) -> Bools:
    """Masks of about half the rows each, some of which are likely to leave out any one cluster of outliers.

    The first is the tightest half by robust distance. A tight cluster draws that one in, but it also splits
    the rows in two along its own direction, so the others are cut along the directions that split them best,
    and along the widest axis.
    """
    Z = standardised(X)
    n, p = Z.shape
    if p == 0:
        return np.zeros((0, n), dtype=bool)
    Z = Z.clip(-_FAR, _FAR)
    centred = Z - Z.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / n)
    white = centred @ (axes / np.sqrt(variances.clip(1e-12 * variances[-1], None)))
    along = white[thinned(n, _SEEDS)] @ white.T
    for _ in range(_SPLIT_STEPS):  # two-means, with the smaller part's mean as the direction
        part = along > np.maximum(along.std(axis=1, keepdims=True) / 2, 1e-300)
        directions = part @ white
        along = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300) @ white.T
    share = part.mean(axis=1)
    explained = (directions**2).sum(axis=1) / (share * (1 - share) + 1e-300)
    best = np.unique(-explained.round(6), return_index=True)[1][:_DIRECTIONS]
    table = np.vstack(
        [concentrated(Z, (Z * Z).sum(axis=1), steps=3), along[best], white[:, -1], -white[:, -1]]
    )
    halves: Bools = table <= np.partition(table, (n + p) // 2, axis=1)[:, (n + p) // 2, None]
    return halves
