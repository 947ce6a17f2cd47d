"""The search for a curve's start, on plain arrays.

At each of many trial values of the non-linear parameters, least squares gives the linear ones (variable
projection; Golub and Pereyra, 1973). The best few then take damped Gauss–Newton steps, all at once, as rows
of one array. A trial at which the curve is not finite scores infinity.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from engine.arrays import Bools, Floats
from engine.caching import lazy
from engine.irls.fast_s import SEED
from engine.irls.scale import QUARTILE, S_TUNING
from engine.losses import Tukey
from engine.models.curve_formula import Columns, Formula
from engine.models.curve_guesses import Draws, grid
from engine.progress import report_progress

#: Draws for each non-linear parameter of a typed formula, and the most in all.
_DRAWS, _MOST_DRAWS = 600, 2400
#: Rounds of drawing some parameters afresh beside the best so far. It ends early when one gains nothing.
_ROUNDS = 6
#: A score must fall by this share to count as another minimum rather than the same one, further refined.
_GAIN = 1e-4
#: Refining ends when no score changes by this share, or damping is this heavy. A trial that is behind the
#: best by more than the last number times its own gain will not catch up.
_SETTLED, _MOST_DAMPING, _CATCH_UP = 1e-7, 1e6, 8
#: Every choice of sign is tried for up to this many parameters.
_SIGNS = 6
#: Added to a unit diagonal, so that a singular system has a solution.
_RIDGE = 1e-13


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows to search on. The arrays have shape (…, n), and broadcast against the trials' leading axes."""

    formula: Formula
    x: Columns
    y: Floats
    #: √w, by which each residual is multiplied.
    factor: Floats | float = 1.0
    #: Values that every trial starts from.
    guess: Mapping[str, float] = field(default_factory=dict)
    #: Score by the S-estimate's scale rather than by the sum of squares.
    robust: bool = False

    def projected(self, thetas: Floats, factor: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """Each θ with its best linear parameters under the further weights `factor`², and its residuals."""
        linear = self.formula.linear
        if not linear:
            return thetas, (self.y - self.formula.predict(thetas, self.x)) * self.factor
        thetas = thetas.copy()
        thetas[..., linear] = 0
        rest, columns = self.formula.linearised(thetas, self.x, linear_only=True)
        r = _weighted(self.y - rest, self.factor)
        columns = _weighted(columns, _across(self.factor))
        solved = _solved(_weighted(columns, _across(factor)), _weighted(r, factor), _RIDGE)
        thetas = np.broadcast_to(thetas, (*solved.shape[:-1], thetas.shape[-1])).copy()
        thetas[..., linear] = solved
        thetas = self.formula.clipped(thetas)
        return thetas, r - (thetas[..., None, linear] @ columns)[..., 0, :]

    def scores(self, r: Floats) -> Floats:
        scores = np.vecdot(r, r)
        if self.robust:
            scores = np.where(scores < np.inf, self._deltas(r, 12)[..., 0], np.inf)
        return np.where(scores < np.inf, scores, np.inf)

    @lazy
    def _rounding(self) -> float:
        return 1e-15 * float(np.abs(self.y * self.factor).max()) + 1e-290

    def _deltas(self, r: Floats, steps: int) -> Floats:
        """Tukey's δ at about the S-estimate's scale."""
        n = r.shape[-1]
        total = max(1, n - len(self.formula.low)) / 2
        middle = n - 1 - int(total)
        tiny = self._rounding
        delta: Floats = np.partition(np.abs(r), middle)[..., middle, None] * (S_TUNING / QUARTILE) + tiny
        for _ in range(steps):
            delta = (
                delta * np.sqrt(Tukey.share(Tukey.reach(r, delta)).sum(axis=-1, keepdims=True) / total) + tiny
            )
        return delta

    def reweighting(self, r: Floats) -> Floats | float:
        """The square roots of the weights that the next step uses."""
        return 1 - Tukey.reach(r, self._deltas(r, 2)) if self.robust else 1.0

    def best(self, thetas: Floats, count: int) -> Floats:
        """The `count` best of the trials, best first, with their linear parameters."""
        report_progress()
        thetas, r = self.projected(thetas)
        for _ in range(4 if self.robust and self.formula.linear else 0):
            # Steps toward least absolute residuals, which outliers cannot hold as they hold least squares.
            sizes = np.abs(r)
            floor = 0.1 * np.median(sizes, axis=-1, keepdims=True) + self._rounding
            thetas, r = self.projected(thetas, np.sqrt(floor / (sizes + floor)))
        order = np.argsort(self.scores(r))[..., :count]
        return np.take_along_axis(thetas, order[..., None], axis=-2)

    def residuals(self, thetas: Floats) -> Floats:
        return (self.y - self.formula.predict(thetas, self.x)) * self.factor

    def refined(self, thetas: Floats, steps: int, count: int, held: Bools | None = None) -> Floats:
        """The `count` best, best first, after up to `steps` Levenberg–Marquardt steps from each.

        Non-linear parameters that are `held`, which has the shape of `thetas`, do not move.
        """
        r = self.residuals(thetas)
        damped = np.zeros(thetas.shape[-1])
        damped[self.formula.nonlinear] = 1
        damping = np.full((*thetas.shape[:-1], 1), 1e-3)
        for _ in range(steps):
            report_progress()
            factor = self.reweighting(r)
            jacobian = self.formula.linearised(thetas, self.x)[1] * _across(self.factor * factor)
            if held is not None:
                jacobian[held] = 0
            step = _solved(jacobian, r * factor, damping * damped + _RIDGE)
            trials, after = self.projected(self.formula.clipped(thetas + step), factor)
            before = ((r * factor) ** 2).sum(axis=-1, keepdims=True)
            gain = before - ((after * factor) ** 2).sum(axis=-1, keepdims=True)
            better = gain > 0
            thetas, r = np.where(better, trials, thetas), np.where(better, after, r)
            damping = np.where(better, damping / 8, damping * 10)
            moving = (np.abs(gain) > _SETTLED * before) & (damping < _MOST_DAMPING)
            if count == 1 and not self.robust:
                # Only the winner matters, and the loop will refine it.
                behind = np.where(better, before - gain, before) - np.fmin.reduce(
                    before, axis=-2, keepdims=True
                )
                moving &= (np.abs(gain) > _GAIN * before) & (behind < _CATCH_UP * np.abs(gain))
            if not moving.any():
                break
        order = np.argsort(self.scores(r))[..., :count]
        return np.take_along_axis(thetas, order[..., None], axis=-2)


def _weighted(values: Floats, factor: Floats | float) -> Floats:
    return values if isinstance(factor, float) and factor == 1 else values * factor


def _across(factor: Floats | float) -> Floats | float:
    """A factor for each row, shaped to multiply a Jacobian."""
    return factor if isinstance(factor, float) else factor[..., None, :]


def _solved(columns: Floats, r: Floats, ridge: Floats | float) -> Floats:
    """Least squares of each r, (…, n), on its columns, (…, k, n). `ridge` is a share of the diagonal."""
    gram, moments = columns @ columns.mT, columns @ r[..., None]
    diagonal = np.einsum("...ii->...i", gram)
    diagonal += ridge * diagonal + 1e-300
    try:
        return np.linalg.solve(gram, moments)[..., 0]
    except np.linalg.LinAlgError:
        gram[np.linalg.det(gram) == 0] = np.nan
        return np.linalg.solve(gram, moments)[..., 0]


@np.errstate(all="ignore")
def named_start(sample: Sample) -> Floats:
    """The start of a named curve, for one problem or a stack of them: the sample's (…, n) gives (…, k)."""
    formula = sample.formula
    assert formula.named is not None
    thetas = grid(formula, sample.x[0], sample.y, sample.guess)
    sample = replace(
        sample, x=[sample.x[0][..., None, :]], y=sample.y[..., None, :], factor=_across(sample.factor)
    )
    thetas = sample.best(thetas, formula.named.rivals)
    if formula.named.rivals > 1:
        thetas = sample.refined(thetas, 25, 1)
    return formula.conventional(thetas[..., 0, :])


@np.errstate(all="ignore")
def searched(sample: Sample, count: int = 1) -> Floats:
    """The `count` best θ that a thorough search finds, best first."""
    formula, rng = sample.formula, np.random.default_rng(SEED)
    if formula.starts is not None:
        return sample.refined(formula.starts, 10, count)
    if formula.named:
        thetas = sample.refined(sample.best(grid(formula, sample.x[0], sample.y, sample.guess), 24), 6, 8)
    else:
        thetas = _drawn(sample, rng)
    if sample.robust:
        thetas = np.vstack([thetas, _from_subsets(sample, thetas[:4], rng)])
    thetas = sample.refined(thetas, 30, count)
    if not formula.named:
        thetas = np.array([_positive(sample, theta) for theta in thetas])
    return formula.conventional(thetas)


def _positive(sample: Sample, theta: Floats) -> Floats:
    """The same curve with fewer negative parameters, where a sign is arbitrary, as a squared width's is."""
    formula = sample.formula
    negative = [j for j in formula.nonlinear if theta[j] < 0 and formula.free[j] not in sample.guess][:_SIGNS]
    if not negative:
        return theta
    trials = np.tile(theta, (2 ** len(negative), 1))
    trials[:, negative] *= np.array(list(product((1, -1), repeat=len(negative))))
    fitted = formula.predict(theta, sample.x)
    trials, r = replace(sample, y=fitted).projected(formula.clipped(trials))
    same = np.abs(r).max(axis=1) <= 1e-9 * np.abs(fitted * sample.factor).max()
    counts = np.where(same, (trials[:, negative] < 0).sum(axis=1), len(negative))
    fewest: Floats = trials[counts.argmin()] if counts.min() < len(negative) else theta
    return fewest


def _drawn(sample: Sample, rng: "np.random.Generator") -> Floats:
    formula = sample.formula
    draws = Draws(formula, sample.x, sample.y, sample.guess)
    unknown = [j for j in formula.nonlinear if formula.free[j] not in sample.guess]
    count = max(1, min(_DRAWS * len(unknown), _MOST_DRAWS))

    def descended(thetas: Floats) -> Floats:
        hopeful = sample.best(draws.unaliased(thetas), 12 * min(len(unknown), 5) or 1)
        return draws.unaliased(sample.refined(sample.refined(hopeful, 8, 12), 40, 8))

    best = descended(draws(count, rng))
    for _ in range(_ROUNDS if len(unknown) > 1 else 0):
        afresh = rng.random((count, len(formula.free))) < min(0.5, 2 / len(unknown))
        afresh[np.arange(count), rng.choice(unknown, count)] = True
        rivals = descended(np.where(afresh, draws(count, rng), best[0]))
        old, new = sample.scores(sample.residuals(np.array([best[0], rivals[0]])))
        if not new < (1 - _GAIN) * old:
            break
        best = rivals
    return best


def _from_subsets(sample: Sample, thetas: Floats, rng: "np.random.Generator") -> Floats:
    """Least squares on random small sets of rows, of which some hold no outlier, then robust steps."""
    n, k, count = len(sample.y), thetas.shape[1], 60
    rows = np.argsort(rng.random((count, n)))[:, : k + 1 + min(k, n // 10)]
    factor = sample.factor if isinstance(sample.factor, float) else sample.factor[rows]
    subsets = Sample(sample.formula, [column[rows] for column in sample.x], sample.y[rows], factor)
    fits = subsets.refined(np.resize(thetas, (count, k)), 4, count)
    return sample.refined(fits, 3, 8)
