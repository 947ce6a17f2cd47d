"""CurveModel: a formula on the rows that are fitted. Curve: the same formula at one θ."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from engine.arrays import EPS, Bools, Data, Floats, Ints, frozen, thinned
from engine.caching import lazy
from engine.errors import InputError
from engine.models.curve_formula import Formula
from engine.models.expression import quoted
from engine.models.model import FittedFunction, Model
from engine.models.observations import TYPICAL_ROWS, Observations

#: Derivatives are cut off above the first, and are zero below the second times y's rounding, so that
#: neither their squares nor the variances that follow from them can overflow.
_STEEPEST, _GENTLEST = 1e145, 1e-105
#: The limit on y's size and x's range, and on their inverses, which keeps real derivatives between those.
LARGEST_SIZE = 1e40
#: A term whose factor is this large, or this small, has been stopped by those limits rather than the data.
_LARGEST_FACTOR = 1e110


@dataclass(frozen=True, eq=False)
class Curve(FittedFunction):
    formula: Formula
    theta: Floats
    predictors: tuple[str, ...]
    by_name: bool
    #: What is taken off each predictor: the first reading's time for a date, and otherwise zero.
    origin: Floats

    @property
    def names(self) -> tuple[str, ...]:
        return self.predictors

    @property
    def named(self) -> bool:
        return self.by_name

    @property
    def terms(self) -> tuple[str, ...]:
        return self.formula.names

    @property
    def coef(self) -> Floats:
        return self.raw[: len(self.terms)]

    @lazy
    def raw(self) -> Floats:
        return frozen(self.formula.quantities(self.theta))

    @lazy
    def places(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.formula.reported)}

    @property
    def logarithmic(self) -> Bools:
        return self.formula.logarithmic

    @property
    def limits(self) -> tuple[Floats, Floats]:
        ends = np.array([self.formula.limits(name) for name in self.places])
        return ends[:, 0], ends[:, 1]

    def raw_changes(self, steps: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.formula.quantity_slopes(self.theta) @ steps

    def evaluate(self, X: Floats) -> Floats:
        return self.formula.predict(self.theta, list((X - self.origin).T))

    def jacobian(self, X: Floats) -> Floats:
        return self.formula.linearised(self.theta, list((X - self.origin).T))[1].T


class CurveModel(Model):
    linear = False

    def __init__(self, given: Data, counted: Data, observations: Observations, formula: Formula) -> None:
        given.refuse_unusable()
        self.formula, self.size, self.factor = formula, len(formula.low), observations.factor
        self._names, self._by_name = counted.names, counted.named
        self._X = frozen(np.array(counted.X, order="F"))
        self._ranges = self._X.min(axis=0), self._X.max(axis=0)
        self._origin = np.where([name in counted.dated for name in counted.names], self._ranges[0], 0.0)
        self.x = list((self._X - self._origin).T)
        # A curve can span decades, so that the typical y says little of the rounding in the larger ones.
        sizes = np.sort(np.abs(observations.target[thinned(observations.n, TYPICAL_ROWS)]))
        self._rounding = 4 * EPS * float(sizes[len(sizes) // 2] + sizes[len(sizes) * 3 // 4]) + 1e-290
        self._gentlest = max(_GENTLEST * self._rounding, 1 / _STEEPEST)
        self._refuse_rows(observations)

    def _refuse_rows(self, observations: Observations) -> None:
        n, needed, named = observations.n, max(2, self.size), self.formula.named
        if n < needed:
            message = f"too few rows: {n}, where this model needs at least {needed}"
            raise InputError(message, "too_few_rows", rows=n, needed=needed)
        low, high = self._ranges
        spans = [high[j] - low[j] for j in self.formula.variables.values()]
        if max(spans) == 0:
            name = self._names[min(self.formula.variables.values())]
            raise InputError(
                f"{name} has one value, and a curve needs several", "constant_predictor", column=name
            )
        for size in (max(spans), np.abs(observations.y).max()):
            if size and not 1 / LARGEST_SIZE <= size <= LARGEST_SIZE:
                limits = f"{1 / LARGEST_SIZE:g} to {LARGEST_SIZE:g}"
                raise InputError(f"a curve takes data of sizes from {limits}, not {size:.3g}: rescale them")
        if named and named.doses and low[0] < self._origin[0]:
            message = f"{named.name} takes no negative x, but {self._names[0]} holds {low[0]:g}"
            if named.on_log_x is None:
                raise InputError(message, "negative_x", column=self._names[0])
            message += f": if that is a logarithm, use the model {named.on_log_x}"
            raise InputError(message, "negative_x", column=self._names[0], remedy={"model": named.on_log_x})

    def refuse_overflow(self, theta: Floats) -> None:
        """Refuse an answer such as a·exp(−k·x) with x in years, whose a is beyond floating point."""
        factors = np.abs(theta[self.formula.linear])
        factors = factors[factors > 0] / self._rounding * EPS
        if ((factors < _LARGEST_FACTOR) & (factors > 1 / _LARGEST_FACTOR)).all():
            return
        for j in self.formula.variables.values():
            low, high, name = self.x[j].min(), self.x[j].max(), self._names[j]
            if min(abs(low), abs(high)) > high - low:
                shifted = f"{quoted(name)} {'-' if low > 0 else '+'} {abs(low):.15g}"
                message = (
                    f"{name} is too far from zero for this model, which overflows: use {shifted} in its place"
                )
                raise InputError(message, "far_from_zero", column=name, origin=float(low))

    def predict(self, theta: Floats) -> Floats:
        fitted = self.formula.predict(theta, self.x)
        return fitted if self.factor is None else fitted * self.factor

    def linearised(self, theta: Floats) -> tuple[Floats, Floats]:
        """`predict`, and the transpose of `jacobian`, from one pass over the formula."""
        fitted, slopes = self.formula.linearised(theta, self.x)
        if self.factor is None:
            return fitted, slopes
        return fitted * self.factor, np.multiply(slopes, self.factor, out=slopes)

    def jacobian(self, theta: Floats) -> Floats:
        slopes = self.linearised(theta)[1]
        slopes[np.abs(slopes) < self._gentlest] = 0
        return slopes.clip(-_STEEPEST, _STEEPEST, out=slopes).mT

    def order(self) -> Ints:
        """The rows in the order of the first variable."""
        return np.argsort(self.x[min(self.formula.variables.values())], kind="stable")

    def take(self, rows: Ints) -> "CurveModel":
        part = copy(self)
        part._X, part.x = self._X[rows], [column[rows] for column in self.x]
        part.factor = None if self.factor is None else self.factor[rows]
        return part

    def rounding(self, theta: Floats) -> float:
        return self._rounding

    def function(self, theta: Floats) -> FittedFunction:
        return Curve(self.formula, theta, self._names, self._by_name, self._origin)

    def predictors(self) -> Floats:
        return self._X

    @property
    def ranges(self) -> tuple[Floats, Floats]:
        return self._ranges
