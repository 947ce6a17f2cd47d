"""Design: data made ready for fitting, as observations and a model of them."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from engine.arrays import Data
from engine.losses import LOSSES
from engine.models.curve import CurveModel
from engine.models.curve_formula import Formula
from engine.models.linear import LinearModel
from engine.models.model import Model
from engine.models.observations import Observations
from engine.spec import Spec

T = TypeVar("T")


class Design:
    """Fits that differ only in the loss, δ or λ share one, and with it the work that it remembers."""

    def __init__(self, given: Data, spec: Spec, mean_weight: float | None = None) -> None:
        """Prior weights count relative to their mean, or for a part of a larger fit, to its `mean_weight`."""
        self._begin(spec)
        counted = given.counted()
        if mean_weight is not None and given.weights is not None:
            counted = replace(counted, weights=given.weights[given.weights > 0] / mean_weight)
        with np.errstate(all="ignore"):
            self.observations = Observations(given, counted, spec.loss, spec.linear and spec.intercept)
            self.observations.weight_unit = mean_weight or self.observations.weight_unit
            self.model: Model
            if spec.linear:
                self.model = LinearModel(given, counted, self.observations, spec)
            else:
                formula = Formula(spec, given.names).limit_offsets(float(np.abs(counted.y).max()))
                self.model = CurveModel(given, counted, self.observations, formula)

    def _begin(self, spec: Spec) -> None:
        self.spec, self._shape = spec, _shape(spec)
        self._remembered: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, spec: Spec, observations: Observations, model: Model) -> "Design":
        """For a model that is built elsewhere."""
        design = cls.__new__(cls)
        design._begin(spec)
        design.observations, design.model = observations, model
        return design

    def serves(self, spec: Spec) -> bool:
        """Whether a fit with these other options would build the same design."""
        return _shape(spec) == self._shape

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of work that depends only on this design and the key, done the first time."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        found: T = self._remembered[key]
        return found

    @property
    def curve_model(self) -> CurveModel:
        assert isinstance(self.model, CurveModel)
        return self.model

    @property
    def linear_model(self) -> LinearModel:
        """The model, for work that only a linear one has, such as a penalty."""
        assert isinstance(self.model, LinearModel)
        return self.model


def _shape(spec: Spec) -> tuple[object, ...]:
    linear = spec.degree, spec.intercept, spec.standardize, spec.lam != 0, spec.alpha == 0
    return *linear, LOSSES[spec.loss].classifies, spec.model, spec.guess, spec.fix, spec.bounds
