"""Problem: what the IRLS loop minimises. State: one point on the way, and all that follows from it."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from engine.arrays import EPS, Floats, Ints
from engine.caching import lazy
from engine.design import Design
from engine.losses import Kinked, Loss
from engine.penalties import Penalty
from engine.scale import ScaleRule
from engine.solvers.squares import Curvature


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise mean(mass·ρ(y − Aθ)) + penalty(θ), over all rows of a design or a sample of them."""

    design: Design
    A: Floats
    y: Floats
    #: AᵀA, or None with more columns than rows.
    gram: Floats | None
    mass: Floats | None
    loss: Loss
    penalty: Penalty | None

    @classmethod
    def of(cls, design: Design, loss: Loss, penalty: Penalty | None) -> "Problem":
        return cls(design, design.matrix, design.target, design.gram, design.mass, loss, penalty)

    def take(self, rows: Ints | slice) -> "Problem":
        if isinstance(rows, slice):
            return self
        A = self.A.T.take(rows, axis=1).T
        gram = A.T @ A if A.shape[1] <= len(A) else None
        return replace(
            self, A=A, y=self.y[rows], gram=gram, mass=None if self.mass is None else self.mass[rows]
        )

    def residuals(self, theta: Floats) -> Floats:
        r = self.A @ theta
        return np.subtract(self.y, r, out=r)

    def weighed(self, values: Floats) -> Floats:
        return values if self.mass is None else values * self.mass

    def risk(self, r: Floats, delta: float) -> float:
        return float(self.weighed(self.loss.rho(r, delta)).sum()) / len(r)

    def objective(self, theta: Floats, r: Floats, delta: float) -> float:
        return self.risk(r, delta) + (self.penalty(theta) if self.penalty else 0.0)

    def inner(self, a: Floats, b: Floats) -> float:
        """The mean product of the changes that two steps make to the fitted values."""
        return float((self.A @ a) @ (self.A @ b) if self.gram is None else a @ self.gram @ b) / len(self.y)

    def size(self, step: Floats) -> float:
        """The root mean square change that a step makes to the fitted values."""
        return sqrt(abs(self.inner(step, step)))

    @lazy
    def noise(self) -> Floats:
        """Per unit of each θ, the rounding error of a fitted value."""
        squares = np.einsum("ij,ij->j", self.A, self.A) if self.gram is None else self.gram.diagonal()
        return 4 * EPS * np.sqrt(squares / len(self.y))

    def curvature(self, weights: Floats | float) -> Curvature:
        return Curvature(self.A, weights, self.penalty, self.gram)

    def least_squares(self, weights: Floats | None = None, start: Floats | None = None) -> Floats:
        """The weighted least-squares fit, with the penalty."""
        r = self.y if start is None else self.residuals(start)
        pull = r if weights is None else r * weights
        theta = np.zeros(self.A.shape[1]) if start is None else start
        return self.curvature(1.0 if weights is None else weights).minimise(theta, pull, pull @ self.A)


class State:
    """Coefficients with their own residuals, scale, δ and weights. Only what is asked for is computed."""

    iteration = 0
    #: How far the fitted values moved to get here.
    change: float | None = None
    #: None until the loop ends here.
    status: str | None = None

    def __init__(self, problem: Problem, rule: ScaleRule, theta: Floats, kind: str = "textbook") -> None:
        self.problem, self.rule, self.theta, self.kind = problem, rule, theta, kind
        self.r = problem.residuals(theta)

    def moved(self, theta: Floats, kind: str = "textbook") -> "State":
        return State(self.problem, self.rule, theta, kind)

    @lazy
    def scale(self) -> float:
        return max(self.rule.measure(self.r), self.rule.floor)

    @lazy
    def delta(self) -> float:
        if self.rule.delta is None:
            return self.rule.tuning * self.scale or 1e-290
        if isinstance(self.problem.loss, Kinked):
            return 1e-6 * self.unit
        return self.rule.delta

    @lazy
    def unit(self) -> float:
        """The size of residual that changes are judged against."""
        if isinstance(self.problem.loss, Kinked):
            design = self.problem.design
            return self.scale if self.scale > 1e6 * design.rounding(self.theta) else design.y_step or 1.0
        return self.scale if self.rule.moves else float(np.sqrt(self.pull @ self.pull / len(self.r)))

    @lazy
    def weights(self) -> Floats:
        return self.problem.weighed(self.problem.loss.weight(self.r, self.delta))

    @lazy
    def pull(self) -> Floats:
        return self.problem.weighed(self.problem.loss.pull(self.r, self.delta))

    @lazy
    def force(self) -> Floats:
        """Aᵀ·pull: zero at an unpenalised optimum."""
        return self.pull @ self.problem.A

    @lazy
    def stiffness(self) -> Floats:
        return self.problem.weighed(self.problem.loss.stiffness(self.r, self.delta))

    @lazy
    def objective(self) -> float:
        return self.problem.objective(self.theta, self.r, self.delta)

    @lazy
    def textbook(self) -> Floats:
        """Where one step of textbook IRLS leads."""
        return self.problem.curvature(self.weights).minimise(self.theta, self.pull, self.force)

    def negligible(self, change: float) -> bool:
        """Whether a step this small means that the optimality conditions hold here."""
        return change <= 1e-10 * self.unit + float(self.problem.noise @ np.abs(self.theta))

    def improves_on(self, other: "State") -> bool:
        """Whether the objective, at the other's δ, is no higher here."""
        here = self.problem.objective(self.theta, self.r, other.delta) if self.rule.moves else self.objective
        return here <= other.objective * (1 + 1e-13)
