"""Keys in order. Textual passes each on at once, so a fast typist's next key can overtake a dialog."""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import App
from textual.events import Event, Key, Paste
from textual.widgets import Input

#: The kitty protocol reports these as keys of their own.
_MODIFIER = re.compile(
    r"(.*\+)?((left|right)_(shift|control|alt|super|hyper|meta)|iso_level\d_shift|(caps|num|scroll)_lock)"
)
_BY_WORDS = {"alt+b": "ctrl+left", "alt+f": "ctrl+right", "alt+backspace": "ctrl+w"}
_POLL = 0.004
#: A message that has left one queue is in the next within a turn of the event loop.
_QUIET_TURNS = 2


class Keyboard:
    """Delivers a key only when all that the one before set off has been handled."""

    def __init__(
        self, app: App[Any], deliver: Callable[[Event], Awaitable[None]], patience: Callable[[str], float]
    ) -> None:
        """`deliver` returns when the key is `handled`.

        `patience` gives how long a key may be held for work that it depends on; 0 if there is none.
        """
        self.app, self.deliver, self.patience = app, deliver, patience
        self.waiting: deque[Key | Paste] = deque()
        self._arrived = asyncio.Event()

    def put(self, event: Key | Paste) -> None:
        if isinstance(event, Paste):  # a text box would keep only the first line
            self.waiting.append(Paste(re.sub(r"[\t\r\n]+", " ", event.text.strip("\r\n"))))
        elif not _MODIFIER.fullmatch(event.key):
            self.waiting.append(event)
        self._arrived.set()

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            await self.handled()
            while self.waiting:
                event = self.waiting[0]
                for each in self._meant(event) if isinstance(event, Key) else [event]:
                    if isinstance(each, Key):
                        await self._hold(each)
                    await self.deliver(each)
                self.waiting.popleft()
            self._arrived.clear()

    def _meant(self, event: Key) -> list[Key]:
        """The keys that the user meant, whichever way the terminal wrote them."""
        key = event.key
        if key in _BY_WORDS and isinstance(self.app.focused, Input):
            return [Key(_BY_WORDS[key], None)]
        if key in _BY_WORDS:
            return [Key("escape", None), Key(key.removeprefix("alt+"), None)]
        if key == "ctrl+j":  # Enter, typed before the terminal was taken over
            return [Key("enter", None)]
        if re.fullmatch(r"shift\+[a-z]", key):
            return [Key(key[-1].upper(), None)]
        return [event]

    async def _hold(self, event: Key) -> None:
        """Wait for a list that is still being searched, or for work that the key needs. Ctrl+C ends it."""
        loop = asyncio.get_running_loop()
        began = loop.time()
        while loop.time() - began < self.patience(event.key) or self._searching(event):
            if any(isinstance(each, Key) and each.key == "ctrl+c" for each in self.waiting):
                return
            await asyncio.sleep(_POLL)
            await self.handled()

    def _searching(self, event: Key) -> bool:
        return not event.is_printable and any(
            worker.node is self.app.screen and not worker.is_finished for worker in self.app.workers
        )

    async def handled(self) -> None:
        """Until no message is on its way to a widget or up from one, and a new screen has its focus."""
        quiet = 0
        while quiet < _QUIET_TURNS and self.app.screen_stack:
            await asyncio.sleep(0)
            quiet = 0 if self._in_flight() else quiet + 1

    def _in_flight(self) -> bool:
        app = self.app
        nodes = [node for screen in app.screen_stack for node in screen.walk_children(with_self=True)]
        unmounted = bool(app.screen_stack) and not app.screen.is_mounted
        return unmounted or any(node.message_queue_size for node in (app, *nodes))
