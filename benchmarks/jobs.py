"""The table of jobs, peers and targets."""

from functools import partial
from typing import Any

import numpy as np

import engine
from benchmarks import accuracy, peers, rlang
from benchmarks.accuracy import Answer
from benchmarks.contest import Job, entrant
from benchmarks.data import classification, regression
from benchmarks.timing import best
from engine.arrays import Floats

GROUP_ROWS = 20


def _fit(X: Floats, y: Floats, tuning: str | None = None, **options: Any) -> Answer:
    fit = engine.fit(X, y, **options)
    return Answer(fit.function.raw, getattr(fit, tuning) if tuning else np.nan)


def _path(X: Floats, y: Floats) -> Answer:
    path = engine.sweep(X, y, over="lam", loss="l2", penalty="lasso", cv=False)
    return Answer(np.array([t.fit.function.raw for t in path]).T, np.array([t.value for t in path]))


def _groups(X: Floats, y: Floats) -> Answer:
    fits = engine.fit_groups(X, y, np.arange(len(y)) // GROUP_ROWS)
    return Answer(np.array([fit.function.raw for fit in fits.values()]))


def _skglm(X: Floats, y: Floats) -> tuple[float, Answer]:
    solve = partial(peers.skglm_huber, delta=1.345, lam=0.02)
    solve(X[:1000], y[:1000])  # the first call compiles it
    return best(partial(solve, X, y))


def _split(X: Floats, y: Floats) -> list[tuple[Floats, Floats]]:
    return [(X[i : i + GROUP_ROWS], y[i : i + GROUP_ROWS]) for i in range(0, len(y), GROUP_ROWS)]


def _rlm_loop(X: Floats, y: Floats) -> Answer:
    return Answer(np.array([peers.statsmodels_rlm(*group).beta for group in _split(X, y)]))


def _worst_group(X: Floats, y: Floats, answer: Answer) -> float:
    pairs = zip(_split(X, y), answer.beta, strict=True)
    return max(accuracy.huber_step(*group, Answer(beta)) for group, beta in pairs)


def _plates(n: int, p: int, kind: str) -> tuple[Floats, Floats]:
    """Sorting is within each group: across them it would leave no group with a trend."""
    X, y = regression(n, p, "outliers" if kind == "sorted" else kind)
    order = np.lexsort((y, np.arange(n) // GROUP_ROWS)) if kind == "sorted" else slice(None)
    return X[order], y[order]


_sparse = partial(regression, sparse=True)
_RLM = {"MASS rlm": partial(rlang.timed, method="rlm")}
_PYTHON = {
    "HuberRegressor": entrant(peers.huber_regressor),
    "statsmodels RLM": entrant(peers.statsmodels_rlm),
}
_huber = partial(
    Job,
    "huber",
    ours=entrant(_fit),
    peers={**_PYTHON, **_RLM},
    measure=accuracy.huber_step,
)
_mm = partial(
    Job,
    "mm",
    ours=entrant(_fit, tuning="delta", loss="mm"),
    peers={"robustbase lmrob": partial(rlang.timed, method="lmrob")},
    measure=accuracy.tukey_step,
    minimises_scale=True,
)
_lasso_cv = partial(
    Job,
    "lasso-cv",
    ours=entrant(_fit, tuning="lam", loss="l2", penalty="lasso", lam="cv"),
    peers={"LassoCV": entrant(peers.lasso_cv)},
    measure=accuracy.lasso_violation,
    data=_sparse,
)


def _quantile(loss: str, tau: float, rows: int, columns: int, target: float = 2) -> Job:
    rivals = {f"quantreg {name}": partial(rlang.timed, method=name, tau=tau) for name in ("fn", "pfn")}
    ours, risk = entrant(_fit, loss=loss, tau=tau), partial(accuracy.quantile_risk, tau=tau)
    return Job(loss, rows, columns, target, ours, rivals, risk, objective=True)


JOBS = (
    _huber(100_000, 10, 20),
    _huber(1_000_000, 10, 30),
    _huber(100_000, 100, 15),
    _huber(40, 1, 2, peers=_PYTHON),
    _huber(1000, 5, 2, peers=_PYTHON),
    _huber(40, 1, None, peers=_RLM),
    _huber(1000, 5, None, peers=_RLM),
    _mm(100_000, 10, 20),
    _mm(1000, 5, 2),
    _quantile("l1", 0.5, 1_000_000, 10, 5),
    _quantile("l1", 0.5, 100_000, 100),
    _quantile("quantile", 0.25, 1_000_000, 10),
    _quantile("quantile", 0.25, 100_000, 100),
    Job(
        "huber-lasso",
        100_000,
        100,
        10,
        entrant(_fit, tuning="lam", delta=1.345, penalty="lasso", lam=0.02),
        {"skglm": _skglm},
        partial(accuracy.lasso_objective, delta=1.345),
        _sparse,
        objective=True,
    ),
    _lasso_cv(100_000, 100, 10),
    _lasso_cv(1000, 20, 2),
    Job(
        "lasso-path",
        200,
        2000,
        2,
        entrant(_path),
        {"lasso_path 1e-06": entrant(peers.lasso_path, tol=1e-6)},
        accuracy.lasso_objective,
        _sparse,
        objective=True,
        equal_accuracy=True,
    ),
    Job(
        "logistic",
        1_000_000,
        10,
        2,
        entrant(_fit, loss="logistic"),
        {
            f"{solver} {tol:.0e}": entrant(peers.logistic_regression, solver=solver, tol=tol)
            for solver, tol in (("lbfgs", 1e-6), ("newton-cholesky", 1e-4), ("newton-cholesky", 1e-6))
        },
        accuracy.logistic_risk,
        classification,
        objective=True,
        equal_accuracy=True,
    ),
    Job(
        "groups",
        1000 * GROUP_ROWS,
        1,
        20,
        entrant(_groups),
        {"RLM loop": entrant(_rlm_loop)},
        _worst_group,
        _plates,
    ),
)
