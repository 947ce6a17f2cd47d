"""Whether one model fits the same rows better than another, whatever their outliers and noise."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats
from engine.results.fit import Fit
from engine.results.noise import MOST_TERMS

#: How often chance may make a model look better; and the same for the check without the other's outliers.
_LEVEL, _CONFIRMING_LEVEL = 0.004, 0.05
#: A better model must leave less than this share of the squared error. Less of a gain is not worth a change.
_WORTHWHILE = 0.75
#: A further parameter's density is this over the size of its effect, as an outlier's is over its distance.
_PARAMETER_DENSITY = 0.3
#: A bend is suspected at this level; and at this, with few degrees of freedom, where powers fit it badly.
_SUSPECT, _SUSPECT_AMONG_FEW, _FEW = 0.02, 0.25, 10


class Unexplained(NamedTuple):
    """A residual sum of squares, and its degrees of freedom."""

    squares: float
    dof: float


def unexplained(r: Floats, J: Floats) -> Unexplained:
    """What least squares on J's columns leaves of r."""
    J = J / (np.linalg.norm(J, axis=0) + 1e-300)
    change, _, rank, _ = np.linalg.lstsq(J, r, rcond=1e-11)
    left = r - J @ change
    return Unexplained(float(left @ left) + 1e-28 * float(r @ r) + 1e-300, len(r) - int(rank))


def chance(small: Unexplained, large: Unexplained, most_dof: float = np.inf) -> float:
    """The F test's probability that noise alone gains so much. Another form counts as one more parameter."""
    from scipy.special import fdtrc

    if large.dof < 1 or small.squares <= large.squares:
        return 1.0
    extra = max(small.dof - large.dof, 1)
    ratio = (small.squares / large.squares - 1) * large.dof / extra
    return float(fdtrc(extra, min(large.dof, most_dof), ratio))


def beats(one: Fit, other: Fit) -> bool:
    """Whether `one` is plainly better. The noise is as it finds it, since a misfit passes for noise."""
    noise, theirs = one.noise_estimate, other.noise_estimate
    most_dof = noise.serial.dof if noise.serial else np.inf

    def left(fit: Fit, rows: Bools, independent: bool = True) -> Unexplained:
        state = fit.state()
        columns: Floats = np.column_stack([state.r, state.jacobian])[rows] / noise.sigma[rows, None]
        if noise.serial and not independent:
            columns = noise.serial.filtered(columns, -0.5)
        return unexplained(columns[:, 0], columns[:, 1:])

    small, large = left(other, noise.ordinary), left(one, noise.ordinary)
    if large.squares >= _WORTHWHILE * small.squares:
        return False
    if chance(left(other, noise.ordinary, False), left(one, noise.ordinary, False), most_dof) > _LEVEL:
        return False
    # A curve can bend to a few outliers, or to the noisiest rows, so it must be the likelier account too.
    effect = noise.level * np.sqrt(small.squares - large.squares)
    cost = max(small.dof - large.dof, 0) * log(effect / _PARAMETER_DENSITY)
    if small.dof >= large.dof and noise.score - cost <= theirs.score:
        return False
    both = noise.ordinary & theirs.ordinary
    return chance(left(other, both), left(one, both)) <= _CONFIRMING_LEVEL


def sound(fit: Fit) -> bool:
    """Whether a fit is one to recommend: it stays near the data, and they determine it."""
    return not fit.wild and not fit.undetermined.names


def simplest(fits: Sequence[Fit]) -> Fit | None:
    """Among sound, unpenalised fits to the same rows, the one of fewest parameters that no other beats.

    Degrees above 2 come after every curve.
    """

    def order(fit: Fit) -> tuple[bool, float, float]:
        return fit.degree > 2, fit.dof, -fit.noise_estimate.score

    kept = sorted(filter(sound, fits), key=order)
    return next(
        (fit for fit in kept if not any(beats(other, fit) for other in kept if other is not fit)), None
    )


def bends(fit: Fit) -> bool:
    """A quick and lenient look for a curve in the ordinary rows' residuals."""
    noise, state = fit.noise_estimate, fit.state()
    rows = noise.ordinary
    X, r, J = fit.fitted_rows().X[rows], state.r[rows], state.jacobian[rows]
    (n, p), k = X.shape, J.shape[1]
    if p == 1:  # in ranks, a bend among the low doses of a dilution series shows too
        ranks = np.unique(X[:, 0], return_inverse=True)[1]
        powers = np.polynomial.chebyshev.chebvander(2 * ranks / max(ranks.max(), 1) - 1, k + 1)
        extras = [powers[:, k : k + 1], powers]
    elif fit.spec.linear and k + p <= min(MOST_TERMS, n - 3):
        t = (X - X.mean(axis=0)) / (np.ptp(X, axis=0) + 1e-300)
        higher = t ** (fit.degree + 1)
        extras = [higher, np.hstack([higher, higher * t])] if k + 2 * p <= MOST_TERMS else [higher]
    else:
        return False
    factor = 1.0 if fit.observations.factor is None else fit.observations.factor[rows, None]

    def suspect(extra: Floats, sigma: Floats) -> bool:
        wider = np.hstack([J, extra * factor]) / sigma[:, None]
        small, large = unexplained(r / sigma, wider[:, :k]), unexplained(r / sigma, wider)
        level = _SUSPECT_AMONG_FEW if small.dof <= _FEW else _SUSPECT
        return large.squares < (1 + _WORTHWHILE) / 2 * small.squares and chance(small, large) < level

    # A misfit can pass for uneven noise, and then hide behind it.
    sigmas = [noise.sigma[rows], np.ones(n)] if noise.uneven else [np.ones(n)]
    return any(suspect(extra, sigma) for sigma in sigmas for extra in extras)
