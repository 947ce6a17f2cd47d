"""Textual's command palette, over the same items and the same matching as the menus."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.command import CommandPalette, Hit, Hits, Provider, SearchIcon
from textual.widgets import Input, LoadingIndicator

from tuiapp.drawing.text import Pen
from tuiapp.screens.dialogs import Item, inside, matching
from tuiapp.widgets.styling import content

#: More than a screenful is reached by typing, and building rows is what makes a keystroke slow.
_MOST_HITS = 120


class Palette(CommandPalette):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c,ctrl+g", "escape", priority=True)]

    def __init__(self, pen: Pen, items: Sequence[Item], run: Callable[[Item], None]) -> None:
        class Items(Provider):
            async def discover(self) -> Hits:
                async for hit in self.search(""):
                    yield hit

            async def search(self, query: str) -> Hits:
                width = inside(self.app.size.width)
                for place, item in enumerate(matching(items, query)[:_MOST_HITS]):
                    yield Hit(1 / (1 + place), content(pen, item.line(pen, width)), partial(run, item), query)

        super().__init__([Items], placeholder="a command, a setting, a view or an export")

    def on_mount(self) -> None:
        self.query_one(SearchIcon).icon = "›"
        self.query_one(Input).cursor_blink = False
        self.query_one(LoadingIndicator).auto_refresh = None
