"""A fit's degrees of freedom and R², and each row's leverage."""

import numpy as np

from engine.arrays import Bools, Floats
from engine.irls.problem import State
from engine.losses import Loss
from engine.models.model import FittedFunction
from engine.solvers.products import weighted_gram
from engine.solvers.squares import leverages, pseudo_inverse

#: A curve is looked at in so many of the widest gaps between a predictor's values, at these shares of each.
_GAPS, _ACROSS = 20, np.linspace(0.05, 0.95, 10)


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


def central(loss: Loss) -> bool:
    """Whether the fit is a centre from which the noise can be measured."""
    return not loss.classifies and loss.tau == 0.5


def off_fit(state: State) -> Bools:
    """The rows whose residuals are more than rounding."""
    return np.abs(state.r) > 1000 * state.problem.rounding(state.theta)


def is_wild(function: FittedFunction, X: Floats, y: Floats) -> bool:
    """Whether, between the points, the function leaves y's range by more than that range."""
    low, high = y.min() - np.ptp(y), y.max() + np.ptp(y)
    for j, column in enumerate(X.T):
        order = np.argsort(column)
        gaps = np.diff(column[order])
        widest = np.argsort(-gaps)[:_GAPS]
        between = np.repeat(X[order[widest]], len(_ACROSS), axis=0)
        between[:, j] += np.outer(gaps[widest], _ACROSS).ravel()
        values = function.predict(between)
        if np.ptp(y) > 0 and ((values < low) | (values > high)).any():
            return True
    return False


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
