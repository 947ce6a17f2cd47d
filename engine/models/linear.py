"""LinearModel: powers of the predictors as a well-conditioned matrix, with prior weights folded in."""

from dataclasses import replace
from math import sqrt

import numpy as np

from engine.arrays import EPS, LARGEST, SMALLEST, Bools, Data, Floats, frozen, thinned
from engine.caching import lazy
from engine.errors import InputError
from engine.models.basis import Basis, distinct
from engine.models.model import MatrixModel
from engine.models.observations import TYPICAL_ROWS, Observations
from engine.models.polynomial import Polynomial
from engine.solvers.products import gram_of
from engine.solvers.squares import inverse
from engine.spec import Spec

MAX_TERMS = 10_000
MAX_CELLS = 1_000_000_000
#: Past this variance inflation the normal equations lose digits that matter.
WORST_INFLATION = 1e5


class LinearModel(MatrixModel):
    """`plain` holds the basis's columns, and `matrix` those after any rotation."""

    def __init__(self, given: Data, counted: Data, observations: Observations, spec: Spec) -> None:
        assert spec.degree != "cv"
        self.spec, self.observations, self.n = spec, observations, observations.n
        self.penalised = spec.lam != 0
        self.basis = Basis.of(counted, spec.degree, spec.intercept, self.penalised and spec.degree > 1)
        self._refuse_size(counted, spec.degree)
        self.plain, self.gram = self.basis.plain_and_gram(
            counted.X, observations.factor, self.basis.size <= self.n
        )
        self.matrix = self.plain
        self._refuse_values(given)
        self._condition()
        self.size = self.matrix.shape[1]

    def function(self, theta: Floats) -> Polynomial:
        return Polynomial(self.basis, theta, self.observations.offset)

    def _refuse_size(self, data: Data, degree: int) -> None:
        terms = sum(self.basis.powers.tolist())
        if terms > MAX_TERMS or terms * self.n > MAX_CELLS:
            raise InputError(
                f"{self.n:,} rows by {terms:,} terms is past the limit "
                f"of {MAX_TERMS:,} terms and {MAX_CELLS:,} numbers",
                "too_large",
            )
        k = self.basis.size
        if k == 0:
            raise InputError("there is nothing to fit: every predictor is zero and there is no intercept")
        needed = 2 if self.penalised else max(k, 2)
        if self.n < needed:
            raise InputError(
                f"too few rows: {self.n}, where this model needs at least {needed}",
                "too_few_rows",
                rows=self.n,
                needed=needed,
            )
        if degree > 1 and not self.penalised and self.basis.varies == (True,):
            found = distinct(data.X[:, 0], k)
            if found < k:
                raise InputError(
                    f"{data.names[0]} has {found} distinct values; degree {degree} needs {k}",
                    "too_few_values",
                    column=data.names[0],
                )

    def _refuse_values(self, given: Data) -> None:
        """Sums of squares expose NaN, infinity and overflow, so clean data is never scanned for them."""
        x_reach = sqrt(self.squares.max()) * self.basis.width.max() + abs(self.basis.centre).max()
        y_reach = sqrt(self.observations.y.dot(self.observations.y)) + abs(self.observations.offset)
        if not x_reach + y_reach <= LARGEST or not all(self.basis.varies):
            given.refuse_unusable()
            if not np.isfinite(x_reach):
                raise InputError("the predictors span too many orders of magnitude for this degree")
        if self.basis.width.min() < SMALLEST or (y_reach < SMALLEST and self.observations.y.any()):
            raise InputError(f"the data vary by less than the limit of {SMALLEST:g}: rescale them")

    @lazy
    def squares(self) -> Floats:
        """The sum of squares of each plain column."""
        squares: Floats = (
            np.einsum("ij,ij->j", self.plain, self.plain) if self.gram is None else self.gram.diagonal()
        )
        return squares

    def _condition(self) -> None:
        """Rotate to orthogonal columns where the normal equations would lose digits."""
        first = int(self.basis.intercept)
        if not self.penalised:
            assert self.gram is not None
            if inverse(self.gram, WORST_INFLATION) is None:
                self._rotate(self._orthogonal())
        elif self.gram is None and self.spec.alpha == 0 and self.n > first and self.spread[first:].all():
            # Ridge keeps b in the span of the rows, so n columns do for any number of predictors.
            spread = self.spread[first:]
            span = np.linalg.qr((self.plain[:, first:] / spread).T)[0]
            rotation = np.zeros((len(self.spread), first + span.shape[1]))
            rotation[:first, :first] = 1
            rotation[first:, first:] = span / spread[:, None]
            self._rotate(rotation)
            self.spread = np.r_[np.zeros(first), np.ones(span.shape[1])]

    def _rotate(self, rotation: Floats) -> None:
        self.basis = replace(self.basis, rotation=rotation)
        self.matrix = (rotation.T @ self.plain.T).T
        self.gram = gram_of(self.matrix)

    def _orthogonal(self) -> Floats:
        """R⁻¹ of the QR factors, or a refusal that names the first column made of those before it."""
        size = np.sqrt(self.squares)
        blocks = [np.linalg.qr(self.plain[i : i + 50_000], mode="r") for i in range(0, self.n, 50_000)]
        R = np.linalg.qr(np.vstack(blocks), mode="r") / size
        first = int(self.basis.intercept)
        predictor, power, place = self.basis.layout
        # A column far from its origin was stored with fewer digits of its own variation.
        far = np.abs(self.basis.centre / self.basis.width)[predictor] * np.sqrt(self.n) / size[first:]
        limit = np.maximum(
            np.where(power > 1, 1e-13, 1e-11), 8 * EPS * np.maximum.accumulate(far * (power == 1))
        )
        lost = np.flatnonzero(np.abs(R.diagonal()[first:]) < limit)
        if len(lost):
            j = first + int(lost[0])
            names = [self.basis.terms[i] for i in place]
            if first:
                names.insert(0, "the intercept")
            parts = np.abs(np.linalg.solve(R[:j, :j], R[:j, j]))
            others = [names[i] for i in np.flatnonzero(parts > 1e-6 * parts.max()) if i >= first]
            cure = "lower the degree" if power[j - first] > 1 else "leave it out"
            raise InputError(
                f"{names[j]} is collinear with {', '.join(others[:8]) or names[0]}: {cure}, or add a penalty",
                "collinear",
                term=names[j],
                others=tuple(others),
            )
        rotation: Floats = np.linalg.inv(R) * (np.sqrt(self.n) / size[:, None])
        return rotation

    @lazy
    def spread(self) -> Floats:
        """b = spread·θ is what the penalty sees. It is zero for the intercept."""
        first = int(self.basis.intercept)
        if not self.spec.standardize:
            predictor, power, _ = self.basis.layout
            return np.concatenate([np.zeros(first), self.basis.width[predictor] ** -power.astype(float)])
        factor, row_weights = self.observations.factor, self.observations.row_weights
        ones, squares = np.ones(self.n) if factor is None else factor, self.squares
        if row_weights is not None:
            ones, squares = ones * row_weights, row_weights @ self.plain**2
        known = first and row_weights is None
        totals = self.gram[0] if known and self.gram is not None else ones @ self.plain
        variance, lost = variances(totals, squares, self.n)
        for j in first + np.flatnonzero(lost[first:]):
            column = self.observations.unweighted(self.plain[:, j])
            gaps = column - totals[j] / self.n
            variance[j] = np.average(gaps * gaps, weights=self.observations.prior) if np.ptp(column) else 0
        variance[:first] = 0
        spread: Floats = np.sqrt(variance)
        return spread

    @lazy
    def level_columns(self) -> Bools:
        """The plain columns that have one value in most rows, as a factor's do. Centring has made it zero."""
        sample = self.plain[thinned(self.n, TYPICAL_ROWS)]
        mostly_zero: Bools = 2 * np.count_nonzero(sample == 0, axis=0) >= len(sample)
        return mostly_zero

    @property
    def has_levels(self) -> bool:
        return bool(self.level_columns.any())

    @lazy
    def magnitudes(self) -> Floats:
        """Per unit of each θ, the size of the numbers that a typical fitted value is rounded from."""
        sample = np.sort(np.abs(self.plain[thinned(self.n, TYPICAL_ROWS)]), axis=0)
        sizes: Floats = sample[len(sample) // 2].copy()
        linear = self.basis.is_linear
        far = np.abs(self.basis.centre / self.basis.width)
        sizes[int(self.basis.intercept) :] += far if linear else far[self.basis.layout[0]]
        return sizes

    def rounding(self, theta: Floats) -> float:
        terms = float(self.magnitudes.dot(abs(self.basis.unrotated(theta))))
        return 4 * EPS * (self.observations.y_size + terms) + 1e-290

    def predictors(self) -> Floats:
        """The predictors of the rows that count, as (x − centre)/width. Constant ones are zero."""
        if self.basis.is_linear:
            return frozen(self.observations.unweighted(self.plain[:, int(self.basis.intercept) :]))
        predictor, power, _ = self.basis.layout
        t = np.zeros((self.n, len(self.basis.names)), order="F")
        linear = int(self.basis.intercept) + np.flatnonzero(power == 1)
        t[:, predictor[power == 1]] = self.observations.unweighted(self.plain[:, linear])
        return t

    def in_units(self, predictors: Floats) -> Floats:
        return self.basis.centre + self.basis.width * predictors

    @property
    def ranges(self) -> tuple[Floats, Floats]:
        return self._ranges

    @lazy
    def _ranges(self) -> tuple[Floats, Floats]:
        predictors = self.predictors()
        return self.in_units(predictors.min(axis=0)), self.in_units(predictors.max(axis=0))


def variances(totals: Floats, squares: Floats, total_weight: float) -> tuple[Floats, Bools]:
    """Each column's variance from its sum and its sum of squares, and whether that lost too many digits."""
    level = (totals / total_weight) ** 2
    variance = squares / total_weight - level
    return variance, variance <= 1e-4 * level
