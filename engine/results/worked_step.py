"""One IRLS step with every number that a hand calculation would write down.

A step has two halves. Reweighing holds the fit, and turns its residuals into a scale, δ and weights.
Refitting holds the weights, and solves weighted least squares. A row's pull is its weight times its
residual: refitting moves the fit to where the pulls balance, and reweighing upsets that balance again, by
less each time.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.caching import lazy
from engine.irls.scale import QUARTILE, middle
from engine.models.curve import Curve
from engine.results.step import Step

#: The most coefficients whose sums are worked out: more could not be read.
MOST_COEFFICIENTS = 12
#: A difference between two fits of this share of a typical residual shows in no digit.
_UNSEEN = 1e-6
#: A residual of no more than this many rounding errors is zero.
_ROUNDINGS = 8


@dataclass(frozen=True)
class Scaling:
    """How δ came about. `source` is mad, floor (of rounded readings), held (the S-estimate's) or given."""

    source: str
    delta: float
    median: float
    scale: float
    tuning: float
    quartile: float = QUARTILE


@dataclass(frozen=True)
class Balance:
    """The sum of the pulls that act one way, and of those that act the other."""

    positive: float
    negative: float

    @classmethod
    def of(cls, pulls: Floats) -> "Balance":
        return cls(float(pulls.clip(0, None).sum()), abs(float(pulls.clip(None, 0).sum())))

    @property
    def tilt(self) -> float:
        """From −1, when all pull the negative way, through 0 at balance, to 1."""
        return (self.positive - self.negative) / (self.positive + self.negative or 1)


@dataclass(frozen=True)
class LineSums:
    """slope = (xy − lasso)/(xx + ridge), from sums about the weighted means (zero if no intercept)."""

    w: float
    wx: float
    wy: float
    mean_x: float
    mean_y: float
    xx: float
    xy: float
    lasso: float
    ridge: float

    @property
    def slope(self) -> float:
        return (self.xy - self.lasso) / (self.xx + self.ridge)

    @property
    def intercept(self) -> float:
        return self.mean_y - self.slope * self.mean_x


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """`matrix`·(`solved` − `now`) = `right`, apart from any penalty. They are Σw·JJᵀ and Σpull·J.

    J holds the fit's derivatives by the coefficients. `count` may be more than are listed.
    """

    names: tuple[str, ...]
    count: int
    matrix: Floats
    right: Floats
    now: Floats
    solved: Floats


def predictors_of(step: Step) -> Floats:
    """A linear model's predictors in the rows that count, from the origin that its coefficients have."""
    return step.polynomial.centre + step.polynomial.width * step.problem.model.predictors()


class WorkedStep:
    """The step that leaves `step`. `after` is where the run went next, which a safeguard may have changed."""

    def __init__(self, step: Step, after: Step | None = None) -> None:
        self.step, self.after, self._state = step, after, step.state()
        self._observations = step.observations

    @lazy
    def scaling(self) -> Scaling | None:
        """None where the loss has no δ, or where an exact fit leaves no scale to take it from."""
        step, rule = self.step, self._state.rule
        if not step.delta or step.loss.tuning is None:
            return None
        median = middle(np.abs(self._state.r))
        if step.loss.holds_scale:
            source = "held"
        elif not rule.moves:
            source = "given"
        else:
            source = "floor" if median / QUARTILE < rule.floor else "mad"
        return Scaling(source, step.delta, median, self._state.scale, step.loss.tuning)

    @lazy
    def followed(self) -> bool:
        """Whether the run went where the weighted sums lead, to the digits that anyone would check."""
        if self.after is None or self.after.kind == "textbook":
            return True
        state = self._state
        return state.tangent.size(self.after.function.theta - state.textbook) <= _UNSEEN * state.unit

    @lazy
    def _weights(self) -> Floats:
        factor = self._observations.factor
        return self._state.weights if factor is None else self._state.weights * factor**2

    @property
    def weights(self) -> Floats:
        """Each given row's weight in the sums: the loss's, times the prior weight scaled to mean 1."""
        return self._observations.scatter(self._weights, 0)

    def _scaled(self, refitted: bool) -> Floats:
        state = self._state
        r = state.problem.residuals(self.after.function.theta) if refitted and self.after else state.r
        return np.where(np.abs(r) <= _ROUNDINGS * state.problem.rounding(state.theta), 0.0, r)

    def residuals(self, refitted: bool, weighted: bool = False) -> Floats:
        """Each given row's residual, or the `weighted` one that δ applies to; NaN if it does not count."""
        r = self._scaled(refitted)
        return self._observations.scatter(
            r if weighted or self.step.classes else self._observations.unweighted(r), np.nan
        )

    def _pulls(self, refitted: bool) -> Floats:
        state, factor = self._state, self._observations.factor
        r = self._scaled(refitted)
        psi = state.psi + state.weights * (r - state.r)
        if self.step.status == "exact_fit":  # what is left of any pull is rounding
            psi = np.zeros(len(r))
        elif not self.step.loss.kinked and not self.step.classes:
            psi[r == 0] = 0
        return psi if factor is None else psi * factor

    def pulls(self, refitted: bool) -> Floats:
        """Each given row's upward pull, before the fit has moved or after."""
        return self._observations.scatter(self._pulls(refitted), 0)

    def lift(self, refitted: bool) -> Balance:
        """The pulls upward against those downward."""
        return Balance.of(self._pulls(refitted))

    def turn(self, refitted: bool) -> Balance:
        """For a line: each pull times its distance from the mean x. The positive ones raise the slope."""
        assert self.line is not None
        return Balance.of(self._pulls(refitted) * (self._X[:, 0] - self.line.mean_x))

    def balances(self, refitted: bool) -> list[Balance]:
        """For each coefficient of `equations`, the pulls that raise it against those that lower it."""
        pulls = self._pulls(refitted)
        return [Balance.of(pulls * column) for column in self._jacobian.T]

    @lazy
    def _X(self) -> Floats:
        return predictors_of(self.step)

    @lazy
    def line(self) -> LineSums | None:
        """None unless the model is a straight line that these weights determine."""
        step, w = self.step, self._weights
        if not step.spec.linear or step.classes or step.polynomial.varies != (True,) or len(step.terms) > 1:
            return None
        x, y = self._X[:, 0], self._observations.y + self._observations.offset
        total, wx, wy = float(w.sum()), float(w @ x), float(w @ y)
        mean_x, mean_y = (wx / total, wy / total) if step.spec.intercept and total else (0.0, 0.0)
        lever = w * (x - mean_x)
        xx, xy = float(lever @ (x - mean_x)), float(lever @ (y - mean_y))
        lasso = ridge = 0.0
        if (penalty := step.problem.summed_penalty) is not None:
            width = float(step.polynomial.width[0])
            most = float(penalty.l1[-1]) * width / 2
            lasso, ridge = max(-most, min(most, xy)), float(penalty.l2[-1]) * width**2
        return LineSums(total, wx, wy, mean_x, mean_y, xx, xy, lasso, ridge) if xx + ridge > 0 else None

    @lazy
    def _places(self) -> list[int]:
        """For a linear model, the places in `raw` of the coefficients that are fitted."""
        places: list[int] = (1 + self.step.polynomial.layout[2]).tolist()
        return [0, *places] if self.step.spec.intercept else places

    @lazy
    def _jacobian(self) -> Floats:
        if not self.step.spec.linear:
            return self._observations.unweighted(self._state.jacobian[:, :MOST_COEFFICIENTS])
        predictor, power, _ = (each[:MOST_COEFFICIENTS] for each in self.step.polynomial.layout)
        columns = [self._X[:, j] ** k for j, k in zip(predictor.tolist(), power.tolist(), strict=True)]
        if self.step.spec.intercept:
            columns.insert(0, np.ones(self.step.n))
        return np.array(columns[:MOST_COEFFICIENTS]).T

    def _coefficients(self, theta: Floats) -> Floats:
        if not self.step.spec.linear:
            return theta[:MOST_COEFFICIENTS]
        return replace(self.step.polynomial, theta=theta).raw[self._places[:MOST_COEFFICIENTS]]

    @lazy
    @np.errstate(all="ignore")
    def equations(self) -> NormalEquations:
        function, J = self.step.function, self._jacobian
        if isinstance(function, Curve):
            formula = function.formula
            names = [f"ln {name}" if name in formula.positive else name for name in formula.free]
        else:
            named = {place: name for name, place in function.places.items()}
            names = [named[place] for place in self._places]
        solved = self._coefficients(self._state.textbook)
        matrix, right = (J.T * self._weights) @ J, self._pulls(False) @ J
        shown = tuple(names[:MOST_COEFFICIENTS])
        return NormalEquations(shown, len(names), matrix, right, self._coefficients(function.theta), solved)
