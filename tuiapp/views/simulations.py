"""Views of what repeated samples show, where the data is simulated."""

from collections.abc import Iterator

import numpy as np

from engine import Breakdown, Decomposition, InputError, Progress, Scenario, bias_variance, breakdown
from tuiapp.plots.chart import Chart
from tuiapp.plots.scene import Scene
from tuiapp.plots.series import breakdown_chart, decomposition_chart
from tuiapp.reports.analysis import Analysis
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer
from tuiapp.views.view import View

_OVER = ("degree", "lam")


def _scenario(run: Run) -> Scenario:
    if run.workspace.source.scenario is None:
        raise InputError("this view needs simulated data, where the truth is known: M opens the simulator")
    return run.workspace.source.scenario


class Repeated(View):
    """The plot is not about one fit, so it takes the room of the log and the weights."""

    @classmethod
    def applies(cls, session: Session) -> bool:
        return session.workspace.source.scenario is not None

    def panes(self) -> tuple[str, ...]:
        return ("plot", "settings")


class Variance(Repeated):
    name, title, place = "variance", "Bias and variance (simulated data)", 60

    def pages(self) -> int:
        return len(_OVER)

    def study(self, run: Run) -> Study | None:
        over = _OVER[self.page]

        def work(analysis: Analysis, progress: Progress) -> Iterator[Decomposition]:
            scenario = _scenario(run)
            degrees = list(range(1, min(10, scenario.n - 1)))
            values = degrees if over == "degree" else np.geomspace(1e-6, 10, 8).tolist()
            for found in bias_variance(scenario, analysis.fit.spec, over, values):
                progress(found.done)
                yield found

        return of_answer(run, over, work)

    def chart(self, scene: Scene) -> Chart | None:
        return decomposition_chart(self.result) if self.result else None


class BreakdownView(Repeated):
    name, title, place = "breakdown", "Error against outliers (simulated data)", 61
    words = "breakdown point"

    def study(self, run: Run) -> Study | None:
        def work(analysis: Analysis, progress: Progress) -> Iterator[Breakdown]:
            for found in breakdown(_scenario(run), analysis.fit.spec.replace(start=None)):
                progress(found.done)
                yield found

        return of_answer(run, None, work)

    def chart(self, scene: Scene) -> Chart | None:
        return breakdown_chart(self.result) if self.result else None
