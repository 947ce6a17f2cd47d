"""The one estimate of the noise, on which every interval, outlier flag and verdict rests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from engine.arrays import LARGEST, Bools, Floats, Ints, thinned
from engine.caching import lazy
from engine.irls.problem import State
from engine.irls.scale import middle
from engine.models.model import FittedFunction
from engine.results.diagnostics import parameters
from engine.results.likelihood import Rows, Split, most_probable
from engine.results.resolution import resolution
from engine.results.serial import Serial, serial_correlation
from engine.results.variance import Laws, candidates

#: The laws are fitted to at most this many rows. All rows are then judged by the result.
SAMPLE_ROWS = 2000
#: Every term is refitted up to these numbers of them, with all rows in the sample and with more.
MOST_TERMS, _MOST_TERMS_SAMPLED = 150, 4
#: Laws are screened first where refitting under them all would take more multiplications than this.
_WORK = 2e7
#: Fewer degrees of freedom than this say nothing about a law.
_LEAST_DOF_FOR_LAWS = 6
#: Noise counts as uneven once its log odds pass zero among few rows, where missing it costs most, and one
#: among many. These are the degrees of freedom for few and many.
_FEW, _MANY = 15, 40
#: The log odds for uneven noise beforehand, where the median signal is below this share of the greatest.
_SERIES_ODDS, _SERIES_SHARE = 1.2, 0.2
#: Choosing and fitting a law costs this many degrees of freedom, but leaves at least the second number.
_LAW_DOF, _LEAST_DOF = 3, 4
#: Laws with less belief than this are dropped.
_UNLIKELY = 0.01
#: The fitted values that the laws follow are refined until they move by less than this share, or one σ.
_SETTLED, _MOST_PASSES = 0.15, 4
#: Outside the sample, a row within this many σ counts as ordinary.
_ORDINARY = 4.0


@dataclass(frozen=True, eq=False)
class Residuals:
    """What the noise is estimated from. `r` and the Jacobian `J` are times √weight, and `fitted` is not."""

    r: Floats
    J: Floats
    #: The model's own predictors, and the way to the user's units, which only a sample may need.
    predictors: Floats
    in_units: Callable[[Floats], Floats]
    fitted: Floats
    weights: Floats | None
    #: The readings' resolution, or zero; and the size of residual that floats explain.
    step: float
    rounding: float
    #: Whether J is the model's own, rather than just a constant and the fitted values.
    whole: bool = True

    @classmethod
    def of(cls, state: State) -> "Residuals":
        problem = state.problem
        model, observations = problem.model, problem.observations
        n, k, r = len(state.r), model.size, state.r
        centred = observations.y - observations.unweighted(r)
        whole = (
            not problem.penalty and k < n and k <= (MOST_TERMS if n <= SAMPLE_ROWS else _MOST_TERMS_SAMPLED)
        )
        if whole:
            J = state.jacobian
        else:
            J = np.array([np.ones(n), centred][: 2 if n > 2 else 1]).T
            J = J if observations.factor is None else J * observations.factor[:, None]
            r = r * np.sqrt(max(1, (n - J.shape[1]) / max(n - parameters(state), 1)))
        rounding, fitted = max(problem.rounding(state.theta), 1e-140), centred + observations.offset
        step = resolution(observations.y, r, rounding)
        predictors, weights = model.predictors(), observations.prior
        return cls(r, J, predictors, model.in_units, fitted, weights, step, 16 * rounding, whole)

    def take(self, rows: Ints | Bools | slice) -> "Residuals":
        weights = None if self.weights is None else self.weights[rows]
        r, J, predictors, fitted = (part[rows] for part in (self.r, self.J, self.predictors, self.fitted))
        return replace(self, r=r, J=J, predictors=predictors, fitted=fitted, weights=weights)

    @lazy
    def X(self) -> Floats:
        return self.in_units(self.predictors)

    @lazy
    def factor(self) -> Floats:
        return np.ones(len(self.r)) if self.weights is None else np.sqrt(self.weights)

    def under(self, laws: Laws, fitted: Floats) -> Rows:
        variances = laws.variances(self.X, fitted, self.weights)
        return Rows(
            self.r,
            self.J,
            self.predictors,
            variances,
            np.log(laws.prior),
            laws.proportional,
            self.step * self.factor,
            self.rounding,
        )


@dataclass(frozen=True, eq=False)
class Law:
    """The variance of √weight·residual, from the mean σ of the laws that the data support."""

    laws: Laws
    #: Each law's share of belief, likeliest first, and the variance that it multiplies.
    shares: Floats
    scales: Floats
    #: The change of θ that gives the fitted values which the laws follow, or None for the fit's own.
    shift: Floats | None

    def variance(self, X: Floats, fitted: Floats, weights: Floats | None) -> Floats:
        variances = self.scales[:, None] * self.laws.variances(X, fitted, weights)
        mean: Floats = (self.shares @ np.sqrt(variances)) ** 2
        return mean

    def at(self, function: FittedFunction, X: Floats, weights: Floats) -> Floats:
        """The variance of a new reading itself. Its weight is relative to the mean of the fit's."""
        fitted = function.evaluate(X)
        if self.shift is not None:
            fitted = fitted + function.jacobian(X) @ self.shift
        finite = np.minimum(weights, LARGEST)
        return self.variance(X, fitted, finite) / finite


@dataclass(frozen=True, eq=False)
class Noise:
    """Arrays have a value for each row that counts, and sizes are those of √weight·residual."""

    law: Law
    sigma: Floats
    #: Each row's distance, in σ, from the weighted least-squares fit to the ordinary rows.
    z: Floats
    #: The rows that the estimate rests on, and those of the others that noise cannot explain.
    ordinary: Bools
    outliers: Bools
    dof: float
    uneven: bool
    #: The log odds for uneven noise.
    evidence: float
    serial: Serial | None
    #: The readings' resolution, if it is coarser than their noise; or else zero.
    step: float
    #: The log probability of this account of the sample, to compare with another of the same rows.
    score: float

    @property
    def kind(self) -> str:
        if self.serial:
            return "serial"
        if self.uneven:
            return "uneven"
        return "rounded" if self.step else "even"

    @lazy
    def level(self) -> float:
        """The root mean square σ."""
        return float(np.sqrt(self.sigma @ self.sigma / len(self.sigma)))


def outlier_cut(n: int) -> float:
    """The multiple of σ that the largest of n normal residuals passes about once in a hundred samples."""
    return NormalDist().inv_cdf(1 - 0.005 / n)


def less_a_law(dof: float) -> float:
    return max(dof - _LAW_DOF, min(dof, _LEAST_DOF))


def estimate_noise(given: Residuals) -> Noise:
    sampled = thinned(len(given.r), SAMPLE_ROWS)
    sample = given if isinstance(sampled, slice) else given.take(sampled)
    basis = _orthonormal(sample.J)
    sample = replace(sample, J=sample.J @ basis)
    laws, split, shift = _search(sample)

    def judged(laws: Laws, split: Split, evidence: float, temper: float) -> Noise:
        uneven = evidence > min(max((split.dof - _FEW) / (_MANY - _FEW), 0), 1)
        scores = split.scores if uneven else split.scores[:1]
        belief = np.exp((scores - scores.max()) * temper)
        kept = np.argsort(-belief)[: np.count_nonzero(belief >= _UNLIKELY)]
        scales = np.maximum(split.bare_squares[kept] / split.dof, split.least_scales[kept])
        moved = basis @ shift if uneven and given.whole else None
        law = Law(laws.take(kept), belief[kept] / belief[kept].sum(), scales, moved)
        return _judged(given, law, split, int(kept[0]), basis, uneven, evidence)

    temper, lead = _heavy_tails(split), _prior_odds(sample.fitted)
    noise = judged(laws, split, lead + _evidence(split, temper), temper)
    if noise.uneven and noise.serial:
        # A slow wander looks like a change of variance, and holds fewer independent rows to show one.
        stride = len(given.r) / len(sample.r)
        rho = noise.serial.rho * noise.serial.decay ** (stride - 1)
        temper *= (1 - rho * rho) / (1 + rho * rho)
        noise = judged(laws, split, lead + _evidence(split, temper), temper)
    if not noise.uneven and split.best != 0:
        laws = laws.take(slice(1))
        split = most_probable(sample.under(laws, sample.fitted), [split.ordinary])
        noise = judged(laws, split, noise.evidence, temper)
    return noise


def _orthonormal(J: Floats) -> Floats:
    """The (k, rank) matrix that makes J's columns orthonormal, without the directions that J cannot tell."""
    size = np.sqrt(np.einsum("ij,ij->j", J, J)) + 1e-150
    values, vectors = np.linalg.eigh((J / size).T @ (J / size))
    held = values > 1e-13 * values[-1]
    basis: Floats = vectors[:, held] / np.sqrt(values[held]) / size[:, None]
    return basis


def _search(sample: Residuals) -> tuple[Laws, Split, Floats]:
    """The laws, the best split under them, and the change of θ that gave the fitted values in them.

    Under uneven noise an unweighted fit can miss the small readings by far more than their size, so laws
    of the fitted value are tried again on the weighted refit.
    """
    n, k = sample.J.shape
    shift, starts = np.zeros(k), None
    for remaining in reversed(range(_MOST_PASSES)):
        fitted = sample.fitted + sample.J @ shift / sample.factor
        laws = candidates(sample.X, fitted, np.abs(sample.r), sample.weights is not None)
        if n - k < _LEAST_DOF_FOR_LAWS:
            laws = laws.take(slice(1))
        elif len(laws.prior) * n * k * k > _WORK:
            laws = _screened(replace(sample, r=sample.r - sample.J @ shift), laws, fitted)
        split = most_probable(sample.under(laws, fitted), starts)
        best = int(split.scores[1:].argmax()) + 1 if len(laws.prior) > 1 else 0
        change = sample.J @ (split.shifts[best] - shift)
        moves = change * change * split.weights[best] * split.dof > split.squares[best]
        moves &= np.abs(change) > _SETTLED * np.abs(fitted) * sample.factor
        if not (remaining and sample.whole and moves.any() and _evidence(split, 1) > -1):
            break
        shift, starts = split.shifts[best], [split.ordinary]
    return laws, split, shift


def _screened(sample: Residuals, laws: Laws, fitted: Floats) -> Laws:
    """Even noise, and the two laws that best suit the residuals as they stand."""
    split = most_probable(replace(sample, J=sample.factor[:, None]).under(laws, fitted))
    return laws.take(np.r_[0, 1 + np.argsort(-split.scores[1:])[:2]])


def _heavy_tails(split: Split) -> float:
    """What a log likelihood ratio between variances is worth, given the residuals' kurtosis (Box, 1953)."""
    squares = (split.residuals[split.best] ** 2 * split.weights[split.best])[split.ordinary]
    shares = squares / (squares.sum() + 1e-300)
    kurtosis = len(shares) * float(shares @ shares)
    return 2 / max(kurtosis - 1, 2)


def _prior_odds(fitted: Floats) -> float:
    """The log odds for uneven noise beforehand. They are higher where the signal spans decades."""
    sizes = np.abs(fitted)
    return _SERIES_ODDS if middle(sizes) < _SERIES_SHARE * sizes.max() else 0.0


def _evidence(split: Split, temper: float) -> float:
    prior = split.rows.log_prior[1:]
    return float(np.logaddexp.reduce((split.scores[1:] - prior - split.scores[0]) * temper + prior))


def _judged(
    given: Residuals, law: Law, split: Split, best: int, basis: Floats, uneven: bool, evidence: float
) -> Noise:
    """Every row's σ and standing, from the law that was fitted to the sample."""
    n = len(given.r)
    fitted = given.fitted if law.shift is None else given.fitted + given.J @ law.shift / given.factor
    sigma = np.sqrt(law.variance(given.X, fitted, given.weights) if uneven else np.full(n, law.scales[0]))
    z = (given.r - given.J @ (basis @ split.shifts[best])) / sigma
    if n == len(split.ordinary):
        ordinary, dof = split.ordinary, split.dof
        far = np.flatnonzero(~ordinary)
    else:
        ordinary = np.abs(z) <= np.maximum(_ORDINARY, 1.5 * given.step * given.factor / sigma)
        far, dof = np.flatnonzero(~ordinary), int(np.count_nonzero(ordinary)) - basis.shape[1]
        size = max(float(np.sqrt(z[ordinary] @ z[ordinary] / dof)), 0.9)
        law, sigma, z = replace(law, scales=law.scales * size**2), sigma * size, z / size
    outliers = np.zeros(n, dtype=bool)
    if len(far):
        J = given.J[far] @ basis
        unsure = np.vecdot(J @ split.inverses[best], J) * law.scales[0] / sigma[far] ** 2
        beyond = np.abs(z[far]) > outlier_cut(n) * np.sqrt(1 + np.abs(unsure))
        outliers[far] = beyond & (np.abs(z[far]) * sigma[far] > 60 * given.rounding)
    serial = serial_correlation(z, given.J, sigma, ordinary)
    if uneven:
        dof = less_a_law(dof)
    coarse = given.step > 0 and given.step > np.median(sigma / given.factor)
    step = given.step if coarse else 0.0
    return Noise(law, sigma, z, ordinary, outliers, float(dof), uneven, evidence, serial, step, split.score)
