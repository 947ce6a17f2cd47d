"""Samples: replicate readings pooled, read back, judged against the limits and corrected for dilution."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analysis.assay_limits import Limits, limits
from engine.analysis.assay_replicates import disagree
from engine.analysis.calibration import ABOVE_RANGE, BELOW_RANGE, Calibration, Reading
from engine.arrays import Floats, Ints
from engine.errors import InputError, Notice
from engine.results.fit import Fit

NOT_DETECTED = Notice("below the limit of detection", "below_lod")
NOT_QUANTIFIED = Notice("below the limit of quantification", "below_loq")
DISAGREE = Notice("replicates disagree", "disagree")


@dataclass(frozen=True)
class SampleResult:
    """Every x here is multiplied by the dilution."""

    label: Hashable
    #: The places of its readings among those given.
    members: tuple[int, ...] = ()
    #: The mean reading, and the readings' standard deviation over it; None for a single reading.
    y: float = math.nan
    cv: float | None = None
    #: What was read back: the mean on the scale of the fit, which is `y` unless a function of y was fitted.
    response: float = math.nan
    dilution: float = 1.0
    x: float | None = None
    low: float | None = None
    high: float | None = None
    others: tuple[float, ...] = ()
    flags: tuple[Notice, ...] = ()
    #: What to report in place of x, where x is beyond a limit or the standards: less than, or more than.
    less_than: float | None = None
    more_than: float | None = None

    @property
    def readings(self) -> int:
        return len(self.members)


def read_samples(
    fit: Fit | Calibration,
    y: Any,
    labels: Sequence[Hashable] | None = None,
    dilutions: Any = 1.0,
    weights: Any = None,
    as_read: Any = None,
) -> list[SampleResult]:
    """One result for each label and dilution, in order of appearance. Without labels, one for each reading.

    `weights` are the readings' prior weights. Where the fit is of a function of the readings, y is that
    function, and `as_read` gives the readings themselves for their mean and CV.
    """
    calibration, y = Calibration.of(fit), np.atleast_1d(np.asarray(y, dtype=float))
    factors = np.broadcast_to(np.asarray(dilutions, dtype=float), y.shape)
    if len(bad := factors[~((factors > 0) & np.isfinite(factors))]):
        raise InputError(f"a dilution must be a positive number, not {bad[0]:g}", "dilution", value=bad[0])
    if labels is not None and len(labels) != len(y):
        raise InputError(f"there are {len(labels):,} labels for {len(y):,} readings", "lengths")
    members: dict[tuple[Hashable, float], list[int]] = {}
    for i, key in enumerate(zip(range(len(y)) if labels is None else labels, factors.tolist(), strict=True)):
        members.setdefault(key, []).append(i)
    sample = np.empty(len(y), dtype=np.intp)
    for code, places in enumerate(members.values()):
        sample[places] = code
    counts = np.bincount(sample)
    if weights is not None:
        # The plain mean has the variance of readings whose weight is the harmonic mean of theirs.
        priors = np.broadcast_to(np.asarray(weights, dtype=float), y.shape)
        with np.errstate(divide="ignore"):
            weights = counts / np.bincount(sample, 1 / np.where(priors < 0, 0, priors))
    readings = calibration.read(np.bincount(sample, y) / counts, weights, counts)
    means, cvs = _means_and_cvs(y if as_read is None else np.asarray(as_read, dtype=float), sample, counts)
    found, scattered = limits(calibration), disagree(calibration, readings, y, sample, weights).tolist()
    results = []
    for (label, dilution), places, reading, mean, cv, disagrees in zip(
        members, members.values(), readings, means, cvs, scattered, strict=True
    ):
        flags, less_than, more_than = _judged(reading, calibration, found)
        amounts = (reading.x, reading.low, reading.high, less_than, more_than)
        x, low, high, less_than, more_than = (None if each is None else each * dilution for each in amounts)
        others = tuple(other * dilution for other in reading.others)
        results.append(
            SampleResult(
                label,
                tuple(places),
                mean,
                cv,
                reading.y,
                dilution,
                x,
                low,
                high,
                others,
                (*flags, DISAGREE) if disagrees else flags,
                less_than,
                more_than,
            )
        )
    return results


def _means_and_cvs(y: Floats, sample: Ints, counts: Ints) -> tuple[list[float], list[float | None]]:
    means = np.bincount(sample, y) / counts
    with np.errstate(all="ignore"):
        cvs = np.sqrt(np.bincount(sample, (y - means[sample]) ** 2) / (counts - 1)) / np.abs(means)
    return means.tolist(), [cv if cv < np.inf else None for cv in cvs.tolist()]


def _judged(
    reading: Reading, calibration: Calibration, found: Limits | None
) -> tuple[tuple[Notice, ...], float | None, float | None]:
    """The flags, and the bound that a result is less than or more than. The first flag is its reason."""
    (lowest, highest), flags = calibration.range, reading.flags
    if ABOVE_RANGE in flags:
        return flags, None, highest
    below = BELOW_RANGE in flags
    if found is None or (reading.x is None and not below):
        return flags, lowest if below else None, None
    x = -np.inf if reading.x is None else reading.x
    if found.critical is not None and found.lod is not None and x <= found.critical:
        return (NOT_DETECTED, *flags), found.lod, None
    if found.loq is not None and x < found.loq:
        if found.loq < lowest:
            return (*flags, NOT_QUANTIFIED), lowest, None
        return (NOT_QUANTIFIED, *flags), found.loq, None
    return flags, lowest if below else None, None
