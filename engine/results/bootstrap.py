"""The bootstrap: refits to seeded resamples that have the noise which was estimated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.irls.refits import refit_targets
from engine.irls.strategy import answer
from engine.progress import report_progress
from engine.results.noise import Noise
from engine.results.step import Step

SEED = 0
#: The most and the fewest resamples. Between them, their rows come to `_ROWS` in all.
_MOST, _FEWEST, _ROWS = 2000, 200, 2_000_000
#: Resamples are made in stacks of about this many numbers.
_STACK = 1_000_000
#: With a smaller share of the refits succeeding, the others would have told a different story.
_ENOUGH = 0.9


def bootstrap_covariance(step: Step, noise: Noise | None) -> Floats | None:
    """The covariance of θ over the refits. Two classes have no `noise`, and their rows are reweighted."""
    count, rng = min(max(_ROWS // step.n, _FEWEST), _MOST), np.random.default_rng(SEED)
    state, found = step.state(), []
    if noise is None:
        for i in range(count):
            report_progress(i / count)
            found.append(_reweighted(step, rng.exponential(size=step.n)))
    else:
        for errors in _errors(noise, count, rng):
            found.append(refit_targets(state, step.spec, step.problem.y - state.r + errors))
    thetas = np.vstack(found)
    thetas = thetas[np.isfinite(thetas).all(axis=1)]
    return np.atleast_2d(np.cov(thetas.T)) if len(thetas) >= _ENOUGH * count else None


def _errors(noise: Noise, count: int, rng: "np.random.Generator") -> Iterator[Floats]:
    """Stacks of standardised residuals, drawn with replacement and given each row's σ and any correlation."""
    z = noise.serial.filtered(noise.z, -0.5) if noise.serial else noise.z
    z = z - z[noise.ordinary].mean()
    z /= np.sqrt(np.mean(z[noise.ordinary] ** 2)) or 1.0  # fitting has made the residuals too small
    size = max(1, _STACK // len(z))
    for done in range(0, count, size):
        report_progress(done / count)
        drawn = rng.choice(z, (min(size, count - done), len(z)))
        yield noise.sigma * (noise.serial.filtered(drawn.T, 0.5).T if noise.serial else drawn)


def _reweighted(step: Step, row_weights: Floats) -> Floats:
    problem, theta = replace(step.problem, row_weights=step.problem.weighed(row_weights)), step.function.theta
    try:
        end = answer(problem, step.spec, theta)
    except InputError:
        return theta * np.nan
    return theta * np.nan if end.status == "not_converged" else end.theta
