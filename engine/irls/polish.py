"""Exact finishes: one step from near the answer to the answer itself."""

import numpy as np

from engine.arrays import Bools, Floats, thinned
from engine.irls.problem import Problem, State
from engine.irls.scale import mad
from engine.penalties import Penalty
from engine.progress import report_progress
from engine.solvers.interior import Rows, optimum
from engine.solvers.products import gram_of, moments, taken
from engine.solvers.squares import inverse, leverages, weighted_gram

#: A finish gets this many of Newton's steps, and may go this share of a typical residual: any further, and
#: it could be at a fixed point that textbook steps would not reach.
NEWTON_STEPS, REACH = 6, 0.05
#: Rows for each column: the fewest at which smoothed steps pay, those that give their Hessian, and the
#: fewest that are then solved on.
_SMOOTHED_ROWS, _NEAR_ROWS, _FEWEST_IN_DOUBT = 500, 1000, 40
_SMOOTHED_STEPS = 3

Box = tuple[float, float, float]


def with_moving_delta(
    step: Floats, H_inverse: Floats, A: Floats, r: Floats, psi: Floats, psi_prime: Floats
) -> Floats:
    """Newton's step where δ follows the middle residuals, which adds a term of rank one to the Jacobian.

    It is NaN at a fixed point that textbook steps move away from. The arrays may be stacks.
    """
    size, half = abs(r), r.shape[-1] // 2
    ordered = np.sort(size)
    low, high = ordered[..., ~half, None], ordered[..., half, None]
    middle = (size == low) | (size == high)
    tilt = np.vecmat(np.sign(r) * middle, A) / (size * middle).sum(axis=-1, keepdims=True)
    drift = np.matvec(H_inverse, np.vecmat(psi - r * psi_prime, A))
    margin = 1 + np.vecdot(tilt, drift)
    corrected: Floats = (
        step - drift * (np.vecdot(tilt, step) / np.where(margin > 0, margin, np.nan))[..., None]
    )
    return corrected


def newton_finish(state: State, bend: Floats | float = 0.0) -> State | None:
    """The fixed point that textbook steps are closing in on, by Newton's method; None if none is near.

    `bend` is Σψ·∇²f, the part of the Hessian that comes from a curve's own curvature.
    """
    problem, penalty, here = state.problem, state.problem.penalty, state
    free = np.flatnonzero(state.theta != 0) if penalty and penalty.sparse else slice(None)
    A, n = state.jacobian[:, free], len(state.r)
    for _ in range(NEWTON_STEPS):
        report_progress()
        H, gradient = weighted_gram(A, here.psi_prime) - bend, here.gradient[free]
        if penalty:
            H += np.diag(n * penalty.l2[free])
            gradient = gradient - n * (penalty.l2 * here.theta + penalty.l1 / 2 * np.sign(state.theta))[free]
        if (H_inverse := inverse(H)) is None:
            return None
        step: Floats = H_inverse @ gradient
        if here.rule.moves and here.rule.measure is mad and here.scale > here.rule.floor:
            step = with_moving_delta(step, H_inverse, A, here.r, here.psi, here.psi_prime)
        theta = here.theta.copy()
        theta[free] += step
        if not state.tangent.size(theta - state.theta) <= REACH * state.unit:
            return None
        here = state.moved(theta, "exact finish")
        if not np.isfinite(here.gradient).all():
            return None
        if here.stride <= here.tolerance:
            stable = (problem.loss.convex and problem.model.linear) or np.linalg.eigvalsh(H)[0] > 0
            if not stable or not (state.rule.moves or here.improves_on(state)):
                return None
            here.status = "converged"
            return here
    return None


def box_finish(state: State) -> State:
    """The optimum of a loss that has a `box`, from any start."""
    problem = state.problem
    box = problem.loss.box(state.delta)
    assert box is not None
    theta, closed = box_optimum(problem, box, problem.loss.kinked)
    finished = state.moved(theta, "exact finish")
    finished.status = "converged" if closed else "not_converged"
    return finished


def box_optimum(problem: Problem, box: Box, screen: bool) -> tuple[Floats, bool]:
    """Solve on the rows whose sign is in doubt, and widen that set until no other row objects.

    The rows set aside are summed into one above the fit and one below it (Portnoy and Koenker, 1997).
    Gross residuals are clipped: only their sign counts, and their size would drown the duality gap.
    """
    n, k = problem.A.shape
    theta: Floats = np.zeros(k)
    doubtful = None
    sample = int((n * np.sqrt(k)) ** (2 / 3))
    if screen and n > 3000 and 3 * sample < n and problem.gram is not None:
        theta = box_optimum(problem.take(thinned(n, sample)), box, screen)[0]
        theta, count = _smoothed(problem, theta, box, 2 * sample)
        doubtful = _doubtful(problem, theta, count)
    r, reach = problem.residuals(theta), 1e3
    for _ in range(60):
        unit = mad(r[thinned(n, 2000)]) or problem.observations.y_step or 1.0
        limit = reach * unit + box[2] * box[1]
        better, closed = _solve(problem, _rows(problem, r.clip(-limit, limit), box, doubtful), theta)
        after = problem.residuals(better)
        report_progress()
        clipped = np.abs(r) > limit
        if (np.sign(r[clipped]) * (r[clipped] - after[clipped]) > reach * unit / 2).any():
            reach *= 100
        elif doubtful is not None and (crossed := (r * after < 0) & ~doubtful).any():
            if np.count_nonzero(crossed) > np.count_nonzero(doubtful):
                doubtful = _doubtful(problem, theta, 2 * int(doubtful.sum()))
            else:
                doubtful |= crossed
        elif problem.rounding(better) < mad(after[thinned(n, 2000)]) < 1e-3 * unit:
            theta, r = better, after  # the residuals are far smaller than supposed: solve again at their size
        else:
            return better, closed
    return better, False


def _smoothed(problem: Problem, theta: Floats, box: Box, count: int) -> tuple[Floats, int]:
    """Newton's steps with the density of the rows near the fit as the Hessian. Each costs one pass.

    `count` rows were in doubt at θ. The steps leave fewer, in proportion to how much they shrink.
    """
    (n, k), (low, high, _) = problem.A.shape, box
    if problem.penalty is not None or problem.row_weights is not None or n < _SMOOTHED_ROWS * k:
        return theta, count
    r = problem.residuals(theta)
    reach = float(np.quantile(abs(r[thinned(n, 20_000)]), min(0.25, _NEAR_ROWS * k / n)))
    H_inverse = inverse(gram_of(taken(problem.A, np.flatnonzero(abs(r) < reach))))
    if H_inverse is None:
        return theta, count
    first = before = np.inf
    for _ in range(_SMOOTHED_STEPS):
        step = H_inverse @ moments(problem.A, (r > 0) + low / (high - low)) * (2 * reach)
        size = problem.size(step)
        if not 0 < size < before:
            break
        theta, before, first = theta + step, size, size if first == np.inf else first
        r = problem.residuals(theta)
    return theta, count if first == np.inf else min(count, int(count * before / first) + _FEWEST_IN_DOUBT * k)


def _doubtful(problem: Problem, theta: Floats, count: int) -> Bools:
    """About `count` rows whose residuals are small for their leverage."""
    assert problem.gram is not None
    closeness = np.abs(problem.residuals(theta)) / np.sqrt(leverages(problem.A, problem.gram) + 1e-300)
    count = min(count, len(closeness) - 1)
    near: Bools = closeness <= np.partition(closeness, count)[count]
    return near


def _rows(problem: Problem, r: Floats, box: Box, doubtful: Bools | None) -> Rows:
    report_progress()
    A, row_weights = problem.A, problem.weighed(np.ones(len(r)))
    if doubtful is not None:
        rows, above = np.flatnonzero(doubtful), r >= 0
        sides = [row_weights * side for side in (above & ~doubtful, ~(above | doubtful)) if side.any()]
        totals = np.array([side.sum() for side in sides])
        means = np.array([moments(A, side) for side in sides]).reshape(-1, A.shape[1]) / totals[:, None]
        A = np.hstack([taken(A, rows).T, means.T]).T
        r = np.r_[r[rows], np.array([side @ r for side in sides]) / totals]
        row_weights = np.r_[row_weights[rows], totals]
    return Rows(A, r, box[0] * row_weights, box[1] * row_weights, box[2] / row_weights)


def _solve(problem: Problem, rows: Rows, theta: Floats) -> tuple[Floats, bool]:
    """With a lasso on more columns than rows, admit columns as the optimality conditions call for them."""
    penalty = problem.summed_penalty
    if penalty is None or not penalty.sparse or problem.gram is not None:
        theta, _, closed = optimum(rows, theta, penalty)
        return theta, closed
    chosen = (theta != 0) | (penalty.l1 == 0)
    dual = np.where(rows.r > 0, rows.high, rows.low)
    result, closed, solved = theta.copy(), True, False
    while True:
        urge = np.where(chosen, 0, np.abs(dual @ rows.A) / np.where(chosen, 1, penalty.l1))
        if solved and urge.max() <= 1 + 1e-9:
            return result, closed
        chosen[np.argsort(-urge)[: max(1, min(len(dual) // 2, np.count_nonzero(urge > 1)))]] = True
        part = Rows(rows.A[:, chosen], rows.r, rows.low, rows.high, rows.kappa)
        within = Penalty(penalty.l1[chosen], penalty.l2[chosen], True)
        result[chosen], dual, closed = optimum(part, theta[chosen], within)
        solved = True
