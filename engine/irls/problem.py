"""Problem: what the IRLS loop minimises. State: one point on the way, and all that follows from it."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from engine.arrays import EPS, Bools, Floats, Ints
from engine.caching import lazy
from engine.irls.scale import ScaleRule
from engine.losses import Kinked, Loss
from engine.models.design import Design
from engine.penalties import Penalty
from engine.solvers.anderson import Anderson
from engine.solvers.squares import Curvature, gram_of


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise mean(row_weights·ρ(y − Aθ)) + penalty(θ), over all rows of a design or a sample of them."""

    design: Design
    A: Floats
    y: Floats
    #: AᵀA, or None with more columns than rows.
    gram: Floats | None
    row_weights: Floats | None
    loss: Loss
    penalty: Penalty | None
    #: Which of the design's columns A holds, if not all.
    columns: Bools | None = None

    @classmethod
    def of(cls, design: Design, loss: Loss, penalty: Penalty | None) -> "Problem":
        return cls(design, design.matrix, design.target, design.gram, design.row_weights, loss, penalty)

    def take(self, rows: Ints | slice) -> "Problem":
        if isinstance(rows, slice):
            return self
        A = self.A.T.take(rows, axis=1).T
        gram = gram_of(A) if A.shape[1] <= len(A) else None
        return replace(
            self,
            A=A,
            y=self.y[rows],
            gram=gram,
            row_weights=None if self.row_weights is None else self.row_weights[rows],
        )

    def only(self, columns: Bools) -> "Problem":
        """With every other coefficient held at zero, and no penalty."""
        A = self.A[:, columns]
        return replace(self, A=A, gram=gram_of(A), penalty=None, columns=columns)

    def widened(self, theta: Floats) -> Floats:
        """θ for all of the design's columns."""
        if self.columns is None:
            return theta
        wide = np.zeros(len(self.columns))
        wide[self.columns] = theta
        return wide

    def rounding(self, theta: Floats) -> float:
        return self.design.rounding(self.widened(theta))

    def residuals(self, theta: Floats) -> Floats:
        r: Floats = self.A.dot(theta)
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
    def noise(self) -> Floats:
        """Per unit of each θ, the rounding error of a fitted value."""
        if self.gram is not None:
            squares = self.gram.diagonal()
        else:
            whole = self.A is self.design.plain
            squares = self.design.squares if whole else np.einsum("ij,ij->j", self.A, self.A)
        return 4 * EPS * np.sqrt(squares / len(self.y))

    @lazy
    def summed_penalty(self) -> Penalty | None:
        """The penalty to set against the sum of ρ rather than its mean."""
        return self.penalty.times(len(self.y)) if self.penalty else None

    def curvature(self, weights: Floats | float) -> Curvature:
        return Curvature(self.A, weights, self.summed_penalty, self.gram)

    def anderson(self) -> Anderson:
        return Anderson(self.noise, self.penalty is not None and self.penalty.sparse)

    def least_squares(self, weights: Floats | None = None, start: Floats | None = None) -> Floats:
        """The weighted least-squares fit, with the penalty."""
        r = self.y if start is None else self.residuals(start)
        psi = r if weights is None else r * weights
        theta = np.zeros(self.A.shape[1]) if start is None else start
        return self.curvature(1.0 if weights is None else weights).minimise(theta, psi, psi @ self.A)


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
            collapsed = self.scale <= 1e6 * self.problem.rounding(self.theta)
            return self.problem.design.y_step or 1.0 if collapsed else self.scale
        return self.scale if self.rule.moves else sqrt(self.psi.dot(self.psi) / len(self.r))

    @lazy
    def weights(self) -> Floats:
        return self.problem.weighed(self.problem.loss.weight(self.r, self.delta))

    @lazy
    def psi(self) -> Floats:
        return self.problem.weighed(self.problem.loss.psi(self.r, self.delta))

    @lazy
    def gradient(self) -> Floats:
        """Aᵀ·psi: zero at an unpenalised optimum."""
        gradient: Floats = self.psi.dot(self.problem.A)
        return gradient

    @lazy
    def psi_prime(self) -> Floats:
        return self.problem.weighed(self.problem.loss.psi_prime(self.r, self.delta))

    @lazy
    def objective(self) -> float:
        return self.problem.objective(self.theta, self.r, self.delta)

    @lazy
    def textbook(self) -> Floats:
        """Where one step of textbook IRLS leads."""
        return self.problem.curvature(self.weights).minimise(self.theta, self.psi, self.gradient)

    @lazy
    def step(self) -> Floats:
        return self.textbook - self.theta

    @lazy
    def stride(self) -> float:
        """The size of the textbook step."""
        return self.problem.size(self.step)

    def stepped(self) -> "State":
        """The state after one textbook step."""
        after = State(self.problem, self.rule, self.textbook)
        after.change = self.stride
        return after

    @lazy
    def tolerance(self) -> float:
        """A step no larger than this means that the optimality conditions hold here."""
        return 1e-10 * self.unit + float(self.problem.noise.dot(abs(self.theta)))

    def improves_on(self, other: "State") -> bool:
        """Whether the objective, at the other's δ, is no higher here."""
        here = self.problem.objective(self.theta, self.r, other.delta) if self.rule.moves else self.objective
        return here <= other.objective * (1 + 1e-13)
