"""The rare levels of a factor: keeping them in a sample, and winning back those that a start has given up.

A search on a sample sees few rows of a rare level, or none. Once a level's good rows are all rejected, no
step of IRLS brings them back, and its coefficient is left on its outliers or anywhere at all.
"""

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.irls.problem import Problem, State
from engine.losses import Tukey
from engine.progress import report_progress
from engine.solvers.products import gram_of, quadratic_forms, taken, times, weighted_gram
from engine.solvers.squares import leverages, ridged_inverses

#: A level that has kept under half its usual weight has this many times its usual leverage.
_WEAKLY_HELD = 2.0
#: The rejected rows hold a direction by this much, so that it has an inverse.
_TRACE = 1e-9
#: Rows that move at least this share as far as a given one are its level.
_ALONG = 0.3
#: A level's place is sought at so many of its rows, and judged on so many.
_PLACES, _JUDGED = 50, 1000


def balanced_rows(problem: Problem, count: int) -> Ints | slice:
    """`thinned` rows, but with half of them shared equally among the levels."""
    n = len(problem.y)
    if n <= count or not problem.model.has_levels:
        return thinned(n, count)
    model = problem.design.linear_model
    levels = np.column_stack([np.ones(n), model.plain[:, model.level_columns] != 0])
    rarity = leverages(levels, gram_of(levels))
    ends = np.cumsum(1 / n + rarity / rarity.sum()) / 2
    return np.unique(ends.searchsorted(np.arange(n)[thinned(n, count)] / n))


def regained(state: State) -> Floats | None:
    """θ with levels moved to where Tukey's loss at this δ is lower, or None if none can be.

    Each move is the one that reaches a rejected row with the least change to the rows that are kept. It
    needs no list of the levels, and so also finds the one that has no column.
    """
    A, gram, delta = state.problem.A, state.problem.gram, state.delta
    if gram is None:
        return None
    weights = Tukey().weight(state.r, delta)
    held = ridged_inverses(weighted_gram(A, weights) + _TRACE * gram, 1e-14)
    rejected = np.flatnonzero(weights == 0)
    rows = taken(A, rejected)
    usual = leverages(rows, gram) / weights.mean()
    weakness = quadratic_forms(rows, held) / (usual + 1e-300)
    waiting = rejected[np.argsort(-weakness)[: np.count_nonzero(weakness > _WEAKLY_HELD)]]
    theta, r = state.theta, state.r
    for _ in range(2 * len(theta)):
        if not len(waiting):
            break
        report_progress()
        direction = held @ A[waiting[0]]
        direction /= A[waiting[0]] @ direction
        moves = times(A, direction)
        level = np.flatnonzero(abs(moves) > _ALONG)
        judged, places = level[thinned(len(level), _JUDGED)], level[thinned(len(level), _PLACES)]
        lengths = r[places] / moves[places]
        length = lengths[_loss(r[judged] - lengths[:, None] * moves[judged], delta).argmin()]
        if _loss(r - length * moves, delta) < _loss(r, delta):
            theta, r = theta + length * direction, r - length * moves
        waiting = waiting[abs(moves[waiting]) <= _ALONG]
    return None if theta is state.theta else theta


def _loss(r: Floats, delta: float) -> Floats:
    total: Floats = Tukey.share(Tukey.reach(r, delta)).sum(axis=-1)
    return total
