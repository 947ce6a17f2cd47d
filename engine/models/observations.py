"""Observations: y, the prior weights and the rows that count, in the form that every model is fitted to."""

import numpy as np

from engine.arrays import Bools, Data, Floats, thinned
from engine.errors import InputError
from engine.losses import LOSSES

#: How many rows stand for all in finding a typical size.
TYPICAL_ROWS = 255


class Observations:
    """`target` less a model's prediction is √w·r for a regression loss, and 1 − margin for a classifying one.

    It holds no array of the caller's, so a later change to those cannot reach a Fit.
    """

    y: Floats
    target: Floats

    def __init__(self, given: Data, counted: Data, loss: str, centred: bool) -> None:
        """`counted` is `given.counted()`. With `centred`, a typical y is taken off as the `offset`."""
        self.y_name, self.n = given.y_name, len(counted.y)
        if self.n == 0:
            raise InputError("too few rows: there are none", "too_few_rows", rows=0, needed=2)
        self.classifies = LOSSES[loss].classifies
        #: The prior weights with mean 1, and the mean that they had.
        self.prior = counted.weights
        self.weight_unit = 1.0 if given.weights is None else float(given.weights.sum()) / self.n
        #: Which of the given rows count, if not all, and the others.
        self.kept: Bools | None = None
        if given.weights is not None and self.n < len(given.y):
            self.kept = given.weights > 0
            self.deleted = given.take(~self.kept)
        self.classes: tuple[object, ...] | None = None
        self.offset = 0.0
        #: What each row's prediction is multiplied by, and what its loss is.
        self.factor: Floats | None = None
        self.row_weights: Floats | None = None
        if self.classifies:
            self._set_classes(counted, loss)
        else:
            self._set_values(counted, centred)

    def _set_classes(self, data: Data, loss: str) -> None:
        low, high = data.y.min(), data.y.max()
        self.high, is_high = float(high), data.y == high
        if np.isfinite(high - low) and (low == high or not (is_high | (data.y == low)).all()):
            count = len(np.unique(data.y))
            message = f"{loss} needs two values of {data.y_name}, but it has {count}"
            continuous = count > 2 and data.labels is None
            if continuous and data.X.shape[1] == 1 and LOSSES[loss].family == "logistic":
                message += ": for an S-shaped curve through a continuous y, use the model 4pl"
                raise InputError(message, "continuous_y", count=count, remedy={"loss": None, "model": "4pl"})
            raise InputError(message, "classes", count=count)
        self.classes = data.labels or (float(low), float(high))
        # A NaN among the labels must reach the model's check of its sums.
        self.y = self.factor = np.where(is_high, 1.0, -1.0) + (high - low) * 0
        self.target, self.row_weights = np.ones(self.n), data.weights
        self.y_size = self.y_step = 1.0

    def _set_values(self, data: Data, centred: bool) -> None:
        sample = np.sort(data.y[thinned(self.n, TYPICAL_ROWS)])
        middle = float(sample[len(sample) // 2])
        if centred:
            self.offset = middle
        self.y = self.target = data.y - self.offset
        if data.weights is not None:
            self.factor = np.sqrt(data.weights)
            self.target = self.y * self.factor
        above, below = sample.searchsorted(middle, "right"), sample.searchsorted(middle) - 1
        gaps = [abs(float(sample[i]) - middle) for i in (above, below) if 0 <= i < len(sample)]
        #: The least difference seen, and a typical size of y: what rounding is measured against.
        self.y_step = min(gaps) if gaps else float(np.ptp(data.y))
        self.y_size = abs(middle) + self.y_step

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

    def unweighted(self, values: Floats) -> Floats:
        """Values or rows of a Jacobian, without their factors."""
        return values if self.factor is None else (values.T / self.factor).T

    @property
    def two_valued(self) -> bool:
        """Whether y takes the values 0 and 1, and no others."""
        if self.y_step != 1:
            return False
        y = self.y + self.offset
        return bool(((y == 0) | (y == 1)).all())

    def scatter(self, values: Floats, deleted: Floats | float) -> Floats:
        """Values for the rows that count, put back among the rows of weight zero."""
        if self.kept is None:
            return values
        out = np.empty(len(self.kept))
        out[self.kept], out[~self.kept] = values, deleted
        return out
