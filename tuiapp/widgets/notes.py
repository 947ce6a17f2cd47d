"""The lines under the panes: the status, the note, the lesson and the keys."""

from dataclasses import dataclass, field

from tuiapp.drawing.text import Line
from tuiapp.widgets.lines import Lines


@dataclass(frozen=True)
class Note:
    paragraphs: list[Line] = field(default_factory=list)
    #: The keys that end it. They are kept whole even on a screen too small for the rest.
    keys: Line = field(default_factory=list)


class Notes(Lines):
    """As tall as what it says, so that nothing is cut short."""

    _shown: list[Line] | None = None

    def wrapped(self, note: Note, width: int, most: int) -> list[Line]:
        if not note.paragraphs:
            return []
        *first, last = note.paragraphs
        lines = [line for paragraph in first for line in self.pen.wrap(paragraph, width - 2)][: most - 1]
        lines += self.pen.paragraph(
            last, width - 2, most - len(lines), [("  ", ""), *note.keys] if note.keys else []
        )
        return [[(" ", ""), *line] for line in lines]

    def show(self, lines: list[Line]) -> bool:
        """True if that changed its height."""
        resized = self._shown is None or len(lines) != len(self._shown)
        self._shown = lines
        if resized:
            self.styles.height = len(lines)
        self.redraw(resized)
        return resized

    def draw(self, width: int, height: int) -> list[Line]:
        return self._shown or []
