"""One line of typed text. It takes keys as they arrive, so typing ahead stays in order."""

from rich.cells import cell_len

from tuiapp.drawing.text import Line, Pen

LONGEST = 4096


class TextField:
    def __init__(self, text: str = "") -> None:
        self.text, self.at = text, len(text)

    def insert(self, text: str) -> None:
        text = "".join(c if c.isprintable() else " " for c in text)[: LONGEST - len(self.text)]
        self.text, self.at = self.text[: self.at] + text + self.text[self.at :], self.at + len(text)

    def press(self, key: str) -> bool:
        """Whether the key was one for editing."""
        before, after = self.text[: self.at], self.text[self.at :]
        moves = {"left": self.at - 1, "right": self.at + 1, "home": 0, "end": len(self.text)}
        cuts = {"backspace": (before[:-1], after), "delete": (before, after[1:]), "ctrl+u": ("", after)}
        if len(key) == 1 or key == "space":
            self.insert(" " if key == "space" else key)
        elif key in moves:
            self.at = max(0, min(len(self.text), moves[key]))
        elif key in cuts:
            self.text, self.at = "".join(cuts[key]), len(cuts[key][0])
        else:
            return False
        return True

    def line(self, pen: Pen, width: int, role: str = "") -> Line:
        """The text around the caret, which does not blink."""
        before = pen.spell(self.text[max(0, self.at - width) : self.at])
        while before and cell_len(before) > width - 2:
            before = before[1:]
        caret = self.text[self.at : self.at + 1] or " "
        return [(before, role), (caret, "cursor"), (self.text[self.at + 1 :], role)]
