"""Fit: the last step of a run, with all that can be said about it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, frozen
from engine.blas import one_blas_thread
from engine.caching import lazy
from engine.errors import InputError, Notice
from engine.irls.loop import MAX_ITERATIONS
from engine.irls.problem import State
from engine.results import diagnostics
from engine.results.inference import Inference, infer, is_exact
from engine.results.noise import Noise, estimate_noise
from engine.results.residuals import Residuals
from engine.results.step import Points, Step
from engine.results.summary import describe_noise, inference_note, summary, warnings_of
from engine.results.undetermined import Undetermined, undetermined, with_unbounded
from engine.solvers.distances import robust_distance
from engine.spec import Spec

#: The prior weights of rows at an (n, p) array of predictors, given those that they came with, if any.
Weighting = Callable[[Floats, Floats | None], Floats]


@dataclass(frozen=True)
class Parameter:
    """An estimate, with its standard error and the ends of its 95% interval where it has them."""

    value: float
    stderr: float | None = None
    low: float | None = None
    high: float | None = None


class Fit(Step):
    """An answer. Everything past the coefficients is computed when first asked for."""

    status: str

    def __init__(self, spec: Spec, state: State, asked: Spec, weighting: Weighting | None = None) -> None:
        super().__init__(spec, state)
        #: The options as they were given, `cv` included.
        self.asked = asked
        #: The rule that `spec.weights` was settled into.
        self.weighting = weighting
        self.floor, self.raised = state.rule.floor, state.rule.raised
        if self.status == "converged" and not self.loss.classifies and not state.rule.moves:
            rounding = self.problem.rounding(state.theta)
            if abs(state.r[0]) <= 8 * rounding and np.abs(state.r).max() <= 8 * rounding:
                self.status = "exact_fit"

    @property
    def iterations(self) -> int:
        return self.iteration

    @property
    def lam(self) -> float:
        return float(self.spec.lam)

    @property
    def degree(self) -> int:
        return int(self.spec.degree)

    @lazy
    def _points(self) -> Points:
        return super().points()

    def points(self) -> Points:
        return self._points

    @lazy
    @one_blas_thread
    def noise_estimate(self) -> Noise:
        return estimate_noise(Residuals.of(self.state()))

    @lazy
    def noise_model(self) -> Notice | None:
        """What the noise was found to be: `even`, `uneven`, `serial` or `rounded`. None for two classes."""
        return (
            None
            if self.loss.classifies
            else describe_noise(self.noise_estimate, self.predictors, self.weighted)
        )

    @lazy
    @one_blas_thread
    def _unchecked(self) -> Inference | Notice:
        """The inference as if the data determined every quantity."""
        return infer(self, lambda: self.noise_estimate)

    @lazy
    def _inferred(self) -> Inference | Notice:
        found = self._unchecked
        if isinstance(found, Notice) or self.spec.linear:
            return found
        return replace(found, unbounded=(*self.undetermined.names, *self.undetermined.at_bounds))

    @lazy
    @one_blas_thread
    def undetermined(self) -> Undetermined:
        """Which of a curve's parameters the data do not determine."""
        if self.spec.linear or self.status == "not_converged":
            return Undetermined()
        state = self.state()
        return with_unbounded(undetermined(state, self.noise_estimate.sigma), state, lambda: self._unchecked)

    @lazy
    def inference(self) -> Inference | None:
        """Standard errors, t, p and intervals; None where none are valid."""
        if isinstance(self._inferred, Notice):
            return None
        redundant = tuple(name for each in self.undetermined.redundancies for name in each.names)
        return replace(self._inferred, redundant=redundant) if redundant else self._inferred

    @property
    def inference_note(self) -> Notice:
        """Where the intervals come from, or why there are none."""
        found = self._inferred
        if isinstance(found, Notice):
            return Notice(f"No intervals: {found}.", found.kind)
        return inference_note(self, found)

    @property
    def stderr(self) -> Floats | None:
        """Standard errors, the intercept's first."""
        return self.inference.stderr if self.inference else None

    @lazy
    def params(self) -> dict[str, Parameter]:
        """Every parameter by name, derived quantities included."""
        found = self.inference
        columns = [self.function.raw, *((found.stderr, found.low, found.high) if found else ())]
        rows = np.column_stack(columns).tolist()
        return {
            name: Parameter(rows[i][0], *(x if np.isfinite(x) else None for x in rows[i][1:]))
            for name, i in self.function.places.items()
        }

    @property
    def predicts_readings(self) -> bool:
        """Whether there is a band for new readings, as well as one for the curve."""
        return self.inference is not None and diagnostics.central(self.loss)

    @one_blas_thread
    def half_width(self, X: Any, readings: Any = 0, weights: Any = None, level: float = 0.95) -> Floats:
        """Half the band at X: of the curve, or of the mean of so many new `readings` of these weights."""
        if self.inference is None:
            raise InputError(self.inference_note, "no_intervals")
        if not 0.5 < level < 1:
            raise InputError(f"level must be between 0.5 and 1, not {level!r}")
        if np.min(readings) < 0:
            raise InputError("the number of readings must not be negative")
        columns = self.function.columns(X)
        with np.errstate(all="ignore"):
            gradients = self.function.jacobian(columns)
            if not np.any(readings):
                return self.inference.spread(gradients, level=level)
            if not self.predicts_readings:
                raise InputError(f"{self.spec.loss} gives no prediction band here", "no_intervals")
            variance = np.where(readings, self._variance(columns, weights) / readings, 0)
            return self.inference.spread(gradients, variance, level)

    def band(
        self, X: Any, kind: str = "confidence", weights: Any = None, readings: Any = 1, level: float = 0.95
    ) -> tuple[Floats, Floats]:
        """The band at X: `confidence` for the curve, `prediction` for the mean of new readings."""
        if kind not in ("confidence", "prediction"):
            raise InputError(f"kind must be confidence or prediction, not {kind!r}")
        half = self.half_width(X, readings if kind == "prediction" else 0, weights, level)
        centre = self.predict(X)
        return centre - half, centre + half

    def sigma_at(self, X: Any, weights: Any = None) -> Floats:
        """σ of one new reading at X. Its prior weight defaults to the rule's, or else to the mean."""
        if self.loss.classifies:
            raise InputError(f"{self.spec.loss} takes y as two classes, which have no noise", "no_intervals")
        with np.errstate(all="ignore"):
            return np.sqrt(self._variance(self.function.columns(X), weights))

    def _variance(self, X: Floats, weights: Any) -> Floats:
        if weights is not None:
            weights = np.broadcast_to(np.asarray(weights, dtype=float), len(X))
            if (weights <= 0).any():
                raise InputError("a new reading's weight must be above zero", "weight")
        if self.weighting is not None:
            weights = self.weighting(X, weights)
        relative = np.ones(len(X)) if weights is None else weights / self.mean_weight
        noise, adapts = self.noise_estimate, self.spec.intervals != "classical"
        if adapts and noise.uneven:
            variance = noise.law.at(self.function, X, relative)
        elif self.loss.covariance == "classical" and not self.problem.penalty:
            variance = (self.scale or 0.0) ** 2 / relative
        else:
            variance = noise.level**2 / relative
        return variance * noise.serial.variance if adapts and noise.serial else variance

    def inverse_variance(self) -> Weighting | None:
        """The prior weights that would even out this fit's noise, or None if it is even already."""
        noise, function, unit = self.noise_estimate, self.function, self.mean_weight
        if not noise.uneven:
            return None
        law, level = noise.law, noise.level
        return lambda X, given: (
            level**2 / law.at(function, X, np.ones(len(X)) if given is None else given / unit)
        )

    @property
    def noise(self) -> float:
        """σ of the rows that are not outliers; its root mean square, if it varies. NaN for two classes."""
        return np.nan if self.loss.classifies else self.noise_estimate.level

    @lazy
    def standardized(self) -> Floats:
        """Each row's distance from the fit to the ordinary rows, in its own σ."""
        z = np.zeros(self.n) if self.loss.classifies else self.noise_estimate.z
        return frozen(self.observations.scatter(z, np.nan))

    @lazy
    def outliers(self) -> Bools:
        """Rows further from the others than noise explains. Being down-weighted is not enough."""
        if self.loss.classifies:
            flags = np.zeros(self.n, dtype=bool)
        else:
            flags = diagnostics.off_fit(self.state()) if self.exact else self.noise_estimate.outliers
        return frozen(self.observations.scatter(flags * 1.0, 0) > 0)

    @lazy
    def exact(self) -> bool:
        """Whether the data have no noise but for their outliers."""
        return is_exact(self, lambda: self.noise_estimate)

    @lazy
    def wild(self) -> bool:
        """Whether, between the points, the curve leaves y's range by more than that range."""
        if self.loss.classifies or (self.spec.linear and self.degree == 1):
            return False
        rows = self.fitted_rows()
        return diagnostics.is_wild(self.function, rows.X, rows.y)

    @lazy
    @one_blas_thread
    def r2(self) -> float | None:
        """R² among the rows that are not outliers; for l2, among all rows."""
        if self.loss.classifies:
            return None
        ordinary = ~self.outliers[slice(None) if self.observations.kept is None else self.observations.kept]
        return diagnostics.r_squared(self.state(), ordinary | (self.loss.covariance == "classical"))

    @lazy
    def rms(self) -> float:
        """The root mean square of the weighted residuals, outliers included."""
        return float(np.sqrt(np.mean(self.state().r ** 2)))

    @lazy
    def error_rate(self) -> float | None:
        """The 0-1 error: the share of rows on the wrong side, by prior weight."""
        if not self.loss.classifies:
            return None
        score = (1 - self.state().r) * self.observations.y
        return float(self.problem.weighed(((score > 0) != (self.observations.y > 0)) * 1.0).mean())

    @lazy
    @one_blas_thread
    def dof(self) -> float:
        """Effective degrees of freedom, the intercept included."""
        state = self.state()
        if self.problem.penalty and self.problem.penalty.l2.any() and self.loss.kinked:
            return float(min(int((np.abs(state.r) <= state.delta).sum()), len(state.theta)))
        return diagnostics.parameters(state)

    @lazy
    @one_blas_thread
    def leverage(self) -> Floats:
        return frozen(self.observations.scatter(diagnostics.leverage(self.state()), 0))

    @lazy
    @one_blas_thread
    def robust_distance(self) -> Floats:
        """How far each row's predictors are from the bulk, in its standard deviations."""
        return frozen(self.observations.scatter(robust_distance(self.problem.model.predictors()), np.nan))

    @lazy
    def warnings(self) -> tuple[Notice, ...]:
        return tuple(warnings_of(self, MAX_ITERATIONS))

    def __repr__(self) -> str:
        return summary(self)
