"""Penalised least squares for many values of λ, from the Gram matrix alone."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.penalties import Penalty
from engine.progress import report_progress
from engine.solvers.lasso import lasso
from engine.solvers.squares import inverse

_GUESSES = 3
#: A guess at the signs is checked at this many λ, since it seldom holds for more.
_AHEAD = 10
#: Jacobi's steps pay while each is under this share of the last, and end at this share of the answer.
_SHRINKING, _SETTLED = 0.5, 1e-14


@dataclass(frozen=True, eq=False)
class _Dense:
    H: Floats

    def block(self, columns: Ints) -> Floats:
        return self.H.take(columns, axis=0).take(columns, axis=1)

    def times(self, step: Floats) -> Floats:
        return self.H @ step


def path(gram: Floats, gradient: Floats, unit: Penalty, lams: Floats) -> Floats | None:
    """For each λ, as a row, the θ that minimises θᵀ·gram·θ − 2·forceᵀθ + λ·unit(θ).

    None if the problem is too ill-conditioned to be solved without correcting from the residuals.
    """
    if inverse(gram + np.diag(lams.min() * unit.l2), worst=1e8) is None:
        return None
    if (at_once := _jacobi(gram, gradient, unit, lams)) is not None:
        return at_once
    thetas, l1, straight = np.zeros((len(lams), len(gradient))), unit.l1 / 2, not unit.l2.any()
    signs: Floats = np.zeros(len(gradient))
    done = failures = 0
    while done < len(lams):
        report_progress()
        H = _Dense(gram if straight else gram + np.diag(lams[done] * unit.l2))
        if failures < _GUESSES:
            found, signs = _stretch(H, gradient, l1, signs, lams[done : done + (_AHEAD if straight else 1)])
        else:  # guessing signs can cycle, and the active-set method cannot
            start = thetas[max(done - 1, 0)]
            found = lasso(H, start, gradient - H.times(start), lams[done] * l1)[None]
            signs = np.sign(found[0])
        thetas[done : done + len(found)] = found
        done, failures = done + len(found), 0 if len(found) else failures + 1
    return thetas


def _jacobi(gram: Floats, gradient: Floats, unit: Penalty, lams: Floats) -> Floats | None:
    """Every coefficient at every λ minimised at once, with the others held, until nothing moves.

    That is quick only where the columns are nearly orthogonal. Otherwise it soon gives None.
    """
    # The other columns are taken about their means, by solving for the intercept.
    free = (unit.l1 == 0) & (unit.l2 == 0)
    means = np.linalg.solve(gram[free][:, free], np.column_stack([gradient[free], gram[free][:, ~free]]))
    centred = np.column_stack([gradient[~free], gram[~free][:, ~free]]) - gram[~free][:, free] @ means
    moments, squares = centred[:, 0], centred[:, 1:].diagonal()
    others, sizes = centred[:, 1:] - np.diag(squares), np.sqrt(abs(squares))
    limits, curvatures = np.outer(lams, unit.l1[~free] / 2), squares + np.outer(lams, unit.l2[~free])
    thetas: Floats = np.zeros(limits.shape)
    before = np.inf
    while True:
        left = moments - thetas @ others
        after = (left - left.clip(-limits, limits)) / curvatures
        change = float(np.linalg.norm((after - thetas) * sizes))
        if change <= _SETTLED * np.linalg.norm(after * sizes):
            found = np.empty((len(lams), len(free)))
            found[:, ~free], found[:, free] = after, means[:, 0] - after @ means[:, 1:].T
            return found
        if not change < _SHRINKING * before:
            return None
        thetas, before = after, change


def _stretch(H: _Dense, gradient: Floats, l1: Floats, signs: Floats, lams: Floats) -> tuple[Floats, Floats]:
    """θ for each λ from the first for as long as these signs are optimal, and a guess at the next signs.

    With its signs fixed θ is linear in λ, so one solve serves them all.
    """
    active = np.flatnonzero((signs != 0) | (l1 == 0))
    line = np.zeros((2, len(gradient)))
    line[:, active] = np.linalg.solve(H.block(active), np.array([gradient[active], (l1 * signs)[active]]).T).T
    at_zero, slope = line @ H.H
    lam = lams[:, None]
    thetas, left = line[0] - lam * line[1], gradient - at_zero + lam * slope
    wrong = np.where(signs != 0, thetas * signs <= 0, np.abs(left) > lam * l1 * (1 + 1e-11)) & (l1 > 0)
    if not (failed := wrong.any(axis=1)).any():
        return thetas, signs
    first = int(failed.argmax())
    return thetas[:first], np.where(wrong[first], np.sign(left[first]) * (signs == 0), signs)
