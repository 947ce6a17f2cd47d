"""Model: what the loop fits. FittedFunction: a model at one θ, in the user's units."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from engine.arrays import Bools, Floats, Ints, matched
from engine.caching import lazy
from engine.solvers.products import gram_of, taken, times


class FittedFunction(ABC):
    """It holds no data, so keeping many costs nothing that grows with the rows."""

    theta: Floats

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The predictors."""

    @property
    @abstractmethod
    def named(self) -> bool:
        """Whether those names came with the data, so that a frame can be matched by them."""

    @property
    @abstractmethod
    def terms(self) -> tuple[str, ...]:
        """The names of `coef`."""

    @property
    @abstractmethod
    def coef(self) -> Floats: ...

    @property
    def intercept(self) -> float | None:
        return None

    @property
    @abstractmethod
    def raw(self) -> Floats:
        """Every quantity that is reported: any intercept, then `coef`, then those derived from it."""

    @property
    @abstractmethod
    def places(self) -> dict[str, int]:
        """The place in `raw` of each of `Fit.params`."""

    @property
    def logarithmic(self) -> Bools:
        """Which of `raw` have their intervals made on the log scale."""
        return np.zeros(len(self.raw), dtype=bool)

    @property
    def limits(self) -> tuple[Floats, Floats]:
        """The least and the greatest value that each of `raw` may take."""
        return np.full(len(self.raw), -np.inf), np.full(len(self.raw), np.inf)

    @abstractmethod
    def raw_changes(self, steps: Floats) -> Floats:
        """The change in `raw`, to first order, from each column of changes in θ: (k, m) → (len(raw), m)."""

    @abstractmethod
    def evaluate(self, X: Floats) -> Floats:
        """The function at the rows of an (n, p) array."""

    @abstractmethod
    def jacobian(self, X: Floats) -> Floats:
        """Its (n, k) derivatives with respect to θ there."""

    def columns(self, X: Any) -> Floats:
        """X as an (n, p) array in the fit's column order. A frame is matched by its column names."""
        return matched(X if np.ndim(X) else [X], self.names, self.named)

    def predict(self, X: Any) -> Floats:
        with np.errstate(all="ignore"):
            return self.evaluate(self.columns(X))


class Model(ABC):
    """A function of θ on the rows that are fitted, less the observations' offset and times their factors."""

    #: The Jacobian does not depend on θ, so a convex loss has one optimum.
    linear: ClassVar[bool]
    #: The length of θ.
    size: int

    @property
    def has_levels(self) -> bool:
        """Whether it is linear, and has parameters that bear on only some of the rows, as a factor's do."""
        return False

    @abstractmethod
    def predict(self, theta: Floats) -> Floats:
        """A new array, which the caller may write to."""

    @abstractmethod
    def jacobian(self, theta: Floats) -> Floats:
        """The (n, k) derivatives of `predict`."""

    @abstractmethod
    def take(self, rows: Ints) -> "Model":
        """The same model, with the same θ, on some of the rows."""

    @abstractmethod
    def rounding(self, theta: Floats) -> float:
        """The size of residual that storing the data as floats can explain."""

    @abstractmethod
    def function(self, theta: Floats) -> FittedFunction:
        """The way back to the user's units."""

    @abstractmethod
    def predictors(self) -> Floats:
        """The (n, p) predictors of the rows that count, each shifted and scaled as suits the model."""

    def in_units(self, predictors: Floats) -> Floats:
        """Those `predictors` in the user's units, to rounding."""
        return predictors

    @property
    @abstractmethod
    def ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each predictor."""

    def tangent(self, theta: Floats) -> "MatrixModel":
        """The linear model with this one's Jacobian at θ."""
        return Linearised(self, self.jacobian(theta))


class MatrixModel(Model):
    """A model that is `matrix`·θ."""

    linear = True
    matrix: Floats
    #: matrixᵀ·matrix, or None with more columns than rows.
    gram: Floats | None

    def predict(self, theta: Floats) -> Floats:
        return times(self.matrix, theta)

    def jacobian(self, theta: Floats) -> Floats:
        return self.matrix

    def tangent(self, theta: Floats) -> "MatrixModel":
        return self

    def take(self, rows: Ints) -> "MatrixModel":
        return Linearised(self, taken(self.matrix, rows))

    def only(self, columns: Bools) -> "Linearised":
        """With every other coefficient held at zero."""
        return Linearised(self, self.matrix[:, columns], columns)

    @lazy
    def column_squares(self) -> Floats:
        if self.gram is not None:
            return self.gram.diagonal()
        squares: Floats = np.einsum("ij,ij->j", self.matrix, self.matrix)
        return squares


class Linearised(MatrixModel):
    """Some rows or columns of another model's Jacobian. Whatever is about the data is that model's."""

    def __init__(self, source: Model, matrix: Floats, columns: Bools | None = None) -> None:
        self.source, self.matrix, self.columns, self.size = source, matrix, columns, matrix.shape[1]

    @lazy
    def gram(self) -> Floats | None:
        return gram_of(self.matrix) if self.size <= len(self.matrix) else None

    def widened(self, theta: Floats) -> Floats:
        """θ for all of the source's columns."""
        if self.columns is None:
            return theta
        wide = np.zeros(len(self.columns))
        wide[self.columns] = theta
        return wide

    def rounding(self, theta: Floats) -> float:
        return self.source.rounding(self.widened(theta))

    def function(self, theta: Floats) -> FittedFunction:
        return self.source.function(self.widened(theta))

    def predictors(self) -> Floats:
        return self.source.predictors()

    @property
    def ranges(self) -> tuple[Floats, Floats]:
        return self.source.ranges
