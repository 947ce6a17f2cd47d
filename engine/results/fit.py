"""Fit: the last step of a run, with all that can be said about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, frozen
from engine.caching import lazy
from engine.errors import InputError
from engine.irls.loop import MAX_ITERATIONS
from engine.irls.problem import State
from engine.results import diagnostics
from engine.results.inference import ENOUGH_ROWS, Inference, infer
from engine.results.step import Points, Step
from engine.results.summary import summary, warnings_of
from engine.solvers.distances import robust_distance
from engine.spec import TUNABLE, Spec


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

    def __init__(self, spec: Spec, state: State, asked: Spec) -> None:
        super().__init__(spec, state)
        #: The options as they were given, `cv` included.
        self.asked = asked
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
    def _inferred(self) -> Inference | str:
        return infer(self)

    @property
    def inference(self) -> Inference | None:
        """Standard errors, t, p and intervals; None where none are valid."""
        return None if isinstance(self._inferred, str) else self._inferred

    @property
    def inference_note(self) -> str:
        """Where the intervals come from, or why there are none."""
        found = self._inferred
        if isinstance(found, str):
            return f"No intervals: {found}."
        note = f"95% intervals from the {found.method} covariance"
        if found.approximate:
            note += f"; approximate, with under {ENOUGH_ROWS} rows per parameter"
            note += " or few beyond the quantile" * self.loss.uses_tau
        if any(getattr(self.asked, name) != getattr(self.spec, name) for name in TUNABLE):
            note += "; they do not allow for the choice by cross-validation"
        return note + "."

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

    def band(self, X: Any, kind: str = "confidence", weights: Any = None) -> tuple[Floats, Floats]:
        """The 95% band at X: `confidence` for the curve, `prediction` for new readings of these weights."""
        if self.inference is None:
            raise InputError(self.inference_note)
        if kind not in ("confidence", "prediction"):
            raise InputError(f"kind must be confidence or prediction, not {kind!r}")
        if kind == "prediction" and self.inference.sigma is None:
            raise InputError(f"{self.spec.loss} gives no prediction band here")
        weights = self.observations.weight_unit if weights is None else weights
        half = self.inference.half_width(X, weights if kind == "prediction" else None)
        centre = self.predict(X)
        return centre - half, centre + half

    @lazy
    def noise(self) -> float:
        """σ of the rows that are not outliers."""
        return diagnostics.noise_level(self.state())

    @lazy
    def outliers(self) -> Bools:
        """Rows further from the fit than noise explains."""
        return frozen(self.observations.scatter(diagnostics.outliers(self.state()) * 1.0, 0) > 0)

    @lazy
    def r2(self) -> float | None:
        """R² among the rows that are not outliers; for l2, among all rows."""
        if self.loss.classifies:
            return None
        ordinary = ~self.outliers[slice(None) if self.observations.kept is None else self.observations.kept]
        return diagnostics.r_squared(self.state(), ordinary | (self.loss.covariance == "classical"))

    @lazy
    def error_rate(self) -> float | None:
        """The 0-1 error: the share of rows on the wrong side, by prior weight."""
        if not self.loss.classifies:
            return None
        score = (1 - self.state().r) * self.observations.y
        return float(self.problem.weighed(((score > 0) != (self.observations.y > 0)) * 1.0).mean())

    @lazy
    def dof(self) -> float:
        """Effective degrees of freedom, the intercept included."""
        state = self.state()
        if self.problem.penalty and self.problem.penalty.l2.any() and self.loss.kinked:
            return float(min(int((np.abs(state.r) <= state.delta).sum()), len(state.theta)))
        return diagnostics.parameters(state)

    @lazy
    def leverage(self) -> Floats:
        return frozen(self.observations.scatter(diagnostics.leverage(self.state()), 0))

    @lazy
    def robust_distance(self) -> Floats:
        """How far each row's predictors are from the bulk, in its standard deviations."""
        return frozen(self.observations.scatter(robust_distance(self.problem.model.predictors()), np.nan))

    @lazy
    def warnings(self) -> tuple[str, ...]:
        return tuple(warnings_of(self, MAX_ITERATIONS))

    def __repr__(self) -> str:
        return summary(self)
