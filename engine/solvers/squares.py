"""Weighted least squares with a penalty, as a step from the current coefficients.

Solving for the step, from a gradient that was computed from the residuals, means that each iteration
also corrects the rounding of the one before.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.penalties import Penalty
from engine.solvers.lasso import lasso

_BLOCK = 1 << 16


def inverse(gram: Floats, worst: float = 1e10) -> Floats | None:
    """The inverse, or None if some column's variance inflation is past `worst`."""
    try:
        result: Floats = np.linalg.inv(gram)
    except np.linalg.LinAlgError:
        return None
    return result if all(0 < x < worst for x in (gram.diagonal() * result.diagonal()).tolist()) else None


def pseudo_inverse(gram: Floats) -> Floats:
    """An inverse that leaves out the directions which the matrix cannot tell apart."""
    if (result := inverse(gram)) is not None:
        return result
    size = np.sqrt(np.abs(gram.diagonal()))
    size[size == 0] = 1
    sizes = np.outer(size, size)
    pseudo: Floats = np.linalg.pinv(gram / sizes, rcond=1e-14, hermitian=True) / sizes
    return pseudo


def weighted_gram(A: Floats, weights: Floats) -> Floats:
    """AᵀWA, a block of rows at a time so that no copy of A is made."""
    stride = max(2048, _BLOCK // max(1, A.shape[1]))
    gram: Floats = (A[:stride].T * weights[:stride]) @ A[:stride]
    for i in range(stride, len(A), stride):
        gram += (A[i : i + stride].T * weights[i : i + stride]) @ A[i : i + stride]
    return gram


class Curvature:
    """AᵀWA plus the ridge: the quadratic model of a step. With more columns than rows it is never formed."""

    def __init__(
        self, A: Floats, weights: Floats | float, penalty: Penalty | None, gram: Floats | None = None
    ) -> None:
        """One number as `weights` scales `gram`, which is AᵀA if that is known."""
        self.A, self.weights = A, weights
        self.penalty = None if penalty is None else penalty.times(len(A))
        self.dense: Floats | None = None
        if isinstance(weights, float) and gram is not None:
            self.dense = gram * weights
        elif A.shape[1] <= len(A) or penalty is None or not penalty.sparse:
            self.dense = weighted_gram(A, np.full(len(A), weights) if isinstance(weights, float) else weights)
        if self.dense is not None and self.penalty is not None:
            self.dense.flat[:: len(self.dense) + 1] += self.penalty.l2
        self._inverse: Floats | None = None

    def block(self, columns: Ints) -> Floats:
        if self.dense is not None:
            return self.dense[columns[:, None], columns]
        assert self.penalty is not None
        part = self.A[:, columns]
        return (part.T * self.weights) @ part + np.diag(self.penalty.l2[columns])

    def times(self, step: Floats) -> Floats:
        if self.dense is not None:
            return self.dense @ step
        assert self.penalty is not None
        return (self.weights * (self.A @ step)) @ self.A + self.penalty.l2 * step

    def minimise(self, theta: Floats, pull: Floats, force: Floats) -> Floats:
        """The θ + d that minimises dᵀAᵀWAd − 2·forceᵀd + n·penalty(θ + d), where force = Aᵀ·pull."""
        if self.penalty is not None:
            force = force - self.penalty.l2 * theta
            if self.penalty.sparse:
                return lasso(self, theta, force, self.penalty.l1 / 2)
        assert self.dense is not None
        if self._inverse is None:
            self._inverse = inverse(self.dense)
        return theta + (self._stable(theta, pull) if self._inverse is None else self._inverse @ force)

    def _stable(self, theta: Floats, pull: Floats) -> Floats:
        """The same step without squaring the condition number. Directions that no row holds stay put."""
        assert self.dense is not None
        root = np.sqrt(np.broadcast_to(self.weights, len(self.A)))
        rows, target = self.A * root[:, None], np.divide(pull, root, out=np.zeros_like(pull), where=root > 0)
        if self.penalty is not None:
            ridge = np.sqrt(self.penalty.l2)
            rows, target = np.vstack([rows, np.diag(ridge)]), np.r_[target, -ridge * theta]
        size = np.sqrt(self.dense.diagonal())
        size[size == 0] = 1
        step: Floats = np.linalg.lstsq(rows / size, target, rcond=1e-14)[0] / size
        return step
