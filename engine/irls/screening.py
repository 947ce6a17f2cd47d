"""Many steps of a large Huber fit for the price of a few rows.

Huber's psi is r inside δ and ±δ outside. While a row keeps its side, its part of the gradient is linear in θ
and δ, and the Hessian accounts for it. So only the rows near δ, and those near the median that sets δ, need
following. The result is a proposal, which the loop checks on all the rows like any other step.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.irls.problem import LONG_PASS, Problem, State
from engine.irls.scale import QUARTILE
from engine.solvers.products import block_gram, row_blocks, summed, taken
from engine.solvers.squares import Curvature, inverse, weighted_gram
from engine.solvers.threads import in_parallel

#: No residual is expected to move by more than this many times the size of Newton's step.
_MARGIN = 6
#: Screening pays from so many rows, or in any long pass, given so many rows for each column.
_ROWS, _ROWS_EACH = 150_000, 200
#: Up to this many columns, a sample of so many rows tells more about the Hessian than it adds in noise.
_NARROW, _SAMPLE = 16, 5000
#: The numbers in a block of rows that is read at one time.
_BLOCK = 1 << 18
#: A difference this far below its terms has lost too many digits.
_CANCELLED = 1e-6


def pays(problem: Problem) -> bool:
    """Screening costs a Hessian, which is dearer than the passes it saves if they are short."""
    n, k = problem.A.shape
    return problem.loss.family == "huber" and (n >= _ROWS or n * k >= LONG_PASS) and n >= _ROWS_EACH * k


def guessed_curvature(state: State) -> Curvature | None:
    """A Hessian for a first step, without a pass over the rows; None if too few are inside δ for that.

    Where residuals do not depend on x, it is the Gram matrix times the share of rows inside δ. A sample
    shows how they do depend on it, but too noisily to be of use for more steps than screening needs.
    """
    problem, n = state.problem, len(state.r)
    rows = thinned(n, _SAMPLE)
    inside = problem.loss.psi_prime(state.r[rows], state.delta)
    if (share := float(inside.mean())) <= 0.2:
        return None
    if pays(problem) and problem.model.size <= _NARROW and problem.gram is not None:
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


class _Sides(NamedTuple):
    """What is known of the rows of one block, or of all, from where they lie."""

    #: AᵀA and Aᵀ·sign(r) over the rows beyond δ.
    outer_gram: Floats
    drift: Floats
    #: The rows that could change side, and how many of the others lie below the median.
    near: Ints
    below: int


def _sides(state: State, margin: float) -> _Sides:
    A, delta, median = state.problem.A, state.delta, state.scale * QUARTILE

    def block(rows: slice) -> _Sides:
        r = state.r[rows]
        size = abs(r)
        beyond = (size > delta).nonzero()[0]
        outer = taken(A[rows], beyond)
        near, below = (size > delta - margin) & (size < delta + margin), 0
        if state.rule.moves:
            above = size >= median - margin
            near |= above & (size < median + margin)
            below = len(r) - int(np.count_nonzero(above | near))
        return _Sides(block_gram(outer), np.sign(r[beyond]).dot(outer), rows.start + near.nonzero()[0], below)

    grams, drifts, near, below = zip(*in_parallel(block, row_blocks(len(A), A.shape[1], _BLOCK)), strict=True)
    return _Sides(summed(grams), summed(drifts), np.concatenate(near), sum(below))


def screened(state: State, size: float) -> tuple[Floats, float] | None:
    """θ and δ where Newton's steps end if no far row changes side; None if those inside δ cannot hold them.

    `size` is about that of the first step.
    """
    problem, rule, n = state.problem, state.rule, len(state.r)
    assert problem.gram is not None
    lag = abs(rule.tuning * state.scale - state.delta) if rule.moves else 0.0
    found = _sides(state, _MARGIN * size + lag + 100 * state.unit / n)
    inner = problem.gram - found.outer_gram
    places = np.array([(n - 1) // 2, n // 2]) - found.below
    if (inner.diagonal() < _CANCELLED * problem.gram.diagonal()).any() or inverse(inner) is None:
        return None
    if rule.moves and not 0 <= places[0] <= places[1] < len(found.near):
        return None
    curvature = Curvature(problem.A, 1.0, problem.summed_penalty, inner)
    part, first = problem.take(found.near), state.r[found.near]
    inside = problem.loss.psi_prime(first, state.delta)
    side = np.sign(first) * (1 - inside)
    anderson, delta = problem.anderson(), state.delta
    theta = curvature.minimise(state.theta, state.psi, state.gradient)
    for _ in range(20):
        r = part.residuals(theta)
        if rule.moves:
            delta = rule.tuning * max(np.partition(abs(r), places)[places].mean() / QUARTILE, rule.floor)
        gradient = state.gradient - inner.dot(theta - state.theta) + (delta - state.delta) * found.drift
        crossing = problem.loss.psi(r, delta) - inside * r - side * delta
        crossed = crossing.nonzero()[0]
        gradient += crossing[crossed].dot(part.A[crossed])
        target = curvature.minimise(theta, state.psi, gradient)
        if problem.size(target - theta) <= state.tolerance / 100:
            return target, delta
        theta = anderson(theta, target)
    return theta, delta
