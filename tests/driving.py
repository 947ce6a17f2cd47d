"""The real application, run without a terminal and driven by keys."""

import asyncio
import time
from contextlib import asynccontextmanager
from functools import wraps

from rich.segment import Segment
from textual import events
from textual.binding import Binding

from tuiapp.app import Reweigh
from tuiapp.cli.arguments import workspace_of
from tuiapp.cli.parsers import parse


def key_event(key):
    """The event for a character, or for a key's name, as a terminal's driver would send it."""
    character = {"space": " ", "comma": ","}.get(key, key)
    if len(character) > 1:
        return events.Key(key, None)
    name = {" ": "space", ",": "comma"}.get(character, character)
    return events.Key(next(iter(Binding.make_bindings([Binding(name, "")]))).key, character)


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self.session, self.dashboard = app.session, app.dashboard

    def _busy(self):
        searching = any(
            worker.node is self.app.screen and not worker.is_finished for worker in self.app.workers
        )
        drawing = self.dashboard.painting or self.app.screen._layout_required
        return self.app.keyboard.waiting or self.session.tasks.current or drawing or searching

    async def settle(self, timeout=60):
        """Wait until no key, no work and no paint is pending."""
        deadline = time.monotonic() + timeout
        while self.app.return_code is None:
            assert time.monotonic() < deadline, f"still busy with {list(self.session.tasks.current)}"
            if not self._busy():
                await self.app.keyboard.handled()
                await self.app.screen.wait_for_refresh()
                await self.app.keyboard.handled()
                if not self._busy():
                    return
            await asyncio.sleep(0.001)

    async def send(self, *keys):
        """Type ahead: all at once, and with no wait for the fit or the screen."""
        for key in keys:
            await self.app.on_event(key_event(key))

    async def delivered(self):
        while self.app.keyboard.waiting and self.app.return_code is None:
            await asyncio.sleep(0.001)

    async def press(self, *keys):
        for key in keys:
            await self.send(key)
            await self.settle()
        return self.text

    async def type(self, text):
        await self.send(*text)
        await self.settle()
        return self.text

    async def paste(self, text):
        await self.app.on_event(events.Paste(text))
        await self.settle()
        return self.text

    async def choose(self, key, words):
        """Open a menu or a prompt, type, and press Enter."""
        await self.send(key, *words, "enter")
        await self.settle()
        return self.text

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        await self.settle()

    @property
    def dialog(self):
        return None if self.app.screen is self.dashboard else self.app.screen

    @property
    def chart(self):
        return self.dashboard.plot.chart

    @property
    def rows(self) -> list[list[Segment]]:
        """The screen, as `App.export_screenshot` gets it."""
        with self.app._context():
            screen = self.app.screen._compositor.render_update(True, self.app._background_screens)
        return [[segment for strip in row for segment in strip] for row in screen.strips]

    @property
    def text(self):
        return "\n".join("".join(segment.text for segment in row) for row in self.rows)

    @property
    def words(self):
        """The text, with what was wrapped joined again."""
        return " ".join(self.text.split())

    @property
    def fit(self):
        return self.session.answer().fit


@asynccontextmanager
async def opened(*arguments, size=(80, 24), lesson=None, ascii=False, ahead=()):
    """The dashboard that `reweigh ARGUMENTS` opens, with keys typed `ahead` of its first frame."""
    _, options = parse([str(argument) for argument in arguments])
    workspace, saved = workspace_of(options)
    app = Reweigh(workspace, None, lesson, ascii, options.watch, saved)
    async with app.run_test(size=size) as pilot:
        user = User(app, pilot)
        await user.send(*ahead)
        await user.settle()
        yield user
    app.session.finish()


def awaited(test):
    """Run an async test to its end."""

    @wraps(test)
    def run(*arguments, **named):
        asyncio.run(test(*arguments, **named))

    return run
