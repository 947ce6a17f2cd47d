"""One step for a curve: the best change of θ for its tangent, damped if asked, and within the bounds."""

from dataclasses import replace

import numpy as np

from engine.arrays import Bools, Floats
from engine.irls.polish import box_optimum
from engine.irls.problem import Problem, State
from engine.models.curve import CurveModel
from engine.models.model import Linearised
from engine.penalties import Penalty


def curve_of(problem: Problem) -> CurveModel:
    assert isinstance(problem.model, CurveModel)
    return problem.model


def tangent_step(
    state: State, weights: Floats | None, ridge: Floats | None = None, free: Bools | None = None
) -> Floats:
    """The d that minimises the tangent's mean weighted square plus Σ ridge·d², with θ + d within the bounds.

    With no `weights`, a kinked loss itself takes the place of the squares. Only the `free` parameters move.
    """
    formula = curve_of(state.problem).formula
    low, high = formula.low - state.theta, formula.high - state.theta
    held = np.zeros(len(low), dtype=bool) if free is None else ~free
    pinned = np.zeros_like(held)
    step: Floats = np.zeros(len(low))

    def solved(pinned: Bools) -> Floats:
        return _unbounded(state, weights, ridge, ~(held | pinned), step)

    # An active-set method: go as far as the first bound, pin that parameter, and free any that would return.
    for _ in range(4 * len(low)):
        target = solved(pinned)
        if (outside := (target < low) | (target > high)).any():
            ends = np.where(target < low, low, high)
            shares = np.where(outside, (ends - step) / (target - step), np.inf)
            first = int(shares.argmin())
            step = step + shares[first] * (target - step)
            step[first], pinned[first] = ends[first], True
            continue
        step = target
        places = np.arange(len(low))
        returning = (j for j in places[pinned] if low[j] < solved(pinned & (places != j))[j] < high[j])
        if (released := next(returning, None)) is None:
            break
        pinned[released] = False
    return step


def _unbounded(
    state: State, weights: Floats | None, ridge: Floats | None, free: Bools, step: Floats
) -> Floats:
    """`step`, with the best values for its `free` parameters."""
    tangent, result = state.tangent, np.where(free, 0.0, step)
    sizes = np.sqrt(tangent.matrix_model.column_squares / len(state.r))
    free = free & (sizes > 0)
    if not free.any():
        return result
    penalty = None if ridge is None else Penalty(np.zeros(free.sum()), ridge[free] / sizes[free] ** 2, False)
    model = Linearised(tangent.model, tangent.A[:, free] / sizes[free])
    problem = replace(tangent, model=model, y=state.r - tangent.A @ result, penalty=penalty)
    if penalty is not None and not np.isfinite(penalty.l2).all():
        return _unbounded(state, weights, ridge, free & np.isfinite(ridge / sizes**2), result)
    if weights is None:
        box = problem.loss.box(state.delta)
        assert box is not None
        result[free] = box_optimum(problem, box, screen=True)[0] / sizes[free]
    else:
        result[free] = problem.least_squares(weights) / sizes[free]
    return result
