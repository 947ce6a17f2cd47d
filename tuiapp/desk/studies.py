"""The longer work behind a view: one study at a time, restarted when what it depends on changes."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine import simulate
from engine.errors import InputError
from engine.records import Fit
from engine.selection import Sweep, sweeping
from engine.validation import Progress
from tuiapp.desk.solving import Run
from tuiapp.desk.tasks import STUDYING, Tasks
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import all_losses
from tuiapp.reports.groups import GroupResult, fit_groups
from tuiapp.workspace.loading import test_data


@dataclass(frozen=True)
class Study:
    #: All that the result depends on.
    key: Hashable
    work: Callable[[Progress], Iterable[Any]]
    prepare: Callable[[Any], Any] = lambda value: value


class Studies:
    def __init__(self, tasks: Tasks) -> None:
        self.tasks = tasks
        self.key: Hashable = None
        self.result: Any = None
        self.refusal: InputError | None = None

    def follow(self, study: Study | None, wanted: bool) -> None:
        """Make this the study in hand. One that is `wanted` but cannot start yet shows nothing meanwhile."""
        if study is None:
            if wanted or STUDYING in self.tasks.current:
                self.tasks.cancel(STUDYING)
                self.key = self.result = self.refusal = None
        elif study.key != self.key:
            self.key, self.result, self.refusal = study.key, None, None
            self.tasks.start(STUDYING, study.work, self._arrive, self._refuse, study.prepare)

    def _arrive(self, result: Any) -> None:
        self.result = result

    def _refuse(self, error: InputError) -> None:
        self.refusal = error


def sweep_of(
    run: Run, over: str, values: tuple[float, ...] | None, truth: tuple[float, ...] | None, progress: Progress
) -> Iterator[Sweep]:
    workspace, scenario = run.workspace, run.workspace.source.scenario
    test = test_data(workspace, run.sample.dataset)
    truth = scenario.coefficients if scenario else truth
    for sweep in sweeping(
        run.sample.data, workspace.spec, over, values, test, truth, lambda _: progress(None)
    ):
        progress(sweep.done)
        yield sweep


def losses_of(analysis: Analysis, progress: Progress) -> Iterator[list[tuple[str, Fit | str]]]:
    yield all_losses(analysis, progress)


def groups_of(run: Run, progress: Progress) -> Iterator[list[GroupResult]]:
    results = []
    for result in fit_groups(run.workspace, run.sample.dataset, progress):
        results.append(result)
        yield results


def _scenario(run: Run) -> simulate.Scenario:
    if run.workspace.source.scenario is None:
        raise InputError("this view needs simulated data, where the truth is known")
    return run.workspace.source.scenario


def decomposition_of(
    analysis: Analysis, run: Run, over: str, progress: Progress
) -> Iterator[simulate.Decomposition]:
    scenario, spec = _scenario(run), analysis.fit.spec
    degrees = range(1, min(10, scenario.n - 1))
    values = list(degrees) if over == "degree" else np.geomspace(1e-6, 10, 8).tolist()
    for found in simulate.bias_variance(scenario, spec, over, values):
        progress(found.done)
        yield found


def breakdown_of(analysis: Analysis, run: Run, progress: Progress) -> Iterator[simulate.Breakdown]:
    for found in simulate.breakdown(
        replace(_scenario(run), outliers=0), analysis.fit.spec.replace(start=None)
    ):
        progress(found.done)
        yield found
