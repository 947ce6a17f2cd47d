"""A fit's error under a known noise, as that of the linear estimator nearest to it plus a known offset.

By Stein's lemma ψ(e) = Eψ′·e + a remainder that is uncorrelated with e. So a fit is weighted least squares
with the weights Eψ′, whose covariance is exact in any sample, plus a difference that can be read off the
residuals. An interval that allows for both holds where sandwiches do not: with few rows, with noise far
above δ in some of them, and with outliers that still pull on the fit.
"""

import numpy as np

from engine.arrays import Floats
from engine.irls.problem import State
from engine.results.noise import Noise
from engine.solvers.products import weighted_gram
from engine.solvers.squares import pseudo_inverse

#: Sizes of normal noise to average over. They are geometric, as only the smallest matter where σ ≫ δ.
_Z = np.geomspace(1e-4, 6, 64)
_Z_SHARES = _Z * np.exp(-_Z * _Z / 2)
_SIGMAS = 24


class LinearPart:
    def __init__(self, state: State, noise: Noise) -> None:
        self.J, self.noise, self.observations = state.jacobian, noise, state.problem.observations
        self.weights = noise.ordinary * (_mean_slopes(state, noise.sigma) if noise.uneven else 1.0)
        self.bread = pseudo_inverse(weighted_gram(self.J, self.weights))
        #: The fit's θ less the linear estimator's.
        self.offset: Floats = -self.bread @ ((self.weights * state.r) @ self.J)

    def covariance(self) -> Floats:
        """The linear estimator's, were the rows independent."""
        return self.bread @ weighted_gram(self.J, (self.weights * self.noise.sigma) ** 2) @ self.bread

    def least_covariance(self) -> Floats:
        """That of the best linear estimator, which weights each row by its noise."""
        return pseudo_inverse(weighted_gram(self.J, self.noise.ordinary / self.noise.sigma**2))

    def rounding_covariance(self) -> Floats:
        """Of the bias from rounding: a sine wave in the true value, of unknown phase, that noise damps."""
        noise, observations, step = self.noise, self.observations, self.noise.step
        factor = np.ones(len(noise.z)) if observations.factor is None else observations.factor
        dither = ((noise.sigma / factor / step) ** 2 - 1 / 12).clip(0, None)
        height = factor * step / np.pi * np.exp(-2 * np.pi**2 * dither)
        phase = 2 * np.pi * (observations.y - noise.z * noise.sigma / factor) / step
        biases = (np.array([np.sin(phase), np.cos(phase)]) * height * self.weights) @ self.J @ self.bread
        covariance: Floats = biases.T @ biases / 2
        return covariance

    def serial_covariance(self) -> Floats:
        assert self.noise.serial is not None
        pulls = self.J * (self.weights * self.noise.sigma)[:, None]
        return self.bread @ self.noise.serial.covariance_of(pulls) @ self.bread


def _mean_slopes(state: State, sigma: Floats) -> Floats:
    """Eψ′ under normal noise of each σ, up to a common factor. It is E[z·ψ(σz)]/σ, so ψ may have jumps."""
    if state.status == "exact_fit":
        precisions: Floats = (sigma.min() / sigma) ** 2
        return precisions
    logs = np.linspace(np.log(sigma.min()), np.log(sigma.max()), _SIGMAS)
    r, loss = np.exp(logs)[:, None] * _Z, state.problem.loss
    odd = (loss.psi(r.ravel(), state.delta) - loss.psi(-r.ravel(), state.delta)).reshape(r.shape)
    slopes = np.log((odd @ (_Z * _Z_SHARES)).clip(1e-300, None)) - logs
    relative: Floats = np.exp(np.interp(np.log(sigma), logs, slopes - slopes.max()))
    return relative
