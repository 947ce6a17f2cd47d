"""Design: the data as a well-conditioned least-squares problem, with prior weights folded in."""

from dataclasses import replace
from math import sqrt

import numpy as np

from engine.arrays import EPS, LARGEST, SMALLEST, Bools, Data, Floats, frozen, thinned
from engine.caching import lazy
from engine.errors import InputError
from engine.losses import LOSSES
from engine.models.basis import Basis, distinct
from engine.solvers.squares import gram_of, inverse
from engine.spec import Spec

MAX_TERMS = 10_000
MAX_CELLS = 1_000_000_000


class Design:
    """`target` − `matrix`·θ is √w·r for a regression loss, and 1 − margin for a classifying one.

    It holds no array of the caller's, so a later change to those cannot reach a Fit.
    """

    def __init__(self, given: Data, spec: Spec) -> None:
        assert spec.degree != "cv"
        self.spec, self.y_name = spec, given.y_name
        self.penalised = spec.lam != 0
        self.classifies = LOSSES[spec.loss].classifies
        data = given.counted()
        self.n = len(data.y)
        if self.n == 0:
            raise InputError("too few rows: there are none")
        #: The prior weights with mean 1, and the mean that they had.
        self.prior = data.weights
        self.weight_unit = 1.0 if given.weights is None else float(given.weights.sum()) / self.n
        self.kept: Bools | None = None
        with np.errstate(all="ignore"):
            on_mean = self.penalised and spec.degree > 1
            self.basis = Basis.of(data, spec.degree, spec.intercept, on_mean)
            self._refuse_size(data, spec.degree)
            self.plain = self.basis.plain(data.X)
            self._set_target(data)
            if self.factor is not None:
                self.plain *= self.factor[:, None]
            self.matrix = self.plain
            self.gram = gram_of(self.plain) if self.plain.shape[1] <= self.n else None
            self._refuse_values(given)
            self._condition()
            if given.weights is not None and self.n < len(given.y):
                self.kept = given.weights > 0
                self.deleted = given.take(~self.kept)

    def serves(self, spec: Spec) -> bool:
        """Whether a fit with these other options would build the same design."""
        return _shape(spec) == _shape(self.spec)

    def _refuse_size(self, data: Data, degree: int) -> None:
        terms = sum(self.basis.powers.tolist())
        if terms > MAX_TERMS or terms * self.n > MAX_CELLS:
            raise InputError(
                f"{self.n:,} rows by {terms:,} terms is past the limit "
                f"of {MAX_TERMS:,} terms and {MAX_CELLS:,} numbers"
            )
        intercept = self.basis.intercept
        k = intercept + (terms if self.basis.is_linear else len(self.basis.layout[0]))
        if k == 0:
            raise InputError("there is nothing to fit: every predictor is zero and there is no intercept")
        needed = 2 if self.penalised else max(k, 2)
        if self.n < needed:
            raise InputError(f"too few rows: {self.n}, where this model needs at least {needed}")
        if degree > 1 and not self.penalised and self.basis.varies == (True,):
            found = distinct(data.X[:, 0], k)
            if found < k:
                raise InputError(f"{data.names[0]} has {found} distinct values; degree {degree} needs {k}")

    def _set_target(self, data: Data) -> None:
        """Set `y` (centred), `offset`, `target`, `factor` (each row's multiplier) and `row_weights`."""
        self.classes: tuple[object, ...] | None = None
        self.offset, self.row_weights = 0.0, None
        self.factor: Floats | None
        if self.classifies:
            low, high = data.y.min(), data.y.max()
            self.high, is_high = float(high), data.y == high
            if np.isfinite(high - low) and (low == high or not (is_high | (data.y == low)).all()):
                count = len(np.unique(data.y))
                raise InputError(f"{self.spec.loss} needs two values of {data.y_name}, but it has {count}")
            self.classes = data.labels or (float(low), float(high))
            self.y = self.factor = is_high * 2.0 - 1 + (high - low) * 0
            self.target, self.row_weights = np.ones(self.n), data.weights
            self.y_size = self.y_step = 1.0
            return
        sample = np.sort(data.y[thinned(self.n, 255)])
        middle = float(sample[len(sample) // 2])
        self.offset = middle if self.basis.intercept else 0.0
        self.y = data.y - self.offset
        self.factor = None if data.weights is None else np.sqrt(data.weights)
        self.target = self.y if self.factor is None else self.y * self.factor
        above, below = sample.searchsorted(middle, "right"), sample.searchsorted(middle) - 1
        gaps = [abs(float(sample[i]) - middle) for i in (above, below) if 0 <= i < len(sample)]
        #: A typical size of y, and the least difference seen: what rounding is measured against.
        self.y_step = min(gaps) if gaps else float(np.ptp(data.y))
        self.y_size = abs(middle) + self.y_step

    def _refuse_values(self, given: Data) -> None:
        """Sums of squares expose NaN, infinity and overflow, so clean data is never scanned for them."""
        x_reach = sqrt(self.squares.max()) * self.basis.width.max() + abs(self.basis.centre).max()
        y_reach = sqrt(self.y.dot(self.y)) + abs(self.offset)
        if not x_reach + y_reach <= LARGEST or not all(self.basis.varies):
            given.refuse_unusable()
            if not np.isfinite(x_reach):
                raise InputError("the predictors span too many orders of magnitude for this degree")
        if self.basis.width.min() < SMALLEST or (y_reach < SMALLEST and self.y.any()):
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
            if inverse(self.gram, worst=1e5) is None:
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
            names = ["the intercept"] * first + [self.basis.terms[i] for i in place]
            parts = np.abs(np.linalg.solve(R[:j, :j], R[:j, j]))
            others = [names[i] for i in np.flatnonzero(parts > 1e-6 * parts.max()) if i >= first]
            cure = "lower the degree" if power[j - first] > 1 else "leave it out"
            raise InputError(
                f"{names[j]} is collinear with {', '.join(others[:8]) or names[0]}: {cure}, or add a penalty"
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
        ones = np.ones(self.n) if self.factor is None else self.factor
        squares = self.squares
        if self.row_weights is not None:
            ones, squares = ones * self.row_weights, self.row_weights @ self.plain**2
        known = first and self.gram is not None and self.row_weights is None
        totals = self.gram[0] if known and self.gram is not None else ones @ self.plain
        variance, lost = variances(totals, squares, self.n)
        for j in first + np.flatnonzero(lost[first:]):
            column = self.unweighted(self.plain[:, j])
            gaps = column - totals[j] / self.n
            variance[j] = np.average(gaps * gaps, weights=self.prior) * (np.ptp(column) > 0)
        variance[:first] = 0
        spread: Floats = np.sqrt(variance)
        return spread

    @lazy
    def magnitudes(self) -> Floats:
        """Per unit of each θ, the size of the numbers that a typical fitted value is rounded from."""
        sample = np.sort(np.abs(self.plain[thinned(self.n, 255)]), axis=0)
        sizes: Floats = sample[len(sample) // 2].copy()
        linear = self.basis.is_linear
        far = np.abs(self.basis.centre / self.basis.width)
        sizes[int(self.basis.intercept) :] += far if linear else far[self.basis.layout[0]]
        return sizes

    def rounding(self, theta: Floats) -> float:
        """The size of residual that storing the data as floats can explain."""
        return 4 * EPS * (self.y_size + float(self.magnitudes.dot(abs(self.basis.unrotated(theta))))) + 1e-290

    def resolution(self, on_fit: Bools) -> float:
        """q, if the rows `on_fit` share one y and two or more other rows hold the nearest value, q away."""
        shared = self.y[on_fit]
        if len(shared) == 0 or shared.min() < shared.max():
            return 0.0
        gaps = self.y[self.y != shared[0]] - shared[0]
        if len(gaps) < 2:
            return 0.0
        q = float(np.abs(gaps).min())
        return q if max((np.abs(gaps - side) <= 1e-6 * q).sum() for side in (q, -q)) >= 2 else 0.0

    def unweighted(self, columns: Floats) -> Floats:
        """Rows of `matrix` or `plain`, or products with them, without their factors."""
        return columns if self.factor is None else (columns.T / self.factor).T

    def rows_of(self, other: Data) -> tuple[Floats, Floats]:
        """The matrix and target of rows that were not fitted. Their weights are used as they stand."""
        matrix = self.basis.expand(other.X)
        if self.classifies:
            return matrix * np.where(other.y == self.high, 1.0, -1.0)[:, None], np.ones(len(matrix))
        factor = np.ones(len(matrix)) if other.weights is None else np.sqrt(other.weights)
        return matrix * factor[:, None], (other.y - self.offset) * factor

    @property
    def two_valued(self) -> bool:
        """Whether y takes the values 0 and 1, and no others."""
        if self.y_step != 1:
            return False
        y = self.y + self.offset
        return bool(((y == 0) | (y == 1)).all())

    def predictors(self) -> Floats:
        """The predictors of the rows that count, as (x − centre)/width. Constant ones are zero."""
        if self.basis.is_linear:
            return frozen(self.unweighted(self.plain[:, int(self.basis.intercept) :]))
        predictor, power, _ = self.basis.layout
        t = np.zeros((self.n, len(self.basis.names)), order="F")
        linear = int(self.basis.intercept) + np.flatnonzero(power == 1)
        t[:, predictor[power == 1]] = self.unweighted(self.plain[:, linear])
        return t

    @lazy
    def ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each predictor."""
        predictor, power, _ = self.basis.layout
        ends = np.zeros((2, len(self.basis.names)))
        for i in np.flatnonzero(power == 1):
            column = self.unweighted(self.plain[:, int(self.basis.intercept) + i])
            ends[:, predictor[i]] = column.min(), column.max()
        low, high = self.basis.centre + self.basis.width * ends
        return low, high

    def scatter(self, values: Floats, deleted: Floats | float) -> Floats:
        """Values for the rows that count, put back among the rows of weight zero."""
        if self.kept is None:
            return values
        out = np.empty(len(self.kept))
        out[self.kept], out[~self.kept] = values, deleted
        return out


def variances(totals: Floats, squares: Floats, row_weights: float) -> tuple[Floats, Bools]:
    """Each column's variance from its sum and its sum of squares, and whether that lost too many digits."""
    level = (totals / row_weights) ** 2
    variance = squares / row_weights - level
    return variance, variance <= 1e-4 * level


def _shape(spec: Spec) -> tuple[object, ...]:
    classifies = LOSSES[spec.loss].classifies
    return spec.degree, spec.intercept, spec.standardize, spec.lam != 0, spec.alpha == 0, classifies
