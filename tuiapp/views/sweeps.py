"""The sweep over δ, λ or the degree: plots, a table, and the fit that the cursor is on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine import Progress, Sweep, Trial, brief, lazy, sweeping, without_shares
from tuiapp.drawing.text import Line
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart
from tuiapp.plots.scene import Scene
from tuiapp.plots.series import PATHS, sweep_charts
from tuiapp.reports.grid import Grid
from tuiapp.reports.sweeps import SYMBOLS, sweep_grid
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study
from tuiapp.views.view import Table, View
from tuiapp.workspace.loading import test_data

_FEW_PATHS = 3

Numbers = tuple[float, ...] | None


@dataclass(frozen=True, eq=False)
class Swept:
    sweep: Sweep
    grid: Grid

    @lazy
    def charts(self) -> list[Chart]:
        return sweep_charts(self.sweep)


class SweepView(View):
    """A subclass's name is the option that it sweeps."""

    words = "cross-validation tune choose"
    result: Swept | None
    values: Numbers = None
    truth: Numbers = None

    @classmethod
    def applies(cls, session: Session) -> bool:
        return session.workspace.spec.uses(cls.name)

    def open(
        self, page: int = 0, values: Numbers = None, truth: Numbers = None, row: int | None = None
    ) -> None:
        """A lesson can give values in place of the usual ones, its file's true coefficients, and a row."""
        super().open(page)
        self.values, self.truth, self.row = values, truth, row

    def panes(self) -> tuple[str, ...]:
        """The paths of several coefficients take the whole width, for their names."""
        charts = self.result.charts if self.result else []
        chart = charts[self.page % len(charts)] if charts else None
        if chart and chart.title == PATHS and len(chart.traces) > _FEW_PATHS:
            return ("plot", "table")
        return ("plot", "table", "preview")

    def pages(self) -> int:
        return len(self.result.charts) if self.result else 1

    def study(self, run: Run) -> Study:
        source, spec, over, values = run.workspace.source, run.workspace.spec, self.name, self.values
        truth = source.scenario.coefficients if source.scenario else self.truth

        def work(progress: Progress) -> Iterator[Sweep]:
            test = test_data(run.workspace, run.sample.dataset)
            for sweep in sweeping(run.sample.data, spec, over, values, test, truth, without_shares(progress)):
                progress(sweep.done)
                if sweep.trials:
                    yield sweep

        key = run.sample, spec.replace(**{over: "cv"}), values, source.test
        return Study(key, work, lambda sweep: Swept(sweep, sweep_grid(sweep, run.sample.dataset)))

    def chosen_row(self) -> int:
        """Until the user moves, cross-validation's choice."""
        if self.result is None:
            return 0
        sweep = self.result.sweep
        if self.row is not None:
            return min(self.row, len(sweep) - 1)
        choice = sweep.one_se if sweep.over == "degree" else sweep.best
        return sweep.trials.index(choice) if choice else 0

    def _trial(self, result: Swept) -> Trial:
        return result.sweep.trials[self.chosen_row()]

    def chart(self, scene: Scene) -> Chart | None:
        if self.result is None or not self.result.charts:
            return None
        chart = self.result.charts[self.page % self.pages()]
        return replace(chart, rules=[*chart.rules, (self._trial(self.result).value, "", "key")])

    def preview(self, scene: Scene) -> Chart | None:
        if self.result is None:
            return None
        trial = self._trial(self.result)
        chart = fit_chart(replace(scene, step=trial.fit, ends=(), others=(), least_squares=None))
        return replace(chart, title=f"Fit at {SYMBOLS[self.name]} {brief(trial.value)}")

    def table(self, scene: Scene) -> Table | None:
        return Table(self.title, self.result.grid, "adopt") if self.result else None

    def note(self, scene: Scene) -> Line | None:
        """On a short screen only the table's first note, unless the others tell of a failure."""
        if self.result is None or self.roomy or self.result.sweep.skipped:
            return None
        return [(note, "dim") for note in self.result.grid.notes[:1]]

    def choose(self, row: int) -> bool:
        if self.result:
            self.session.set(
                f"choice of {SYMBOLS[self.name]}", False, **{self.name: self.result.sweep.trials[row].value}
            )
        return True


class DeltaSweep(SweepView):
    name, title, place = "delta", "Sweep over δ", 30


class LambdaSweep(SweepView):
    name, title, place = "lam", "Sweep over λ", 31
    words = f"{SweepView.words} regularisation path lasso ridge"


class DegreeSweep(SweepView):
    name, title, place = "degree", "Sweep over degree", 32
