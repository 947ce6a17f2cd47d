"""The F test of a fit against a larger one that holds it: the extra sum of squares, or its robust analogue.

At one δ, the fall in Σρ is about Σ (h₁ − h₀)·ψ²/Eψ′ if the smaller model is right, where h is each row's
leverage in the two (Schrader and Hettmansperger, 1980). F is the fall over that expected value. For least
squares under even noise, this is the classical test.
"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from engine.arrays import Floats
from engine.irls.loop import iterate, last
from engine.irls.methods import method_of
from engine.irls.problem import State
from engine.results.distributions import f_tail
from engine.results.fit import Fit
from engine.solvers.products import weighted_gram
from engine.solvers.squares import pseudo_inverse

#: Equally likely values of normal noise, to average over.
_NORMAL = np.array([NormalDist().inv_cdf((i + 0.5) / 200) for i in range(200)])
#: Least squares keeps its classical test unless the log of the odds on uneven noise is above this.
_PLAINLY_UNEVEN = 3.0


def nested_test(smaller: Fit, larger: Fit) -> tuple[float | None, float | None, tuple[float, float]]:
    """F, p and the degrees of freedom. Both fits are to the same rows."""
    extra, spare = (
        len(larger.function.theta) - len(smaller.function.theta),
        larger.n - len(larger.function.theta),
    )
    if extra < 1 or spare < 1 or larger.status != "converged" or smaller.status == "not_converged":
        return None, None, (float(extra), float(spare))
    large, small = larger.state(), smaller.state()
    if larger.loss.tuning is not None:
        rule = replace(large.rule, delta=large.delta)
        small = last(
            iterate(State(small.problem, rule, small.theta, "start"), method_of(small.problem).accelerated())
        )
    fall = larger.n * max(0.0, small.problem.risk(small.r, large.delta) - large.objective)
    adapts = larger.spec.intervals != "classical" and larger.noise_estimate.uneven
    if larger.loss.family == "l2" and not (adapts and larger.noise_estimate.evidence > _PLAINLY_UNEVEN):
        expected, dof = extra * large.scale**2, (float(extra), float(spare))
    else:
        shares = _expected_falls(small, large, larger, adapts)
        expected = float(shares.sum())
        # Satterthwaite's degrees of freedom: a sum of unequal χ² varies as one of fewer equal ones does.
        equal = expected**2 / float(shares @ shares + 1e-300) if adapts else extra
        dof = float(min(extra, equal)), larger.noise_estimate.dof
    if not expected > 0:
        return None, None, (float(extra), float(spare))
    return fall / expected, f_tail(fall / expected, *dof), dof


def _expected_falls(small: State, large: State, larger: Fit, adapts: bool) -> Floats:
    """The fall to be expected along each extra direction: normal noise on the ordinary rows, and the
    outliers' pulls as they are."""
    noise, loss = larger.noise_estimate, larger.loss
    z = _NORMAL / _NORMAL.std()
    sigma = noise.sigma if adapts else np.array([noise.level])
    levels, level_of = np.unique(np.round(np.log(sigma), 1), return_inverse=True)
    errors = np.exp(levels if adapts else np.log(sigma))[:, None] * (z - NormalDist().inv_cdf(loss.tau))
    psi = loss.psi(errors.ravel(), large.delta).reshape(errors.shape)
    # By Stein's lemma Eψ′ = E[z·ψ]/σ, which holds where ψ has jumps too.
    slopes = np.where(noise.ordinary, (psi @ z / len(z))[level_of] / sigma, 0)
    variances = np.where(noise.ordinary, (psi * psi).mean(axis=1)[level_of], large.psi**2)
    # The directions that the larger model adds, made orthonormal under the weights Eψ′.
    J, held = large.jacobian, small.jacobian
    J = J / (np.hypot.reduce(J, axis=0) + 1e-300)
    added = J - held @ (pseudo_inverse(weighted_gram(held, slopes)) @ ((held.T * slopes) @ J))
    values, vectors = np.linalg.eigh(weighted_gram(added, slopes))
    kept = slice(held.shape[1], None)
    basis = added @ vectors[:, kept] / np.sqrt(values[kept].clip(1e-300, None))
    falls: Floats = np.linalg.eigvalsh(weighted_gram(basis, variances))
    return falls
