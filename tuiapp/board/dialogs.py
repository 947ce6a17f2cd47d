"""Boxes that take the keyboard for a moment: a prompt, a menu and a page of text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.errors import InputError
from tuiapp.board.textfield import TextField
from tuiapp.drawing.text import Line, Pen, hints, scrolled

#: Esc is slow in tmux, so it is never the only way out.
CLOSERS = ("escape", "ctrl+c", "ctrl+g")
MOVES = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


def box_width(width: int) -> int:
    """All of a narrow screen, since slivers of the panes beside a box look like part of it."""
    return width if width < 96 else 80


def sentence(error: Exception | str) -> str:
    """A refusal as a sentence, with keys in place of the command line's advice about flags.

    It may begin with one of the user's names, so its case is left alone.
    """
    text = re.sub(r"(choose \w+) with -[xy]\b", r"\1 in the columns (C)", str(error))
    return re.sub(r"[;:] [^;:]* --[a-z].*", "", text).rstrip(".") + "."


class Prompt:
    """Asks for a line. If `accept` raises InputError, the reason is shown and the text stays."""

    def __init__(self, title: str, hint: str, accept: Callable[[str], None], text: str = "") -> None:
        self.title, self.hint, self.accept = title, hint, accept
        self.field = TextField(text)
        self.error = ""

    def paste(self, text: str) -> None:
        self.field.insert(text.strip())

    def press(self, key: str) -> bool:
        self.error = ""
        if key != "enter":
            self.field.press(key)
            return key in CLOSERS
        try:
            self.accept(self.field.text.strip())
        except InputError as error:
            self.error = sentence(error)
        return not self.error

    def draw(self, pen: Pen, width: int, height: int) -> list[Line]:
        width = box_width(width)
        note = pen.inset(self.error or self.hint, "alarm" if self.error else "dim", width - 2)
        body = [[(" ", ""), *self.field.line(pen, width - 4)], *note]
        keys = hints([("Enter", "accept"), ("Esc", "cancel")])
        return pen.frame(body, width, min(height, len(body) + 2), [(self.title, "key")], True, foot=keys)


@dataclass(frozen=True)
class Item:
    text: str
    run: Callable[[], object]
    #: Shown at the right: a key, or a remark.
    note: str = ""


class Menu:
    """A list that narrows as the user types. Enter runs the chosen item; a refusal keeps the menu open."""

    keys: Sequence[tuple[str, str]] = (("↑↓", "move"), ("Enter", "choose"), ("Esc", "cancel"))

    def __init__(self, title: str, items: Sequence[Item], intro: str = "") -> None:
        self.title, self.items, self.intro = title, items, intro
        self.field = TextField()
        self.at = self.top = 0
        self.error = ""

    def matches(self) -> Sequence[Item]:
        """Items that have every word typed, also as spelt in ASCII; those that begin with it come first."""
        typed = self.field.text.casefold()
        spelt = [(item, f"{item.text} {Pen(True).spell(item.text)}".casefold()) for item in self.items]
        found = [(item, text) for item, text in spelt if all(word in text for word in typed.split())]
        return [item for item, text in sorted(found, key=lambda pair: not pair[1].startswith(typed))]

    def paste(self, text: str) -> None:
        self.field.insert(text.strip())
        self.at = 0

    def press(self, key: str) -> bool:
        self.error = ""
        if key in MOVES:
            self.at = max(0, min(len(self.matches()) - 1, self.at + MOVES[key]))
        elif key == "enter" and (found := self.matches()):
            try:
                found[min(self.at, len(found) - 1)].run()
            except InputError as error:
                self.error = sentence(error)
            return not self.error
        elif self.field.press(key):
            self.at = 0
        return key in CLOSERS

    def below(self, pen: Pen, width: int) -> list[Line]:
        """Lines under the list, such as a preview."""
        return []

    def rows(self) -> int:
        return max(1, min(len(self.items), 16))

    def draw(self, pen: Pen, width: int, height: int) -> list[Line]:
        width, found = box_width(width), self.matches()
        head = pen.inset(self.intro, "", width - 2) if self.intro else []
        hint = [("type to narrow", "dim")] * (not self.field.text and len(self.items) > 4)
        head.append([(" › ", "key"), *self.field.line(pen, width - 6), *hint])
        errors = pen.inset(self.error, "alarm", width - 2) if self.error else []
        tail = errors or self.below(pen, width - 2)
        rows = max(1, min(self.rows(), height - 2 - len(head) - len(tail)))
        self.top = scrolled(self.top, self.at, rows, len(found))
        body: list[Line] = []
        for place, item in enumerate(found[self.top : self.top + rows], self.top):
            chosen = place == self.at
            text, role = (" ▸ " if chosen else "   ") + item.text, "focus" if chosen else ""
            right = [(item.note + " ", "focus" if chosen else "accent")]
            body.append(pen.between([(text, role)], right, width - 2, (" ", role)))
        body = head + (body or [[("   nothing matches", "dim")]]) + [[]] * (rows - max(1, len(body))) + tail
        count = [(f"{self.at + 1} of {len(found)}", "dim")] * (len(found) > rows)
        return pen.frame(
            body, width, min(height, len(body) + 2), [(self.title, "key")], True, count, hints(self.keys)
        )


class Pager:
    """Text to read. Any key that does not scroll closes it."""

    def __init__(self, title: str, make: Callable[[Pen, int], list[Line]]) -> None:
        self.title, self.make = title, make
        self.top = 0

    def paste(self, text: str) -> None:
        pass

    def press(self, key: str) -> bool:
        moves = MOVES | {"j": 1, "k": -1, "space": 10}
        self.top += moves.get(key, 0)
        return key not in moves

    def draw(self, pen: Pen, width: int, height: int) -> list[Line]:
        width = min(width, 124)
        lines = self.make(pen, width - 2)
        height = min(height, len(lines) + 2)
        self.top = max(0, min(self.top, len(lines) - height + 2))
        more = [("↓ Space", "more")] * (self.top + height - 2 < len(lines))
        keys = hints([*more, *[("↑", "back")] * bool(self.top), ("Esc", "close")])
        return pen.frame(lines[self.top :], width, height, [(self.title, "key")], True, foot=keys)
