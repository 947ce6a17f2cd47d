"""Each row's leverage, its distance from the others, and whether it is an outlier."""

from statistics import NormalDist

import numpy as np

from engine.arrays import Bools, Floats
from engine.irls.problem import State
from engine.irls.scale import mad
from engine.solvers.squares import leverages, pseudo_inverse, weighted_gram


def parameters(state: State) -> float:
    """Effective degrees of freedom: the trace of the hat matrix of the terms in use, at these weights."""
    penalty = state.problem.penalty
    if penalty is None:
        return float(len(state.theta))
    used = (state.theta != 0) | (penalty.l1 == 0)
    if not penalty.l2.any():
        return float(np.count_nonzero(used))
    gram = weighted_gram(state.jacobian[:, used], state.weights)
    return float((pseudo_inverse(gram + np.diag(len(state.r) * penalty.l2[used])) * gram).sum())


def outlier_cut(n: int, k: float) -> float:
    """The multiple of σ that the largest of n normal residuals passes about once in a hundred samples."""
    z = NormalDist().inv_cdf(1 - 0.005 / n)
    return z * (1 + (z * z + 1) / (4 * max(n - k, 4)))


def noise_level(state: State) -> float:
    """σ of the rows that are not outliers: steadier in small samples than the MAD that it starts from."""
    n, k = len(state.r), min(parameters(state), len(state.r) - 1)
    size = np.abs(state.r)
    sigma = max(mad(size) * np.sqrt(n / (n - k)), state.rule.floor)
    cut = min(outlier_cut(n, k), 4.0)
    for _ in range(3):
        inside = size[size <= cut * sigma]
        if len(inside) <= k:
            break
        sigma = max(float(np.sqrt(inside @ inside / (len(inside) - k))), state.rule.floor)
    return float(sigma)


def outliers(state: State) -> Bools:
    """Rows further from the fit than noise explains. Being down-weighted is not enough."""
    if state.problem.loss.classifies:
        return np.zeros(len(state.r), dtype=bool)
    cut = outlier_cut(len(state.r), parameters(state)) * noise_level(state)
    return np.abs(state.r) > max(cut, 1000 * state.problem.rounding(state.theta))


def r_squared(state: State, rows: Bools) -> float | None:
    """The share of y's variation that the fit explains, among `rows`."""
    observations = state.problem.observations
    y, r = observations.y[rows], state.r[rows]
    prior = np.ones(len(y)) if observations.prior is None else observations.prior[rows]
    if not len(y):
        return None
    total = float(prior @ (y - (prior @ y / prior.sum() if state.problem.design.spec.intercept else 0)) ** 2)
    return 1 - float(r @ r) / total if total > 0 and np.ptp(y) > 0 else None


def leverage(state: State) -> Floats:
    """The diagonal of the least-squares hat matrix, with the prior weights and the terms in use."""
    problem, theta = state.tangent, state.theta
    A, penalty = problem.A, problem.penalty
    if problem.row_weights is not None:
        A = A * np.sqrt(problem.row_weights)[:, None]
    if penalty is None:
        return leverages(
            A, A.T @ A if problem.gram is None or problem.row_weights is not None else problem.gram
        )
    used = (theta != 0) | (penalty.l1 == 0)
    A = A[:, used]
    return leverages(A, A.T @ A + np.diag(len(A) * penalty.l2[used]))
