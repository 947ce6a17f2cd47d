"""Help: the keys that matter here, and behind them all the rest."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.events import Key

from tuiapp.drawing.text import Line, Pen, hints
from tuiapp.screens.dialogs import CLOSE, Dialog
from tuiapp.widgets.styling import content

#: A key as it is written, and what it does.
Keys = Sequence[tuple[str, str]]
_COLUMN = 38
_OWN_KEYS = ("question_mark", "f1", "space", "tab", "up", "down", "pageup", "pagedown", "j", "k")


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        CLOSE,
        Binding("question_mark,f1,tab", "turn"),
        Binding("space", "onwards"),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
        Binding("down", "onwards(1)", priority=True),
    ]

    def __init__(self, pen: Pen, here: Keys, groups: Mapping[str, Keys]) -> None:
        super().__init__(pen, "Keys")
        self.here, self.groups = here, groups
        self.frame, self.scroller = self.box([]), VerticalScroll(self.message)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self.scroller

    def on_resize(self) -> None:
        self._show()

    def on_mount(self) -> None:
        self._show()

    def _show(self) -> None:
        if self.has_class("-all"):
            self.say(*self._columns(min(self.app.size.width, 160) - 4))
            keys = [("↑↓ Space", "scroll"), ("?", "the main keys"), ("Esc", "close")]
        else:
            self.say(
                *self._lines(self.here),
                [],
                [(" The palette (:) finds any setting, view or export by name.", "dim")],
            )
            keys = [("?", "all keys"), ("Esc", "close")]
        self.frame.border_subtitle = content(self.pen, hints(keys))

    def _lines(self, keys: Keys) -> list[Line]:
        size = max(self.pen.width([(label, "")]) for label, _ in keys)
        return [[(f" {self.pen.pad(label, size)}  ", "key"), (title, "")] for label, title in keys]

    def _columns(self, width: int) -> list[Line]:
        count = max(1, width // _COLUMN)
        columns: list[list[Line]] = [[] for _ in range(count)]
        for name, keys in self.groups.items():
            min(columns, key=len).extend([[(f" {name}", "bold")], *self._lines(keys), []])
        return [
            [
                span
                for column in columns
                for span in self.pen.fit(column[i] if i < len(column) else [], width // count)
            ]
            for i in range(max(map(len, columns)) - 1)
        ]

    def action_turn(self) -> None:
        self.toggle_class("-all")
        self._show()

    def action_scroll(self, by: int) -> None:
        self.scroller.scroll_relative(y=by, animate=False)

    def action_onwards(self, by: int = 10) -> None:
        if self.has_class("-all"):
            self.action_scroll(by)
        else:
            self.action_turn()

    def on_key(self, event: Key) -> None:
        """Any other key closes it."""
        if event.key not in _OWN_KEYS:
            event.stop()
            self.dismiss()
