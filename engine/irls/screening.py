"""Many steps of a large Huber fit for the price of a few rows.

Huber's psi is r inside δ and ±δ outside. While a row keeps its side, its part of the gradient is linear in θ
and δ, and the Hessian accounts for it. So only the rows near δ, and those near the median that sets δ, need
following. The result is a proposal, which the loop checks on all the rows like any other step.
"""

import numpy as np

from engine.arrays import Floats, thinned
from engine.irls.problem import Problem, State
from engine.irls.scale import QUARTILE
from engine.solvers.products import moments
from engine.solvers.squares import Curvature, inverse, weighted_gram

#: No residual is expected to move by more than this many times the size of Newton's step.
_MARGIN = 8
_ROWS, _COLUMNS = 500_000, 16


def pays(problem: Problem) -> bool:
    """Screening costs a Hessian, which is dearer than the passes it saves if they are short or wide."""
    n, k = problem.A.shape
    return problem.loss.family == "huber" and n >= _ROWS and k <= _COLUMNS


def guessed_curvature(state: State) -> Curvature | None:
    """A Hessian for a first step, without a pass over the rows; None if too few are inside δ for that.

    Where residuals do not depend on x, it is the Gram matrix times the share of rows inside δ. A sample
    shows how they do depend on it, but too noisily to be of use for more steps than screening needs.
    """
    problem, n = state.problem, len(state.r)
    rows = thinned(n, 5000 if pays(problem) else 20_000)
    inside = problem.loss.psi_prime(state.r[rows], state.delta)
    if (share := float(inside.mean())) <= 0.2:
        return None
    if pays(problem) and problem.gram is not None:
        gram = problem.gram + weighted_gram(problem.take(rows).A, inside / share - 1) * (n / len(inside))
        if _is_positive(gram - problem.gram / 20):  # a rare row in the sample can overturn it
            return Curvature(problem.A, share, problem.summed_penalty, gram)
    return problem.curvature(share)


def _is_positive(gram: Floats) -> bool:
    try:
        np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        return False
    return True


def screened(state: State) -> Floats | None:
    """Where Newton's steps end if no far row changes side; None if the rows inside δ cannot hold the fit."""
    problem, rule, n = state.problem, state.rule, len(state.r)
    curvature = problem.curvature(state.psi_prime)
    if curvature.dense is None or inverse(curvature.dense) is None:
        return None
    theta = curvature.minimise(state.theta, state.psi, state.gradient)
    margin = _MARGIN * problem.size(theta - state.theta) + 100 * state.unit / n
    if margin > 0.2 * state.unit:
        return theta
    size = abs(state.r)
    near = (size > state.delta - margin) & (size < state.delta + margin)
    drift: Floats = np.zeros(len(theta))
    places = np.array([(n - 1) // 2, n // 2])
    if rule.moves:
        below = size < state.scale * QUARTILE - margin
        near |= ~below & (size < state.scale * QUARTILE + margin)
        places -= np.count_nonzero(below)
        drift = moments(problem.A, np.subtract(state.psi, state.r * state.psi_prime, out=size)) / state.delta
    rows = near.nonzero()[0]
    if rule.moves and not 0 <= places[0] <= places[1] < len(rows):
        return theta
    part, inside = problem.take(rows), state.psi_prime[rows]
    side = (state.psi[rows] - state.r[rows] * inside) / state.delta
    ridge = curvature.penalty.l2 if curvature.penalty else 0
    anderson, delta = problem.anderson(), state.delta
    for _ in range(20):
        r, moved = part.residuals(theta), theta - state.theta
        if rule.moves:
            delta = rule.tuning * max(np.partition(abs(r), places)[places].mean() / QUARTILE, rule.floor)
        gradient = state.gradient - (curvature.times(moved) - ridge * moved) + (delta - state.delta) * drift
        gradient += (problem.loss.psi(r, delta) - inside * r - side * delta).dot(part.A)
        target = curvature.minimise(theta, state.psi, gradient)
        if problem.size(target - theta) <= state.tolerance / 100:
            return target
        theta = anderson(theta, target)
    return theta
