"""A quadratic plus an l1 penalty, minimised exactly by an active-set method.

With the signs of the non-zero coefficients fixed the problem is linear. Each round solves it, stops where
a coefficient would cross zero, and then admits the zeros that break the optimality conditions.
"""

from typing import Protocol

import numpy as np

from engine.arrays import Floats, Ints
from engine.progress import report_progress


class Quadratic(Protocol):
    def block(self, columns: Ints) -> Floats: ...

    def times(self, step: Floats) -> Floats: ...


def lasso(H: Quadratic, start: Floats, gradient: Floats, l1: Floats) -> Floats:
    """The θ that minimises ½dᵀHd − forceᵀd + Σ l1_j·|θ_j|, where d = θ − start. Its zeros are exact."""
    theta, signs, left = start.copy(), np.sign(start), gradient
    free, limit = l1 == 0, l1 * (1 + 1e-11)
    for attempt in range(50 + 4 * len(theta)):
        active = np.logical_or(free, signs).nonzero()[0]
        before = theta[active]
        moved = _descend(H.block(active), before, left[active], signs[active], l1[active])
        if attempt and (moved == before).all():
            break  # what is left of the violations is rounding
        theta[active] = moved
        left = gradient - H.times(theta - start)
        wanting = ((abs(left) > limit) & (theta == 0)).nonzero()[0]
        if not len(wanting) or not len(wanting := wanting[~free[wanting]]):
            break
        report_progress()
        if len(wanting) > (room := 4 + len(active) // 4):
            wanting = wanting[np.argsort(l1[wanting] / abs(left[wanting]))[:room]]
        signs = np.sign(theta)
        signs[wanting] = np.sign(left[wanting])
    return theta


def _descend(H: Floats, theta: Floats, gradient: Floats, signs: Floats, l1: Floats) -> Floats:
    """The minimum over these columns without any sign changing."""
    gradient = gradient - l1 * signs
    signs = signs * (l1 > 0)
    # A hair of damping turns a direction that H cannot see into a long step, which a sign then stops.
    H.flat[:: len(H) + 1] = H.diagonal() * (1 + 1e-13) + 1e-200
    columns = np.arange(len(theta))
    result = np.zeros(len(theta))
    while len(columns):
        step = np.linalg.solve(H, gradient)
        crossing = ((theta + step) * signs < 0).nonzero()[0]
        if not len(crossing):
            result[columns] = theta + step
            break
        shares = -theta[crossing] / step[crossing]
        share = shares.min()
        stopped = crossing[shares == share]
        if share == 0 and len(stopped) > 1 and len(stopped) == np.count_nonzero((theta == 0) * signs):
            # Alone, a newcomer moves its own way.
            stopped = np.delete(stopped, np.argmax(abs(gradient[stopped])))
        stays = np.ones(len(columns), dtype=bool)
        stays[stopped] = False
        theta, gradient = (theta + share * step)[stays], gradient[stays] * (1 - share)
        H, signs, columns = H[stays][:, stays], signs[stays], columns[stays]
    return result
