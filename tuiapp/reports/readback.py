"""Unknowns and typed readings read back, each with where the other losses would put it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine import Calibration, Fit, Notice, Progress, SampleResult, counted
from tuiapp.reports import assay
from tuiapp.reports.analysis import Analysis
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.roles import Measurement

_Found = tuple[SampleResult, tuple[Measurement, ...]]


@dataclass(frozen=True)
class ReadBack:
    result: SampleResult
    #: The readings behind it. One that was typed has the line 0.
    measurements: tuple[Measurement, ...]
    #: x under each of the other losses that reaches this reading.
    rivals: dict[str, float]

    @property
    def label(self) -> str:
        return self.measurements[0].sample

    @property
    def is_typed(self) -> bool:
        return not self.measurements[0].line

    @property
    def furthest(self) -> tuple[str, float] | None:
        """The other loss that moves x most, and by how much."""
        x = self.result.x
        moves = [] if x is None else [(name, other - x) for name, other in self.rivals.items()]
        return max(moves, key=lambda move: abs(move[1]), default=None)


def read_back(
    analysis: Analysis,
    readings: Sequence[float] = (),
    progress: Progress | None = None,
    pooled: bool = True,
    rivals: bool = True,
) -> list[ReadBack]:
    """The group's samples, or if not `pooled` each unknown on its own; then the typed readings."""
    calibration, dataset = analysis.require_calibration(), analysis.dataset
    typed = assay.typed(dataset, (*analysis.readings, *readings))
    found = _read(calibration, dataset, analysis.sample.unknowns, pooled)
    if pooled:
        found = _with_unread(found, [each for each in analysis.sample.unread if each.role == "unknown"])
    found += _read(calibration, dataset, typed, pooled=False)
    others: list[dict[str, float]] = [{} for _ in found]
    if found and rivals:
        y, x, dilutions = np.array([(each.response, each.x or 0, each.dilution) for each, _ in found]).T
        for name, fit in _other_losses(analysis, progress).items():
            moved = assay.calibration_of(fit, analysis.sample).solve(y, x / dilutions) * dilutions
            for i in np.flatnonzero(~np.isnan(moved)).tolist():
                others[i][name] = float(moved[i])
    return [ReadBack(*each, own) for each, own in zip(found, others, strict=True)]


def _read(
    calibration: Calibration, dataset: Dataset, measurements: Sequence[Measurement], pooled: bool
) -> list[_Found]:
    results = assay.results_of(calibration, dataset, measurements, pooled) if measurements else []
    return [(each, tuple(measurements[i] for i in each.members)) for each in results]


def _with_unread(found: list[_Found], unread: Sequence[Measurement]) -> list[_Found]:
    """A sample that lost a reading, as by overflow, says so. One that lost them all is still listed, last."""
    lost: dict[tuple[Hashable, float], list[Measurement]] = {}
    for each in unread:
        lost.setdefault((each.sample, each.dilution), []).append(each)
    samples = {(result.label, result.dilution): (result, own) for result, own in found}
    for (label, dilution), missing in lost.items():
        result, own = samples.get((label, dilution)) or (
            SampleResult(label, dilution=dilution),
            tuple(missing),
        )
        flag = Notice(f"{counted(len(missing), 'reading')} unusable", "unread", count=len(missing))
        samples[label, dilution] = replace(result, flags=(*result.flags, flag)), own
    return list(samples.values())


def _other_losses(analysis: Analysis, progress: Progress | None) -> dict[str, Fit]:
    """Not a quantile, which estimates another curve; and none for a group, whose fit shares parameters."""
    if analysis.fit.spec.share:
        return {}
    return {
        name: fit
        for name, fit in analysis.losses(progress).items()
        if isinstance(fit, Fit)
        and fit is not analysis.fit
        and fit.status != "not_converged"
        and not fit.loss.uses_tau
    }
