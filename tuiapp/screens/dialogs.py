"""Screens that take the keyboard for a moment: a prompt and a menu."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from engine import InputError
from tuiapp.drawing.text import Line, Pen, hints
from tuiapp.screens.advice import sentence
from tuiapp.widgets.styling import content

#: Esc is slow in tmux, so it is never the only way out.
CLOSE = Binding("escape,ctrl+c,ctrl+g", "close", priority=True)
#: Keys that go to the list while the focus stays in the text box.
LIST_KEYS = [
    Binding("up", "list('cursor_up')"),
    Binding("down", "list('cursor_down')"),
    Binding("pageup", "list('page_up')"),
    Binding("pagedown", "list('page_down')"),
]
#: The stylesheet's width of a box, less its frame and padding.
_INSIDE = 76


def inside(screen_width: int) -> int:
    return max(8, min(_INSIDE, screen_width - 4))


def text_box(text: str = "", placeholder: str = "") -> Input:
    """Its cursor does not blink, which would write to the terminal for ever."""
    box = Input(text, placeholder, select_on_focus=False, compact=True)
    box.cursor_blink = False
    return box


class Dialog(ModalScreen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [CLOSE]

    def __init__(self, pen: Pen, title: str) -> None:
        super().__init__()
        self.pen, self.heading = pen, title
        self.message = Static(classes="message")

    def box(self, keys: Iterable[tuple[str, str]]) -> Vertical:
        box = Vertical(classes="box")
        box.border_title = content(self.pen, [(self.heading, "key")])
        box.border_subtitle = content(self.pen, hints(keys))
        return box

    def say(self, *lines: Line) -> None:
        self.message.update(content(self.pen, *lines))
        self.message.display = any(lines)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do it and close. If it is refused, say why and stay."""
        try:
            action()
        except InputError as error:
            self.refuse(error)
        else:
            self.dismiss()

    def refuse(self, error: InputError) -> None:
        """A formula is shown with a mark where it is wrong, and the cursor goes there."""
        lines = [[(sentence(error), "alarm")]]
        if error.kind == "formula":
            text, position = error.data["text"], error.data["position"]
            start = max(0, position - inside(self.app.size.width) + 12)
            before, after = text[start:position], text[position : start + inside(self.app.size.width) - 4]
            marked = [(f"  {before}", ""), (after[:1], "badge"), (after[1:], "")]
            lines = [marked, [(" " * self.pen.width(marked[:1]) + "^", "alarm")], *lines]
            for box in self.query(Input):
                if (found := box.value.find(text)) >= 0:
                    box.cursor_position = found + position
        self.say(*lines)

    def action_close(self) -> None:
        self.dismiss()


class Prompt(Dialog):
    """Asks for a line, at the bottom of the screen so that the plot stays in sight."""

    def __init__(
        self, pen: Pen, title: str, hint: str, accept: Callable[[str], object], text: str = ""
    ) -> None:
        super().__init__(pen, title)
        self.hint, self.accept = hint, accept
        self.input = text_box(text)

    def compose(self) -> ComposeResult:
        with Vertical(classes="bar"):
            with Horizontal():
                yield Static(content(self.pen, [(f" {self.heading} ", "focus")]), classes="label")
                yield self.input
                yield Static(
                    content(self.pen, hints([("Enter", "accept"), ("Esc", "cancel")])), classes="label"
                )
            yield self.message

    def on_mount(self) -> None:
        self.say([(self.hint, "dim")])

    def on_input_changed(self) -> None:
        self.say([(self.hint, "dim")])

    def on_input_submitted(self) -> None:
        self.attempt(lambda: self.accept(self.input.value.strip()))


@dataclass(frozen=True)
class Item:
    text: str
    run: Callable[[], object]
    #: Shown at the right: a key, or a remark.
    note: str = ""
    #: Other words that find it.
    words: str = ""
    #: What to show under the list while it is highlighted, given the width.
    preview: Callable[[int], list[Line]] | None = None

    def line(self, pen: Pen, width: int) -> Line:
        return pen.between([(self.text, "")], [(f" {self.note}", "accent")], width)


def matching(items: Sequence[Item], typed: str) -> list[Item]:
    """Items that have every word typed, also as spelt in ASCII, with the closest first."""
    typed, found = typed.strip().casefold(), []
    for item in items:
        spellings = (item.text.casefold(), Pen(True).spell(item.text).casefold())
        text = " ".join(spellings)
        known = f"{text} {item.words.casefold()}"
        if all(word in known for word in typed.split()):
            begins = any(each.startswith(typed) for each in spellings)
            whole_words = set(typed.split()) <= set(re.split(r"[ ,:]+", known))
            found.append(((typed in spellings, begins, whole_words, typed in text), item))
    return [item for _, item in sorted(found, key=lambda pair: pair[0], reverse=True)]


class Menu(Dialog):
    """A list that narrows as the user types. Enter runs the highlighted item."""

    BINDINGS: ClassVar[list[BindingType]] = [CLOSE, *LIST_KEYS]

    def __init__(self, pen: Pen, title: str, items: Sequence[Item], intro: str = "", at: int = 0) -> None:
        super().__init__(pen, title)
        self.items, self.intro, self.at = items, intro, at
        self.found: Sequence[Item] = ()
        self.input = text_box(placeholder="type to narrow")
        self.list = OptionList(compact=True)
        self.list.can_focus = False

    def matches(self, typed: str) -> Sequence[Item]:
        return matching(self.items, typed)

    def compose(self) -> ComposeResult:
        with self.box([("↑↓", "move"), ("Enter", "choose"), ("Esc", "cancel")]):
            if self.intro:
                yield Static(content(self.pen, [(self.intro, "")]))
            with Horizontal():
                yield Static(content(self.pen, [("›", "key")]), classes="label")
                yield self.input
            yield self.list
            yield self.message

    def on_mount(self) -> None:
        self.on_input_changed()
        if self.at:
            self.list.highlighted = self.at
            self.call_after_refresh(self.list.scroll_to_highlight)

    def on_input_changed(self) -> None:
        self.found, width = self.matches(self.input.value), inside(self.app.size.width)
        self.list.set_options([content(self.pen, item.line(self.pen, width)) for item in self.found])
        self.list.highlighted = 0 if self.found else None
        self.say([] if self.found else [("nothing matches", "dim")])

    @property
    def item(self) -> Item | None:
        return None if self.list.highlighted is None else self.found[self.list.highlighted]

    def on_option_list_option_highlighted(self) -> None:
        if item := self.item:
            self.say(*(item.preview(inside(self.app.size.width)) if item.preview else []))

    def on_input_submitted(self) -> None:
        if item := self.item:
            self.attempt(item.run)

    def action_list(self, action: str) -> None:
        getattr(self.list, f"action_{action}")()
