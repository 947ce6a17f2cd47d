"""Unknowns and typed readings read back, each with where the other losses would put it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.assay_samples import SampleResult
from engine.progress import Progress
from engine.results.fit import Fit
from tuiapp.reports import assay
from tuiapp.reports.analysis import Analysis
from tuiapp.tables.roles import Measurement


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
    found: list[tuple[SampleResult, tuple[Measurement, ...]]] = []
    for measurements, together in (analysis.sample.unknowns, pooled), (typed, False):
        if measurements:
            results = assay.results_of(calibration, dataset, measurements, together)
            found += [(each, tuple(measurements[i] for i in each.members)) for each in results]
    others: list[dict[str, float]] = [{} for _ in found]
    if found and rivals:
        y, x, dilutions = np.array([(each.response, each.x or 0, each.dilution) for each, _ in found]).T
        for name, fit in _other_losses(analysis, progress).items():
            moved = assay.calibration_of(fit, analysis.sample).solve(y, x / dilutions) * dilutions
            for i in np.flatnonzero(~np.isnan(moved)).tolist():
                others[i][name] = float(moved[i])
    return [ReadBack(*each, own) for each, own in zip(found, others, strict=True)]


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
