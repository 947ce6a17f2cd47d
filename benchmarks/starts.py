"""How often the S-search succeeds with 30% of the rows in one cluster: `python -m benchmarks.starts`.

It succeeds if the MM fit is that of the good rows, or if its scale is below theirs, in which case the
S-estimate itself prefers the cluster and no search could do better.
"""

from itertools import product
from unittest.mock import patch

import numpy as np

import engine
from engine.irls import fast_s
from engine.irls.scale import m_scale

SIZES = ((60, 10), (100, 20), (300, 20), (2000, 20), (400, 40))
#: The cluster's distance in x and in y, its spread, and the size of a factor common to all predictors.
CLUSTERS = ((0, 12, 1, 0), (4, -25, 1, 0), (8, -40, 0.2, 0), (6, 25, 0.5, 1), (2, 15, 0.3, 0), (3, 50, 1, 2))
SAMPLES = 10


def _trial(seed: int, size: tuple[int, int], cluster: tuple[float, ...]) -> tuple[bool, bool]:
    """Whether the fit is that of the good rows, and whether the search succeeded."""
    (n, p), (away, lift, spread, common) = size, cluster
    rng = np.random.default_rng([seed, n, p])
    X = rng.normal(size=(n, p)) + common * rng.normal(size=(n, 1))
    direction, bad = rng.normal(size=p), rng.permutation(n) < 0.3 * n
    X[bad] = spread * X[bad] + away * direction / np.linalg.norm(direction)
    y = X @ rng.normal(size=p) + rng.normal(size=n) * np.where(bad, spread, 1) + lift * bad
    fit, clean = engine.fit(X, y, loss="mm"), engine.fit(X[~bad], y[~bad], loss="l2").predict(X)
    right = bool(np.sqrt(np.mean((fit.fitted - clean)[~bad] ** 2)) < 0.7)
    return right, right or fit.scale <= m_scale(y - clean, (n - p - 1) / 2)


def _shares() -> str:
    right, found = np.mean([_trial(*case) for case in product(range(SAMPLES), SIZES, CLUSTERS)], axis=0)
    return f"the search succeeds in {found:.0%}, and the fit is the good rows' in {right:.0%}"


if __name__ == "__main__":
    print(f"{SAMPLES * len(SIZES) * len(CLUSTERS)} samples: {_shares()}")
    with patch.object(fast_s, "_deterministic", lambda problem: np.zeros((0, problem.model.size))):
        print(f"without the deterministic starts: {_shares()}")
