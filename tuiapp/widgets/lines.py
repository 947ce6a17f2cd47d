"""A widget that shows ready-made lines, and repaints only the cells that changed."""

from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tuiapp.board.layout import Box
from tuiapp.drawing.text import STYLES, Line, Pen


@cache
def _style(role: str, colour: bool) -> Style:
    style = Style.parse(STYLES[role]) if role else Style.null()
    return style if colour else style.without_color


class Lines(Widget):
    ALLOW_SELECT = False

    def __init__(self, name: str, pen: Pen, colour: bool) -> None:
        super().__init__(id=name)
        self.pen, self.colour = pen, colour
        self.box: Box | None = None
        self.lines: list[Line] = []
        self.strips: list[Strip] = []

    def show(self, box: Box | None, lines: list[Line]) -> None:
        if box != self.box:
            self.box, self.lines, self.strips = box, [], []
            self.display = box is not None
            if box is not None:
                self.styles.offset, self.styles.width, self.styles.height = (
                    (box.x, box.y),
                    box.width,
                    box.height,
                )
                self.strips = [Strip.blank(box.width)] * box.height
        if box is None:
            return
        lines = (lines + [[]] * box.height)[: box.height]
        for y, line in enumerate(lines):
            if y >= len(self.lines) or line != self.lines[y]:
                before, self.strips[y] = self.strips[y], self._strip(line, box.width)
                start, stop = _difference(before, self.strips[y]) if self.lines else (0, box.width)
                if start < stop:
                    self.refresh(Region(start, y, stop - start, 1))
        self.lines = lines

    def _strip(self, line: Line, width: int) -> Strip:
        segments: list[Segment] = []
        for text, role in self.pen.fit(line, width):
            style = _style(role, self.colour)
            if segments and (
                segments[-1].style is style
                or (text.isspace() and not (style.reverse or _reversed(segments[-1])))
            ):
                segments[-1] = Segment(segments[-1].text + text, segments[-1].style)
            elif text:
                segments.append(Segment(text, style))
        return Strip(segments, width)

    def render_lines(self, crop: Region) -> list[Strip]:
        """The lines need none of the borders, padding and filters that the base class would apply."""
        blank = Strip.blank(crop.width)
        return [
            self.strips[y].crop(crop.x, crop.right) if y < len(self.strips) else blank
            for y in crop.line_range
        ]


def _reversed(segment: Segment) -> bool:
    return bool(segment.style and segment.style.reverse)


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
