"""Moving around: panes, views, and the axes of the plot."""

from functools import partial

from engine import InputError
from tuiapp.lessons.guide import Guide
from tuiapp.screens.dashboard import Dashboard
from tuiapp.screens.dialogs import Item, Menu
from tuiapp.session.workers import FITTING
from tuiapp.views.catalogue import HOME, all_views

_LOGS = ((False, False), (False, True), (True, True), (True, False))


def cycle_focus(dashboard: Dashboard, by: int) -> None:
    order = dashboard.order
    dashboard.go_to(order[(order.index(str(dashboard.pane.id)) + by) % len(order)])


def pick_pane(dashboard: Dashboard, number: int) -> None:
    for name in dashboard.order:
        if number == dashboard.panes[name].NUMBER:
            dashboard.go_to(name)
            return


def zoom_pane(dashboard: Dashboard) -> None:
    dashboard.zoomed = not dashboard.zoomed


def sort(dashboard: Dashboard) -> None:
    order = dashboard.order
    (
        dashboard.table if "table" in order else dashboard.weights if "weights" in order else dashboard.pane
    ).sort()


def view_items(dashboard: Dashboard, keys: dict[str, str]) -> list[Item]:
    """The views that apply, each with the key that `keys` has for its name."""
    return [
        Item(view.title, partial(dashboard.show, view.name), keys.get(view.name, ""), view.words)
        for view in all_views()
        if view.applies(dashboard.session)
    ]


def choose_view(dashboard: Dashboard, keys: dict[str, str]) -> None:
    dashboard.ask(Menu(dashboard.pen, "Views", view_items(dashboard, keys)))


def toggle_view(dashboard: Dashboard, name: str) -> None:
    dashboard.show(HOME if dashboard.view.name == name else name)


def turn_page(dashboard: Dashboard) -> None:
    view = dashboard.view
    if view.pages() == 1:
        raise InputError("this view has one plot here: v lists the others")
    view.page = (view.page + 1) % view.pages()
    if "preview" not in view.panes():  # a sweep's plots all share one table
        view.row = None


def step(dashboard: Dashboard, by: int) -> None:
    dashboard.view_changed()
    dashboard.view.step(by)


def change_speed(dashboard: Dashboard, by: int) -> None:
    playhead = dashboard.session.playhead
    playhead.hurry(by)
    dashboard.session.say(f"Playing at {playhead.speed:g} iterations a second.")


def back(dashboard: Dashboard) -> None:
    """Step out of the innermost thing."""
    session = dashboard.session
    task = session.tasks.current.get(FITTING)
    if dashboard.view.name != HOME and not dashboard.zoomed:
        dashboard.show(HOME)
    elif task and task.reported and session.stepping and session.run:
        session.stop()
    elif dashboard.zoomed:
        dashboard.zoomed = False
    elif session.cursor is not None:
        session.cursor = None
    elif dashboard.pane.id in ("loss", "settings"):
        dashboard.go_to("log")
    elif dashboard.guide:
        dashboard.guide = None
        session.say("The lesson is closed, and its data stays. Ctrl+O opens a file of your own.")


def begin_lesson(dashboard: Dashboard, name: str) -> None:
    dashboard.guide = Guide(dashboard.session, name, dashboard.show)


def turn_lesson(dashboard: Dashboard, by: int) -> None:
    if dashboard.guide is None:
        raise InputError("no lesson is open: the palette (:) lists them")
    dashboard.guide.turn(by)


def trim(dashboard: Dashboard) -> None:
    analysis = dashboard.session.answer()
    dashboard.plot.trim(~analysis.outliers & analysis.sample.included)


def reset_axes(dashboard: Dashboard) -> None:
    dashboard.plot.unzoom()
    dashboard.session.set_log_axes(None)


def cycle_logs(dashboard: Dashboard) -> None:
    dashboard.plot.require_chart()
    if scene := dashboard.state.scene:
        dashboard.session.set_log_axes(_LOGS[(_LOGS.index(scene.log_axes) + 1) % len(_LOGS)])


def toggle_bands(dashboard: Dashboard) -> None:
    session, scenes = dashboard.session, dashboard.scenes
    if not scenes.bands:
        fit, scene = session.answer().fit, dashboard.state.scene
        if fit.inference is None:
            raise InputError(fit.inference_note)
        if scene is None or scene.x is None:
            raise InputError("Bands are drawn for one predictor; the summary (i) has each term's interval")
        session.playhead.go(None)
        session.say(fit.inference_note)
    scenes.bands = not scenes.bands
