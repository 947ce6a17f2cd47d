"""The Textual application: it joins the session, the dashboard and the command table."""

import asyncio
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import BindingType
from textual.filter import LineFilter
from textual.reactive import Reactive

from engine import InputError
from tuiapp.commands import files, table
from tuiapp.drawing.text import Pen
from tuiapp.lessons.guide import Guide
from tuiapp.screens.dashboard import Dashboard
from tuiapp.session.session import Session
from tuiapp.session.solving import Solver
from tuiapp.widgets.driver import Driver
from tuiapp.widgets.keyboard import Keyboard
from tuiapp.widgets.styling import TerminalColours
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.state import Workspace


class Reweigh(App[InputError], inherit_bindings=False):
    """Its result is the refusal that ended it, if one did."""

    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [*table.BINDINGS]
    ENABLE_COMMAND_PALETTE = False  # the table binds its own subclass
    ALLOW_SELECT = False
    #: The terminal's own colours, on any background. Set any later, it has the stylesheet parsed twice.
    theme: Reactive[str] = Reactive("ansi-dark")

    def __init__(
        self,
        workspace: Workspace,
        solver: Solver | None = None,
        lesson: str | None = None,
        ascii: bool = False,
        watching: bool = False,
        saved: Saved | None = None,
    ) -> None:
        super().__init__(driver_class=Driver, ansi_color=True)
        self.animation_level = "none"
        self.session = Session(self, workspace, solver or Solver(), watching, saved)
        self.pen, self.lesson = Pen(ascii), lesson
        self.keyboard = Keyboard(self, self._deliver, lambda key: table.patience(self.dashboard, key))
        self._colours = TerminalColours(self.pen, not self.no_color)

    def get_default_screen(self) -> Dashboard:
        return self.dashboard

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [self._colours]

    def on_load(self) -> None:
        self.loop, self.context = asyncio.get_running_loop(), copy_context()
        session, self.dashboard = self.session, Dashboard(self.session, self.pen, table.footer)
        session.on_refusal = lambda refusal: files.on_refusal(self.dashboard, refusal)
        if not self.is_headless:
            self.loop.add_signal_handler(signal.SIGHUP, self._hang_up)
            for number in (signal.SIGTERM, signal.SIGINT):
                self.loop.add_signal_handler(number, self.leave)
        if self.lesson:
            self.dashboard.guide = Guide(session, self.lesson, self.dashboard.show, session.workspace.spec)
        else:
            session.start()

    def on_mount(self) -> None:
        self.run_worker(self.keyboard.run())
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))
        self.screen_change_signal.subscribe(self, lambda _: self.dashboard.changed())

    def _hang_up(self) -> None:
        """There is no terminal left to restore, and writing to it could block."""
        with suppress(InputError):
            self.session.flush()
        os._exit(128 + signal.SIGHUP)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.put(event)
        elif not isinstance(event, events.AppBlur):  # a look at another window moves no focus
            await super().on_event(event)

    async def _deliver(self, event: events.Event) -> None:
        if self.session.remark:
            self.session.remark = None
            self.dashboard.changed()
        with self.session.tasks.paused():  # so that a long sweep does not slow a dialog's opening
            await super().on_event(event)
            await self.keyboard.handled()

    def action_command(self, key: str) -> None:
        with self.dashboard.acting():
            table.BY_KEY[key](self.dashboard)

    # What the session needs from the program around it.

    def post(self, call: Callable[[], None]) -> None:
        # Not in the worker's context: there the engine would report to it, and wait for painting to end.
        with suppress(RuntimeError):  # the loop has closed, and a worker is finishing late
            self.loop.call_soon_threadsafe(self.call_later, self._follow, call, context=self.context)

    def later(self, seconds: float, call: Callable[[], bool | None]) -> None:
        self.loop.call_later(seconds, self.call_later, self._follow, call)

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(text)

    def leave(self, refusal: InputError | None = None) -> None:
        self.exit(refusal)

    def _follow(self, call: Callable[[], bool | None]) -> None:
        if call() is not False:
            self.dashboard.changed()
