"""Working point by point: finding, excluding, moving and adding."""

import numpy as np

from engine import Floats, InputError
from tuiapp.plots.scene import Scene
from tuiapp.screens.dashboard import Dashboard
from tuiapp.screens.dialogs import Prompt
from tuiapp.screens.points import place_prompt, reason_prompt
from tuiapp.session.editing import Point
from tuiapp.widgets.ranking import Ranking, suspicion

#: A key moves a point by this share of its axis.
_DRAG = 0.04


def _scene(dashboard: Dashboard) -> Scene:
    scene, run, workspace = dashboard.state.scene, dashboard.session.run, dashboard.session.workspace
    if (
        scene is None
        or run is None
        or (run.asked.source, run.asked.choice) != (workspace.source, workspace.choice)
    ):
        raise InputError("the data is not ready")
    return scene


def chosen(dashboard: Dashboard) -> Point:
    """The point under the table's cursor if its rows are points, and otherwise the plot's."""
    view = dashboard.view
    if dashboard.pane is dashboard.table and dashboard.state.content.table:
        return view.point_at(view.chosen_row()) or dashboard.session.point()
    return dashboard.session.point()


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
        found = np.flatnonzero(np.isin(sample.rows, sample.dataset.search(text)))
        if text.isascii() and text.isdigit() and len(text) < 12:
            numbered = np.flatnonzero(sample.dataset.rows[sample.rows] == int(text) - 1)
            found = numbered if len(numbered) else found
        if not len(found):
            raise InputError(f"no label contains {text!r}, and no row has that number")
        dashboard.weights.searched, now = text, dashboard.session.cursor
        _go(dashboard, int(found[np.argmax(found > (-1 if now is None else now))]))

    hint = "Part of a label, or a row number. Enter alone finds the next match."
    dashboard.ask(Prompt(dashboard.pen, "Find a point", hint, find))


def toggle_exclusion(dashboard: Dashboard) -> None:
    dashboard.session.toggle_exclusion(chosen(dashboard))


def exclude_with_reason(dashboard: Dashboard) -> None:
    dashboard.ask(reason_prompt(dashboard.session, dashboard.pen, chosen(dashboard)))


def drag(dashboard: Dashboard, across: int, down: int) -> None:
    session, scene = dashboard.session, _scene(dashboard)
    dataset, point = scene.sample.dataset, session.point()
    (*x,), y = session.position(point)
    j = dashboard.view.predictor() % len(x)
    x[j] = _dragged(
        x[j], dataset.x_units.values if dataset.x_units else dataset.X[:, j], across, scene.log_axes[0]
    )
    readings = dataset.y_units.values
    if session.workspace.spec.make_loss().classifies and down:
        y = float(readings.min() if down > 0 else readings.max())
    else:
        y = _dragged(y, readings, -down, scene.log_axes[1] or dataset.y_units.is_log)
    session.move(point, tuple(x), y)


def _dragged(value: float, column: Floats, by: int, log: bool) -> float:
    """Steps are a share of the file's own range, so that they do not grow as the point leaves it."""
    if log and value > 0 and len(positive := column[column > 0]):
        return float(value * np.exp(by * _DRAG * (np.ptp(np.log(positive)) or 1)))
    return value + by * _DRAG * (float(np.ptp(column)) or 1)


def place(dashboard: Dashboard) -> None:
    session = dashboard.session
    dashboard.ask(place_prompt(session, dashboard.pen, _scene(dashboard).sample, session.point()))


def add(dashboard: Dashboard) -> None:
    dashboard.ask(place_prompt(dashboard.session, dashboard.pen, _scene(dashboard).sample, None))
