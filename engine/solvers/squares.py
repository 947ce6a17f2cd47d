"""Weighted least squares with a penalty, as a step from the current coefficients.

Solving for the step, from a gradient that was computed from the residuals, means that each iteration
also corrects the rounding of the one before.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.penalties import Penalty
from engine.solvers.lasso import lasso
from engine.solvers.products import gram_of as gram_of
from engine.solvers.products import quadratic_forms
from engine.solvers.products import weighted_gram as weighted_gram


def inverse(gram: Floats, worst: float = 1e10) -> Floats | None:
    """The inverse, or None if some column's variance inflation is past `worst`."""
    if len(gram) == 2:  # LAPACK's cost for each call would be a fifth of a line's step
        (a, b), (_, d) = gram.tolist()
        if (determinant := a * d - b * b) > 1e-290 and 0 < a * d / determinant < worst:
            return np.array([[d / determinant, -b / determinant], [-b / determinant, a / determinant]])
    try:
        result: Floats = np.linalg.inv(gram)
    except np.linalg.LinAlgError:
        return None
    for inflation in (gram.diagonal() * result.diagonal()).tolist():
        if not 0 < inflation < worst:
            return None
    return result


def ridged_inverses(grams: Floats, ridge: float) -> Floats:
    """The inverse of a matrix, or of each of a stack, with this share of its diagonal added to that.

    One that is singular then has a huge inverse, and stops no other.
    """
    ridged = grams.copy()
    diagonal = np.einsum("...ii->...i", ridged)
    diagonal += ridge * abs(diagonal) + 1e-100
    try:
        results: Floats = np.linalg.inv(ridged)
    except np.linalg.LinAlgError:  # the rounding of its sums has happened to cancel the ridge
        return ridged_inverses(grams, 100 * ridge)
    return results


def inverses(grams: Floats, worst: float = 1e10) -> Floats:
    """The `inverse` of each of a stack, with NaN in place of None."""
    results: Floats
    if grams.shape[1] == 2:  # LAPACK's cost for each call would be most of a line's step
        a, b, d = grams[:, 0, 0], grams[:, 0, 1], grams[:, 1, 1]
        results = (np.array([[d, -b], [-b, a]]) / (a * d - b * b)).T
    else:
        results = ridged_inverses(grams, 1e-15)
    inflation = np.einsum("mii,mii->mi", grams, results)
    sound = ((inflation > 0) & (inflation < worst)).all(axis=1)
    results[~sound] = np.nan
    return results


def pseudo_inverse(gram: Floats) -> Floats:
    """An inverse that leaves out the directions which the matrix cannot tell apart."""
    if (result := inverse(gram)) is not None:
        return result
    size = np.sqrt(np.abs(gram.diagonal()))
    size[size == 0] = 1
    sizes = np.outer(size, size)
    pseudo: Floats = np.linalg.pinv(gram / sizes, rcond=1e-14, hermitian=True) / sizes
    return pseudo


def leverages(A: Floats, gram: Floats) -> Floats:
    """The diagonal of A·gram⁻¹·Aᵀ."""
    return quadratic_forms(A, pseudo_inverse(gram))


class Curvature:
    """AᵀWA plus the ridge: the quadratic model of a step. With more columns than rows it is never formed."""

    def __init__(
        self, A: Floats, weights: Floats | float, penalty: Penalty | None, gram: Floats | None = None
    ) -> None:
        """The penalty is on the scale of a sum over rows. One number as `weights` scales `gram`, AᵀA."""
        self.A, self.weights, self.penalty = A, weights, penalty
        self.dense: Floats | None = None
        if isinstance(weights, float) and gram is not None:
            self.dense = gram * weights
        elif A.shape[1] <= len(A) or penalty is None or not penalty.sparse:
            self.dense = weighted_gram(A, np.full(len(A), weights) if isinstance(weights, float) else weights)
        if self.dense is not None and self.penalty is not None:
            self.dense += self.penalty.ridge
        self._inverse: Floats | None = None

    def block(self, columns: Ints) -> Floats:
        if self.dense is not None:
            return self.dense.take(columns, axis=0).take(columns, axis=1)
        assert self.penalty is not None
        part = self.A[:, columns]
        return (part.T * self.weights) @ part + np.diag(self.penalty.l2[columns])

    def times(self, step: Floats) -> Floats:
        if self.dense is not None:
            product: Floats = self.dense.dot(step)
            return product
        assert self.penalty is not None
        return (self.weights * (self.A @ step)) @ self.A + self.penalty.l2 * step

    def minimise(self, theta: Floats, psi: Floats, gradient: Floats) -> Floats:
        """The θ + d that minimises dᵀAᵀWAd − 2·forceᵀd + penalty(θ + d), where gradient = Aᵀ·psi."""
        if self.penalty is not None:
            gradient = gradient - self.penalty.l2 * theta
            if self.penalty.sparse:
                return lasso(self, theta, gradient, self.penalty.l1 / 2)
        assert self.dense is not None
        if self._inverse is None:
            self._inverse = inverse(self.dense)
        return theta + (self._stable(theta, psi) if self._inverse is None else self._inverse.dot(gradient))

    def _stable(self, theta: Floats, psi: Floats) -> Floats:
        """The same step without squaring the condition number. Directions that no row holds stay put."""
        assert self.dense is not None
        root = np.sqrt(np.broadcast_to(self.weights, len(self.A)))
        rows, target = self.A * root[:, None], np.divide(psi, root, out=np.zeros_like(psi), where=root > 0)
        if self.penalty is not None:
            ridge = np.sqrt(self.penalty.l2)
            rows, target = np.vstack([rows, np.diag(ridge)]), np.r_[target, -ridge * theta]
        size = np.sqrt(self.dense.diagonal())
        size[size == 0] = 1
        step: Floats = np.linalg.lstsq(rows / size, target, rcond=1e-14)[0] / size
        return step
