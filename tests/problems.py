"""Seeded regression problems of many kinds, and checks of an answer that use none of the engine's solvers."""

import numpy as np
from scipy.optimize import linprog

KINDS = ("normal", "outliers", "cauchy", "leverage", "rounded", "dummies", "scaled", "gross")


def problem(seed, n=None, p=None, kind=None):
    rng = np.random.default_rng(seed)
    p = p or int(rng.integers(1, 6))
    n = n or int(rng.integers(4 * p + 6, 120))
    kind = kind or KINDS[seed % len(KINDS)]
    X = rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1))
    if kind == "dummies":
        X[:, -1] = 0
        X[rng.choice(n, 3, replace=False), -1] = 1
    if kind == "rounded":
        X = np.round(2 * X)
    y = (
        1
        + X @ rng.normal(size=p)
        + 0.5 * (rng.standard_cauchy(n) if kind == "cauchy" else rng.normal(size=n))
    )
    bad = rng.choice(n, max(1, n // 8), replace=False)
    if kind not in ("normal", "cauchy"):
        y[bad] += 1e9 if kind == "gross" else rng.uniform(4, 15)
    if kind == "leverage":
        X[bad, 0] += 12
    if kind == "rounded":
        y = np.round(2 * y)
    if kind == "scaled":
        X = (X + rng.normal(size=p) * 100) * 10.0 ** rng.integers(-6, 7, p)
    return X, y


def labelled(seed, n=150, p=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, (X @ rng.normal(size=p) / np.sqrt(p) + rng.logistic(size=n) > 0.3) * 1.0


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def pull(loss, r, delta):
    """ψ/2, written from the manual's formulas."""
    a = np.abs(r)
    if loss == "l2":
        return r
    if loss == "huber":
        return np.clip(r, -delta, delta)
    if loss == "hampel":
        return np.sign(r) * np.select(
            [a <= delta, a <= 2 * delta, a <= 4 * delta], [a, delta, 2 * delta - a / 2]
        )
    return np.where(a <= delta, r * (1 - (r / delta) ** 2) ** 2, 0)


def violation(fit, X, y):
    """How far a smooth fit is from its optimality conditions, relative to a typical pull."""
    psi = 2 * pull(fit.spec.loss, y - fit.predict(X), fit.delta)
    b, alpha = fit.coef * X.std(axis=0), fit.spec.alpha
    slope = psi @ standardised(X) / len(y) - 2 * fit.lam * (1 - alpha) * b
    left = np.where(b != 0, slope - fit.lam * alpha * np.sign(b), (np.abs(slope) - fit.lam * alpha).clip(0))
    return max(np.abs(left).max(), abs(psi.mean())) / np.sqrt(np.mean(psi**2))


def quantile_by_simplex(X, y, tau, lam=0.0):
    """The fitted values and standardised coefficients at the optimum of the linear programme."""
    from scipy.sparse import eye, hstack

    Z, (n, p) = standardised(X), X.shape
    cost = np.r_[0, np.full(2 * p, n * lam), np.full(n, 2 * tau), np.full(n, 2 - 2 * tau)]
    rows = hstack([np.column_stack([np.ones(n), Z, -Z]), eye(n), -eye(n)])
    bounds = [(None, None)] + [(0, None)] * (2 * p + 2 * n)
    found = linprog(cost, A_eq=rows, b_eq=y, bounds=bounds, method="highs-ds").x
    b = found[1 : p + 1] - found[p + 1 : 2 * p + 1]
    return found[0] + Z @ b, b


def excess_over_simplex(fit, X, y):
    """The fit's objective less the linear programme's, summed so that gross outliers cancel exactly."""
    tau = fit.spec.tau
    theirs, b = quantile_by_simplex(X, y, tau, fit.lam)
    ours = fit.predict(X)
    near = np.clip(y, min(ours.min(), theirs.min()) - 1, max(ours.max(), theirs.max()) + 1)

    def risk(fitted):
        return np.mean(2 * (near - fitted) * (tau - (near < fitted)))

    return risk(ours) - risk(theirs) + fit.lam * (np.abs(fit.coef * X.std(axis=0)).sum() - np.abs(b).sum())
