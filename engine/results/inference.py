"""Standard errors, intervals and bands, from the covariance that suits the estimator and the noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, frozen
from engine.caching import lazy
from engine.errors import NOT_CONVERGED, Notice
from engine.irls.problem import State
from engine.models.model import FittedFunction
from engine.results.bootstrap import bootstrap_covariance
from engine.results.covariance import COVARIANCES, plain_sandwich, quantile_sandwich
from engine.results.diagnostics import central, off_fit
from engine.results.distributions import t_critical, t_tails
from engine.results.linear_part import LinearPart
from engine.results.noise import Noise, less_a_law
from engine.results.step import Step

#: With fewer rows per parameter than this, the textbook intervals of a robust fit are called approximate.
ENOUGH_ROWS = 20
#: The degrees of freedom over which the linearised interval, which takes the ordinary rows to be normal,
#: gives way to the large-sample one, which does not. Under uneven noise a few rows decide, so it is later.
_EVEN_FADE, _UNEVEN_FADE = (20, 100), (300, 600)

#: Where σ varies by more than this factor, a few rows decide the fit, and no sample is large enough.
_STEEP = 12
#: Setting a good row aside now and then makes σ too small, by about what this loss of freedom makes up.
_SEARCH_DOF = 0.3


@dataclass(frozen=True, eq=False)
class Inference:
    """Arrays follow `function.raw`, the intercept first, with NaN for a term that was not estimated."""

    function: FittedFunction
    method: str
    #: A factor of the covariance of θ: root·rootᵀ.
    root: Floats
    #: Degrees of freedom of the t distribution; infinite where the normal one applies.
    dof: float
    approximate: bool = False
    #: A known part of θ's error, for which every interval is widened.
    offset: Floats | None = None
    #: The quantities whose intervals have no ends that the data could give.
    unbounded: tuple[str, ...] = ()
    #: The parameters that count only in combination, and so have no standard errors of their own.
    redundant: tuple[str, ...] = ()

    def critical_at(self, level: float) -> float:
        """The multiple of a standard error that gives this level of confidence."""
        return t_critical(level, self.dof)

    @property
    def critical(self) -> float:
        return self.critical_at(0.95)

    def reach(self, error: Floats, offset: Floats | None, level: float = 0.95) -> Floats:
        """The h with P(|offset + error·t| < h) = level, to about 1%."""
        both = self.critical_at(level)
        if offset is None:
            return both * error
        # A large offset leaves only one tail to cover. The other fades as the offset grows.
        one, size = self.critical_at(2 * level - 1), np.abs(offset)
        other = (both - one) * error + 1e-300
        reach: Floats = size + one * error + other * np.exp(-size / other)
        return reach

    def spread(self, gradients: Floats, variance: Floats | float = 0.0, level: float = 0.95) -> Floats:
        """Half the interval of each quantity with these (m, k) derivatives, plus independent noise."""
        error = np.sqrt(((gradients @ self.root) ** 2).sum(axis=1) + variance)
        return self.reach(error, None if self.offset is None else gradients @ self.offset, level)

    @lazy
    def stderr(self) -> Floats:
        """Each 95% interval's half-width over `critical`."""
        with np.errstate(all="ignore"):
            size = np.hypot.reduce(self.function.raw_changes(self.root), axis=1, initial=0)
            size = np.where(size > 0, size, np.nan)
            if self.offset is not None:
                size = self.reach(size, self.function.raw_changes(self.offset[:, None])[:, 0]) / self.critical
        size[[self.function.places[name] for name in self.redundant]] = np.nan
        return frozen(size)

    @property
    def t(self) -> Floats:
        return self.function.raw / self.stderr

    @property
    def p(self) -> Floats:
        return np.array([t_tails(t, self.dof) for t in self.t.tolist()])

    @lazy
    def low(self) -> Floats:
        return self._end(-self.critical)

    @lazy
    def high(self) -> Floats:
        return self._end(self.critical)

    def _end(self, multiple: float) -> Floats:
        raw, reach = self.function.raw, multiple * self.stderr
        with np.errstate(all="ignore"):
            ends = np.where(self.function.logarithmic, raw * np.exp(reach / raw), raw + reach)
        ends[[self.function.places[name] for name in self.unbounded]] = np.nan
        return frozen(ends.clip(*self.function.limits))


def is_exact(step: Step, noise: Callable[[], Noise]) -> bool:
    """Whether rows lie on the fit for want of noise, not just as they are rounded or only pin the fit."""
    if step.status != "exact_fit":
        return False
    off = int(np.count_nonzero(off_fit(step.state())))
    if not off:
        return True
    if step.n - off <= step.problem.model.size:
        return False
    found = noise()
    return not (found.step and np.count_nonzero(found.ordinary & off_fit(step.state())) >= 2)


def infer(step: Step, noise: Callable[[], Noise]) -> Inference | Notice:
    """The inference, or the reason that there is none. `noise` is called only if the method needs it."""
    asked = step.spec.intervals
    if step.status == "not_converged":
        return Notice(NOT_CONVERGED, "not_converged")
    if step.problem.penalty and asked != "bootstrap":
        reason = "ridge shrinks the coefficients, so intervals around them would miss the truth"
        if step.problem.penalty.sparse:
            reason = "the lasso chose the terms from these data, so ordinary intervals would be too narrow"
        return Notice(reason, "penalised")
    if step.loss.covariance is None and asked != "bootstrap":
        return Notice(f"{step.spec.loss} is not a probability model", "no_model")
    exact = Notice("an exact fit leaves no noise to measure", "exact")
    if step.n <= step.problem.model.size and not step.problem.penalty:
        return exact
    if step.status == "exact_fit" and (asked == "classical" or is_exact(step, noise)):
        return exact
    if asked == "bootstrap":
        found = _bootstrap(step, None if step.loss.classifies else noise())
    elif asked == "classical" or step.loss.classifies:
        found = _textbook(step, step.state(), step.loss.covariance)
    else:
        state = step.state()
        state.status = step.status
        found = _adapted(step, state, noise())
    return found or Notice(
        "too few distinct residuals lie near the fit to measure its precision", "degenerate"
    )


def _inference(
    step: Step, method: str, covariance: Floats, dof: float, offset: Floats | None = None
) -> Inference | None:
    if not (np.isfinite(covariance).all() and covariance.diagonal().min() >= 0):
        return None
    size = np.sqrt(covariance.diagonal())
    unit = np.where(size > 0, size, 1)
    values, vectors = np.linalg.eigh((covariance / unit / unit[:, None]).clip(-1, 1))
    root = size[:, None] * vectors * np.sqrt(values.clip(0, None))
    return Inference(
        step.function, method, root, dof, method in COVARIANCES and _approximate(step, method), offset
    )


def _large_sample(state: State, method: str | None) -> Floats | None:
    covariance = None if method is None or state.status == "exact_fit" else COVARIANCES[method](state)
    return covariance if covariance is not None and covariance.diagonal().min() > 0 else None


def _approximate(step: Step, method: str) -> bool:
    n, k, loss = step.n, step.problem.model.size, step.loss
    thin = loss.uses_tau and n * min(loss.tau, 1 - loss.tau) < 1.99 * k
    return method != "classical" and (n < ENOUGH_ROWS * k or thin)


def _textbook(step: Step, state: State, method: str | None) -> Inference | None:
    if method is None or (covariance := _large_sample(state, method)) is None:
        return None
    dof = np.inf if step.loss.classifies else float(step.n - step.problem.model.size)
    return _inference(step, method, covariance, dof)


def _adapted(step: Step, state: State, noise: Noise) -> Inference | None:
    method, large = _for_many_rows(step, state, noise)
    dof = float(step.n - step.problem.model.size) if method == "classical" else noise.dof
    if step.spec.weights == "auto" and step.weighted and not noise.uneven:
        dof = less_a_law(dof)  # it is even because a law was fitted to it
    share = _linear_share(step, noise, method)
    covariance = None if share == 1 else large()
    if covariance is None and not central(step.loss):
        return None
    if covariance is not None and not share and not noise.serial:
        return _inference(step, method, covariance, dof)
    dof -= _SEARCH_DOF
    linear = LinearPart(state, noise)
    own = independent = linear.covariance()
    if noise.uneven:
        # What the fit loses to the best weights is in the residuals, which gave σ, so t adds nothing to it.
        least = linear.least_covariance()
        own = least + (own - least) * (t_critical(0.95, np.inf) / t_critical(0.95, dof)) ** 2
    if covariance is None:
        covariance, share = own, 1.0
    covariance = share * own + (1 - share) * covariance
    if noise.step:
        covariance = covariance + linear.rounding_covariance()
    if noise.serial:
        covariance = covariance + linear.serial_covariance() - independent
        dof = min(dof, noise.serial.dof)
    name = "AR(1) sandwich" if noise.serial else "linearised"
    return _inference(step, name, covariance, dof, linear.offset * np.sqrt(share))


def _for_many_rows(step: Step, state: State, noise: Noise) -> tuple[str, Callable[[], Floats | None]]:
    """The name of the large-sample covariance for this loss and noise, and the way to it."""
    assert step.loss.covariance is not None
    if not noise.uneven:
        return step.loss.covariance, lambda: _large_sample(state, step.loss.covariance)
    if step.loss.kinked:
        return "sandwich", lambda: quantile_sandwich(state, noise.z, noise.sigma)
    return "sandwich", lambda: plain_sandwich(state)


def _linear_share(step: Step, noise: Noise, method: str) -> float:
    """How far the interval rests on the fit's linear part rather than on the large-sample covariance."""
    if not central(step.loss):
        return 0.0
    if noise.step:  # a robust fit leans toward the commonest reading, however many rows there are
        return 1.0
    if method == "classical":
        return 0.0
    if noise.uneven and noise.sigma.max() > _STEEP * noise.sigma.min():
        return 1.0
    start, end = _UNEVEN_FADE if noise.uneven else _EVEN_FADE
    return min(1.0, max(0.0, (end - noise.dof) / (end - start)))


def _bootstrap(step: Step, noise: Noise | None) -> Inference | None:
    covariance = bootstrap_covariance(step, noise)
    if covariance is None:
        return None
    dof = np.inf if noise is None else min(noise.dof, noise.serial.dof if noise.serial else np.inf)
    return _inference(step, "bootstrap", covariance, dof)
