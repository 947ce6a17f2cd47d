"""The shapes that the data might follow, each fitted with the loss in use, simplest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine import LOGARITHM, Candidate, Floats, InputError, Notice, Progress, compare_shapes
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


@dataclass(frozen=True, eq=False)
class Compared:
    shapes: list[Candidate]
    #: The place of the simplest that fits, or else of the first.
    best: int
    grid: Grid

    @classmethod
    def of(cls, found: Sequence[tuple[Candidate, Notice]], x_name: str) -> "Compared":
        shapes, standings = [shape for shape, _ in found], [standing for _, standing in found]
        columns: list[Headed] = [
            ("shape", [f"log10({x_name})" if shape.name == LOGARITHM else shape.name for shape in shapes]),
            ("parameters", [shape.size for shape in shapes]),
            ("scatter", [shape.fit.scale for shape in shapes]),
            ("finding", standings),
        ]
        notes = ["Scatter is the scale of the residuals. More parameters can lower it by chance."]
        best = next((place for place, standing in enumerate(standings) if standing.kind == "simplest"), 0)
        return cls(shapes, best, Grid.of(columns, notes))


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
        def work(analysis: Analysis, progress: Progress) -> Iterator[Compared]:
            name = analysis.dataset.names[0]
            if not (found := compare_shapes(analysis.sample.data, analysis.fit.spec, progress)):
                raise InputError(f"{name} has too few distinct values to compare shapes", "too_few_values")
            yield Compared.of(found, name)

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
        now = Trace(
            scene.along(scene.step.predict), "dim", 2, name="the fit in use", if_hidden="hides the fit in use"
        )
        title = f"{scene.sample.dataset.y_name} as {self.result.grid.rows[row][0]}"
        return replace(points, title=title, traces=[now, fit_trace(scene.along(predict), "")])

    def table(self, scene: Scene) -> Table | None:
        return Table(self.title, self.result.grid, "adopt") if self.result else None

    def choose(self, row: int) -> bool:
        if self.result:
            self.session.apply_remedy(self.result.shapes[row].remedy)
        return True
