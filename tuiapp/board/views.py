"""The views, and what each one puts on screen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.digits import brief
from engine.errors import InputError
from engine.records import Fit
from engine.selection import Sweep
from engine.stepping import Step
from engine.summary import settings
from engine.validation import Progress
from tuiapp.board.board import Board, View
from tuiapp.desk import studies
from tuiapp.desk.solving import Run
from tuiapp.desk.studies import Study
from tuiapp.plots import diagnostics, series
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart, letter, with_readings
from tuiapp.plots.scene import Scene
from tuiapp.reports import readback
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import compare
from tuiapp.reports.grid import Grid
from tuiapp.reports.groups import group_grid
from tuiapp.reports.sweeps import SYMBOLS, sweep_grid
from tuiapp.reports.text import data_notes, fit_text
from tuiapp.workspace.state import Pin


def _fit(_: Board, scene: Scene) -> Chart:
    return fit_chart(scene)


def _of_step(make: Callable[[Board, Scene, Step], Chart | None]) -> Callable[[Board, Scene], Chart | None]:
    return lambda board, scene: scene.step and make(board, scene, scene.step)


def _leverage(board: Board, scene: Scene, step: Step) -> Chart | None:
    if board.studies.result is None or len(values := board.studies.result[board.page]) != len(scene.sample):
        return None
    x = Axis.over(("leverage", "robust distance")[board.page], values, log=scene.log[0])
    return diagnostics.residual_chart(scene, step, x, values)


def _distances(analysis: Analysis, _: Progress) -> Iterator[list[np.ndarray]]:
    yield [analysis.sample.spread(values) for values in (analysis.fit.leverage, analysis.fit.robust_distance)]


def _predictors(board: Board) -> int:
    return board.desk.run.sample.X.shape[1] if board.desk.run else 1


def _of_answer(
    name: str, make: Callable[[Board, Run, Analysis], Study]
) -> Callable[[Board, Run], Study | None]:
    """A study that waits for the answer, and is of that answer."""

    def study(board: Board, run: Run) -> Study | None:
        if run.analysis is None:
            return None
        made = make(board, run, run.analysis)
        return replace(made, key=(name, run.sample, run.workspace.spec, made.key))

    return study


def _result_grid(board: Board) -> Grid | None:
    """Studies with a grid deliver (result, grid, …), with a grid for each page or one for all."""
    result = board.studies.result
    return result and result[1 + min(board.page, len(result) - 2)]


def _sweep_view(over: str) -> View:
    def study(board: Board, run: Run) -> Study:
        spec, work = (
            run.workspace.spec.replace(**{over: "cv"}),
            partial(studies.sweep_of, run, over, board.values, board.truth),
        )
        key = over, run.sample, spec, board.values, run.workspace.source.test
        return Study(key, work, lambda sweep: (sweep, sweep_grid(sweep)) if sweep else None)

    def charts(board: Board) -> list[Chart]:
        found = board.studies.result
        return board.memo("sweep", found[0], lambda: series.sweep_charts(found[0])) if found else []

    def chart(board: Board, _: Scene) -> Chart | None:
        return found[board.page % len(found)] if (found := charts(board)) else None

    def preview(board: Board, scene: Scene) -> Chart | None:
        if not board.studies.result or (trial := board.studies.result[0][sweep_row(board)]).fit.n > len(
            scene.sample
        ):
            return None
        own = replace(scene, step=trial.fit, ends=(), others=(), least_squares=None)
        return replace(fit_chart(own), title=f"Fit at {SYMBOLS[over]} {brief(trial.value)}")

    def adopt(board: Board, row: int) -> None:
        board.desk.set(f"choice of {SYMBOLS[over]}", **{over: board.studies.result[0][row].value})
        board.show(board.home)

    title = f"Sweep over {SYMBOLS[over]}"
    return View(
        over,
        title,
        chart,
        lambda b: len(charts(b)) or 1,
        study,
        _result_grid,
        None,
        preview,
        ("adopt", adopt),
    )


def sweep_row(board: Board) -> int:
    """The chosen row; until the user moves, cross-validation's choice."""
    sweep: Sweep = board.studies.result[0]
    if board.row is not None:
        return min(board.row, len(sweep) - 1)
    choice = sweep.one_se if sweep.over == "degree" else sweep.best
    return sweep.trials.index(choice) if choice else 0


def _lettered(named: Sequence[tuple[str, Fit | str]]) -> Grid:
    return compare([(f"{letter(place)} {name}", fit) for place, (name, fit) in enumerate(named)])


def _losses_chart(board: Board, scene: Scene) -> Chart:
    return fit_chart(replace(scene, others=board.studies.result[0] if board.studies.result else ()))


def _adopt_loss(board: Board, row: int) -> None:
    name = board.studies.result[0][row][0]
    if name != board.desk.workspace.spec.loss:
        board.desk.set("change of loss", loss=name, delta="auto", start=None)
    board.show(board.home)


def _pin_name(pin: Pin, fit: Fit | str) -> str:
    excluded = len(pin.changes.exclusions)
    notes = [f"{excluded} excluded"] * bool(excluded) + ["EDITED"] * bool(pin.changes.edits)
    return ", ".join([pin.spec.loss if isinstance(fit, str) else settings(fit), *notes])


def _pins_grid(board: Board) -> Grid | None:
    run = board.desk.run
    if run is None or run.analysis is None or not run.ready:
        return None
    named = [(_pin_name(pin, fit), fit) for pin, fit in zip(run.workspace.pins, run.pins, strict=True)]
    now = _pin_name(Pin(run.workspace.spec, run.workspace.changes), run.analysis.fit)
    rows = [(f"{letter(place)} {name}", fit) for place, (name, fit) in enumerate(named)]
    rows.append((f"now {now}", run.analysis.fit))
    return board.memo("pins", run, lambda: compare(rows))


def _return_to_pin(board: Board, row: int) -> None:
    if row < len(pins := board.desk.workspace.pins):
        board.desk.change("return to a pin", spec=pins[row].spec, changes=pins[row].changes)


def _read_back(board: Board, _: Run, analysis: Analysis) -> Study:
    readings = board.readings

    def work(progress: Progress) -> Iterator[tuple[list[tuple[float, float]], Grid, Grid]]:
        found = [each.reading for each in readback.read_back(analysis, readings, progress)]
        spots = [(each.x, each.y) for each in found if each.x is not None]
        yield spots, readback.unknowns(analysis, readings, progress), readback.standards(analysis)

    return Study(readings, work)


def _read_back_chart(board: Board, scene: Scene) -> Chart:
    chart = fit_chart(replace(scene, bands=True, least_squares=None))
    return with_readings(chart, board.studies.result[0] if board.studies.result else ())


def _groups(_: Board, run: Run) -> Study:
    key = "groups", run.sample.dataset, run.workspace.spec, run.workspace.changes
    return Study(key, partial(studies.groups_of, run), lambda results: (None, group_grid(results)))


def _open_group(board: Board, row: int) -> None:
    board.desk.change("change of group", True, group=board.studies.result[1].rows[row][0])
    board.show(board.home)


def _summary(board: Board) -> str:
    run = board.desk.run
    try:
        analysis = board.desk.answer()
    except InputError as error:
        return "\n".join([f"No answer: {error}.", "", *(data_notes(run.sample) if run else [])])
    return board.memo("summary", analysis, lambda: fit_text(analysis)) if run and run.ready else ""


def _decomposition(board: Board, run: Run, analysis: Analysis) -> Study:
    over = ("degree", "lam")[board.page]
    return Study(over, partial(studies.decomposition_of, analysis, run, over))


def _simulated(make: Callable[..., Chart]) -> Callable[[Board, Scene], Chart | None]:
    return lambda board, _: board.studies.result and make(board.studies.result)


FIT = View("fit", "The fit", _fit)
SWEEPS = [_sweep_view(over) for over in ("delta", "lam", "degree")]
VIEWS = {
    view.name: view
    for view in (
        FIT,
        View("summary", "Summary: intervals, notes, rows left out", text=_summary),
        View(
            "residuals",
            "Residuals against fitted",
            _of_step(lambda _, *both: diagnostics.against_fitted(*both)),
        ),
        View(
            "leverage",
            "Residuals against leverage",
            _of_step(_leverage),
            lambda _: 2,
            _of_answer("leverage", lambda _, __, analysis: Study(None, partial(_distances, analysis))),
        ),
        View(
            "partial",
            "Partial residuals, by predictor",
            _of_step(
                lambda board, scene, step: diagnostics.partial_chart(
                    scene, step, board.page % _predictors(board)
                )
            ),
            _predictors,
        ),
        View(
            "loss",
            "The loss: ρ, ψ and weight",
            _of_step(lambda board, scene, step: diagnostics.loss_chart(scene, step, board.page)),
            lambda _: len(diagnostics.LOSS_PAGES),
        ),
        View(
            "convergence",
            "Convergence",
            _of_step(lambda b, *_: diagnostics.convergence_chart(b.desk.steps, b.desk.playhead.at, b.page)),
            lambda _: 2,
        ),
        *SWEEPS,
        View(
            "losses",
            "All losses compared",
            _losses_chart,
            study=_of_answer(
                "losses",
                lambda _, __, analysis: Study(
                    None, partial(studies.losses_of, analysis), lambda named: (named, _lettered(named))
                ),
            ),
            grid=_result_grid,
            choose=("adopt", _adopt_loss),
        ),
        View("pins", "Pinned fits compared", _fit, grid=_pins_grid, choose=("return to it", _return_to_pin)),
        View(
            "readback",
            "Read-back",
            _read_back_chart,
            lambda _: 2,
            _of_answer("readback", _read_back),
            _result_grid,
        ),
        View("groups", "Groups", _fit, study=_groups, grid=_result_grid, choose=("open", _open_group)),
        View(
            "variance",
            "Bias and variance (simulated data)",
            _simulated(series.decomposition_chart),
            lambda _: 2,
            _of_answer("variance", _decomposition),
            tall=True,
        ),
        View(
            "breakdown",
            "Error against outliers (simulated data)",
            _simulated(series.breakdown_chart),
            tall=True,
            study=_of_answer(
                "breakdown",
                lambda _, run, analysis: Study(None, partial(studies.breakdown_of, analysis, run)),
            ),
        ),
    )
}
