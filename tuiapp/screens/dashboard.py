"""The dashboard: it keeps the view and the focus, gives the panes their state, and acts on their messages."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from textual.app import ComposeResult
from textual.events import Key
from textual.screen import Screen

from engine import InputError
from tuiapp.drawing.text import Line, Pen, Span
from tuiapp.lessons.guide import Guide
from tuiapp.screens import notes
from tuiapp.screens.advice import advice, sentence
from tuiapp.screens.points import point_menu, reading_menu
from tuiapp.screens.scenes import Scenes
from tuiapp.screens.settings import editor
from tuiapp.screens.status import busy, status
from tuiapp.session.editing import Point
from tuiapp.session.fields import Field
from tuiapp.session.session import Session
from tuiapp.session.studies import Studies
from tuiapp.session.workers import FIRST, FITTING, STUDYING
from tuiapp.views.catalogue import HOME, view_class
from tuiapp.views.view import View
from tuiapp.widgets.layout import TALL, Layout
from tuiapp.widgets.log import LogPane
from tuiapp.widgets.notes import Notes
from tuiapp.widgets.pane import Pane, PointChosen, Stepped
from tuiapp.widgets.plot import PlotPane, PreviewPane
from tuiapp.widgets.settings import EditAsked, LossPane, Nudged, SettingsPane
from tuiapp.widgets.state import Content, State
from tuiapp.widgets.table import RowChosen, RowHighlighted, RowsMoved, TablePane
from tuiapp.widgets.text import TextPane
from tuiapp.widgets.weights import WeightsPane

#: How long the first frame waits for the fit, since without one it would have to be laid out again.
_FIRST_FRAME = 0.3
#: A view that has one of these opens with the focus on it.
_OWN_PANES = ("table", "text", "aside")


class Dashboard(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(self, session: Session, pen: Pen, footer: Callable[["Dashboard", int], Line]) -> None:
        super().__init__()
        self.session, self.pen, self._footer = session, pen, footer
        self.scenes, self.studies = Scenes(session), Studies(session.tasks)
        self.plot, self.weights = PlotPane(pen, "plot"), WeightsPane(pen, "weights")
        self.table, self.settings = TablePane(pen, "table"), SettingsPane(pen, "settings")
        self._text, self._notes = TextPane(pen, "text"), Notes(pen)
        #: In the order of their numbers.
        self.panes: dict[str, Pane] = {
            "plot": self.plot,
            "log": LogPane(pen, "log"),
            "table": self.table,
            "text": self._text,
            "aside": TextPane(pen, "aside"),
            "weights": self.weights,
            "preview": PreviewPane(pen, "preview"),
            "loss": LossPane(pen, "loss"),
            "settings": self.settings,
        }
        self._pane_layout = Layout(self.panes, self.app.size)
        self.view = view_class(HOME)(session)
        #: Those that have been on show since the file was opened.
        self.views: dict[str, View] = {HOME: self.view}
        self.guide: Guide | None = None
        self.zoomed = False
        self.painting: asyncio.TimerHandle | None = None
        self._chosen_pane, self._opened = "", session.opened
        self._revision, self._resting_until = 0, 0.0
        self._first_frame_due = time.monotonic() + _FIRST_FRAME
        session.screen_up.clear()
        self.state = State(session, Content(self.view, None, None), None, ("", ""))
        self._share_state()

    def compose(self) -> ComposeResult:
        yield from (self._pane_layout, self._notes)

    def on_mount(self) -> None:
        self.changed()

    def on_resize(self) -> None:
        self.changed()

    # What the commands ask for.

    def show(self, name: str, page: int = 0, **options: Any) -> None:
        self._forget_views_of_another_file()
        if name not in self.views:
            self.views[name] = view_class(name)(self.session)
        self.view, self.zoomed = self.views[name], False
        self.view.open(page, **options)
        self.view_changed()
        if not self.view.steps():
            self.session.playhead.go(None)
        if self._chosen_pane not in self.view.panes() or set(_OWN_PANES) & set(self.view.panes()):
            self._chosen_pane = ""

    def view_changed(self) -> None:
        """The view's own state is not what it was, so its content must be asked for again."""
        self._revision += 1

    @property
    def order(self) -> list[str]:
        """The view's panes that have something to show."""
        if self.session.run is None:
            return ["plot"]
        wanted = set(self.view.panes())
        if "settings" in wanted:
            wanted.add("loss")
        return [name for name, pane in self.panes.items() if name in wanted and pane.has_content()]

    @property
    def pane(self) -> Pane:
        """The one with the focus."""
        order = self.order
        return next(
            self.panes[name] for name in (self._chosen_pane, *_OWN_PANES, "log", *order) if name in order
        )

    def go_to(self, pane: str) -> None:
        if pane not in (*self.order, *self.view.panes()):
            self.show(HOME)
        self._chosen_pane = pane

    def choose_point(self, point: int) -> None:
        self.session.cursor = point
        self._share_state()
        self.plot.reveal()

    def ask(self, dialog: Screen[None]) -> None:
        """Open a dialog, once the one that asked for it has closed."""
        self.app.call_later(self.app.push_screen, dialog)

    def with_one_of(self, points: Sequence[Point], verb: str, act: Callable[[Point], None]) -> None:
        """Act on a lone point at once. Of a sample's replicates, ask which is meant."""
        if len(points) == 1:
            act(points[0])
        else:
            self.ask(reading_menu(self.session, self.pen, points, verb, act))

    def edit(self, field: Field) -> None:
        self.ask(editor(self.session, self.pen, field, self.changed))

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Around whatever the user asks for: a refusal becomes a remark, and the screen follows."""
        try:
            yield
        except InputError as error:
            keys = "".join(f"  {key} {does}" for key, does in advice(error))
            self.session.warn(sentence(error) + keys)
        self.changed()

    # What the panes report.

    def on_key(self, event: Key) -> None:
        for key in self.view.own_keys():
            if key.key in (event.key, event.character):
                event.stop()
                with self.acting():
                    self.view_changed()
                    key.action()

    def on_stepped(self, message: Stepped) -> None:
        with self.acting():
            self.session.playhead.step(message.by)

    def on_point_chosen(self, message: PointChosen) -> None:
        with self.acting():
            self.choose_point(message.point)

    def on_rows_moved(self, message: RowsMoved) -> None:
        self.table.move(0, message.by)

    def on_row_highlighted(self, message: RowHighlighted) -> None:
        with self.acting():
            self.view.row = message.row

    def on_row_chosen(self, message: RowChosen) -> None:
        with self.acting():
            self.view_changed()
            if points := self.view.points_at(message.row):
                self.with_one_of(
                    points, "Change", lambda one: self.ask(point_menu(self.session, self.pen, one))
                )
            elif self.view.choose(message.row):
                self.show(HOME)

    def on_point_opened(self) -> None:
        with self.acting():
            self.ask(point_menu(self.session, self.pen, self.session.point()))

    def on_nudged(self, message: Nudged) -> None:
        with self.acting():
            message.field.nudge(self.session, message.by)

    def on_edit_asked(self, message: EditAsked) -> None:
        with self.acting():
            self.edit(message.field)

    # From the session to the screen.

    def changed(self) -> None:
        """Bring the panes' state up to date now, and paint once for any number of changes."""
        self._forget_views_of_another_file()
        self.view.roomy = self.app.size.height >= TALL
        self._share_state(self._follow_study())
        if self.is_mounted:
            self.set_focus(self.pane, scroll_visible=False)
        # Work that has just begun gets a moment to finish, so that a quick fit is painted only once.
        young = [task.began + 1.25 * FIRST for task in self.session.tasks.awaited()]
        if self.session.stepping:
            young.append(self._first_frame_due)
        due = max([time.monotonic(), self._resting_until, *young])
        if self.painting and self.painting.when() > due:
            self.painting.cancel()
            self.painting = None
        self.painting = self.painting or asyncio.get_running_loop().call_at(due, self.call_later, self._paint)

    def _follow_study(self) -> InputError | None:
        """Keep the view's study that of the workspace as it stands. Gives the reason if there can be none."""
        view, run, refusal = self.view, self.session.current, None
        try:
            study = view.study(run) if run else None
        except InputError as error:
            study, refusal = None, error
        self.studies.follow(study and replace(study, key=(view.name, study.key)))
        result = self.studies.result if study else None
        if result is not view.result:
            view.result = result
            self.view_changed()
        return self.studies.refusal if study else refusal

    def _forget_views_of_another_file(self) -> None:
        if self._opened != self.session.opened:
            self._opened, self.views = self.session.opened, {}
            self.plot.unzoom()
            self.show(HOME)

    def _share_state(self, refusal: InputError | None = None) -> None:
        view, session, content = self.view, self.session, self.state.content
        scene = self.scenes.current()
        version = self._revision, session.run, session.refusal, view.page, view.row, view.roomy
        if (content.view, content.scene, content.version) != (view, scene, version):
            content = Content(view, scene, version)
        self.state = State(session, content, session.cursor, self._waiting(refusal))
        for pane in self.panes.values():
            pane.state = self.state

    def _waiting(self, refusal: InputError | None) -> Span:
        session = self.session
        if refusal:
            return sentence(refusal), "alarm"
        fitting = busy(session, FITTING, "Fitting" if session.run else "Reading")
        return busy(session, STUDYING, "Working") or fitting, "dim"

    def _paint(self) -> None:
        self.painting, began = None, time.monotonic()
        if not self.app.is_running:
            return
        with self.session.tasks.paused():
            resized = self._write_notes()
            moved = self._arrange() or resized
            for pane in self.panes.values():
                if pane.display:
                    pane.redraw(moved)
        if not self.session.screen_up.is_set():
            self.call_after_refresh(self.session.screen_up.set)
        # A slow paint must leave the workers and the keys some time of their own.
        self._resting_until = 1.5 * time.monotonic() - 0.5 * began

    def _arrange(self) -> bool:
        width, height = self.app.size
        shown = [str(self.pane.id)] if self.zoomed or self._pane_layout.crowded else self.order
        rows = {}
        if "plot" in shown and "table" in shown:
            rows["table"] = height if STUDYING in self.session.tasks.current else self.table.rows_wanted()
        if "text" in shown and len(shown) > 1:
            rows["text"] = self._text.rows_wanted(width, self._text.size.height)
        return self._pane_layout.show(shown, rows, self.guide is not None)

    def _write_notes(self) -> bool:
        """True if their height has changed."""
        session, pen, (width, height) = self.session, self.pen, self.app.size
        short = self.guide is not None and height < TALL
        note = notes.note(self.state, self.pane, short, lambda line: pen.width(line) + 2 <= width)
        steady = "log" in self.view.panes() and not short
        footer = [(f" {self.guide.heading()} ", "focus"), (" ", "")] if self.guide else [(" ", "")]
        footer += self._footer(self, width - pen.width(footer))
        lesson = self.guide.text() if self.guide else ""
        line = status(session, pen, width, self.view.draws_other_fits())
        return self._notes.show(line, note, notes.verdict(session) if steady else None, lesson, footer)
