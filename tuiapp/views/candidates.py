"""The shapes that the data might follow, each fitted with the loss in use, simplest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analysis.adequacy import beats, simplest
from engine.analysis.candidates import LOGARITHM, Candidate, candidates
from engine.arrays import Floats, thinned
from engine.errors import InputError
from engine.progress import Progress
from engine.results.fit import Fit
from tuiapp.plots.chart import Chart, Trace, fit_trace
from tuiapp.plots.fits import fit_chart
from tuiapp.plots.scene import Scene
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.grid import Grid, Headed
from tuiapp.reports.log_axes import usual_log_axes
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer
from tuiapp.views.view import Table, View

#: Enough rows to tell shapes apart, and few enough to fit them all in a moment.
_MOST_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Compared:
    shapes: list[Candidate]
    #: The place of the simplest that no other beats, or else of the first.
    best: int
    grid: Grid


def _finding(fit: Fit, best: Fit | None) -> str:
    if fit is best:
        return "the simplest that none beats"
    if best is not None and beats(best, fit):
        return "fits worse"
    if names := fit.undetermined.names:
        return f"{', '.join(names)} undetermined"
    return "swings between the points" if fit.wild else "not shown to be worse"


def _compared(shapes: Sequence[Candidate], x_name: str) -> Compared:
    fits = [shape.fit for shape in shapes]
    best = simplest(fits)
    findings = [_finding(fit, best) for fit in fits]
    columns: list[Headed] = [
        ("shape", [f"log10({x_name})" if shape.name == LOGARITHM else shape.name for shape in shapes]),
        ("parameters", [shape.size for shape in shapes]),
        ("scatter", [fit.scale for fit in fits]),
        ("finding", findings),
    ]
    grid = Grid.of(
        columns, ["Scatter is the scale of the residuals. More parameters can lower it by chance."]
    )
    return Compared(list(shapes), fits.index(best) if best else 0, grid)


class Candidates(View):
    name, title, place = "candidates", "Curve shapes compared", 39
    words = "candidates model choose 4pl sigmoid decay logarithm nonlinear dose response"
    result: Compared | None

    @classmethod
    def applies(cls, session: Session) -> bool:
        run = session.run
        return (
            run is not None and run.sample.X.shape[1] == 1 and not run.workspace.spec.make_loss().classifies
        )

    def panes(self) -> tuple[str, ...]:
        return ("plot", "table", "settings")

    def study(self, run: Run) -> Study | None:
        def work(analysis: Analysis, _: Progress) -> Iterator[Compared]:
            data = analysis.sample.data
            shapes = list(candidates(data.take(thinned(len(data.y), _MOST_ROWS)), analysis.fit.spec))
            if not shapes:
                raise InputError(
                    f"{data.names[0]} has too few distinct values to compare shapes", "too_few_values"
                )
            yield _compared(shapes, data.names[0])

        return of_answer(run, self.name, work)

    def chosen_row(self) -> int:
        """Until the user moves, the simplest that fits."""
        if self.result is None:
            return 0
        return self.result.best if self.row is None else min(self.row, len(self.result.shapes) - 1)

    def chart(self, scene: Scene) -> Chart:
        if self.result is None or scene.x is None or scene.step is None:
            return fit_chart(scene)
        shapes, row = self.result.shapes, self.chosen_row()

        def predict(X: Floats) -> Floats:
            return shapes[row].fit.predict(np.log10(X) if shapes[row].name == LOGARITHM else X)

        # The axes are those of the best shape, so that they hold still from row to row.
        log = scene.log or usual_log_axes(scene.sample, shapes[self.result.best].fit.spec)
        if scene.log is None and shapes[self.result.best].name == LOGARITHM:
            log = (True, False)
        points = fit_chart(replace(scene, step=None, log=log))
        now = Trace(scene.along(scene.step.predict), "dim", 2, name="the fit in use", if_hidden="in use")
        title = f"{scene.sample.dataset.y_name} as {self.result.grid.rows[row][0]}"
        return replace(points, title=title, traces=[now, fit_trace(scene.along(predict), "")])

    def table(self, scene: Scene) -> Table | None:
        return Table(self.title, self.result.grid, "adopt") if self.result else None

    def choose(self, row: int) -> bool:
        if self.result:
            self.session.apply_remedy(self.result.shapes[row].remedy)
        return True
