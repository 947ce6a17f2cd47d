"""The fit of one sample, to be taken step by step."""

from collections.abc import Iterator

import engine
from engine import Design, Fit, Job, Progress, Step
from tuiapp.reports.analysis import analyse
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Workspace


class SharedJob:
    """One group's part of the fit of all groups together. Its steps are always the textbook's."""

    def __init__(self, workspace: Workspace, sample: Sample, progress: Progress | None) -> None:
        fit = analyse(workspace, sample.dataset, progress).fit
        assert isinstance(fit, engine.SharedFit)
        self._fit, self._progress, self.spec = fit, progress, fit.spec

    def steps(self, accelerated: bool = False) -> Iterator[Step]:
        return self._fit.steps(self._progress)

    def fit(self) -> Fit:
        return self._fit


def job_of(
    workspace: Workspace, sample: Sample, progress: Progress | None, design: Design | None = None
) -> Job | SharedJob:
    """`design` is that of an earlier job on the same sample."""
    if workspace.spec.share:
        return SharedJob(workspace, sample, progress)
    return Job(sample.data, workspace.spec, progress, design)
