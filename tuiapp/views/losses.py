"""The same model under every loss."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine import Fit, InputError, Progress, held_out_miss
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart, lettered
from tuiapp.plots.scene import Scene
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import compare
from tuiapp.reports.grid import Grid
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer
from tuiapp.views.view import Table, View


@dataclass(frozen=True, eq=False)
class Compared:
    fits: dict[str, Fit | InputError]
    grid: Grid


class Losses(View):
    name, title, place = "losses", "All losses compared", 40
    words = "compare robust methods"
    result: Compared | None

    def panes(self) -> tuple[str, ...]:
        return ("plot", "table", "settings")

    def study(self, run: Run) -> Study | None:
        def work(analysis: Analysis, progress: Progress) -> Iterator[Compared]:
            fits, data = analysis.losses(progress), analysis.sample.data
            named = lettered(fits.items())
            yield Compared(fits, compare(named, analysis.dataset))
            misses = [held_out_miss(fit, data) if isinstance(fit, Fit) else None for fit in fits.values()]
            yield Compared(fits, compare(named, analysis.dataset, misses))

        return of_answer(run, None, work)

    def chart(self, scene: Scene) -> Chart:
        fits = self.result.fits if self.result else {}
        others = [(name, fit if isinstance(fit, Fit) else str(fit)) for name, fit in fits.items()]
        return fit_chart(replace(scene, others=others))

    def table(self, scene: Scene) -> Table | None:
        return Table(self.title, self.result.grid, "adopt") if self.result else None

    def choose(self, row: int) -> bool:
        if self.result and (name := list(self.result.fits)[row]) != self.session.workspace.spec.loss:
            self.session.set("change of loss", loss=name, delta="auto", start=None)
        return True
