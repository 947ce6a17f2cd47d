"""The Textual application: it passes keys to the dashboard, and puts the dashboard's lines on screen."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context

from textual import events
from textual.app import App, ComposeResult

from engine.errors import InputError
from tuiapp.dashboard import PARTS, Dashboard
from tuiapp.drawing.text import Pen
from tuiapp.lessons import guide
from tuiapp.session.session import Session
from tuiapp.session.solving import Solver
from tuiapp.session.watching import watch
from tuiapp.session.workers import FIRST
from tuiapp.widgets.driver import Driver
from tuiapp.widgets.lines import Lines
from tuiapp.workspace.state import Workspace


class Reweigh(App[InputError], inherit_bindings=False):
    """Its result is the refusal that ended it, if one did."""

    ENABLE_COMMAND_PALETTE = False
    CSS = """
    Screen { layers: panes dialog; overflow: hidden hidden; }
    Lines { position: absolute; layer: panes; display: none; }
    #dialog { layer: dialog; }
    """

    def __init__(
        self,
        workspace: Workspace,
        solver: Solver | None = None,
        lesson: str | None = None,
        ascii: bool = False,
        watching: bool = False,
    ) -> None:
        super().__init__(driver_class=Driver, ansi_color=True)
        self.theme = "ansi-dark"  # the terminal's own colours, whatever its background
        self.session = Session(self, workspace, solver or Solver(), watching)
        self.dashboard = Dashboard(self.session, Pen(ascii))
        self.lesson = lesson
        self.parts = {name: Lines(name, Pen(ascii), not self.no_color) for name in PARTS}
        self.pending: asyncio.TimerHandle | None = None
        self.resting_until = 0.0

    def compose(self) -> ComposeResult:
        yield from self.parts.values()

    def on_load(self) -> None:
        self.loop, self.context = asyncio.get_running_loop(), copy_context()
        if not self.is_headless:
            self.loop.add_signal_handler(signal.SIGHUP, self._hang_up)
            for number in (signal.SIGTERM, signal.SIGINT):
                self.loop.add_signal_handler(number, self.leave)
        if self.lesson:
            guide.begin(self.dashboard.board, self.lesson, self.session.workspace.spec)
        else:
            self.session.refit()
        if self.session.watching:
            watch(
                self,
                lambda: self.session.workspace.source.path,
                self.session.reread,
                lambda: self.session.stepping,
            )

    def _hang_up(self) -> None:
        """There is no terminal left to restore, and writing to it could block."""
        with suppress(InputError):
            self.session.keeper.flush()
        os._exit(128 + signal.SIGHUP)

    async def on_event(self, event: events.Event) -> None:
        """Keys go straight to the dashboard, so that no widget can swallow one or take them out of order."""
        if isinstance(event, events.Key):
            if event.key.startswith("alt+") and event.character:  # Esc and the next key, arriving together
                self.dashboard.press("escape")
            typed = event.is_printable and event.key != "space" and "ctrl+" not in event.key
            self.dashboard.press(event.character if typed and event.character else event.key)
        elif isinstance(event, events.Paste):
            self.dashboard.paste(event.text)
        else:
            await super().on_event(event)
        if isinstance(event, events.Key | events.Paste | events.Resize):
            self._repaint()

    def post(self, call: Callable[[], None]) -> None:
        # Not in the worker's context: there the engine would report to it, and wait for painting to end.
        with suppress(RuntimeError):  # the loop has closed, and a worker is finishing late
            self.loop.call_soon_threadsafe(self._run_now, call, context=self.context)

    def later(self, seconds: float, call: Callable[[], bool | None]) -> None:
        self.loop.call_later(seconds, self._run_now, call)

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(text)

    def leave(self, refusal: InputError | None = None) -> None:
        self.exit(refusal)

    def _run_now(self, call: Callable[[], bool | None]) -> None:
        try:
            if call() is not False:
                self.dashboard.follow()
                self._repaint()
        except Exception as error:
            self._handle_exception(error)

    def _repaint(self) -> None:
        """Paint once for any number of changes, giving work that has just begun a moment to finish."""
        now = time.monotonic()
        young = [task.began + 1.25 * FIRST for task in self.session.tasks.awaited()]
        due = max([now, self.resting_until, *young])
        if self.pending and self.pending.when() > due:
            self.pending.cancel()
            self.pending = None
        self.pending = self.pending or self.loop.call_at(due, self._paint)

    def _paint(self) -> None:
        self.pending, began = None, time.monotonic()
        width, height = self.size
        try:
            with self.session.tasks.paused():
                parts = self.dashboard.paint(width, height) if width and height else {}
                for name, widget in self.parts.items():
                    widget.show(*parts.get(name, (None, [])))
        except Exception as error:
            self._handle_exception(error)
        # A slow paint must leave the workers and the keys some time of their own.
        self.resting_until = 1.5 * time.monotonic() - 0.5 * began
