"""The objective over two coefficients, with the others held at the answer's, and the iterates' path on it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints, thinned
from engine.errors import InputError
from engine.models.curve import Curve
from engine.penalties import Penalty
from engine.progress import report_progress
from engine.results.step import Step
from engine.results.worked_step import predictors_of

#: The points along each side of the grid, and the most rows whose losses are summed at each.
_SIDE, _MOST_ROWS = 65, 2000
#: Each contour encloses this share of the grid, so that rings are evenly spaced for any loss.
_ENCLOSED = (0.025, 0.11, 0.26, 0.47, 0.73)
#: Under a penalty the contours have these sizes instead, as shares of the one through the answer.
_RADII = (0.5, 1.6)
#: The grid reaches at least this many standard errors from the answer.
_STANDARD_ERRORS = 3
#: With the mean x more than this many deviations from zero, the intercept's contours are one thin valley.
_FAR = 3

Pair = tuple[int, int]
Rows = Ints | slice


class Coefficients(ABC):
    """The coefficients that can be plotted, near one fit."""

    names: list[str]
    #: Which of them are the logarithms of what they name.
    logged: list[bool]

    def __init__(self, fit: Step) -> None:
        self.fit, self.state = fit, fit.state()

    @abstractmethod
    def of(self, step: Step) -> Floats: ...

    @abstractmethod
    def column(self, j: int, rows: Rows) -> Floats:
        """How far each scaled residual falls for a unit rise in coefficient j."""

    @abstractmethod
    def residuals(self, pair: Pair, changes: Floats, rows: Rows) -> Floats:
        """For (m, 2) changes to the pair, the (m, rows) scaled residuals."""

    @property
    def penalised(self) -> list[int]:
        return []

    def reported(self) -> Floats:
        """The answer's values, with the logarithms undone."""
        values = self.of(self.fit).copy()
        values[self.logged] = np.exp(values[self.logged])
        return values

    def usual_pair(self) -> Pair:
        """Under a penalty, the largest coefficient, and the one at zero that the data pull hardest at."""
        count, penalised = len(self.names), self.penalised
        if len(penalised) < 2:
            return (1, 0) if count == 2 and self.fit.spec.linear else (count - 2, count - 1)
        sizes, rows = np.abs(self.of(self.fit)), thinned(self.fit.n, _MOST_ROWS)
        first, second = sorted(penalised, key=lambda j: -sizes[j])[:2]
        zeros = [j for j in penalised if sizes[j] == 0 and j != first]
        return first, max(
            zeros, key=lambda j: abs(self.state.psi[rows] @ self.column(j, rows)), default=second
        )


class _Linear(Coefficients):
    """The reported coefficients, or under a penalty the scaled ones that it acts on.

    As one of them changes, the intercept follows so that the fit at the mean stays, unless the model is a
    line near the origin: then the intercept is the other one.
    """

    def __init__(self, fit: Step) -> None:
        super().__init__(fit)
        spec, polynomial, X, prior = fit.spec, fit.polynomial, predictors_of(fit), fit.observations.prior
        predictor, power, self.place = polynomial.layout
        self.scaled, self.first = spec.lam != 0, int(spec.intercept)
        self.terms = polynomial.powers(X) if self.scaled else X[:, predictor] ** power
        self.means = np.average(self.terms, axis=0, weights=prior)
        spreads = np.sqrt(np.average((self.terms - self.means) ** 2, axis=0, weights=prior))
        self.units = np.ones(len(power))
        self.names = [fit.terms[place] for place in self.place]
        if self.scaled and spec.standardize:
            self.units, self.names = (
                np.where(spreads > 0, spreads, 1),
                [f"{name}·sd" for name in self.names],
            )
        elif self.scaled:
            self.units = polynomial.width[predictor] ** -power.astype(float)
        elif self.names == list(fit.predictors) and len(self.names) == 1:
            self.names = ["slope"]
        near = len(power) == 1 and not self.scaled and abs(self.means[0]) <= _FAR * spreads[0]
        if near or not spec.intercept:
            self.means = np.zeros(len(power))
        if spec.intercept:
            self.names.insert(0, "intercept" if near else "fit at the mean")
        self.logged = [False] * len(self.names)

    @property
    def penalised(self) -> list[int]:
        return list(range(self.first, len(self.names))) if self.scaled else []

    def of(self, step: Step) -> Floats:
        values = step.polynomial.centred if self.scaled else step.polynomial.raw
        slopes = values[1 + self.place]
        every: Floats = np.concatenate([[values[0] + slopes @ self.means], slopes * self.units])
        return every[1 - self.first :]

    def column(self, j: int, rows: Rows) -> Floats:
        column, factor = np.ones(self.fit.n)[rows], self.fit.observations.factor
        if (term := j - self.first) >= 0:
            column = (self.terms[rows, term] - self.means[term]) / self.units[term]
        return column if factor is None else column * factor[rows]

    def residuals(self, pair: Pair, changes: Floats, rows: Rows) -> Floats:
        falls: Floats = changes @ np.array([self.column(j, rows) for j in pair])
        return self.state.r[rows] - falls


class _Curved(Coefficients):
    """A curve's parameters that are not fixed."""

    def __init__(self, fit: Step, curve: Curve) -> None:
        super().__init__(fit)
        self.names, self.logged = list(curve.formula.free), curve.formula.logged.tolist()

    def of(self, step: Step) -> Floats:
        return step.function.theta

    def column(self, j: int, rows: Rows) -> Floats:
        return self.state.jacobian[rows, j]

    def residuals(self, pair: Pair, changes: Floats, rows: Rows) -> Floats:
        thetas, problem = np.tile(self.state.theta, (len(changes), 1)), self.state.problem.take(rows)
        thetas[:, pair] += changes
        return np.array([problem.residuals(theta) for theta in thetas])


def coefficients(fit: Step) -> Coefficients:
    if fit.spec.share:
        raise InputError(
            "with shared parameters one group has no objective of its own", "conflict", option="share"
        )
    if fit.delta == 0:
        raise InputError("the fit is exact, so its δ is zero and its objective has no contours", "exact")
    curve = fit.function if isinstance(fit.function, Curve) else None
    count = len(curve.theta) if curve else len(fit.polynomial.layout[0]) + int(fit.spec.intercept)
    if count < 2:
        raise InputError("this fit has only one coefficient, and contours need two", "one_coefficient")
    with np.errstate(all="ignore"):
        return _Curved(fit, curve) if curve else _Linear(fit)


@dataclass(frozen=True, eq=False)
class Surface:
    """The mean loss on a grid, at the answer's δ. Without a penalty that is the objective."""

    #: The two corners of the grid, and the (2, steps) path, which ends at the answer.
    low: Floats
    high: Floats
    path: Floats
    grid: Floats
    #: The penalty on the two coefficients, if it acts on either.
    penalty: Penalty | None

    def loss(self, a: Floats, b: Floats) -> Floats:
        """Between the grid's points, by bilinear interpolation; NaN off the grid."""
        places = (np.array([a, b]).T - self.low) / (self.high - self.low) * (_SIDE - 1)
        inside = np.asarray(((places >= 0) & (places <= _SIDE - 1)).all(axis=1))
        corner = np.where(inside[:, None], places, 0).astype(int).clip(0, _SIDE - 2)
        (i, j), (u, v), grid = corner.T, (places - corner).T, self.grid
        with np.errstate(all="ignore"):
            near, far = (grid[k, j] * (1 - v) + grid[k, j + 1] * v for k in (i, i + 1))
            return np.where(inside, near * (1 - u) + far * u, np.nan)

    @property
    def levels(self) -> list[float]:
        finite = self.grid[np.isfinite(self.grid)]
        if not len(finite):
            return []
        if self.penalty is None:
            levels: list[float] = np.unique(np.quantile(finite, _ENCLOSED)).tolist()
            return levels
        least = float(finite.min())
        return [least + (self.answer_loss - least) * radius**2 for radius in _RADII]

    @property
    def answer_loss(self) -> float:
        return float(self.loss(*self.path[:, -1:])[0])

    @property
    def penalised(self) -> tuple[bool, ...]:
        """Whether the penalty acts on each of the two."""
        if self.penalty is None:
            return False, False
        return tuple((self.penalty.l1 + self.penalty.l2 > 0).tolist())

    def cost(self, a: Floats, b: Floats) -> Floats:
        """The penalty at each pair of values."""
        assert self.penalty is not None
        values = np.array([a, b])
        costs: Floats = self.penalty.l1 @ np.abs(values) + self.penalty.l2 @ values**2
        return costs


@np.errstate(all="ignore")
def surface(found: Coefficients, steps: Sequence[Step], pair: Pair, aspect: float = 1.0) -> Surface:
    """Under a penalty on both, the grid is `aspect` times as wide as high, to keep a circle round."""
    fit, state, rows = found.fit, found.state, thinned(found.fit.n, _MOST_ROWS)
    path = np.array([found.of(step)[list(pair)] for step in (*steps[:-1], fit)]).T
    answer, columns = path[:, -1], np.array([found.column(j, slice(None)) for j in pair])
    acts = np.isin(pair, found.penalised)
    low, high = _limits(path, columns, found, acts)
    if acts.all():
        half = max((high - low) / [aspect, 1]) * np.array([aspect, 1]) / 2
        low, high = (low + high) / 2 - half, (low + high) / 2 + half
    # A sample of the rows has its least loss elsewhere, so it is tilted to the gradient of them all.
    sampled = state.problem.take(rows)
    tilt = 2 * (columns[:, rows] @ state.psi[rows] / len(sampled.y) - columns @ state.psi / fit.n)
    across, up = np.linspace(low, high, _SIDE).T
    grid = np.empty((_SIDE, _SIDE))
    for i, value in enumerate(across):
        report_progress()
        changes = np.column_stack([np.full(_SIDE, value), up]) - answer
        losses = fit.loss.rho(found.residuals(pair, changes, rows), state.delta)
        grid[i] = sampled.weighed(losses).mean(axis=1) + changes @ tilt
    penalty = Penalty.of(float(fit.spec.lam), fit.spec.alpha, acts.astype(float)) if acts.any() else None
    return Surface(low, high, path, grid, penalty)


def _limits(path: Floats, columns: Floats, found: Coefficients, acts: Bools) -> tuple[Floats, Floats]:
    """Room for the path and rings around its end; under a penalty, for its shape and the least loss."""
    state, answer = found.state, path[:, -1]
    curvature = np.nan_to_num((columns * state.weights) @ columns.T)
    errors = np.sqrt(np.nan_to_num((columns * state.psi) ** 2).sum(axis=1)) / curvature.diagonal()
    errors = np.where((errors > 1e-9 * abs(answer)) & np.isfinite(errors), errors, abs(answer) / 10)
    reach = np.maximum(0.45 * np.ptp(path, axis=1), _STANDARD_ERRORS * errors)
    reach[reach == 0] = 1
    seen = [*path.T, answer - reach, answer + reach]
    if acts.any():
        size = np.abs(answer[acts]).sum() if found.fit.spec.alpha else np.hypot.reduce(answer[acts])
        unpenalised = answer + np.linalg.lstsq(curvature, columns @ state.psi)[0]
        seen = [*path.T, unpenalised - errors, unpenalised + errors]
        seen += [np.where(acts, side * size, answer + side * reach) for side in (-1, 1)]
    low, high = np.min(seen, axis=0), np.max(seen, axis=0)
    return low - 0.08 * (high - low), high + 0.08 * (high - low)
