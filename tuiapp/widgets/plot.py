"""The main plot, with its point cursor and its zoom, and the preview beside a sweep."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from engine import Bools, Floats, InputError
from tuiapp.drawing.text import Line
from tuiapp.plots.axes import Axis
from tuiapp.plots.canvas import Drawn, draw, draw_stacked
from tuiapp.plots.chart import Chart
from tuiapp.widgets.pane import LinePane, PointChosen, PointOpened, Stepped
from tuiapp.widgets.ranking import suspicion
from tuiapp.widgets.table import RowChosen, RowsMoved

#: Twelve rows of points and one of labels. At about this height the legend moves up beside the title.
LEAST_ROWS = 13
#: Among more points than this, an arrow key skips those that share the cursor's cell.
_CROWD = 1000


class PlotPane(LinePane):
    NUMBER = 1
    #: The limits that the user zoomed or panned to, after the plot that they are for.
    _window: tuple[Hashable, Axis, Axis] | None = None

    @property
    def _plot(self) -> Hashable:
        """Which plot is on show, whatever the iteration."""
        view, scene, run = self.state.view, self.state.scene, self.state.session.run
        rows = run and (run.asked.source, run.workspace.choice, run.sample.group)
        return view, view.page, scene and scene.log_axes, rows

    @property
    def zoomed(self) -> bool:
        return self._window is not None and self._window[0] == self._plot

    @property
    def chart(self) -> Chart | None:
        """The view's chart, within the user's window."""
        whole = self.state.content.chart
        if whole is None or self._window is None or not self.zoomed:
            return whole
        _, x, y = self._window
        if (x.log, y.log) != (whole.x.log, whole.y.log):
            return whole
        x, y = replace(whole.x, low=x.low, high=x.high), replace(whole.y, low=y.low, high=y.high)
        return self.remember(
            "window", (whole, x.low, x.high, y.low, y.high), lambda: replace(whole, x=x, y=y)
        )

    def draw(self, width: int, height: int) -> list[Line]:
        view, notes = self.state.view, [[("zoomed", "warn")] if self.zoomed else []]
        if view.pages() > 1:
            notes.append([("t", "key"), (f" {view.page % view.pages() + 1}/{view.pages()}", "dim")])
        if (chart := self.chart) is None:
            self.entitle(view.title, *(notes if self.state.scene else []))
            return self.waiting(width)
        if chart.hidden:
            notes.insert(0, [(f"{chart.hidden:,} at or below 0 not shown", "warn")])
        return self._with_legend(chart, self.state.content.lower, notes, width, height)

    def _with_legend(
        self, chart: Chart, lower: Chart | None, notes: list[Line], width: int, height: int
    ) -> list[Line]:
        squeezed = LEAST_ROWS - 2 <= height <= LEAST_ROWS or not (chart.legend or chart.traces)
        rows = height if squeezed else height - 1

        def make() -> tuple[Drawn, ...]:
            if lower is None:
                return (draw(chart, self.pen, width, rows),)
            return draw_stacked(chart, replace(lower, x=chart.x), self.pen, width, rows)

        drawings = self.remember("drawn", (chart, lower, width, rows), make)
        lines = [line for drawn in drawings for line in drawn.with_cursor(self.pen, self._spot(drawn.chart))]
        if squeezed:
            self.entitle(chart.title, *notes, *drawings[0].legend)
            return lines
        self.entitle(chart.title, *notes)
        legend: Line = []
        for entry in drawings[0].legend:
            if self.pen.width([*legend, *entry]) + 1 <= width:
                legend += [*entry, ("  ", "")]
        return [*lines, self.pen.between([], legend[:-1], width)]

    def _spot(self, chart: Chart) -> tuple[float, float] | None:
        point = self.state.cursor
        if chart.points is None or point is None or point >= len(chart.points.x):
            return chart.spot
        return float(chart.points.x[point]), float(chart.points.y[point])

    def move(self, across: int, down: int) -> None:
        chart, scene, point = self.chart, self.state.scene, self.state.cursor
        if "preview" in self.state.view.panes():
            self.post_message(RowsMoved(across + down))
        elif chart is None or scene is None:
            return
        elif chart.points is None:
            self.post_message(Stepped(across))
        elif point is None:
            self.post_message(PointChosen(int(np.argmin(np.nan_to_num(suspicion(scene))))))
        else:
            values, axis = (chart.points.x, chart.x) if across else (chart.points.y, chart.y)
            self.post_message(PointChosen(_neighbour(values, point, across or -down, axis)))

    def enter(self) -> None:
        if "preview" not in self.state.view.panes():
            self.post_message(PointOpened())
        elif self.state.content.table:
            self.post_message(RowChosen(self.state.view.chosen_row()))

    def require_chart(self) -> Chart:
        if (chart := self.chart) is None:
            raise InputError("there is no plot here")
        return chart

    def _centre(self, chart: Chart) -> list[float]:
        """The chosen point, or else the middle of the points in view, as shares of the two axes."""
        if chart.points is None:
            return [0.5, 0.5]
        point = self.state.cursor
        rows = slice(None, None, len(chart.points.x) // _CROWD + 1) if point is None else [point]
        shares = np.array([chart.x.share(chart.points.x[rows]), chart.y.share(chart.points.y[rows])])
        seen = np.isfinite(shares).all(axis=0)
        if point is None:
            seen &= (np.abs(shares - 0.5) <= 0.5).all(axis=0)
        centre: list[float] = np.median(shares[:, seen], axis=1).tolist() if seen.any() else [0.5, 0.5]
        return centre

    def magnify(self, factor: float) -> None:
        chart = self.require_chart()
        across, up = ((at - at / factor, at + (1 - at) / factor) for at in self._centre(chart))
        self._window = self._plot, chart.x.part(*across), chart.y.part(*up)

    def pan(self, across: float, up: float) -> None:
        chart = self.require_chart()
        self._window = self._plot, chart.x.part(across, 1 + across), chart.y.part(up, 1 + up)

    def reveal(self) -> None:
        """Pan a zoomed plot to the chosen point, if it is out of sight."""
        if self.zoomed and (chart := self.chart):
            self.pan(*(0 if 0 <= at < 1 else at - 0.5 for at in self._centre(chart)))

    def trim(self, kept: Bools) -> None:
        """Fit the y axis to these points."""
        chart = self.require_chart()
        if chart.points is None:
            raise InputError("this plot has no points")
        self._window = self._plot, chart.x, Axis.over("", chart.points.y[kept], log=chart.y.log)

    def unzoom(self) -> None:
        self._window = None


def _neighbour(values: Floats, point: int, by: int, axis: Axis) -> int:
    """The next point along an axis. Among thousands, the next that is visibly further on."""
    ahead = (values - values[point]) * np.sign(by)
    least = 0.0 if len(values) <= _CROWD or axis.log else (axis.high - axis.low) / 200
    if not least:
        level = np.flatnonzero(ahead == 0)
        if len(tied := level[level > point] if by > 0 else level[level < point][::-1]):
            return int(tied[0])
    ahead[~(ahead > least)] = np.inf
    nearest = int(np.argmin(ahead))
    return nearest if np.isfinite(ahead[nearest]) else point


class PreviewPane(PlotPane):
    NUMBER = 3

    def draw(self, width: int, height: int) -> list[Line]:
        if (chart := self.state.content.preview) is None:
            self.entitle("Fit")
            return []
        return self._with_legend(chart, None, [], width, height)
