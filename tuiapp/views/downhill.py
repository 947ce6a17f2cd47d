"""The path downhill: the objective's contours over two coefficients, and the iterates' way across them."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine import Floats, Pair, Progress, Surface, coefficients, surface
from tuiapp.drawing.text import Line
from tuiapp.plots.chart import Chart
from tuiapp.plots.contours import contour_chart
from tuiapp.plots.scene import Scene
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.grid import Grid
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer
from tuiapp.views.in_time import from_start, line_names
from tuiapp.views.view import Table, View

#: A plot is about this many times as wide as it is high.
_ASPECT = 1.9


@dataclass(frozen=True, eq=False)
class Found:
    names: list[str]
    logged: list[bool]
    values: Floats
    pair: Pair
    surface: Surface


class Downhill(View):
    name = "downhill"
    title = "The path downhill"
    words = "contours objective surface gradient descent lasso diamond ridge circle"
    place = 3

    #: The two coefficients that the user chose, across and up.
    _chosen: tuple[str, str] | None = None
    #: The last result, so that the table of coefficients stays while the next pair is worked out.
    _last: Found | None = None

    @classmethod
    def applies(cls, session: Session) -> bool:
        return not session.workspace.spec.share

    def _many(self) -> bool:
        step = self.session.shown
        if step is None:
            return False
        if step.spec.linear:
            return len(step.function.places) > 2
        return len(step.terms) - len(step.spec.fix) > 2

    def pages(self) -> int:
        """With more than two coefficients, the second page lists them to choose from."""
        return 2 if self._many() else 1

    def panes(self) -> tuple[str, ...]:
        return ("plot", "table", "settings") if self.page and self._many() else super().panes()

    def steps(self) -> bool:
        return True

    def study(self, run: Run) -> Study | None:
        chosen = self._chosen

        def work(analysis: Analysis, _: Progress) -> Iterator[Found]:
            dataset = run.sample.dataset
            steps = [from_start(step, dataset) for step in (*run.steps[:-1], analysis.fit)]
            found = coefficients(steps[-1])
            pair = found.usual_pair()
            if chosen and set(chosen) <= set(found.names):
                pair = found.names.index(chosen[0]), found.names.index(chosen[1])
            names = [line_names(analysis.fit, dataset).get(name, name) for name in found.names]
            yield Found(names, found.logged, found.reported(), pair, surface(found, steps, pair, _ASPECT))

        return of_answer(run, (self.name, chosen, len(run.steps)), work)

    def chart(self, scene: Scene) -> Chart | None:
        found: Found | None = self.result
        if found is None:
            return None
        (i, j), at = found.pair, self.session.playhead.at
        return contour_chart(
            found.surface, (found.names[i], found.names[j]), (found.logged[i], found.logged[j]), at
        )

    def table(self, scene: Scene) -> Table | None:
        found = self._last = self.result or self._last
        if found is None:
            return None
        axes = dict(zip(found.pair, ("across", "up"), strict=True))
        plotted = [axes.get(j, "") for j in range(len(found.names))]
        grid = Grid.of(
            [("coefficient", found.names), ("answer", found.values.tolist()), ("plotted", plotted)]
        )
        return Table("Coefficients", grid, "plot it")

    def choose(self, row: int) -> bool:
        """The chosen coefficient goes up, and the one that was up goes across."""
        if (found := self._last) is not None:
            across, up = found.pair
            self._chosen = (
                (found.names[across], found.names[up]) if row == up else (found.names[up], found.names[row])
            )
        return False

    def note(self, scene: Scene) -> Line | None:
        found: Found | None = self.result
        if found is None or scene.step is None:
            return None
        spec = scene.step.spec
        if found.surface.penalty is None:
            at = " at the last δ" if spec.uses("delta") and spec.delta == "auto" else ""
            text = f"Each ring joins fits of equal objective{at}."
        elif not all(found.surface.penalised):
            text = "The answer has the least loss for its penalty."
        elif not found.surface.path[:, -1].any():
            text = "Both are zero, so the diamond has shrunk to a point."
        elif spec.alpha:
            text = "A ring often meets the diamond at a corner: one is zero."
        else:
            text = "A ring meets the circle, which has no corner at zero."
        if len(found.names) > 2:
            text += " The rest are held." if self.page else " t picks others."
        return [(text, "dim")]
