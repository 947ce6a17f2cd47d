"""Views of one fit."""

from collections.abc import Callable, Iterator

from engine.arrays import Floats
from engine.errors import InputError
from engine.progress import Progress
from engine.results.step import Step
from tuiapp.board.board import Board, View
from tuiapp.plots import diagnostics, residuals
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart
from tuiapp.plots.scene import Scene
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.text import data_notes, fit_text
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, of_answer

_DISTANCES = ("leverage", "robust distance")


def plain_fit(_: Board, scene: Scene) -> Chart:
    return fit_chart(scene)


def _of_step(make: Callable[[Board, Scene, Step], Chart | None]) -> Callable[[Board, Scene], Chart | None]:
    return lambda board, scene: make(board, scene, scene.step) if scene.step else None


def _summary(board: Board) -> str:
    run = board.session.run
    try:
        analysis = board.session.answer()
    except InputError as error:
        return "\n".join([f"No answer: {error}.", "", *(data_notes(run.sample) if run else [])])
    return board.memo("summary", analysis, lambda: fit_text(analysis)) if run and run.ready else ""


@_of_step
def _residuals(_: Board, scene: Scene, step: Step) -> Chart:
    return residuals.against_fitted(scene, step)


def _distances(_: Board, run: Run) -> Study | None:
    def work(analysis: Analysis, _: Progress) -> Iterator[list[Floats]]:
        yield [run.sample.spread(each) for each in (analysis.fit.leverage, analysis.fit.robust_distance)]

    return of_answer(run, "leverage", work)


@_of_step
def _leverage(board: Board, scene: Scene, step: Step) -> Chart | None:
    if board.studies.result is None:
        return None
    values = board.studies.result[board.page]
    x = Axis.over(_DISTANCES[board.page], values, log=scene.log_axes[0])
    return residuals.residual_chart(scene, step, x, values)


def _predictors(board: Board) -> int:
    return board.session.run.sample.X.shape[1] if board.session.run else 1


@_of_step
def _partial(board: Board, scene: Scene, step: Step) -> Chart:
    return residuals.partial_chart(scene, step, board.page % _predictors(board))


@_of_step
def _loss(board: Board, scene: Scene, step: Step) -> Chart:
    return diagnostics.loss_chart(scene, step, board.page)


@_of_step
def _convergence(board: Board, scene: Scene, step: Step) -> Chart:
    return diagnostics.convergence_chart(board.session.steps, board.session.playhead.at, board.page)


FIT = View("fit", "The fit", plain_fit)
VIEWS = (
    FIT,
    View("summary", "Summary: intervals, notes, rows left out", text=_summary),
    View("residuals", "Residuals against fitted", _residuals),
    View("leverage", "Residuals against leverage", _leverage, lambda _: len(_DISTANCES), _distances),
    View("partial", "Partial residuals, by predictor", _partial, _predictors),
    View("loss", "The loss: ρ, ψ and weight", _loss, lambda _: len(diagnostics.LOSS_PAGES)),
    View("convergence", "Convergence", _convergence, lambda _: 2),
)
