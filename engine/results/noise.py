"""The one estimate of the noise, on which every interval, outlier flag and verdict rests."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from engine.arrays import Bools, Floats, thinned
from engine.caching import lazy
from engine.irls.scale import middle
from engine.results.likelihood import ORDINARY_STEPS, Split, most_probable
from engine.results.residuals import SAMPLE_ROWS, Residuals
from engine.results.serial import Serial, serial_correlation
from engine.results.variance import Law, Laws, candidates

#: Laws are screened first where refitting under them all would take more multiplications than this,
#: and among three times the rows that they are screened on. So many of them are then kept, at most.
_WORK, _SCREENED_ROWS, _KEPT_LAWS = 2e7, 400, 8
#: Fewer degrees of freedom than the first say nothing about a law. Below the second, the laws' priors
#: shrink with the square of their number, so that only a plain one is taken.
_LEAST_DOF_FOR_LAWS, _ENOUGH_DOF_FOR_LAWS = 4, 12
#: Noise counts as uneven once its log odds pass zero among few rows, where missing it costs most, and one
#: among many. These are the degrees of freedom for few and many.
_FEW, _MANY = 15, 40
#: The log odds for uneven noise beforehand, where the median signal is below this share of the greatest.
_SERIES_ODDS, _SERIES_SHARE = 1.5, 0.3
#: A series keeps its sign, but a fit to it may pass zero by this share of the greatest signal.
_PAST_ZERO = 0.1
#: Choosing and fitting a law costs this many degrees of freedom, but leaves at least the second number.
_LAW_DOF, _LEAST_DOF = 3, 4
#: Laws with less belief than this are dropped.
_UNLIKELY = 0.01
#: The fitted values that the laws follow are refined until they move by less than this share, or one σ.
_SETTLED, _MOST_PASSES = 0.15, 4
#: Where only a sample was searched, a row within this many σ counts as ordinary.
_ORDINARY = 4.0
#: No row within this many σ is an outlier.
_NEAR = 2.0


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
        if len(sample.r) < len(given.r):  # so many rows leave little between the likely laws
            kept = kept[:1]
        scales = np.maximum(split.bare_squares[kept] / split.dof, split.least_scales[kept])
        moved = basis @ shift if uneven and given.whole else None
        law = Law(laws.take(kept), belief[kept] / belief[kept].sum(), scales, moved)
        return _judged(given, law, split, int(kept[0]), basis, uneven, evidence)

    temper, lead = _heavy_tails(split), _SERIES_ODDS if _is_series(sample.fitted) else 0.0
    noise = judged(laws, split, lead + _evidence(split, temper), temper)
    if noise.uneven and noise.serial:
        # A slow wander looks like a change of variance, and holds fewer independent rows to show one.
        stride = len(given.r) / len(sample.r)
        rho = noise.serial.correlation(stride)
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
        laws.prior[1:] *= min(1, max(n - k, 1) / _ENOUGH_DOF_FOR_LAWS) ** 2
        if n - k < _LEAST_DOF_FOR_LAWS:
            laws = laws.take(slice(1))
        elif n > 3 * _SCREENED_ROWS or len(laws.prior) * n * k * k > _WORK:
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
    """Even noise, and the few laws that best suit some of the residuals as they stand."""
    (n, k), rows = sample.J.shape, thinned(len(sample.r), _SCREENED_ROWS)
    split = most_probable(replace(sample, J=sample.factor[:, None]).take(rows).under(laws, fitted[rows]))
    count = int(np.clip(_WORK / (n * k * k), 2, _KEPT_LAWS))
    return laws.take(np.r_[0, 1 + np.argsort(-split.scores[1:])[:count]])


def _heavy_tails(split: Split) -> float:
    """What a log likelihood ratio between variances is worth, given the residuals' kurtosis (Box, 1953)."""
    squares = (split.residuals[split.best] ** 2 * split.weights[split.best])[split.ordinary]
    shares = squares / (squares.sum() + 1e-300)
    kurtosis = len(shares) * float(shares @ shares)
    return 2 / max(kurtosis - 1, 2)


def _is_series(fitted: Floats) -> bool:
    """Whether the signal spans decades and keeps its sign, as dilutions do, whose noise is seldom even."""
    sizes, past_zero = np.abs(fitted), min(fitted.max(), -fitted.min())
    top = sizes.max()
    return bool(middle(sizes) < _SERIES_SHARE * top and past_zero < _PAST_ZERO * top)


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
        t = split.t[far]
    else:
        ordinary = np.abs(z) <= np.maximum(_ORDINARY, ORDINARY_STEPS * given.step * given.factor / sigma)
        far, dof = np.flatnonzero(~ordinary), int(np.count_nonzero(ordinary)) - basis.shape[1]
        # All the rows give a better level than the sample, but one that rounding's floor holds must stay.
        size = max(float(np.sqrt(z[ordinary] @ z[ordinary] / dof)), 0.9)
        law, sigma, z = replace(law, scales=law.scales * size**2), sigma * size, z / size
        J = given.J[far] @ basis  # a row far out in x is also far from where the refit is well known
        unsure = np.vecdot(J @ split.inverses[best], J) * law.scales[0] / sigma[far] ** 2
        t = np.abs(z[far]) / np.sqrt(1 + np.abs(unsure))
    outliers = np.zeros(n, dtype=bool)
    # t is under the likeliest law alone. A blank can be far by that one, and near by the others.
    plain = np.abs(z[far]) > np.maximum(_NEAR, 60 * given.rounding / sigma[far])
    outliers[far] = plain & (t > outlier_cut(n))
    serial = serial_correlation(z, given.J, sigma, ordinary, given.predictors)
    left = max(dof - given.unseen, min(dof, 1))
    if uneven:
        left = less_a_law(left)
    some = thinned(n, SAMPLE_ROWS)
    coarse = given.step > middle(sigma[some] / given.factor[some])
    step = given.step if coarse else 0.0
    return Noise(law, sigma, z, ordinary, outliers, float(left), uneven, evidence, serial, step, split.score)
