"""Seeded data for the benchmarks: correlated predictors with 10% outliers, and six variations."""

import numpy as np

from engine.arrays import Floats

KINDS = ("outliers", "heavy-tails", "leverage", "sorted", "badly-scaled", "column-major", "laplace")


def regression(n: int, p: int, kind: str, sparse: bool = False) -> tuple[Floats, Floats]:
    """With `sparse`, only a tenth of the predictors matter, and at most twenty."""
    rng = np.random.default_rng(n + p)
    X = _predictors(rng, n, p, kind)
    coef = rng.normal(size=p)
    if sparse:
        coef[min(20, max(2, p // 10)) :] = 0
    if kind == "laplace":
        y = 1 + X @ coef + rng.standard_t(3, n)
        y[: n // 20] += 20
        return X, y
    y = 1 + X @ coef + (rng.standard_t(2, n) if kind == "heavy-tails" else rng.normal(size=n))
    bad = rng.choice(n, n // 10, replace=False)
    if kind != "heavy-tails":
        y[bad] += rng.uniform(5, 15, len(bad))
    if kind == "leverage":
        X[bad, 0] += 10
    return _arranged(rng, X, y, kind)


def classification(n: int, p: int, kind: str) -> tuple[Floats, Floats]:
    """The outliers are labels drawn by a coin."""
    rng = np.random.default_rng(n + p)
    X = _predictors(rng, n, p, kind)
    noise = rng.standard_t(2, n) if kind == "heavy-tails" else rng.logistic(size=n)
    y = (0.3 + X @ rng.normal(size=p) + noise > 0) * 1.0
    bad = rng.choice(n, n // 10, replace=False)
    if kind != "heavy-tails":
        y[bad] = rng.integers(2, size=len(bad))
    if kind == "leverage":
        X[bad, 0] += 10
    return _arranged(rng, X, y, kind)


def _predictors(rng: np.random.Generator, n: int, p: int, kind: str) -> Floats:
    """Every pair has a correlation of one half, except that Laplace ones are independent."""
    if kind == "laplace":
        return rng.laplace(size=(n, p))
    X = rng.normal(size=(n, p))
    X += rng.normal(size=(n, 1))
    X *= 0.5**0.5
    return X


def _arranged(rng: np.random.Generator, X: Floats, y: Floats, kind: str) -> tuple[Floats, Floats]:
    if kind == "sorted":
        order = np.argsort(y, kind="stable")
        return X[order], y[order]
    if kind == "badly-scaled":
        return (X + 10 * rng.normal(size=X.shape[1])) * 10 ** rng.uniform(-3, 3, X.shape[1]), y
    return np.asfortranarray(X) if kind == "column-major" else X, y
