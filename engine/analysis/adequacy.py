"""Whether one model fits the same rows better than another, whatever their outliers and noise."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats
from engine.results.distributions import f_tail
from engine.results.fit import Fit
from engine.results.residuals import MOST_TERMS

#: How often chance may make a model look better; and the same for the check without the other's outliers.
_LEVEL, _CONFIRMING_LEVEL = 0.004, 0.05
#: A better model must leave less than this share of the squared error. Less of a gain is not worth a change.
_WORTHWHILE = 0.75
#: A further parameter's density is this over the size of its effect, as an outlier's is over its distance.
_PARAMETER_DENSITY = 0.3
#: A bend is suspected at this level; or at this, with so few degrees of freedom that no shape is near enough.
_SUSPECT, _SUSPECT_AMONG_FEW, _FEW = 0.005, 0.02, 10
#: Among so few rows, spare parameters can take up all the noisiest ones. So where the log odds for uneven
#: noise pass the first number, another model must be likelier by the second, and by half of those odds.
_PERHAPS_UNEVEN, _SPARE_ODDS = -1.0, 3.0
#: So many rows, and this share of them, are too many to be outliers to one model and not to another.
_MANY_OUTLIERS, _OUTLIER_SHARE = 3, 0.2
#: Curves of more parameters than this can take almost any shape, and are slow to fit.
SIMPLE = 3
_RATES = np.r_[-np.geomspace(0.5, 12, 12), np.geomspace(0.5, 12, 12)]
_POWERS = np.array([0.2, 0.35, 0.5, 0.7, 1.5, 2, 3])
_MIDDLES, _STEEPNESS = np.tile(np.linspace(0.2, 0.8, 7), 2), np.repeat([4, 8], 7)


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
    if large.dof < 1 or small.squares <= large.squares:
        return 1.0
    extra = max(small.dof - large.dof, 1)
    ratio = (small.squares / large.squares - 1) * large.dof / extra
    return f_tail(ratio, extra, min(large.dof, most_dof))


def beats(one: Fit, other: Fit) -> bool:
    """Whether `one` is plainly better. The noise is as it finds it, since a misfit passes for noise."""
    noise, theirs = one.noise_estimate, other.noise_estimate
    most_dof = noise.serial.dof if noise.serial else np.inf

    def left(fit: Fit, rows: Bools, independent: bool = True) -> Unexplained:
        state = fit.state()
        columns: Floats = np.column_stack([state.r, state.jacobian])[rows] / noise.sigma[rows, None]
        if noise.serial and not independent:
            columns = noise.serial.filtered(columns, -0.5, rows)
        return unexplained(columns[:, 0], columns[:, 1:])

    small, large = left(other, noise.ordinary), left(one, noise.ordinary)
    if large.squares >= _WORTHWHILE * small.squares:
        return False
    if chance(left(other, noise.ordinary, False), left(one, noise.ordinary, False), most_dof) > _LEVEL:
        return False
    # A curve can bend to a few outliers, or to the noisiest rows, so it must be the likelier account too.
    effect = noise.level * np.sqrt(small.squares - large.squares)
    cost = max(small.dof - large.dof, 0) * log(effect / _PARAMETER_DENSITY)
    if other.n - other.dof <= _FEW and theirs.evidence > _PERHAPS_UNEVEN:
        cost += _SPARE_ODDS + max(theirs.evidence, 0) / 2
    if small.dof >= large.dof and noise.score - cost <= theirs.score:
        return False
    given_up = np.count_nonzero(noise.ordinary & ~theirs.ordinary)
    # A line's outliers may be real, however well a curve bends to them. A product cannot bend so.
    is_fair = not other.spec.linear or len(one.predictors) > len(other.predictors)
    if is_fair and given_up >= max(_MANY_OUTLIERS, _OUTLIER_SHARE * other.n):
        return True  # the other fits only by taking a whole part of the data for outliers
    both = noise.ordinary & theirs.ordinary
    return chance(left(other, both), left(one, both)) <= _CONFIRMING_LEVEL


def sound(fit: Fit) -> bool:
    """Whether a fit is one to recommend: it stays near the data, and they determine it."""
    return not fit.wild and not fit.undetermined.names


def simplest(fits: Sequence[Fit]) -> Fit | None:
    """Among sound, unpenalised fits to the same rows, the one of fewest parameters that no other beats.

    Curves that turn back come after those that do not, and degrees above 2 after all.
    """

    def order(fit: Fit) -> tuple[bool, bool, float, float]:
        # Curves of many parameters mimic each other, so among those the commonest, which is first, wins.
        return fit.degree > 2, _turns(fit), fit.dof, -fit.noise_estimate.score if fit.dof <= SIMPLE else 0

    kept = sorted(filter(sound, fits), key=order)
    return next(
        (fit for fit in kept if not any(beats(other, fit) for other in kept if other is not fit)), None
    )


def _turns(fit: Fit) -> bool:
    if len(fit.predictors) > 1:
        return False
    changes = np.diff(fit.predict(np.linspace(*fit.ranges, 100)))
    return bool(changes.min() < 0 < changes.max())


def bends(fit: Fit) -> bool:
    """Whether the ordinary rows' residuals may follow a curve. It is quick, and errs toward yes."""
    return bend_chance(fit) < (_SUSPECT_AMONG_FEW if fit.n - fit.dof <= _FEW else _SUSPECT)


def bend_chance(fit: Fit) -> float:
    """The least chance, over many shapes that could be added to the model, that noise would give as much."""
    noise, state = fit.noise_estimate, fit.state()
    rows = noise.ordinary
    X, r, J = fit.fitted_rows().X[rows], state.r[rows], state.jacobian[rows]
    (n, p), k = X.shape, J.shape[1]
    if p > 1 and not (fit.spec.linear and k + p <= min(MOST_TERMS, n - 3)):
        return 1.0
    t = (X - X.min(axis=0)) / (np.ptp(X, axis=0) + 1e-300)
    if p == 1:
        shapes, together = _shapes(t[:, 0], k)
    else:
        together = (t - 0.5) ** (fit.degree + 1)
        shapes = np.hstack([together, together * (t - 0.5)])
    factor = 1.0 if fit.observations.factor is None else fit.observations.factor[rows, None]
    chances = [1.0]
    sigmas = [noise.sigma[rows]]
    if noise.uneven and n - k <= _FEW:  # among few rows a misfit can pass for uneven noise, and hide there
        sigmas.append(np.ones(n))
    for sigma in sigmas:
        columns = np.column_stack([r, shapes * factor, together * factor]) / sigma[:, None]
        basis = np.linalg.qr(J / sigma[:, None])[0]
        left = columns - basis @ (basis.T @ columns)
        sizes = (left * left).sum(axis=0)
        new = sizes > 1e-20 * (columns * columns).sum(axis=0)
        left[:, ~new] = 0
        small = Unexplained(float(sizes[0]), n - k)
        gain = float(((left[:, 0] @ left[:, 1:]) ** 2 / (sizes[1:] + 1e-300)).max())
        joint = unexplained(left[:, 0], left[:, -together.shape[1] :])
        for squares, dof in ((max(small.squares - gain, 1e-14 * small.squares), n - 1), joint):
            if 0 < squares < (1 + _WORTHWHILE) / 2 * small.squares:
                chances.append(chance(small, Unexplained(squares, dof - k)))
    return min(chances)


def _shapes(t: Floats, size: int) -> tuple[Floats, Floats]:
    """Columns for t in [0, 1]: exponentials, powers and steps to try singly, and a polynomial to try whole.

    The steps and the polynomial are in t's ranks, where a bend among the low doses of a series shows too.
    """
    ranks = np.unique(t, return_inverse=True)[1]
    u = ranks[:, None] / max(ranks.max(), 1)
    steps = np.tanh((u - _MIDDLES) * _STEEPNESS)
    shapes = np.hstack([np.exp(np.outer(t - 0.5, _RATES)), t[:, None] ** _POWERS, steps, u])
    return shapes, np.polynomial.chebyshev.chebvander(2 * u[:, 0] - 1, size + 1)
