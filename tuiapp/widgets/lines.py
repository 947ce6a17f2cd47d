"""A widget that draws its own lines, and repaints only the cells that changed."""

from rich.segment import Segment
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from engine import InputError
from tuiapp.drawing.text import Line, Pen
from tuiapp.widgets.styling import style_of


class Lines(Widget):
    ALLOW_SELECT = False

    def __init__(self, pen: Pen, id: str | None = None) -> None:
        super().__init__(id=id)
        self.pen, self.auto_links = pen, False
        self._lines: list[Line] = []
        self._strips: list[Strip] = []
        self._drawn_at = Size()
        #: Why it shows a message in place of its lines.
        self.refusal: InputError | None = None

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def redraw(self, moved: bool = False) -> None:
        """With `moved` the layout is about to change, and drawing waits for the new size."""
        if moved or self.size != self._drawn_at or not self.size.area:
            self._drawn_at = Size()
            self.refresh()
            return
        for y, line in enumerate(self._drawn()):
            if line != self._lines[y]:
                before, self._lines[y], self._strips[y] = self._strips[y], line, self._strip(line)
                start, stop = _difference(before, self._strips[y])
                if start < stop:
                    self.refresh(Region(start, y, stop - start, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.size != self._drawn_at:
            self._drawn_at = self.size
            self._lines = self._drawn() if self.size.area else []
            self._strips = [self._strip(line) for line in self._lines]
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else Strip.blank(self._drawn_at.width)

    def _drawn(self) -> list[Line]:
        width, height = self._drawn_at
        try:
            lines, self.refusal = self.draw(width, height), None
        except InputError as refusal:
            self.refusal = refusal
            lines = [[], *self.pen.inset(f"{refusal}.", "alarm", width, 2)]
        return (lines + [[]] * height)[:height]

    def _strip(self, line: Line) -> Strip:
        """Blanks take their neighbour's style, which saves the bytes of a change."""
        segments: list[Segment] = []
        for text, role in self.pen.fit(line, self._drawn_at.width):
            style, last = style_of(role), segments[-1].style if segments else None
            if last is not None and (
                last is style or (text.isspace() and not (style.reverse or last.reverse))
            ):
                segments[-1] = Segment(segments[-1].text + text, last)
            elif text:
                segments.append(Segment(text, style))
        return Strip(segments, self._drawn_at.width)


def _difference(before: Strip, after: Strip) -> tuple[int, int]:
    """The stretch of cells outside which the two lines have the same segments."""

    def shared(ours: list[Segment], theirs: list[Segment]) -> int:
        cells = 0
        for a, b in zip(ours, theirs, strict=False):
            if a != b:
                break
            cells += a.cell_length
        return cells

    ours, theirs = list(before), list(after)
    return shared(ours, theirs), after.cell_length - shared(ours[::-1], theirs[::-1])
