"""Step: the record of one iteration."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from engine.arrays import Data, Floats, frozen
from engine.blas import one_blas_thread
from engine.caching import lazy
from engine.errors import InputError
from engine.irls.problem import State
from engine.irls.scale import middle
from engine.models.polynomial import Polynomial
from engine.spec import Spec


@dataclass(frozen=True, eq=False)
class Points:
    """One value for each row given, rows of weight zero included."""

    fitted: Floats
    #: y − fitted; for a classifying loss, 1 − margin.
    residuals: Floats
    #: √w·residual: what the loss, δ and the scale apply to.
    scaled: Floats
    weights: Floats
    #: The weights on a scale where 1 is ordinary: relative to their median if they have no natural unit.
    relative: Floats


class Step:
    """Coefficients, scale, objective and counts. What has one value per row is recomputed when asked for."""

    def __init__(self, spec: Spec, state: State) -> None:
        problem, design = state.problem, state.problem.design
        #: The options, with each `cv` replaced by its choice.
        self.spec, self.problem, self.design, self.loss = spec, problem, design, problem.loss
        self.function = problem.model.function(frozen(state.theta))
        self.observations = design.observations
        self.iteration: int = state.iteration
        #: start, textbook, damped, accelerated or exact finish; for a curve also restart.
        self.kind: str = state.kind
        #: The root mean square change of the fitted values since the step before.
        self.change: float | None = state.change
        #: None on the way; converged, exact_fit or not_converged at the end.
        self.status: str | None = state.status
        self._rule = state.rule
        self._known: dict[str, float] = {
            name: vars(state)[name] for name in ("scale", "delta") if name in vars(state)
        }
        self.delta: float | None = None
        if self.loss.tuning is not None:
            self.delta = 0.0 if state.status == "exact_fit" else state.delta

    def state(self) -> State:
        state = State(self.problem, self._rule, self.function.theta)
        vars(state).update(self._known)
        return state

    def summarised(self, state: State) -> "Step":
        """Fill in the summary from residuals that are already at hand."""
        self._summary = self._summarise(state)
        return self

    def _summarise(self, state: State) -> tuple[float | None, float, int | None, float]:
        beyond = None if self.delta is None else int(np.count_nonzero(np.abs(state.r) > state.delta))
        extremes = np.array([state.r.min(), state.r.max()])  # weights fall away from zero
        least = float(self.loss.weight(extremes, state.delta).min())
        scale = None if self.loss.classifies else state.scale
        self._known["delta"] = state.delta
        return scale, state.objective, beyond, least

    @lazy
    @one_blas_thread
    def _summary(self) -> tuple[float | None, float, int | None, float]:
        return self._summarise(self.state())

    @property
    def scale(self) -> float | None:
        """The noise scale: the MAD's, the S-estimate's for mm, or the standard deviation for l2."""
        return self._summary[0]

    @property
    def objective(self) -> float:
        return self._summary[1]

    @property
    def beyond(self) -> int | None:
        """How many rows have |r| > δ."""
        return self._summary[2]

    @property
    def least_weight(self) -> float:
        return self._summary[3]

    @property
    def penalty(self) -> float:
        """The part of the objective that is not empirical risk."""
        return self.problem.penalty(self.function.theta) if self.problem.penalty else 0.0

    @property
    def n(self) -> int:
        return self.observations.n

    @property
    def terms(self) -> tuple[str, ...]:
        return self.function.terms

    @property
    def polynomial(self) -> Polynomial:
        """The fitted function of a linear model, with its centres, widths and powers."""
        if not isinstance(self.function, Polynomial):
            raise InputError(f"{self.spec.model} is a curve, not a linear model", "not_linear")
        return self.function

    @property
    def predictors(self) -> tuple[str, ...]:
        return self.function.names

    @property
    def y_name(self) -> str:
        return self.observations.y_name

    @property
    def ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each predictor, among the rows fitted."""
        return self.problem.model.ranges

    def shifted(self, origin: Floats, names: tuple[str, ...] | None = None) -> Self:
        """The same linear fit, with its predictors counted from `origin` and perhaps renamed."""
        basis, other = self.polynomial.basis, copy(self)
        for name in list(vars(other)):
            if isinstance(getattr(type(self), name, None), lazy):
                delattr(other, name)
        basis = replace(basis, centre=basis.centre - origin, names=names or basis.names)
        other.function = replace(self.polynomial, basis=basis)
        return other

    def fitted_rows(self) -> Data:
        """The rows that count, rebuilt to rounding, with their prior weights scaled to mean 1."""
        model, observations = self.problem.model, self.observations
        X, y = model.in_units(model.predictors()), observations.y + observations.offset
        return Data(X, y, observations.prior, self.predictors, self.y_name)

    @property
    def weighted(self) -> bool:
        """Whether there are prior weights."""
        return self.observations.prior is not None

    @property
    def mean_weight(self) -> float:
        """The mean of the prior weights as given. Residuals are scaled by √(w / this)."""
        return self.observations.weight_unit

    @property
    def positive(self) -> float:
        """The value of y that a classifying loss counts as +1."""
        return self.observations.high

    @property
    def threshold(self) -> float:
        """What the loss's methods take as δ here: δ itself, a kinked loss's tiny floor, or infinity."""
        return self._known.get("delta") or self.state().delta

    @property
    def typical_residual(self) -> float:
        return self.state().unit

    @property
    def intercept(self) -> float | None:
        """None for a curve."""
        return self.function.intercept

    @property
    def coef(self) -> Floats:
        return self.function.coef

    @property
    def classes(self) -> tuple[Any, ...] | None:
        """The two labels, the one that counts as +1 last."""
        return self.observations.classes

    def predict(self, X: Any) -> Floats:
        """The fitted function at X. For a classifying loss it is the score, whose sign gives the class."""
        return self.function.predict(X)

    def probability(self, X: Any) -> Floats:
        """The probability of the larger label."""
        chances = self.loss.probability(self.predict(X))
        if chances is None:
            raise InputError(f"only a logistic fit gives probabilities, and this one is {self.spec.loss}")
        return chances

    def classify(self, X: Any) -> Any:
        if self.classes is None:
            raise InputError(f"{self.spec.loss} is a regression loss, so it has no classes")
        return np.array(self.classes)[(self.predict(X) > 0).astype(int)]

    def points(self) -> Points:
        observations, state = self.observations, self.state()
        weights = relative = self.loss.weight(state.r, state.delta)
        if self.loss.relative_weights:
            relative = weights / (middle(weights.copy()) or 1.0)
        fitted: Floats
        if self.loss.classifies:
            residuals, fitted = state.r, (1 - state.r) * observations.y
        else:
            residuals = observations.unweighted(state.r)
            fitted = observations.y - residuals + observations.offset
        scaled = state.r
        if observations.kept is not None:
            guess = self.predict(observations.deleted.X)
            miss = np.nan if self.loss.classifies else observations.deleted.y - guess
            fitted, residuals = observations.scatter(fitted, guess), observations.scatter(residuals, miss)
            scaled, weights, relative = (
                observations.scatter(values, 0) for values in (scaled, weights, relative)
            )
        return Points(*map(frozen, (fitted, residuals, scaled, weights, relative)))

    def weight_of(self, row: int) -> float:
        """The weight of one row, without a pass over the others."""
        kept = self.observations.kept
        if kept is not None and not kept[row]:
            return 0.0
        i = row if kept is None else int(np.count_nonzero(kept[:row]))
        r = self.problem.y[i : i + 1] - self.problem.model.take(np.array([i])).predict(self.function.theta)
        return float(self.loss.weight(r, self.threshold)[0])

    @property
    def fitted(self) -> Floats:
        return self.points().fitted

    @property
    def residuals(self) -> Floats:
        return self.points().residuals

    @property
    def weights(self) -> Floats:
        """The weights that the next step solves with, without the prior weights."""
        return self.points().weights

    def __repr__(self) -> str:
        values = ", ".join(f"{name} {self.function.raw[i]:.6g}" for name, i in self.function.places.items())
        return f"<Step {self.iteration} ({self.kind}): {values}>"
