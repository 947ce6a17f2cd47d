"""Which rows each fold of cross-validation holds out."""

import numpy as np

from engine.arrays import Data, Floats, Ints
from engine.results.serial import lag_one, marked

SEED = 0
_FOLDS = 10
#: Replicates are kept together only with this many distinct rows, and two more than the fit has parameters.
#: With fewer, the other rows could not fit the model.
_LEAST_LEVELS = 5
#: Correlation is looked for in a stretch of at most this many rows, about a trend of at most this degree.
_STRETCH, _TREND = 1000, 10


def folds(n: int) -> list[Ints]:
    """The held-out rows of each of min(10, n) seeded, shuffled folds."""
    order = np.random.default_rng(SEED).permutation(n)
    return [np.sort(part) for part in np.array_split(order, min(_FOLDS, n))]


def folds_of(data: Data, parameters: int = 0) -> list[Ints]:
    """Those folds, but with replicates together, and in blocks where neighbouring rows share their noise.

    A row's twin or neighbour among the training rows would let a curve that fits the noise predict it.
    """
    n = len(data.y)
    levels = _levels(data.X)
    count = int(levels.max()) + 1
    if count < max(_LEAST_LEVELS, parameters + 2, 2 * data.X.shape[1] + 2):
        levels, count = np.arange(n), n
    parts = np.array_split(np.arange(count), min(_FOLDS, count)) if _correlated(data) else folds(count)
    if count == n:
        return parts
    return [np.flatnonzero(np.isin(levels, part)) for part in parts]


def _levels(X: Floats) -> Ints:
    """For each row, the number of its predictors' combination of values, in order of first appearance."""
    n, key = len(X), np.zeros(len(X), dtype=np.intp)
    if np.diff(np.sort(X[:, 0])).all():  # the usual case in a large file, and far quicker to see
        return np.arange(n)
    for column in X.T:
        values, places = np.unique(column, return_inverse=True)
        _, first, key = np.unique(key * len(values) + places, return_index=True, return_inverse=True)
        if len(first) == n:
            return np.arange(n)
    levels: Ints = first.argsort().argsort()[key]
    return levels


def _correlated(data: Data) -> bool:
    """Whether the residuals of a flexible least-squares fit are plainly correlated. Ranks bound outliers."""
    start = max(0, (len(data.y) - _STRETCH) // 2)
    X, y = data.X[start : start + _STRETCH], data.y[start : start + _STRETCH]
    n, p = X.shape
    if n < 4 * (p + 1) or not np.isfinite(X.sum() + y.sum()) or not marked(lag_one(_ranks(y)), n):
        return False
    if p == 1:
        places = np.unique(X[:, 0], return_inverse=True)[1]
        J = np.polynomial.chebyshev.chebvander(2 * places / max(places.max(), 1) - 1, min(_TREND, n // 4))
    else:
        J = np.column_stack([np.ones(n), (X - X.mean(axis=0)) / (np.ptp(X, axis=0) + 1e-300)])
    weights = np.ones(n)
    for _ in range(4):  # toward the median fit, since an outlier drags its neighbours' residuals along
        r = y - J @ np.linalg.lstsq(J * weights[:, None], y * weights)[0]
        weights = (np.abs(r) + np.median(np.abs(r)) + 1e-150) ** -0.5
    return marked(lag_one(_ranks(r)), n)


def _ranks(values: Floats) -> Floats:
    places = np.unique(values, return_inverse=True)[1]
    centred: Floats = places - places.mean()
    return centred
