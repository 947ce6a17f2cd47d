"""The sweep over δ, λ or the degree: plots, a table, and the fit that the cursor is on."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from engine.digits import brief
from engine.progress import Progress, without_shares
from engine.selection.sweep import Sweep, Trial, sweeping
from tuiapp.board.board import Board, View
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart
from tuiapp.plots.scene import Scene
from tuiapp.plots.series import sweep_charts
from tuiapp.reports.sweeps import SYMBOLS, sweep_grid
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, Tabled
from tuiapp.workspace.loading import test_data


def _study(over: str, board: Board, run: Run) -> Study:
    source, spec, values = run.workspace.source, run.workspace.spec, board.values
    truth = source.scenario.coefficients if source.scenario else board.truth

    def work(progress: Progress) -> Iterator[Sweep]:
        test = test_data(run.workspace, run.sample.dataset)
        for sweep in sweeping(run.sample.data, spec, over, values, test, truth, without_shares(progress)):
            progress(sweep.done)
            if sweep.trials:
                yield sweep

    key = over, run.sample, spec.replace(**{over: "cv"}), values, source.test
    return Study(key, work, lambda sweep: Tabled(sweep, [sweep_grid(sweep)]))


def _row(board: Board) -> int:
    """The chosen row; until the user moves, cross-validation's choice."""
    sweep: Sweep = board.studies.result.value
    if board.row is not None:
        return min(board.row, len(sweep) - 1)
    choice = sweep.one_se if sweep.over == "degree" else sweep.best
    return sweep.trials.index(choice) if choice else 0


def _trial(board: Board) -> Trial:
    trial: Trial = board.studies.result.value[_row(board)]
    return trial


def _charts(board: Board) -> list[Chart]:
    found = board.studies.result
    return board.memo("sweep", found, lambda: sweep_charts(found.value)) if found else []


def _chart(board: Board, _: Scene) -> Chart | None:
    if not (charts := _charts(board)):
        return None
    chart = charts[board.page % len(charts)]
    return replace(chart, rules=[*chart.rules, (_trial(board).value, "", "key")])


def _preview(board: Board, scene: Scene) -> Chart:
    trial = _trial(board)
    chart = fit_chart(replace(scene, step=trial.fit, ends=(), others=(), least_squares=None))
    return replace(chart, title=f"Fit at {SYMBOLS[board.view.name]} {brief(trial.value)}")


def _adopt(board: Board, row: int) -> None:
    over = board.view.name
    board.session.set(f"choice of {SYMBOLS[over]}", **{over: board.studies.result.value[row].value})
    board.show(board.home)


SWEEPS = [
    View(
        over,
        f"Sweep over {symbol}",
        _chart,
        lambda board: len(_charts(board)) or 1,
        partial(_study, over),
        Board.tabled,
        preview=_preview,
        choose=("adopt", _adopt),
        row=_row,
    )
    for over, symbol in SYMBOLS.items()
]
