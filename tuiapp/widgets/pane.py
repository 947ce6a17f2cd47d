"""Pane: a numbered part of the dashboard that can have the focus."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from textual.events import Hide
from textual.message import Message
from textual.widget import Widget

from engine import InputError
from tuiapp.drawing.text import Line, Pen
from tuiapp.widgets.lines import Lines
from tuiapp.widgets.state import State
from tuiapp.widgets.styling import content

T = TypeVar("T")


@dataclass
class PointChosen(Message):
    point: int


class PointOpened(Message):
    """Enter on the chosen point."""


@dataclass
class Stepped(Message):
    by: int


class Pane(Widget, can_focus=True):
    #: The key that goes to it. Panes that share one are never on screen together.
    NUMBER: ClassVar[int]
    DEFAULT_CLASSES = "pane"
    pen: Pen
    state: State

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._heading: Line = []

    def on_hide(self, event: Hide) -> None:
        """The dashboard moves the focus itself, and may already have given it back."""
        event.prevent_default()

    def redraw(self, moved: bool = False) -> None:
        raise NotImplementedError

    def has_content(self) -> bool:
        """False gives its room to the others."""
        return True

    def move(self, across: int, down: int) -> None:
        """An arrow key, or with a larger `down` a page key."""

    def enter(self) -> None:
        pass

    def sort(self) -> None:
        raise InputError("there is no table here to sort")

    def entitle(self, title: str, *notes: Line) -> None:
        """Write the rule above the pane: its number, its title, and as many of the notes as fit."""
        focused = self.screen.focused is self
        heading = [(f" {self.NUMBER} ", "dim"), (title, "focus" if focused else "bold")]
        for note in filter(None, notes):
            if self.pen.width([*heading, *note]) + 5 <= self.size.width:
                heading += [("  ", ""), *note]
        if heading != self._heading:
            self._heading, self.border_title = heading, content(self.pen, [*heading, (" ", "")])


class LinePane(Lines, Pane, can_focus=True):
    """A pane that draws its own lines, and only those in sight."""

    def __init__(self, pen: Pen, id: str) -> None:
        super().__init__(pen, id)
        self._remembered: dict[str, tuple[Hashable, Any]] = {}

    def waiting(self, width: int) -> list[Line]:
        return [[], *self.pen.inset(*self.state.waiting, width, 2)]

    def remember(self, name: str, key: Hashable, make: Callable[[], T]) -> T:
        """The last value made under this name, if it was made for the same key."""
        if name not in self._remembered or self._remembered[name][0] != key:
            self._remembered[name] = key, make()
        value: T = self._remembered[name][1]
        return value
