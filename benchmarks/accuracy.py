"""How far an answer is from the optimum, worked out without the engine. Smaller is better."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class Answer:
    """The intercept, then the coefficients in the data's units; a path has one column for each λ."""

    beta: Floats
    #: The δ or λ that the solver settled on.
    tuning: float | Floats = np.nan


Measure = Callable[[Floats, Floats, Answer], float]


def residuals(X: Floats, y: Floats, answer: Answer) -> Floats:
    r: Floats = (y - (X @ answer.beta[1:] + answer.beta[0]).T).T
    return r


def _next_step(X: Floats, r: Floats, weights: Floats) -> float:
    """The root mean square change that one more step of IRLS makes to the fitted values."""
    A = np.column_stack([np.ones(len(X)), (X - X.mean(axis=0)) / X.std(axis=0)])
    step = np.linalg.solve((A.T * weights) @ A, (weights * r) @ A)
    return float(np.sqrt(np.mean((A @ step) ** 2)))


def huber_step(X: Floats, y: Floats, answer: Answer) -> float:
    """Solvers choose δ differently, so each is judged at its own. Without one, δ follows the MAD."""
    r = residuals(X, y, answer)
    delta = 1.345 * np.median(np.abs(r)) / 0.6744897501960817 if np.isnan(answer.tuning) else answer.tuning
    return _next_step(X, r, delta / np.maximum(np.abs(r), delta)) / float(delta)


def tukey_step(X: Floats, y: Floats, answer: Answer) -> float:
    r = residuals(X, y, answer)
    return _next_step(X, r, np.maximum(0, 1 - (r / answer.tuning) ** 2) ** 2) / float(answer.tuning)


def quantile_risk(X: Floats, y: Floats, answer: Answer, tau: float) -> float:
    r = residuals(X, y, answer)
    return float(np.mean(r * (tau - (r < 0))))


def logistic_risk(X: Floats, y: Floats, answer: Answer) -> float:
    return float(np.logaddexp(0, (1 - 2 * y) * (y - residuals(X, y, answer))).mean())


def lasso_objective(X: Floats, y: Floats, answer: Answer, delta: float = np.inf) -> float:
    """Huber's risk plus the penalty; for a path, its mean over λ."""
    size = np.abs(residuals(X, y, answer))
    inside = np.minimum(size, delta)
    risk = (inside * (2 * size - inside)).mean(axis=0)
    return float(np.mean(risk + answer.tuning * (X.std(axis=0) @ np.abs(answer.beta[1:]))))


def lasso_violation(X: Floats, y: Floats, answer: Answer) -> float:
    """The worst breach of the optimality conditions at the solver's own λ, as a share of λ."""
    r, signs = residuals(X, y, answer), np.sign(answer.beta[1:])
    slope = 2 * (r @ X - r.sum() * X.mean(axis=0)) / X.std(axis=0) / len(y) / answer.tuning
    return float(np.where(signs != 0, np.abs(slope - signs), np.abs(slope) - 1).max(initial=0))
