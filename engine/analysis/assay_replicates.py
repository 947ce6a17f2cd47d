"""Whether a sample's replicates differ by more than the noise of the standards explains."""

from collections.abc import Sequence

import numpy as np

from engine.analysis.calibration import ABOVE_RANGE, Calibration, Reading
from engine.arrays import Bools, Floats, Ints
from engine.results.distributions import f_tail

#: With this level, good duplicates are flagged less than 1% of the time in `benchmarks.replicates`.
_SIGNIFICANT = 0.005
#: A standard vouches for the noise of signals up to this many times its own, each in units of its noise.
_REACH = 3
#: So few degrees of freedom leave only an absurd difference significant.
_LEAST_DOF = 0.5


def disagree(
    calibration: Calibration, means: Sequence[Reading], y: Floats, sample: Ints, weights: Floats | None
) -> Bools:
    """For each sample, an F test of its readings' variance against that of the fit's noise at its level.

    `sample` gives each y's place among `means`, which are the samples' mean readings read back. `weights`
    are the samples' prior weights.
    """
    fit, counts = calibration.fit, np.bincount(sample)
    found = np.zeros(len(means), dtype=np.bool_)
    tested = np.flatnonzero(counts > 1)
    if fit.inference is None or not fit.predicts_readings or not len(tested):
        return found
    centres = np.array([each.y for each in means])
    priors = np.full(len(tested), np.nan) if weights is None else weights[tested]
    with np.errstate(all="ignore"):
        variances = np.bincount(sample, (y - centres[sample]) ** 2)[tested] / (counts[tested] - 1)
        sigma = _noise(calibration, [means[i] for i in tested.tolist()], priors)
        growth, share = _allowance(calibration, np.abs(centres[tested]) / sigma)
        ratios = variances / (sigma * growth) ** 2
        dofs = np.fmax(share * fit.inference.dof, _LEAST_DOF)
    for i, ratio, dof in zip(tested.tolist(), ratios.tolist(), dofs.tolist(), strict=True):
        found[i] = f_tail(ratio, int(counts[i]) - 1, dof) < _SIGNIFICANT
    return found


def _noise(calibration: Calibration, means: Sequence[Reading], priors: Floats) -> Floats:
    """σ of one reading at each level. Past the standards it is the nearest one's, grown with the reading."""
    lowest, highest = calibration.range
    ends = [highest if ABOVE_RANGE in each.flags else lowest for each in means]
    x = np.array([end if each.x is None else each.x for each, end in zip(means, ends, strict=True)])
    x = x.clip(lowest, highest)
    growth = np.fmax(np.abs(np.array([each.y for each in means]) / calibration.curve(x)), 1)
    sigma: Floats = calibration.sigma(x, priors) * growth
    return sigma


def _allowance(calibration: Calibration, signals: Floats) -> tuple[Floats, Floats]:
    """For noise that grows faster than a few standards can show. `signals` are in units of their noise.

    First, what σ is multiplied by, so that no CV is expected to be smaller than the standards' typical one.
    Second, the share of the standards, and so of the degrees of freedom, that vouch for so large a signal.
    """
    fit, x = calibration.fit, calibration.standards
    prior = None if fit.weighting else fit.observations.prior
    priors = np.full(len(x), np.nan) if prior is None else prior * fit.mean_weight
    known = np.abs(calibration.curve(x)) / calibration.sigma(x, priors)
    known = np.sort(known[fit.noise_estimate.ordinary])
    growth = np.fmax(signals / np.sqrt(np.mean(known**2)), 1)
    return growth, (len(known) - np.searchsorted(known, signals / _REACH)) / len(x)
