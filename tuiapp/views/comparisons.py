"""Views with a table under the fit: the losses, the pins, read-back and the groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.progress import Progress
from engine.results.fit import Fit
from engine.results.summary import settings
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart, letter, with_roles
from tuiapp.plots.scene import Scene
from tuiapp.reports import readback
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import all_losses, compare, held_out_misses
from tuiapp.reports.groups import group_grid
from tuiapp.session.session import Session
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, Tabled, of_answer
from tuiapp.views.view import Key, Table, View

Named = Sequence[tuple[str, Fit | str]]


def _lettered(named: Named) -> Named:
    return [(f"{letter(place)} {name}", fit) for place, (name, fit) in enumerate(named)]


class TableUnderFit(View):
    def panes(self) -> tuple[str, ...]:
        return ("plot", "table", "settings")

    def chart(self, scene: Scene) -> Chart:
        return fit_chart(scene)


class Losses(TableUnderFit):
    name, title, place = "losses", "All losses compared", 40
    words = "compare robust methods"

    def study(self, run: Run) -> Study | None:
        def work(analysis: Analysis, progress: Progress) -> Iterator[Tabled]:
            named = all_losses(analysis, progress)
            yield Tabled(named, [compare(_lettered(named))])
            yield Tabled(named, [compare(_lettered(named), held_out_misses(analysis, named))])

        return of_answer(run, None, work)

    def chart(self, scene: Scene) -> Chart:
        return fit_chart(replace(scene, others=self.result.value if self.result else ()))

    def table(self, scene: Scene) -> Table | None:
        return Table(self.title, self.result.grids[0], "adopt") if self.result else None

    def choose(self, row: int) -> bool:
        name = self.result.value[row][0]
        if name != self.session.workspace.spec.loss:
            self.session.set("change of loss", loss=name, delta="auto", start=None)
        return True


class Pins(TableUnderFit):
    name, title, place = "pins", "Pinned fits compared", 41

    @classmethod
    def applies(cls, session: Session) -> bool:
        return bool(session.workspace.pins)

    def table(self, scene: Scene) -> Table | None:
        run = self.session.run
        if run is None or run.analysis is None or not run.ready:
            return None
        rows = [
            *_lettered([(pin.name, pin.fit) for pin in run.pinned]),
            (f"now {settings(run.analysis.fit)}", run.analysis.fit),
        ]
        return Table(self.title, compare(rows), "return to it")

    def own_keys(self) -> list[Key]:
        if (row := self.chosen_row()) >= len(self.session.workspace.pins):
            return []
        return [Key("P", "unpin", "Unpin the chosen fit", lambda: self.session.unpin(row))]

    def choose(self, row: int) -> bool:
        if row < len(self.session.workspace.pins):
            self.session.return_to_pin(row)
        return False


class ReadBack(TableUnderFit):
    name, title, place = "readback", "Read-back", 42
    words = "unknowns samples concentrations calibration QC recovery interpolate"
    readings: tuple[float, ...] = ()

    def open(self, page: int = 0, readings: tuple[float, ...] | None = None) -> None:
        super().open(page)
        if readings is not None:
            self.readings = readings

    def pages(self) -> int:
        return 2

    def study(self, run: Run) -> Study | None:
        readings = self.readings

        def work(analysis: Analysis, progress: Progress) -> Iterator[Tabled]:
            found = readback.read_back(analysis, readings, progress)
            grids = [readback.unknowns_grid(analysis, found), readback.standards(analysis)]
            yield Tabled(
                [(each.reading.x, each.reading.y) for each in found if each.reading.x is not None], grids
            )

        return of_answer(run, readings, work)

    def chart(self, scene: Scene) -> Chart:
        x, y = np.array(self.result.value if self.result else ()).reshape(-1, 2).T
        return with_roles(fit_chart(replace(scene, bands=True, least_squares=None)), {"unknown": (x, y)})

    def table(self, scene: Scene) -> Table | None:
        title = ("Unknowns", "Recovery of the standards")[self.page]
        return Table(title, self.result.grids[self.page]) if self.result else None

    def exported(self, analysis: Analysis) -> Analysis:
        return replace(analysis, readings=self.readings) if self.readings else analysis


class Groups(TableUnderFit):
    name, title, place = "groups", "Groups", 43

    @classmethod
    def applies(cls, session: Session) -> bool:
        return session.workspace.choice.by is not None

    def study(self, run: Run) -> Study:
        return replace(self.session.group_study(), prepare=group_grid)

    def table(self, scene: Scene) -> Table | None:
        return Table(self.title, self.result, "open") if self.result else None

    def choose(self, row: int) -> bool:
        self.session.show_group(self.result.rows[row][0])
        return True

    def exports_all_groups(self) -> bool:
        return self.applies(self.session)
