"""Many steps of a large Huber fit for the price of a few rows.

Huber's pull is r inside δ and ±δ outside. While a row keeps its side, its part of the force is linear in θ
and δ, and the Hessian accounts for it. So only the rows near δ, and those near the median that sets δ, need
following. The result is a proposal, which the loop checks on all the rows like any other step.
"""

import numpy as np

from engine.arrays import Floats
from engine.problem import State
from engine.scale import QUARTILE
from engine.solvers.squares import inverse

#: No residual is expected to move by more than this many times the size of Newton's step.
_MARGIN = 8


def narrowed(state: State) -> Floats | None:
    """Where Newton's steps end if no far row changes side; None if the rows inside δ cannot hold the fit."""
    problem, rule, n = state.problem, state.rule, len(state.r)
    curvature = problem.curvature(state.stiffness)
    if curvature.dense is None or inverse(curvature.dense) is None:
        return None
    theta = curvature.minimise(state.theta, state.pull, state.force)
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
        drift = np.subtract(state.pull, state.r * state.stiffness, out=size).dot(problem.A) / state.delta
    rows = near.nonzero()[0]
    if rule.moves and not 0 <= places[0] <= places[1] < len(rows):
        return theta
    part, inside = problem.take(rows), state.stiffness[rows]
    side = (state.pull[rows] - state.r[rows] * inside) / state.delta
    ridge = curvature.penalty.l2 if curvature.penalty else 0
    mixer, delta = problem.mixer(), state.delta
    for _ in range(20):
        r, moved = part.residuals(theta), theta - state.theta
        if rule.moves:
            delta = rule.tuning * max(np.partition(abs(r), places)[places].mean() / QUARTILE, rule.floor)
        force = state.force - (curvature.times(moved) - ridge * moved) + (delta - state.delta) * drift
        force += (problem.loss.pull(r, delta) - inside * r - side * delta).dot(part.A)
        target = curvature.minimise(theta, state.pull, force)
        if problem.size(target - theta) <= state.tolerance / 100:
            return target
        theta = mixer(theta, target)
    return theta
