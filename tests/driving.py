"""The real application, run without a terminal and driven by keys."""

import asyncio
import time
from contextlib import asynccontextmanager
from functools import wraps

from rich.segment import Segment
from textual import events

from tuiapp.app import Reweigh
from tuiapp.cli.arguments import workspace_of
from tuiapp.cli.parsers import parse


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self.session, self.board = app.session, app.dashboard.board

    async def settle(self, timeout=60):
        """Wait until no work and no paint is pending."""
        deadline = time.monotonic() + timeout
        await asyncio.sleep(0)
        while (self.session.tasks.current or self.app.pending) and self.app.return_code is None:
            assert time.monotonic() < deadline, f"still busy with {list(self.session.tasks.current)}"
            await asyncio.sleep(0.001)
        await self.pilot.pause(0)

    async def send(self, key):
        await self.app.on_event(events.Key(key, key if len(key) == 1 else None))

    async def press(self, *keys):
        for key in keys:
            await self.send(key)
            await self.settle()
        return self.text

    async def type(self, text):
        for character in text:
            await self.send("space" if character == " " else character)
        await self.settle()
        return self.text

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        await self.settle()

    @property
    def rows(self) -> list[list[Segment]]:
        return [list(strip) for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join("".join(segment.text for segment in row) for row in self.rows)

    @property
    def fit(self):
        return self.session.answer().fit


@asynccontextmanager
async def opened(*arguments, size=(80, 24), lesson=None, ascii=False):
    """The dashboard that `reweigh ARGUMENTS` opens."""
    _, options = parse([str(argument) for argument in arguments])
    app = Reweigh(workspace_of(options)[0], None, lesson, ascii, options.watch)
    async with app.run_test(size=size) as pilot:
        user = User(app, pilot)
        await user.settle()
        yield user
    app.session.finish()


def awaited(test):
    """Run an async test to its end."""

    @wraps(test)
    def run(*arguments, **named):
        asyncio.run(test(*arguments, **named))

    return run
