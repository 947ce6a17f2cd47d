"""Problem: what the IRLS loop minimises. State: one point on the way, and all that follows from it."""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from math import isclose, sqrt

import numpy as np

from engine.arrays import EPS, Floats, Ints
from engine.caching import lazy
from engine.irls.scale import ScaleRule
from engine.losses import Loss
from engine.models.design import Design
from engine.models.model import MatrixModel, Model
from engine.models.observations import Observations
from engine.penalties import Penalty
from engine.solvers.anderson import Anderson
from engine.solvers.products import moments, residuals_and_moments
from engine.solvers.squares import Curvature

#: A step this small, as a share of a typical residual, means that the optimality conditions hold.
TOLERANCE = 1e-10
#: A pass over so many numbers is bound by memory, and is worth some trouble to spare.
LONG_PASS = 2_000_000
#: A kinked loss's weights stop growing at this share of a typical residual.
_KINK_FLOOR = 1e-6


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise mean(row_weights·ρ(y − model(θ))) + penalty(θ), over a design's rows or a sample of them.

    What uses `A` or `gram` is for a linear model. `State.tangent` gives any problem one.
    """

    design: Design
    model: Model
    y: Floats
    row_weights: Floats | None
    loss: Loss
    penalty: Penalty | None

    @classmethod
    def of(cls, design: Design, loss: Loss, penalty: Penalty | None) -> "Problem":
        observations = design.observations
        return cls(design, design.model, observations.target, observations.row_weights, loss, penalty)

    @property
    def observations(self) -> Observations:
        return self.design.observations

    @lazy
    def matrix_model(self) -> MatrixModel:
        assert isinstance(self.model, MatrixModel)
        return self.model

    @lazy
    def A(self) -> Floats:
        return self.matrix_model.matrix

    @lazy
    def gram(self) -> Floats | None:
        """AᵀA, or None with more columns than rows."""
        return self.matrix_model.gram

    def take(self, rows: Ints | slice) -> "Problem":
        if isinstance(rows, slice):
            return self
        row_weights = None if self.row_weights is None else self.row_weights[rows]
        return replace(self, model=self.model.take(rows), y=self.y[rows], row_weights=row_weights)

    def rounding(self, theta: Floats) -> float:
        return self.model.rounding(theta)

    def residuals(self, theta: Floats) -> Floats:
        r = self.model.predict(theta)
        return np.subtract(self.y, r, r)

    def weighed(self, values: Floats) -> Floats:
        return values if self.row_weights is None else values * self.row_weights

    def risk(self, r: Floats, delta: float) -> float:
        return float(self.weighed(self.loss.rho(r, delta)).sum()) / len(r)

    def objective(self, theta: Floats, r: Floats, delta: float) -> float:
        return self.risk(r, delta) + (self.penalty(theta) if self.penalty else 0.0)

    def inner(self, a: Floats, b: Floats) -> float:
        """The mean product of the changes that two steps make to the fitted values."""
        if self.gram is not None:
            return float(self.gram.dot(a).dot(b)) / len(self.y)
        change = self.A.dot(a)
        return float(change.dot(change if b is a else self.A.dot(b))) / len(self.y)

    def size(self, step: Floats) -> float:
        """The root mean square change that a step makes to the fitted values."""
        return sqrt(abs(self.inner(step, step)))

    @lazy
    def rounding_errors(self) -> Floats:
        """Per unit of each θ, the rounding error of a fitted value."""
        return 4 * EPS * np.sqrt(self.matrix_model.column_squares / len(self.y))

    @lazy
    def summed_penalty(self) -> Penalty | None:
        """The penalty to set against the sum of ρ rather than its mean."""
        return self.penalty.times(len(self.y)) if self.penalty else None

    def curvature(self, weights: Floats | float) -> Curvature:
        return Curvature(self.A, weights, self.summed_penalty, self.gram)

    def anderson(self) -> Anderson:
        return Anderson(self.rounding_errors, self.penalty is not None and self.penalty.sparse)

    def least_squares(self, weights: Floats | None = None, start: Floats | None = None) -> Floats:
        """The weighted least-squares fit, with the penalty."""
        r = self.y if start is None else self.residuals(start)
        psi = r if weights is None else r * weights
        theta = np.zeros(self.A.shape[1]) if start is None else start
        return self.curvature(1.0 if weights is None else weights).minimise(theta, psi, moments(self.A, psi))


class State:
    """Coefficients with their own residuals, scale, δ and weights. Only what is asked for is computed."""

    iteration = 0
    #: How far the fitted values moved to get here.
    change: float | None = None
    #: None until the loop ends here.
    status: str | None = None

    #: The δ that was foreseen, and the gradient at it.
    _foreseen: tuple[float, Floats] | None = None

    def __init__(
        self,
        problem: Problem,
        rule: ScaleRule,
        theta: Floats,
        kind: str = "textbook",
        likely_delta: float | None = None,
    ) -> None:
        """With a `likely_delta`, a large linear problem finds the gradient at it in the same pass."""
        self.problem, self.rule, self.theta, self.kind = problem, rule, theta, kind
        if likely_delta is None or problem.A.size < LONG_PASS or problem.row_weights is not None:
            self.r = problem.residuals(theta)
        else:
            psi = partial(problem.loss.psi, delta=likely_delta)
            self.r, gradient = residuals_and_moments(problem.A, theta, problem.y, psi)
            self._foreseen = likely_delta, gradient

    def moved(self, theta: Floats, kind: str = "textbook", likely_delta: float | None = None) -> "State":
        return State(self.problem, self.rule, theta, kind, likely_delta)

    def as_foreseen(self) -> "State":
        """The same point at its likely δ, which is near enough for a long step, and costs no pass."""
        if self._foreseen is None or not self.rule.moves:
            return self
        other = copy(self)
        vars(other).pop("psi", None)
        other.delta, other.gradient = self._foreseen
        return other

    def nudged(self, theta: Floats) -> "State":
        """The state at a θ so near that these residuals and this scale still serve."""
        after = copy(self)
        after.theta, after.kind, after.change = theta, "accelerated", None
        return after

    @lazy
    def tangent(self) -> Problem:
        """The linear problem with these residuals and this Jacobian. A linear problem is its own."""
        problem = self.problem
        if problem.model.linear:
            return problem
        model = problem.model.tangent(self.theta)
        return replace(problem, model=model, y=self.r + model.predict(self.theta))

    @property
    def jacobian(self) -> Floats:
        return self.tangent.A

    @lazy
    def scale(self) -> float:
        return max(self.rule.measure(self.r), self.rule.floor)

    @lazy
    def delta(self) -> float:
        if self.rule.delta is None:
            return self.rule.tuning * self.scale or 1e-290
        if self.problem.loss.kinked:
            return _KINK_FLOOR * self.unit
        return self.rule.delta

    @lazy
    def unit(self) -> float:
        """The size of residual that changes are judged against."""
        if self.problem.loss.kinked:
            collapsed = self.scale <= 1e6 * self.problem.rounding(self.theta)
            return self.problem.observations.y_step or 1.0 if collapsed else self.scale
        return self.scale if self.rule.moves else sqrt(self.psi.dot(self.psi) / len(self.r))

    @lazy
    def weights(self) -> Floats:
        return self.problem.weighed(self.problem.loss.weight(self.r, self.delta))

    @lazy
    def psi(self) -> Floats:
        return self.problem.weighed(self.problem.loss.psi(self.r, self.delta))

    @lazy
    def gradient(self) -> Floats:
        """Jᵀψ, which is −½ the gradient of Σρ: zero at an unpenalised optimum."""
        if self._foreseen and isclose(self._foreseen[0], self.delta, rel_tol=TOLERANCE / 10):
            return self._foreseen[1]
        return moments(self.tangent.A, self.psi)

    @lazy
    def psi_prime(self) -> Floats:
        return self.problem.weighed(self.problem.loss.psi_prime(self.r, self.delta))

    @lazy
    def objective(self) -> float:
        return self.problem.objective(self.theta, self.r, self.delta)

    @lazy
    def textbook(self) -> Floats:
        """Where one step of textbook IRLS leads: for a curve, one weighted Gauss–Newton solve."""
        return self.tangent.curvature(self.weights).minimise(self.theta, self.psi, self.gradient)

    @lazy
    def step(self) -> Floats:
        return self.textbook - self.theta

    @lazy
    def stride(self) -> float:
        """The size of the textbook step."""
        return self.tangent.size(self.step)

    def stepped(self) -> "State":
        """The state after one textbook step."""
        after = State(self.problem, self.rule, self.textbook)
        after.change = self.stride
        return after

    @lazy
    def tolerance(self) -> float:
        """A step no larger than this means that the optimality conditions hold here."""
        return TOLERANCE * self.unit + float(self.tangent.rounding_errors.dot(abs(self.theta)))

    def improves_on(self, other: "State") -> bool:
        """Whether the objective, at the other's δ, is no higher here."""
        here = self.problem.objective(self.theta, self.r, other.delta) if self.rule.moves else self.objective
        return here <= other.objective * (1 + 1e-13)
