"""Whether a calibration can be trusted: the acceptance of a run (ICH M10), and the lack-of-fit test."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from engine.analysis.calibration import Calibration
from engine.arrays import Bools, Floats, Ints
from engine.digits import brief, counted
from engine.errors import InputError, Notice
from engine.results.distributions import f_tail
from engine.results.fit import Fit

#: How far a recovery may be from 100, in per cent: in general, and at the lowest standard.
USUAL_TOLERANCE = (15.0, 20.0)
STANDARDS_NEEDED, LEVELS_NEEDED = Fraction(3, 4), 6
QCS_NEEDED, QCS_NEEDED_AT_A_LEVEL = Fraction(2, 3), Fraction(1, 2)
#: A recovery exactly at the tolerance passes, whichever way it was rounded.
_ROUNDING = 1e-9
#: A reason lists this many recoveries at most, to stay within a line or two.
_MOST_LISTED = 3


@dataclass(frozen=True, eq=False)
class Recoveries:
    """Readings of known x, one value for each. At x = 0 there is no recovery, and nothing is judged."""

    known: Floats
    #: Read back and multiplied by the dilution, and that over the known x; NaN where there is none.
    found: Floats
    recovery: Floats
    judged: Bools
    passed: Bools

    @property
    def count(self) -> tuple[int, int]:
        """How many passed, of how many were judged."""
        return int(self.passed.sum()), int(self.judged.sum())


@dataclass(frozen=True, eq=False)
class Acceptance:
    tolerance: tuple[float, float]
    standards: Recoveries
    qcs: Recoveries
    #: Why the run failed; empty if it passed.
    reasons: tuple[Notice, ...]

    @property
    def passed(self) -> bool:
        return not self.reasons


def recover(fit: Fit | Calibration, x: Any, y: Any, dilutions: Any = 1.0) -> tuple[Floats, Floats]:
    """For readings of known x: the x read back, and that as a share of the known one."""
    known, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if known.shape != y.shape or known.ndim != 1:
        raise InputError(f"there are {known.size:,} known values for {y.size:,} readings", "lengths")
    found = Calibration.of(fit).solve(y, known / dilutions) * dilutions
    return found, found / np.where(known == 0, np.nan, known)


def accept(
    fit: Fit | Calibration,
    standards: tuple[Any, Any],
    qcs: tuple[Any, ...] = ((), ()),
    tolerance: tuple[float, float] = USUAL_TOLERANCE,
) -> Acceptance:
    """Judge a run. `standards` is (x, y), and `qcs` is (x, y) or (x, y, dilutions).

    Give every one of the run. Where it was excluded or could not be read, its y is NaN and it fails.
    """
    calibration = Calibration.of(fit)
    sizes = np.abs(np.asarray(standards[0], dtype=float))
    lowest = sizes[sizes > 0].min(initial=np.inf)

    def recoveries(x: Any, y: Any, dilutions: Any = 1.0) -> Recoveries:
        known = np.asarray(x, dtype=float)
        found, recovery = recover(calibration, known, y, dilutions)
        at_lowest = np.abs(known) / dilutions <= lowest * (1 + _ROUNDING)
        allowed = np.where(at_lowest, tolerance[1], tolerance[0]) / 100
        return Recoveries(
            known, found, recovery, np.abs(known) > 0, np.abs(recovery - 1) <= allowed + _ROUNDING
        )

    of_standards, of_qcs = recoveries(*standards), recoveries(*qcs)
    return Acceptance(tolerance, of_standards, of_qcs, (*_qc_faults(of_qcs), *_standard_faults(of_standards)))


def _standard_faults(standards: Recoveries) -> list[Notice]:
    faults = []
    passed, count = standards.count
    if passed < STANDARDS_NEEDED * count:
        text = f"{passed:,} of {counted(count, 'standard')} passed, but 75% must pass"
        faults.append(Notice(text, "standards", passed=passed, count=count))
    levels = len(np.unique(standards.known[standards.passed]))
    if levels < LEVELS_NEEDED:
        text = f"standards passed at {counted(levels, 'level')}, but {LEVELS_NEEDED} are needed"
        faults.append(Notice(text, "levels", levels=levels))
    return faults


def _qc_faults(qcs: Recoveries) -> list[Notice]:
    faults = []
    for level in np.unique(qcs.known[qcs.judged]).tolist():
        passed, count = int(qcs.passed[qcs.known == level].sum()), int((qcs.known == level).sum())
        if passed < QCS_NEEDED_AT_A_LEVEL * count:
            read = _recovered(qcs.recovery[qcs.known == level])
            text = f"{passed:,} of {count:,} QCs at {brief(level, 6)} passed ({read}), but half must pass"
            if count == 1:
                text = f"the only QC at {brief(level, 6)} failed ({read})"
            faults.append(Notice(text, "qc_level", level=level, passed=passed, count=count))
    passed, count = qcs.count
    if count > 1 and passed < QCS_NEEDED * count:  # a lone QC's level has said it all
        text = f"{passed:,} of {count:,} QCs passed, but two thirds must pass"
        faults.append(Notice(text, "qcs", passed=passed, count=count))
    return faults


def _recovered(recoveries: Floats) -> str:
    """What one level's QCs read: each recovery, or the range of many."""
    shares = [f"{share:.1%}" for share in np.sort(recoveries[~np.isnan(recoveries)]).tolist()]
    if not shares:
        return "no result"
    text = f"recovery {', '.join(shares) if len(shares) <= _MOST_LISTED else f'{shares[0]} to {shares[-1]}'}"
    missing = len(recoveries) - len(shares)
    return f"{text}, and {missing:,} with no result" if missing else text


@dataclass(frozen=True)
class LackOfFit:
    """The scatter of the levels' means about the curve, over that of replicates about their own means."""

    f: float
    dof: tuple[int, int]
    p: float
    #: How many outliers the test leaves out.
    left_out: int = 0


def lack_of_fit(fit: Fit | Calibration) -> LackOfFit | None:
    """None without replicates that differ, with no more levels than parameters, or with no prediction band.

    Each row is weighted by its own noise. A robust fit's outliers are left out, unless a whole level is.
    """
    calibration = Calibration.of(fit)
    fit = calibration.fit
    levels, level = np.unique(calibration.standards, return_inverse=True)
    if len(levels) == fit.n or not fit.predicts_readings:
        return None
    rows, X = fit.fitted_rows(), calibration.columns(calibration.standards)
    sigma = fit.noise if fit.spec.intervals == "classical" else fit.noise_estimate.sigma
    weights = (np.ones(fit.n) if rows.weights is None else rows.weights) / sigma**2
    kept = np.ones(fit.n, dtype=np.bool_) if fit.loss.family == "l2" else _not_stray(fit, level)
    weights = weights * kept
    residuals = rows.y - fit.predict(X)
    totals = np.bincount(level, weights)
    means = np.bincount(level, weights * residuals) / totals
    pure_error = float(weights @ (residuals - means[level]) ** 2)
    # The fit need not be least squares with these weights, so what its parameters could take up is removed.
    tangent = fit.function.jacobian(calibration.columns(levels)) * np.sqrt(totals)[:, None]
    tangent /= np.abs(tangent).max(axis=0).clip(np.finfo(float).tiny)
    target = means * np.sqrt(totals)
    step, _, rank, _ = np.linalg.lstsq(tangent, target)
    dof = len(levels) - int(rank), int(np.count_nonzero(weights)) - len(levels)
    if min(dof) < 1 or pure_error <= _ROUNDING**2 * fit.n:
        return None
    f = float(((target - tangent @ step) ** 2).sum()) / dof[0] / (pure_error / dof[1])
    return LackOfFit(f, dof, f_tail(f, *dof), int(np.count_nonzero(~kept)))


def _not_stray(fit: Fit, level: Ints) -> Bools:
    """False for an outlier with an ordinary replicate. Replicates that miss together are lack of fit."""
    kept = fit.observations.kept
    ordinary = ~(fit.outliers if kept is None else fit.outliers[kept])
    whole_level: Bools = np.bincount(level, ordinary) == 0
    return ordinary | whole_level[level]
