"""Standard errors, intervals and bands, each from the covariance that suits the estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from engine.arrays import Floats, frozen
from engine.caching import lazy
from engine.irls.problem import State
from engine.losses import Tukey
from engine.results.diagnostics import noise_level
from engine.results.step import Step
from engine.solvers.squares import inverse, leverages, pseudo_inverse, weighted_gram

#: With fewer rows per parameter than this, robust intervals are called approximate.
ENOUGH_ROWS = 20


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


def _mm(state: State) -> Floats | None:
    """A sandwich in which each row's psi is enlarged for what its own leverage took from it."""
    A = state.jacobian
    own = state.weights * leverages(A, weighted_gram(A, state.weights))
    # Rows past the peak of ψ count as flat: their negative slope makes small-sample errors erratic.
    slopes = state.psi_prime.clip(0, None)
    slopes *= max(0.0, float(state.psi_prime.sum())) / slopes.sum()
    return _sandwich(A, slopes, (state.psi / (1 - own.clip(None, 0.9))) ** 2)


def _kernel(state: State) -> Floats | None:
    """A sandwich of each row's density at the fit.

    The common level comes from the spacing of residual quantiles, which is steady in small samples, and
    the differences between rows from Powell's kernel. The window is 0.8 of Hall and Sheather's.
    """
    A, tau, normal = state.jacobian, state.problem.loss.tau, NormalDist()
    n, k = A.shape
    # k residuals are zero by construction and say nothing about the density.
    others = np.delete(state.r, np.argpartition(np.abs(state.r), k - 1)[:k])
    z, edge = normal.inv_cdf(tau), 1 / (len(others) + 1)
    reach = 0.8 * (1.96**2 * 1.5 * normal.pdf(z) ** 2 / (2 * z * z + 1) / n) ** (1 / 3)
    low, high = max(tau - reach, edge), min(tau + reach, 1 - edge)
    width = float(np.ptp(np.quantile(others, [low, high], method="weibull"))) if low < high else 0.0
    if width <= 1e3 * state.problem.rounding(state.theta):
        return None
    common = normal.pdf(z) * (normal.inv_cdf(high) - normal.inv_cdf(low)) / width
    own = np.exp(-8 * Tukey.reach(state.r, 1.5 * width))
    # Few rows lie near the fit in a small sample, so their densities are shrunk towards the common one.
    near = own.sum() ** 2 / (own @ own)
    trust = near / (near + 10 * k)
    return _sandwich(A, common * (trust * own / own.mean() + 1 - trust), np.full(n, tau * (1 - tau)))


def _fisher(state: State) -> Floats | None:
    """The inverse information; with prior weights, which are not counts, a sandwich."""
    variances = state.psi_prime / 2 if state.problem.row_weights is None else state.psi**2
    return _sandwich(state.jacobian, state.psi_prime, variances)


COVARIANCES: dict[str, Callable[[State], Floats | None]] = {
    "classical": _classical,
    "H1": _h1,
    "sandwich": _mm,
    "kernel sandwich": _kernel,
    "Fisher": _fisher,
}


@dataclass(frozen=True, eq=False)
class Inference:
    """Arrays have the intercept first, and NaN for a term that was not estimated."""

    step: Step
    method: str
    #: A factor of the covariance of θ: root·rootᵀ.
    root: Floats
    #: Degrees of freedom of the t distribution; infinite where the normal one applies.
    dof: float
    approximate: bool

    @lazy
    def stderr(self) -> Floats:
        with np.errstate(all="ignore"):
            size = np.hypot.reduce(self.step.function.raw_changes(self.root), axis=1, initial=0)
        return frozen(np.where(size > 0, size, np.nan))

    @property
    def t(self) -> Floats:
        return self.step.function.raw / self.stderr

    @property
    def p(self) -> Floats:
        from scipy.special import stdtr

        p: Floats = 2 * stdtr(self.dof, -np.abs(self.t))
        return p

    @lazy
    def critical(self) -> float:
        """The multiple of a standard error that gives 95%."""
        from scipy.special import stdtrit

        return float(stdtrit(self.dof, 0.975))

    @property
    def low(self) -> Floats:
        return self._end(-self.critical)

    @property
    def high(self) -> Floats:
        return self._end(self.critical)

    def _end(self, multiple: float) -> Floats:
        raw, reach = self.step.function.raw, multiple * self.stderr
        with np.errstate(all="ignore"):
            return np.where(self.step.function.logarithmic, raw * np.exp(reach / raw), raw + reach)

    @lazy
    def sigma(self) -> float | None:
        """σ of one new reading of mean weight, where the fit is a centre to measure it from."""
        step = self.step
        if step.loss.classifies or (step.loss.uses_tau and step.spec.tau != 0.5):
            return None
        return step.scale if self.method == "classical" else noise_level(step.state())

    def half_width(self, X: Any, weights: Any = None) -> Floats:
        """Half the 95% band at X: of the curve itself, or with prior `weights` of one new reading."""
        curve = self.step.function
        variance = ((curve.jacobian(curve.columns(X)) @ self.root) ** 2).sum(axis=1)
        if weights is not None:
            assert self.sigma is not None
            variance = variance + self.sigma**2 * self.step.mean_weight / np.asarray(weights)
        half: Floats = self.critical * np.sqrt(variance)
        return half


def infer(step: Step) -> Inference | str:
    """The inference, or the reason that there is none."""
    n, k = step.n, step.problem.model.size
    method = step.loss.covariance
    if step.status == "not_converged":
        return "the fit did not converge"
    if step.problem.penalty:
        if step.problem.penalty.sparse:
            return "the lasso chose the terms from these same data, so ordinary intervals would be too narrow"
        return "ridge shrinks the coefficients, so intervals around them would miss the truth"
    if method is None:
        return f"{step.spec.loss} is not a probability model"
    if step.status == "exact_fit" or n <= k:
        return "an exact fit leaves no noise to measure"
    covariance = COVARIANCES[method](step.state())
    if covariance is None or not covariance.diagonal().min() > 0:
        return "too few distinct residuals lie near the fit to measure its precision"
    size = np.sqrt(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance / size / size[:, None])
    root = size[:, None] * vectors * np.sqrt(values.clip(0, None))
    dof = np.inf if step.loss.classifies else float(n - k)
    thin = step.loss.uses_tau and n * min(step.loss.tau, 1 - step.loss.tau) < 1.99 * k
    return Inference(step, method, root, dof, method != "classical" and (n < ENOUGH_ROWS * k or thin))
