"""Read-back. A calibration run has one page that says whether it passed and why, with all its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine import Progress
from tuiapp.drawing.text import Line
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import with_roles
from tuiapp.plots.scene import Scene
from tuiapp.reports import run_page
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.grid import Grid
from tuiapp.session.editing import Point
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer
from tuiapp.views.view import Table, Text, View


class ReadBack(View):
    """After the run's page, if there is one, each table has a page under the plot, to change its rows."""

    name, title, place = "readback", "Read-back and the calibration run", 42
    words = "unknowns samples concentrations QC recovery interpolate passed failed acceptance LOD LOQ"
    result: run_page.Page | None
    readings: tuple[float, ...] = ()

    #: What the last result had, so that the panes hold still while the next is worked out.
    _titles: tuple[str, ...] = ()
    #: The (line, part) of a reading to go to, once the tables are there.
    _sought: tuple[int, str] | None = None

    def open(
        self, page: int = 0, readings: tuple[float, ...] | None = None, at: tuple[int, str] | None = None
    ) -> None:
        super().open(page)
        self._sought = at
        if at is not None:
            self.result = None  # it may date from an earlier visit
        if readings is not None:
            self.readings = readings

    def _is_run(self) -> bool:
        run = self.session.run
        if run is None:
            return False
        return run.sample.dataset.has_roles or bool(run.sample.qcs) or run.workspace.accept is not None

    def _pages(self) -> tuple[str | None, ...]:
        """Each page's table; None for the page with them all."""
        if self.result:
            self._titles = tuple(self.result.tables)
        titles = self._titles or ("Standards",)
        pages = (None, *titles) if self._is_run() else titles
        if self.result and self._sought:
            self._go_to(self._sought, self.result, pages)
        return pages

    def _go_to(self, place: tuple[int, str], page: run_page.Page, pages: Sequence[str | None]) -> None:
        self._sought = None
        for title, grid in page.tables.items():
            for row, key in enumerate(grid.keys):
                if place in page.replicates.get(key, [key]):
                    self.page, self.row = pages.index(title), row

    def _title(self) -> str | None:
        return self._pages()[self.page % self.pages()]

    def pages(self) -> int:
        return len(self._pages())

    def panes(self) -> tuple[str, ...]:
        return ("text",) if self._title() is None else ("plot", "table", "settings")

    def study(self, run: Run) -> Study | None:
        readings = self.readings

        def work(analysis: Analysis, progress: Progress) -> Iterator[run_page.Page]:
            yield run_page.page(analysis, readings, progress)

        return of_answer(run, (readings, run.workspace.accept), work)

    def text(self, scene: Scene, width: int) -> tuple[str, Text] | None:
        if (page := self.result) is None:
            return None
        blocks: list[Line | Grid] = []
        if page.headline:
            role = "warn" if page.cautioned else "good"
            blocks += [[(page.headline, "alarm" if page.failed else role)], []]
        for title, grid in page.tables.items():
            blocks += [[(title, "bold")], grid, []]
        return "Calibration run", [*blocks, *([(note, "")] for note in page.notes)]

    def chart(self, scene: Scene) -> Chart:
        marks = self.result.marks if self.result else {}
        return with_roles(replace(scene, bands=True, least_squares=None), marks)

    def table(self, scene: Scene) -> Table | None:
        title = self._title()
        return Table(title, self.result.tables[title], minor=("shift",)) if self.result and title else None

    def note(self, scene: Scene) -> Line | None:
        """Under a table, a failure comes first, then the chosen sample's flags, which the table may cut.

        A short screen has room for those or for one of the table's notes.
        """
        if (title := self._title()) is None:
            return [("t shows each table under the plot, where Enter changes a row's role.", "dim")]
        if (page := self.result) is None:
            return None
        grid = page.tables[title]
        line: Line = [(f"{page.headline} ", "alarm")] if page.failed else []
        notes = grid.notes if self.roomy else grid.notes[:1]
        name, *_, flags = grid.rows[self._within(grid, self.chosen_row())]
        if grid.headings[-1] == "flags" and flags:
            line, notes = [*line, (f"{name}: {flags}. ", "warn")], notes if self.roomy else ()
        return [*line, (" ".join(notes), "dim")] if line or notes else None

    @staticmethod
    def _within(grid: Grid, row: int) -> int:
        """A change of role can leave the table shorter than the cursor's row."""
        return min(row, len(grid.rows) - 1)

    def points_at(self, row: int) -> Sequence[Point]:
        run, title = self.session.run, self._title()
        if run is None or self.result is None or title is None:
            return ()
        grid = self.result.tables[title]
        key = grid.keys[self._within(grid, row)]
        if not isinstance(key, tuple):
            return ()
        return [
            self.session.row_point(found, part)
            for line, part in self.result.replicates.get(key, [key])
            for found in run.sample.dataset.place(line, part)[:1]
        ]

    def exported(self, analysis: Analysis) -> Analysis:
        return replace(analysis, readings=self.readings) if self.readings else analysis
