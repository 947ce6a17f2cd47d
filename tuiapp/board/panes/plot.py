"""The main plot with its point cursor, and the preview beside a sweep."""

import numpy as np

from engine.arrays import Floats
from tuiapp.board.actions.looking import reveal
from tuiapp.board.board import Board, Pane
from tuiapp.board.notes import waiting
from tuiapp.board.ranking import suspicion
from tuiapp.drawing.text import Line
from tuiapp.plots.axes import Axis
from tuiapp.plots.canvas import draw
from tuiapp.plots.chart import Chart


def _framed(
    board: Board,
    name: str,
    chart: Chart | None,
    spot: tuple[float, float] | None,
    width: int,
    height: int,
    note: Line,
) -> list[Line]:
    pen, focused = board.pen, board.focus == name
    if chart is None:
        title = board.title(name, board.view.title if name == "plot" else "Fit")
        return pen.frame(waiting(board, width - 2) if name == "plot" else [], width, height, title, focused)
    drawn = board.memo(name, (chart, width, height), lambda: draw(chart, pen, width - 2, height - 2))
    legend: Line = []
    for entry in drawn.legend:
        if pen.width(legend) + pen.width(entry) + 7 <= width:
            legend += [("  " * bool(legend), ""), *entry]
    return pen.frame(
        drawn.with_cursor(pen, spot), width, height, board.title(name, chart.title), focused, note, legend
    )


class PlotPane(Pane):
    def draw(self, board: Board, width: int, height: int) -> list[Line]:
        chart, point, pages = board.chart(), board.cursor, board.view.pages(board)
        spot = chart.spot if chart else None
        if chart and chart.points and point is not None:
            spot = float(chart.points.x[point]), float(chart.points.y[point])
        notes = ["zoomed"] * bool(board.window and board.window[0] == board.plot_key)
        notes += (
            [f"log {name}" for name, axis in (("x", chart.x), ("y", chart.y)) if axis.log and any(board.log)]
            if chart
            else []
        )
        note = [(", ".join(notes), "warn")] * bool(notes)
        if pages > 1 and not (board.view.grid and not board.view.preview):
            note += [(" " * bool(note) + "t", "key"), (f" {board.page % pages + 1}/{pages}", "dim")]
        return _framed(board, "plot", chart, spot, width, height, note)

    def move(self, board: Board, across: int, down: int) -> None:
        chart, scene = board.chart(), board.scene()
        if board.view.preview:
            board.panes["grid"].move(board, 0, across + down)
        elif chart and not chart.points:
            board.session.playhead.step(across)
        elif chart and chart.points and scene:
            if board.cursor is None:
                board.cursor = int(np.argmin(np.nan_to_num(suspicion(scene))))
            else:
                values, axis = (chart.points.x, chart.x) if across else (chart.points.y, chart.y)
                board.cursor = _neighbour(values, board.cursor, across or -down, axis)
            reveal(board)

    def enter(self, board: Board) -> None:
        if board.view.preview:
            board.panes["grid"].enter(board)


def _neighbour(values: Floats, point: int, by: int, axis: Axis) -> int:
    """The next point along an axis. Among thousands, the next that is visibly further on."""
    ahead = (values - values[point]) * np.sign(by)
    least = 0.0 if len(values) <= 1000 or axis.log else (axis.high - axis.low) / 200
    if not least:
        level = np.flatnonzero(ahead == 0)
        if len(tied := level[level > point] if by > 0 else level[level < point][::-1]):
            return int(tied[0])
    ahead[~(ahead > least)] = np.inf
    nearest = int(np.argmin(ahead))
    return nearest if np.isfinite(ahead[nearest]) else point


class PreviewPane(PlotPane):
    def draw(self, board: Board, width: int, height: int) -> list[Line]:
        scene, make, found = board.scene(), board.view.preview, board.studies.result
        chart = None
        if scene and make and found:
            chart = board.memo("previewed", (scene, found, board.row), lambda: make(board, scene))
        return _framed(board, "preview", chart, None, width, height, [])
