"""The textbook covariance of each kind of estimator, for independent noise and many rows."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from engine.arrays import Floats
from engine.irls.problem import State
from engine.losses import Tukey
from engine.solvers.products import weighted_gram
from engine.solvers.squares import inverse, leverages, pseudo_inverse


def _classical(state: State) -> Floats | None:
    assert state.tangent.gram is not None
    return state.scale**2 * pseudo_inverse(state.tangent.gram)


def _h1(state: State) -> Floats | None:
    """Huber's first estimate, with his small-sample factor K (Huber 1981, section 7.6)."""
    assert state.tangent.gram is not None
    n, k = state.jacobian.shape
    mean = float(state.psi_prime.mean())
    if mean * n <= k:  # the rows inside δ do no more than pin the fit
        return None
    K = 1 + k / n * float(state.psi_prime.var()) / mean**2
    covariance: Floats = (
        (K / mean) ** 2 * float(state.psi @ state.psi) / (n - k) * pseudo_inverse(state.tangent.gram)
    )
    return covariance


def _sandwich(A: Floats, slopes: Floats, variances: Floats) -> Floats | None:
    bread = inverse(weighted_gram(A, slopes), worst=1e13)
    return None if bread is None else bread @ weighted_gram(A, variances) @ bread


def plain_sandwich(state: State) -> Floats | None:
    """Huber and White's, from each row's own ψ′ and ψ². It needs many rows, and assumes nothing of them."""
    n, k = state.jacobian.shape
    return _sandwich(state.jacobian, state.psi_prime, state.psi**2 * (n / (n - k)))


def _empirical(state: State) -> Floats | None:
    """A sandwich in which each row's ψ is enlarged for what its own leverage took from it."""
    A = state.jacobian
    own = state.weights * leverages(A, weighted_gram(A, state.weights))
    # Rows past the peak of ψ count as flat: their negative slope makes small-sample errors erratic.
    slopes = state.psi_prime.clip(0, None)
    slopes *= max(0.0, float(state.psi_prime.sum())) / slopes.sum()
    return _sandwich(A, slopes, (state.psi / (1 - own.clip(None, 0.9))) ** 2)


def _density(values: Floats, tau: float, n: int) -> tuple[float, float]:
    """The values' density at their τ quantile times a width, and that width.

    It comes from the spacing of quantiles, which is steady in small samples, over 0.8 of Hall and
    Sheather's window for n rows.
    """
    normal = NormalDist()
    z, edge = normal.inv_cdf(tau), 1 / (len(values) + 1)
    reach = 0.8 * (1.96**2 * 1.5 * normal.pdf(z) ** 2 / (2 * z * z + 1) / n) ** (1 / 3)
    low, high = max(tau - reach, edge), min(tau + reach, 1 - edge)
    if low >= high:
        return 0.0, 0.0
    width = float(np.ptp(np.quantile(values, [low, high], method="weibull")))
    return normal.pdf(z) * (normal.inv_cdf(high) - normal.inv_cdf(low)), width


def _kernel(state: State) -> Floats | None:
    """A sandwich of each row's density at the fit: a common level, varied by Powell's kernel."""
    A, tau = state.jacobian, state.problem.loss.tau
    n, k = A.shape
    # k residuals are zero by construction and say nothing about the density.
    share, width = _density(np.delete(state.r, np.argpartition(np.abs(state.r), k - 1)[:k]), tau, n)
    if width <= 1e3 * state.problem.rounding(state.theta):
        return None
    own = np.exp(-8 * Tukey.reach(state.r, 1.5 * width))
    # Few rows lie near the fit in a small sample, so their densities are shrunk towards the common one.
    near = own.sum() ** 2 / (own @ own)
    trust = near / (near + 10 * k)
    return _sandwich(A, share / width * (trust * own / own.mean() + 1 - trust), np.full(n, tau * (1 - tau)))


def quantile_sandwich(state: State, z: Floats, sigma: Floats) -> Floats | None:
    """The same where each row's noise is its `sigma` times a draw like those in z."""
    tau = state.problem.loss.tau
    share, width = _density(z, tau, len(z))
    return (
        _sandwich(state.jacobian, share / width / sigma, np.full(len(z), tau * (1 - tau))) if width else None
    )


def _fisher(state: State) -> Floats | None:
    """The inverse information; with prior weights, which are not counts, a sandwich."""
    variances = state.psi_prime / 2 if state.problem.row_weights is None else state.psi**2
    return _sandwich(state.jacobian, state.psi_prime, variances)


COVARIANCES: dict[str, Callable[[State], Floats | None]] = {
    "classical": _classical,
    "H1": _h1,
    "sandwich": _empirical,
    "kernel sandwich": _kernel,
    "Fisher": _fisher,
}
