"""Views with a table under the fit: the losses, the pins, read-back and the groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.progress import Progress
from engine.results.fit import Fit
from engine.results.summary import settings
from tuiapp.board.board import Board, View
from tuiapp.plots.chart import Chart
from tuiapp.plots.fits import fit_chart, letter, with_roles
from tuiapp.plots.scene import Scene
from tuiapp.reports import readback
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import all_losses, compare, held_out_misses
from tuiapp.reports.grid import Grid
from tuiapp.reports.groups import GroupResult, fit_groups, group_grid
from tuiapp.session.solving import Run
from tuiapp.session.studies import Study, Tabled, of_answer
from tuiapp.views.fit import plain_fit
from tuiapp.workspace.state import Pin

Named = Sequence[tuple[str, Fit | str]]


def _lettered(named: Named) -> Named:
    return [(f"{letter(place)} {name}", fit) for place, (name, fit) in enumerate(named)]


def _losses(_: Board, run: Run) -> Study | None:
    def work(analysis: Analysis, progress: Progress) -> Iterator[Tabled]:
        named = all_losses(analysis, progress)
        yield Tabled(named, [compare(_lettered(named))])
        yield Tabled(named, [compare(_lettered(named), held_out_misses(analysis, named))])

    return of_answer(run, "losses", work)


def _losses_chart(board: Board, scene: Scene) -> Chart:
    return fit_chart(replace(scene, others=board.studies.result.value if board.studies.result else ()))


def _adopt_loss(board: Board, row: int) -> None:
    name = board.studies.result.value[row][0]
    if name != board.session.workspace.spec.loss:
        board.session.set("change of loss", loss=name, delta="auto", start=None)
    board.show(board.home)


def _pin_name(pin: Pin, fit: Fit | str) -> str:
    excluded = len(pin.changes.exclusions)
    notes = [f"{excluded} excluded"] * bool(excluded) + ["EDITED"] * bool(pin.changes.edits)
    return ", ".join([pin.spec.loss if isinstance(fit, str) else settings(fit), *notes])


def _pins(board: Board) -> Grid | None:
    run = board.session.run
    if run is None or run.analysis is None or not run.ready:
        return None
    named = [(_pin_name(pin, fit), fit) for pin, fit in zip(run.workspace.pins, run.pins, strict=True)]
    now = _pin_name(Pin(run.workspace.spec, run.workspace.changes), run.analysis.fit)
    rows = [*_lettered(named), (f"now {now}", run.analysis.fit)]
    return board.memo("pins", run, lambda: compare(rows))


def _return_to_pin(board: Board, row: int) -> None:
    if row < len(pins := board.session.workspace.pins):
        board.session.change("return to a pin", spec=pins[row].spec, changes=pins[row].changes)


def _read_back(board: Board, run: Run) -> Study | None:
    readings = board.readings

    def work(analysis: Analysis, progress: Progress) -> Iterator[Tabled]:
        found = readback.read_back(analysis, readings, progress)
        grids = [readback.unknowns_grid(analysis, found), readback.standards(analysis)]
        spots = [(each.reading.x, each.reading.y) for each in found if each.reading.x is not None]
        yield Tabled(spots, grids)

    return of_answer(run, ("readback", readings), work)


def _read_back_chart(board: Board, scene: Scene) -> Chart:
    chart = fit_chart(replace(scene, bands=True, least_squares=None))
    x, y = np.array(board.studies.result.value if board.studies.result else ()).reshape(-1, 2).T
    return with_roles(chart, {"unknown": (x, y)})


def _groups(_: Board, run: Run) -> Study:
    def work(progress: Progress) -> Iterator[list[GroupResult]]:
        results = []
        for result in fit_groups(run.workspace, run.sample.dataset, progress):
            results.append(result)
            yield results

    key = "groups", run.sample.dataset, run.workspace.spec, run.workspace.changes
    return Study(key, work, lambda results: Tabled(None, [group_grid(results)]))


def _open_group(board: Board, row: int) -> None:
    board.session.change("change of group", True, group=board.studies.result.grids[0].rows[row][0])
    board.show(board.home)


VIEWS = (
    View(
        "losses",
        "All losses compared",
        _losses_chart,
        study=_losses,
        grid=Board.tabled,
        choose=("adopt", _adopt_loss),
    ),
    View("pins", "Pinned fits compared", plain_fit, grid=_pins, choose=("return to it", _return_to_pin)),
    View("readback", "Read-back", _read_back_chart, lambda _: 2, _read_back, Board.tabled),
    View("groups", "Groups", plain_fit, study=_groups, grid=Board.tabled, choose=("open", _open_group)),
)
