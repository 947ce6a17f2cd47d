"""Views of what repeated samples show, where the data is simulated."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from engine.analysis import simulation as simulate
from engine.errors import InputError
from engine.progress import Progress
from tuiapp.board.board import Board, View
from tuiapp.plots.chart import Chart
from tuiapp.plots.scene import Scene
from tuiapp.plots.series import breakdown_chart, decomposition_chart
from tuiapp.reports.analysis import Analysis
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer

_OVER = ("degree", "lam")


def _scenario(run: Run) -> simulate.Scenario:
    if run.workspace.source.scenario is None:
        raise InputError("this view needs simulated data, where the truth is known: M opens the simulator")
    return run.workspace.source.scenario


def _variance(board: Board, run: Run) -> Study | None:
    over = _OVER[board.page]

    def work(analysis: Analysis, progress: Progress) -> Iterator[simulate.Decomposition]:
        scenario = _scenario(run)
        degrees = list(range(1, min(10, scenario.n - 1)))
        values = degrees if over == "degree" else np.geomspace(1e-6, 10, 8).tolist()
        for found in simulate.bias_variance(scenario, analysis.fit.spec, over, values):
            progress(found.done)
            yield found

    return of_answer(run, ("variance", over), work)


def _breakdown(_: Board, run: Run) -> Study | None:
    def work(analysis: Analysis, progress: Progress) -> Iterator[simulate.Breakdown]:
        for found in simulate.breakdown(_scenario(run), analysis.fit.spec.replace(start=None)):
            progress(found.done)
            yield found

    return of_answer(run, "breakdown", work)


def _of_result(make: Callable[[Any], Chart]) -> Callable[[Board, Scene], Chart | None]:
    return lambda board, _: make(board.studies.result) if board.studies.result else None


VIEWS = (
    View(
        "variance",
        "Bias and variance (simulated data)",
        _of_result(decomposition_chart),
        lambda _: len(_OVER),
        _variance,
        tall=True,
    ),
    View(
        "breakdown",
        "Error against outliers (simulated data)",
        _of_result(breakdown_chart),
        study=_breakdown,
        tall=True,
    ),
)
