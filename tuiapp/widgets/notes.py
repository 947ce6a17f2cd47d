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
    _verdict_rows = 0

    def show(self, status: Line, note: Note, verdict: Note | None, lesson: str, footer: Line) -> bool:
        """True if its height has changed.

        With a `verdict`, even one still to come, its room is kept, so that stepping does not move the plot.
        """
        lines, least = self._wrapped(note), 1
        if verdict is not None:
            self._verdict_rows = len(self._wrapped(verdict)) or self._verdict_rows
            least = min(max(2, self._verdict_rows), self._most_rows)
        lines += [[]] * (least - len(lines))
        if lesson:
            lines += self._wrapped(Note([[(lesson, "")]]))
        lines = [status, *lines, footer][: max(0, self.app.size.height - 2)]
        resized = self._shown is None or len(lines) != len(self._shown)
        self._shown = lines
        if resized:
            self.styles.height = len(lines)
        self.redraw(resized)
        return resized

    @property
    def _most_rows(self) -> int:
        return max(1, self.app.size.height // 3)

    def _wrapped(self, note: Note) -> list[Line]:
        if not note.paragraphs:
            return []
        *first, last = note.paragraphs
        width, most = self.app.size.width - 2, self._most_rows
        lines = [line for paragraph in first for line in self.pen.wrap(paragraph, width)][: most - 1]
        lines += self.pen.paragraph(
            last, width, most - len(lines), [("  ", ""), *note.keys] if note.keys else []
        )
        return [[(" ", ""), *line] for line in lines]

    def draw(self, width: int, height: int) -> list[Line]:
        return self._shown or []
