"""Unknowns and typed readings read back, each with where the other losses would put it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine import Calibration, Fit, Notice, Progress, SampleResult, counted
from tuiapp.reports import assay
from tuiapp.reports.analysis import Analysis
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.roles import Measurement


@dataclass(frozen=True)
class ReadBack:
    result: SampleResult
    #: The readings behind it. One that was typed has the line 0.
    measurements: tuple[Measurement, ...]
    #: Its readings that are excluded or unusable. If there are no others, they are its `measurements` too.
    lost: tuple[Measurement, ...] = ()
    #: x under each of the other losses that reaches this reading.
    rivals: dict[str, float] = field(default_factory=dict)

    @property
    def replicates(self) -> list[Measurement]:
        """All its readings, whether or not they count, in the file's order."""
        own = (*self.measurements, *self.lost) if self.result.readings else self.lost
        return sorted(own, key=lambda each: (each.row, each.part))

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
        found = _with_lost(found, analysis.sample.unread, "unread", "unusable")
        found = _with_lost(found, [each for each, _ in analysis.sample.set_aside], "excluded", "excluded")
        found.sort(key=lambda each: each.replicates[0].row)
    found += _read(calibration, dataset, typed, pooled=False)
    if found and rivals:
        results = [each.result for each in found]
        y, x, dilutions = np.array([(each.response, each.x or 0, each.dilution) for each in results]).T
        for name, fit in _other_losses(analysis, progress).items():
            moved = assay.calibration_of(fit, analysis.sample).solve(y, x / dilutions) * dilutions
            for i in np.flatnonzero(~np.isnan(moved)).tolist():
                found[i].rivals[name] = float(moved[i])
    return found


def _read(
    calibration: Calibration, dataset: Dataset, measurements: Sequence[Measurement], pooled: bool
) -> list[ReadBack]:
    results = assay.results_of(calibration, dataset, measurements, pooled) if measurements else []
    return [ReadBack(each, tuple(measurements[i] for i in each.members)) for each in results]


def _with_lost(found: list[ReadBack], lost: Sequence[Measurement], kind: str, word: str) -> list[ReadBack]:
    """A sample that lost a reading, as by overflow, says so. One that lost them all is still listed."""
    by_sample: dict[tuple[str, float], list[Measurement]] = {}
    for each in lost:
        if each.role == "unknown":
            by_sample.setdefault((each.sample, each.dilution), []).append(each)
    samples = {(each.label, each.result.dilution): each for each in found}
    for key, missing in by_sample.items():
        own = samples.get(key) or ReadBack(SampleResult(key[0], dilution=key[1]), tuple(missing))
        flag = Notice(f"{counted(len(missing), 'reading')} {word}", kind, count=len(missing))
        result = replace(own.result, flags=(*own.result.flags, flag))
        samples[key] = replace(own, result=result, lost=(*own.lost, *missing))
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
