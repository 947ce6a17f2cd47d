"""Read-back: the x at which a line or curve takes a given y, with the interval from the prediction band.

Only predictions and bands are asked of the fit, so every model is read back in the same way: a grid of x
brackets each crossing, and all the brackets are then narrowed together.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.analysis.roots import crossing, first_positive, peaks
from engine.arrays import Floats, Ints
from engine.caching import lazy
from engine.errors import InputError, Notice
from engine.results.fit import Fit

Rule = Callable[[Floats], Floats]
#: The prior weight of a reading: a number in the units of the fit's weights, or a rule of x.
Weight = float | Rule | None

UNREACHED = Notice("the curve never reaches this reading", "unreached")
BELOW_RANGE = Notice("below the standards' range", "below_range")
ABOVE_RANGE = Notice("above the standards' range", "above_range")
NO_INTERVAL = Notice("no interval", "no_interval")
UNBOUNDED = Notice("unbounded interval", "unbounded")
MEAN_WEIGHT = Notice("mean weight assumed", "mean_weight")

#: Where the grid lies, as multiples of the standards' span: across them, and out to where nothing is bounded.
_ACROSS, _BEYOND = np.linspace(0, 1, 129), np.geomspace(1e-3, 1e9, 70)
#: A dilution series needs its grid on a log scale too, carried on this far towards zero.
_LOG_POINTS, _TOWARDS_ZERO = 160, 1e-12
#: A solution this near an end of the standards, relatively, is outside them by rounding alone.
_ROUNDING = 1e-9
#: So many readings are compared with the grid at once, which bounds the memory.
_BLOCK = 8192


@dataclass(frozen=True)
class Reading:
    y: float
    #: None if the curve never takes this y.
    x: float | None
    #: The ends of the 95% interval; None where it is unbounded or the fit has no intervals.
    low: float | None = None
    high: float | None = None
    #: Other solutions within the standards' range.
    others: tuple[float, ...] = ()
    flags: tuple[Notice, ...] = ()


@dataclass(frozen=True, eq=False)
class Calibration:
    """A fit as a function of one quantity x. By default, x is its one predictor."""

    fit: Fit
    #: The x of each row that was given to the fit, and the way from any x, shape (m,), to predictors (m, p).
    x: Floats | None = None
    predictors: Rule | None = None
    #: The prior weight of a reading at x, where a rule such as 1/x gave the standards theirs.
    rule: Rule | None = None
    #: Whether x has a true zero, as a concentration has and a date has not.
    is_amount: bool = True
    #: What other modules have worked out from it, by the function that did.
    remembered: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.fit.loss.classifies or (self.predictors is None and len(self.fit.predictors) != 1):
            raise InputError("read-back needs a regression on exactly one predictor", "no_read_back")

    @classmethod
    def of(cls, fit: "Fit | Calibration") -> "Calibration":
        return fit if isinstance(fit, Calibration) else cls(fit)

    @lazy
    def standards(self) -> Floats:
        """The x of the rows that count in the fit."""
        if self.x is not None:
            kept = self.fit.observations.kept
            return self.x if kept is None else self.x[kept]
        x = self.fit.fitted_rows().X[:, 0]
        # The rows are rebuilt to rounding, and a zero has to stay one.
        return np.where(np.abs(x) <= 4 * np.spacing(np.abs(x).max()), 0.0, x)

    @lazy
    def range(self) -> tuple[float, float]:
        return float(self.standards.min()), float(self.standards.max())

    def columns(self, x: Floats) -> Floats:
        return x[:, None] if self.predictors is None else self.predictors(x)

    def curve(self, x: Floats) -> Floats:
        """The fitted y, which is not finite where the model is not defined."""
        with np.errstate(all="ignore"):
            X = self.columns(x)
            defined = np.isfinite(X).all(axis=1)
            if defined.all():
                return self.fit.predict(X)
            y = np.full(len(x), np.nan)
            y[defined] = self.fit.predict(X[defined])
        return y

    def half_width(self, x: Floats, weights: Floats | None, readings: Any = 1, level: float = 0.95) -> Floats:
        """Half the prediction band for the mean of some readings."""
        return self.fit.half_width(self.columns(x), readings, weights, level)

    def sigma(self, x: Floats, priors: Floats) -> Floats:
        """The noise of one reading at x, of this prior weight, which is NaN if not known."""
        return self.fit.sigma_at(self.columns(x), self._weights(x, priors))

    @lazy
    def grid(self) -> tuple[Floats, Floats]:
        """Rising x, as far out as the model is defined, and the curve, which is monotone between them."""
        low, high = self.range
        span = high - low or abs(high) or 1.0
        parts = [low - span * _BEYOND, low + span * _ACROSS, high + span * _BEYOND, np.r_[0.0, self._ends]]
        if low >= 0 and high > 0:
            parts.append(np.geomspace((low or high) * _TOWARDS_ZERO, high, _LOG_POINTS))
        x = np.unique(np.concatenate(parts))
        y = self.curve(x)
        gaps = x[~np.isfinite(y)]
        first, last = gaps[gaps < low].max(initial=-np.inf), gaps[gaps > high].min(initial=np.inf)
        kept = np.isfinite(y) & (first < x) & (x < last)
        x, y = x[kept], y[kept]
        rises = np.sign(np.diff(y))
        turns = np.flatnonzero(rises[1:] * rises[:-1] < 0)
        if len(turns):
            x = np.union1d(x, peaks(self.curve, x[turns], x[turns + 2], rises[turns]))
            y = self.curve(x)
        return x, y

    @lazy
    def _ends(self) -> tuple[float, float]:
        """The standards' range, widened by rounding."""
        low, high = self.range
        below, above = (_ROUNDING * min(high - low, abs(end) or np.inf) for end in self.range)
        return low - below, high + above

    def solutions(self, y: Floats) -> tuple[Ints, Floats]:
        """Each x within the standards at which the curve is y, or failing that the one nearest to them.

        They come in order of y's index, which is given with each, and then of x.
        """
        x, curve = self.grid
        found = []
        for start in range(0, max(len(y), 1), _BLOCK):
            above = curve > y[start : start + _BLOCK, None]
            found.append(np.argwhere(above[:, 1:] != above[:, :-1]) + np.array([start, 0]))
        which, cell = np.concatenate(found).T
        distance = np.maximum(self._ends[0] - x[cell], x[cell + 1] - self._ends[1]).clip(0, None)
        nearest = np.full(len(y), np.inf)
        np.minimum.at(nearest, which, distance)
        chosen = distance == nearest[which]
        which, cell = which[chosen], cell[chosen]
        roots = crossing(lambda at: self.curve(at) - y[which], x[cell], x[cell + 1])
        # The curve also changes sides at a pole, where it is further from y than at either end of the cell.
        true = np.abs(self.curve(roots) - y[which]) <= np.abs(curve[cell + 1] - curve[cell])
        return which[true], roots[true]

    def solve(self, y: Floats, near: Floats | None = None) -> Floats:
        """For each y, the least solution or the one nearest to `near`; NaN where there is none."""
        which, roots = self.solutions(y)
        if near is not None:
            order = np.argsort(np.abs(roots - near[which]), kind="stable")
            which, roots = which[order], roots[order]
        solved, first = np.unique(which, return_index=True)
        x = np.full(len(y), np.nan)
        x[solved] = roots[first]
        return x

    def read(self, y: Any, weights: Any = None, readings: Any = 1) -> list[Reading]:
        """Read back each y, the mean of so many readings of this prior weight, which is NaN if not known."""
        y = np.atleast_1d(np.asarray(y, dtype=float))
        counts = np.broadcast_to(readings, y.shape)
        priors = np.broadcast_to(np.asarray(np.nan if weights is None else weights, dtype=float), y.shape)
        _check(y, priors, counts)
        solutions: list[list[float]] = [[] for _ in y]
        which, roots = self.solutions(y)
        for i, root in zip(which.tolist(), roots.tolist(), strict=True):
            solutions[i].append(root)
        solved, first = np.unique(which, return_index=True)
        ends = np.full((2, len(y)), np.nan)
        if self.fit.predicts_readings and len(solved):
            ends[:, solved] = self._interval(roots[first], y[solved], priors[solved], counts[solved])
        assumed = np.isnan(priors) & (weights is not None)
        columns = y.tolist(), solutions, *ends.tolist(), assumed.tolist()
        return [self._reading(*each) for each in zip(*columns, strict=True)]

    def _reading(self, y: float, xs: list[float], low: float, high: float, assumed: bool) -> Reading:
        if not xs:
            return Reading(y, None, flags=(UNREACHED, *self._side_of(y)))
        flags = list(self._outside(xs[0]))
        if len(xs) > 1:
            count = "two" if len(xs) == 2 else len(xs)
            flags.append(Notice(f"{count} solutions", "several_solutions", count=len(xs)))
        ends = [end if abs(end) < np.inf else None for end in (low, high)]
        if None in ends:
            flags.append(UNBOUNDED if self.fit.predicts_readings else NO_INTERVAL)
        if assumed:
            flags.append(MEAN_WEIGHT)
        return Reading(y, xs[0], ends[0], ends[1], tuple(xs[1:]), tuple(flags))

    def range_flags(self, y: Floats) -> list[tuple[Notice, ...]]:
        """For each y, the flag that `read` gives it if it is outside the standards. NaN has none."""
        return [
            self._side_of(reading) if np.isnan(x) and not np.isnan(reading) else self._outside(x)
            for reading, x in zip(y.tolist(), self.solve(y).tolist(), strict=True)
        ]

    def _outside(self, x: float) -> tuple[Notice, ...]:
        if x < self._ends[0]:
            return (BELOW_RANGE,)
        return (ABOVE_RANGE,) if x > self._ends[1] else ()

    @lazy
    def direction(self) -> int:
        """1 if the curve rises throughout the standards, −1 if it falls, and 0 otherwise."""
        x, y = self.grid
        y = y[(self.range[0] <= x) & (x <= self.range[1])]
        rise = y[-1] - y[0]
        return int(np.sign(rise)) if np.abs(np.diff(y)).sum() <= abs(rise) * (1 + _ROUNDING) else 0

    def _side_of(self, y: float) -> tuple[Notice, ...]:
        """On which side of the standards a reading lies, that a monotone curve levels off before reaching."""
        if not self.direction:
            return ()
        too_high = y > self.grid[1][np.searchsorted(self.grid[0], self.range[0])]
        return (ABOVE_RANGE if too_high == (self.direction > 0) else BELOW_RANGE,)

    def _interval(self, x: Floats, y: Floats, priors: Floats, counts: Floats) -> Floats:
        """Shape (2, m): where the band first leaves y on each side of x; NaN if it never does."""
        grid, m = self.grid[0], len(x)
        sides, owner = np.repeat([-1, 1], m), np.tile(np.arange(m), 2)

        def miss(at: Floats, ends: Ints) -> Floats:
            whose = owner[ends]
            half = self.half_width(at, self._weights(at, priors[whose]), counts[whose])
            return np.abs(self.curve(at) - y[whose]) - half

        first = np.r_[np.searchsorted(grid, x, "left") - 1, np.searchsorted(grid, x, "right")]
        outer = first_positive(miss, grid, first, sides)
        bounded = np.flatnonzero(outer >= 0)
        outer = outer[bounded]
        inner = grid[(outer - sides[bounded]).clip(0, len(grid) - 1)]
        inner = np.where(outer == first[bounded], x[owner[bounded]], inner)
        ends = np.full(2 * m, np.nan)
        if grid[0] >= 0:  # the model takes no negative x, so zero bounds every interval
            ends[:m] = 0.0
        if len(bounded):
            ends[bounded] = crossing(lambda at: miss(at, bounded), inner, grid[outer])
        return ends.reshape(2, m)

    def _weights(self, x: Floats, priors: Floats) -> Floats | None:
        if self.rule is not None:
            with np.errstate(all="ignore"):
                return np.abs(self.rule(x)).clip(np.finfo(float).tiny, None)
        unknown = np.isnan(priors)
        return None if unknown.all() else np.where(unknown, self.fit.mean_weight, priors)


def invert(fit: Fit, y: float, weight: Weight = None, readings: int = 1) -> Reading:
    """Read x back from y, the mean of some new readings. Their weight defaults to the standards' mean."""
    if not callable(weight):
        if weight is not None and np.isnan(weight):
            raise InputError("a reading's weight must be a positive number, not nan", "weight", value=weight)
        return Calibration(fit).read(y, weight, readings)[0]
    calibration = Calibration(fit, rule=weight)
    with np.errstate(all="ignore"):
        priors = np.atleast_1d(weight(calibration.standards))
    _check(np.atleast_1d(y), priors[np.isfinite(priors)], np.ones(1))
    return calibration.read(y, None, readings)[0]


def _check(y: Floats, weights: Floats, readings: Floats) -> None:
    if len(bad := y[~np.isfinite(y)]):
        raise InputError(f"cannot read back from {bad[0]}", "reading", value=bad[0])
    if len(bad := weights[(weights <= 0) | np.isinf(weights)]):
        raise InputError(
            f"a reading's weight must be a positive number, not {bad[0]:g}", "weight", value=bad[0]
        )
    if len(bad := readings[~(readings >= 1)]):
        raise InputError(f"a mean needs at least one reading, not {bad[0]:g}", "readings", value=bad[0])
