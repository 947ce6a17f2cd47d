"""Residuals: a fit as the plain arrays that its noise is estimated from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.caching import lazy
from engine.irls.problem import State
from engine.results.diagnostics import parameters
from engine.results.likelihood import Rows
from engine.results.resolution import resolution
from engine.results.variance import Laws

#: The laws are fitted to at most this many rows. All rows are then judged by the result.
SAMPLE_ROWS = 2000
#: Every term is refitted up to these numbers of them, with all rows in the sample and with more.
MOST_TERMS, _MOST_TERMS_SAMPLED = 150, 4


@dataclass(frozen=True, eq=False)
class Residuals:
    """`r` and the Jacobian `J` are times √weight, and `fitted` is not."""

    r: Floats
    J: Floats
    #: The model's own predictors, and the way to the user's units, which only a sample may need.
    predictors: Floats
    in_units: Callable[[Floats], Floats]
    fitted: Floats
    weights: Floats | None
    #: The readings' resolution, or zero; and the size of residual that floats explain.
    step: float
    rounding: float
    #: Whether J is the model's own, rather than just a constant and the fitted values.
    whole: bool = True
    #: The degrees of freedom that the fit has used beyond J's columns.
    unseen: float = 0.0

    @classmethod
    def of(cls, state: State) -> "Residuals":
        problem = state.problem
        model, observations = problem.model, problem.observations
        n, k, r = len(state.r), model.size, state.r
        centred = observations.y - observations.unweighted(r)
        whole = (
            not problem.penalty and k < n and k <= (MOST_TERMS if n <= SAMPLE_ROWS else _MOST_TERMS_SAMPLED)
        )
        unseen = 0.0
        if whole:
            J = state.jacobian
        else:
            J = np.array([np.ones(n), centred][: 2 if n > 2 else 1]).T
            J = J if observations.factor is None else J * observations.factor[:, None]
            spare = n - J.shape[1]
            unseen = max(0.0, spare - max(n - parameters(state), 1))
            r = r * np.sqrt(spare / (spare - unseen)) if unseen else r
        rounding, fitted = max(problem.rounding(state.theta), 1e-140), centred + observations.offset
        step = resolution(observations.y, r, rounding)
        predictors, weights = model.predictors(), observations.prior
        return cls(r, J, predictors, model.in_units, fitted, weights, step, 16 * rounding, whole, unseen)

    def take(self, rows: Ints | Bools | slice) -> "Residuals":
        weights = None if self.weights is None else self.weights[rows]
        r, J, predictors, fitted = (part[rows] for part in (self.r, self.J, self.predictors, self.fitted))
        return replace(self, r=r, J=J, predictors=predictors, fitted=fitted, weights=weights)

    @lazy
    def X(self) -> Floats:
        return self.in_units(self.predictors)

    @lazy
    def factor(self) -> Floats:
        return np.ones(len(self.r)) if self.weights is None else np.sqrt(self.weights)

    def under(self, laws: Laws, fitted: Floats) -> Rows:
        variances = laws.variances(self.X, fitted, self.weights)
        return Rows(
            self.r,
            self.J,
            self.predictors,
            variances,
            np.log(laws.prior),
            laws.proportional,
            self.step * self.factor,
            self.rounding,
        )
