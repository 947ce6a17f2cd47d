"""Working point by point: finding, excluding, moving and adding."""

from collections.abc import Callable, Sequence

import numpy as np

from engine import Bools, Floats, InputError
from tuiapp.plots.scene import Scene
from tuiapp.screens.dashboard import Dashboard
from tuiapp.screens.dialogs import Prompt
from tuiapp.screens.points import place_prompt, reason_prompt
from tuiapp.session.editing import Point
from tuiapp.tables.phrases import listed
from tuiapp.tables.roles import Measurement
from tuiapp.widgets.ranking import Ranking, suspicion
from tuiapp.workspace.sample import Sample

#: A key moves a point by this share of its axis.
_DRAG = 0.04
#: A step that would cross a pole, as of 1/x, or leave a logarithm's domain is halved up to so many times.
_HALVINGS = 20
#: The view whose tables hold the rows that are not fitted.
_READ_BACK = "readback"


def _scene(dashboard: Dashboard) -> Scene:
    scene, run, workspace = dashboard.state.scene, dashboard.session.run, dashboard.session.workspace
    if (
        scene is None
        or run is None
        or (run.asked.source, run.asked.choice) != (workspace.source, workspace.choice)
    ):
        raise InputError("the data is not ready")
    return scene


def _chosen(dashboard: Dashboard) -> Sequence[Point]:
    """The readings under the table's cursor if its rows are readings, and otherwise the plot's point."""
    view = dashboard.view
    if dashboard.pane is not dashboard.table or view.name != _READ_BACK:
        return [dashboard.session.point()]
    if view.result is None:
        raise InputError("the table is not ready")
    if not (points := view.points_at(view.chosen_row())):
        raise InputError("that row is not in the file")
    return points


def _go(dashboard: Dashboard, point: int) -> None:
    if dashboard.pane is not dashboard.plot and "aside" not in dashboard.order:
        dashboard.go_to("weights")
    dashboard.choose_point(point)


def next_suspect(dashboard: Dashboard) -> None:
    """The included point that is next most suspicious; after an exclusion, the most suspicious left."""
    scene, point = _scene(dashboard), dashboard.session.cursor
    ranking = Ranking(np.where(scene.sample.included, suspicion(scene), np.inf))
    at = 0 if point is None or not scene.sample.included[point] else ranking.rank(point) + 1
    _go(dashboard, int(ranking.window(at % max(1, len(scene.sample.fitted_points)), 1)[0]))


def search(dashboard: Dashboard) -> None:
    def find(text: str) -> None:
        sample, text = _scene(dashboard).sample, text or dashboard.weights.searched
        if not text:
            raise InputError("Type part of a label, or a row number")
        _go_to_next(dashboard, sample, _matching(sample, text))
        dashboard.weights.searched = text

    hint = "Part of a label, or a row number. Enter alone finds the next match."
    dashboard.ask(Prompt(dashboard.pen, "Find a point", hint, find))


def _matching(sample: Sample, text: str) -> Bools:
    """The table's rows that the text names. Refused, with where they are, unless one is on show."""
    dataset = sample.dataset
    labelled = dataset.search_rows(text)
    numbered = np.zeros_like(labelled)
    if text.isascii() and text.isdigit() and len(text) < 12 and 0 < int(text) <= len(numbered):
        numbered[int(text) - 1] = True
    on_show = np.r_[dataset.rows[sample.rows], [each.row for each in sample.measurements]].astype(np.intp)
    for rows in numbered, labelled:
        if rows[on_show].any():
            return rows
    if not (rows := numbered if numbered.any() else labelled).any():
        raise InputError(f"no label contains {text!r}, and no row has that number")
    row = int(rows.argmax())
    if groups := dataset.groups_at(int(dataset.table.lines[row])) - {sample.group or ""}:
        where = f"{dataset.choice.by} {listed(sorted(groups), 3)}"
        raise InputError(f"Row {row + 1} is in {where}; g chooses the group")
    raise InputError(f"Row {row + 1} is left out; i says why")


def _go_to_next(dashboard: Dashboard, sample: Sample, rows: Bools) -> None:
    """To the next of these rows in the file: a fitted point on the plot, or any other in its table."""
    own = sample.dataset.rows[sample.rows]
    points, others = np.flatnonzero(rows[own]), _first_readings(sample, rows)
    view, cursor = dashboard.view, dashboard.session.cursor
    if here := view.points_at(view.chosen_row()) if view.row is not None else ():
        row = here[0].row or 0
        later = points[own[points] > row]
    else:
        row = -1 if cursor is None or cursor >= len(own) else int(own[cursor])
        later = points[points > (-1 if cursor is None else cursor)]
    later_others = [each for each in others if each.row > row]
    if len(later) or later_others:
        points, others = later, later_others
    if others and not (len(points) and own[points[0]] <= others[0].row):
        dashboard.show(_READ_BACK, at=(others[0].line, others[0].part))
    else:
        _go(dashboard, int(points[0]))


def _first_readings(sample: Sample, rows: Bools) -> list[Measurement]:
    """The QCs and blanks on these rows, and one reading of each sample, as its replicates share a row."""
    found: dict[object, Measurement] = {}
    for each in sample.measurements:
        if rows[each.row]:
            found.setdefault((each.sample, each.dilution) if each.role == "unknown" else each.row, each)
    return list(found.values())


def toggle_exclusion(dashboard: Dashboard) -> None:
    dashboard.with_one_of(_chosen(dashboard), "Exclude or restore", dashboard.session.toggle_exclusion)


def exclude_with_reason(dashboard: Dashboard) -> None:
    def ask_why(point: Point) -> None:
        dashboard.ask(reason_prompt(dashboard.session, dashboard.pen, point))

    dashboard.with_one_of(_chosen(dashboard), "Exclude", ask_why)


def drag(dashboard: Dashboard, across: int, down: int) -> None:
    session, scene = dashboard.session, _scene(dashboard)
    dataset, point = scene.sample.dataset, session.point()
    (*x,), y = session.position(point)
    view, units = dashboard.view, dataset.x_units
    j = view.predictor() % len(x)

    def plotted(own: float) -> float:
        return float(units.to_terms(own)[view.predictor()]) if units and view.is_as_fitted() else own

    x[j] = _dragged(x[j], units.values if units else dataset.X[:, j], across, scene.log_axes[0], plotted)
    readings = dataset.y_units.values
    if session.workspace.spec.make_loss().classifies and down:
        y = float(readings.min() if down > 0 else readings.max())
    else:
        log = scene.log_axes[1] or dataset.y_units.is_log
        y = _dragged(y, readings, -down, log, lambda own: float(dataset.y_units.to_fit(own)))
    session.move(point, tuple(x), y)


def _dragged(value: float, column: Floats, by: int, log: bool, plotted: Callable[[float], float]) -> float:
    """A value in its column's units, moved so that on the plot it goes the way of the arrow."""

    def follows_arrow(step: float) -> bool:
        return (plotted(_stepped(value, column, step, log)) - plotted(value)) * by > 0

    # The shortest step tells which way the expression runs here.
    way = by if follows_arrow(by / 2**_HALVINGS) else -by
    step = next(filter(follows_arrow, (way / 2**halvings for halvings in range(_HALVINGS))), 0)
    return _stepped(value, column, step, log)


def _stepped(value: float, column: Floats, by: float, log: bool) -> float:
    """Steps are a share of the file's own range, so that they do not grow as the point leaves it."""
    if log and value > 0 and len(positive := column[column > 0]):
        return float(value * np.exp(by * _DRAG * (np.ptp(np.log(positive)) or 1)))
    return value + by * _DRAG * (float(np.ptp(column)) or 1)


def place(dashboard: Dashboard) -> None:
    session = dashboard.session
    dashboard.ask(place_prompt(session, dashboard.pen, _scene(dashboard).sample, session.point()))


def add(dashboard: Dashboard) -> None:
    dashboard.ask(place_prompt(dashboard.session, dashboard.pen, _scene(dashboard).sample, None))
