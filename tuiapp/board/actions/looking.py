"""Moving around: panes, views, and the window of the plot."""

import numpy as np

from engine.errors import InputError
from tuiapp.board.board import NUMBERS, Board
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart
from tuiapp.session.workers import FITTING

_LOGS = ((False, False), (False, True), (True, True), (True, False))


def cycle_focus(board: Board, by: int) -> None:
    board.focus = board.order[(board.order.index(board.focus) + by) % len(board.order)]


def pick_pane(board: Board, key: str) -> None:
    board.focus = next((pane for pane in board.order if NUMBERS[pane] == int(key)), board.focus)


def zoom_pane(board: Board) -> None:
    board.zoomed = not board.zoomed


def turn_page(board: Board) -> None:
    board.page = (board.page + 1) % board.view.pages(board)
    board.row = board.row if board.view.preview else None


def back(board: Board) -> bool:
    """Step out of the innermost thing. False if there was nothing to step out of."""
    session = board.session
    task = session.tasks.current.get(FITTING)
    if board.view is not board.home and not board.zoomed:
        board.show(board.home)
    elif task and task.reported and session.stepping and session.run:
        session.stop()
    elif board.zoomed:
        board.zoomed = False
    elif board.cursor is not None:
        board.cursor = None
    else:
        return False
    return True


def _chart(board: Board) -> Chart:
    if (chart := board.chart()) is None:
        raise InputError("there is no plot here")
    return chart


def _look(board: Board, x: Axis, y: Axis) -> None:
    board.window = board.plot_key, (x.low, x.high), (y.low, y.high)


def _spot(board: Board, chart: Chart) -> list[float]:
    """The chosen point, or else the middle of the points in view, as shares of the two axes."""
    if chart.points is None:
        return [0.5, 0.5]
    rows = slice(None, None, len(chart.points.x) // 2000 + 1) if board.cursor is None else [board.cursor]
    shares = np.array([chart.x.share(chart.points.x[rows]), chart.y.share(chart.points.y[rows])])
    seen = np.isfinite(shares).all(axis=0) & (
        (np.abs(shares - 0.5) <= 0.5).all(axis=0) | (board.cursor is not None)
    )
    spot: list[float] = np.median(shares[:, seen], axis=1).tolist() if seen.any() else [0.5, 0.5]
    return spot


def magnify(board: Board, factor: float) -> None:
    chart = _chart(board)
    ends = [(at - at / factor, at + (1 - at) / factor) for at in _spot(board, chart)]
    _look(board, chart.x.part(*ends[0]), chart.y.part(*ends[1]))


def pan(board: Board, across: float, up: float) -> None:
    chart = _chart(board)
    _look(board, chart.x.part(across, 1 + across), chart.y.part(up, 1 + up))


def reveal(board: Board) -> None:
    """Pan a zoomed plot to the chosen point, if it is out of sight."""
    if board.window and board.window[0] == board.plot_key and (chart := board.chart()):
        pan(board, *(0 if 0 <= at < 1 else at - 0.5 for at in _spot(board, chart)))


def trim(board: Board) -> None:
    """Fit the y axis to the points that are not outliers."""
    chart, analysis = _chart(board), board.session.answer()
    if chart.points is None:
        raise InputError("this plot has no points")
    _look(
        board,
        chart.x,
        Axis.over("", chart.points.y[~analysis.outliers & analysis.sample.included], log=chart.y.log),
    )


def reset(board: Board) -> None:
    board.window, board.log = None, (False, False)


def cycle_logs(board: Board) -> None:
    board.log = _LOGS[(_LOGS.index(board.log) + 1) % len(_LOGS)]
    chart = _chart(board)
    if dots := chart.points:
        hidden = np.count_nonzero(((dots.x <= 0) & chart.x.log) | ((dots.y <= 0) & chart.y.log))
        if hidden:
            board.session.say(f"A log axis cannot show {hidden:,} of the points, which are at or below zero.")


def toggle_bands(board: Board) -> None:
    if not board.bands:
        fit = board.session.answer().fit
        if fit.inference is None:
            raise InputError(fit.inference_note)
        if len(fit.function.basis.names) > 1:
            raise InputError("bands are drawn for one predictor; the summary (i) has each term's interval")
        board.session.playhead.go(None)
        board.session.say(fit.inference_note)
    board.bands = not board.bands
