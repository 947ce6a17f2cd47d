"""A view's text. Sentences wrap; tables do not, and scroll sideways."""

from rich.cells import cell_len, set_cell_size

from tuiapp.drawing.text import Line, Pen, hints
from tuiapp.reports.grid import Grid, cell_text, grid_text
from tuiapp.views.view import Text, Verbatim
from tuiapp.widgets.pane import LinePane

_SIDEWAYS = 8


class TextPane(LinePane):
    NUMBER = 2
    _top = _left = 0
    _subject: object = None

    def _text(self, width: int, height: int) -> tuple[str, list[tuple[Line, bool]]]:
        """The title, and each line with whether it scrolls sideways."""
        view, scene = self.state.view, self.state.scene
        if self._subject != (view, view.page):
            self._subject, self._top, self._left = (view, view.page), 0, 0

        def make() -> tuple[str, list[tuple[Line, bool]]]:
            view.height, view.pen = height, self.pen
            title, text = (scene and view.text(scene, width - 1)) or (view.title, ())
            return title, _laid_out(self.pen, text, width - 1)

        return self.remember("text", (self.state.content, self.state.cursor, width, height), make)

    def rows_wanted(self, width: int, height: int) -> int:
        return len(self._text(width, height)[1]) or 3

    def draw(self, width: int, height: int) -> list[Line]:
        title, lines = self._text(width, height)
        self._top = max(0, min(self._top, len(lines) - height))
        seen = lines[self._top : self._top + height]
        overhang = max([0, *(self.pen.width(line) + 1 - width for line, rigid in seen if rigid)])
        self._left = max(0, min(self._left, overhang))
        self.entitle(
            title,
            hints([("Down" if self.pen.ascii else "↓", "more")]) if self._top + height < len(lines) else [],
            hints([("←→", "wider")]) if overhang else [],
        )
        if not lines:
            return self.waiting(width)
        return [[(" ", ""), *(_after(self.pen, line, self._left) if rigid else line)] for line, rigid in seen]

    def move(self, across: int, down: int) -> None:
        self._top, self._left = max(0, self._top + down), max(0, self._left + _SIDEWAYS * across)


def _laid_out(pen: Pen, text: Text, width: int) -> list[tuple[Line, bool]]:
    lines: list[tuple[Line, bool]] = []
    for block in text:
        if isinstance(block, Grid):
            lines += [(line, True) for line in _grid_lines(pen, block, width)]
            lines += _laid_out(pen, [[(note, "dim")] for note in block.notes], width)
        elif isinstance(block, Verbatim):
            lines += [(line, True) for line in block.lines]
        else:
            lines += [(line, False) for line in pen.wrap(block, width)]
    return lines


def _grid_lines(pen: Pen, grid: Grid, width: int) -> list[Line]:
    """A last column of words, such as flags, that would be cut off goes under each row that has any."""
    heading, *rows = grid_text(Grid(grid.headings, grid.rows), pen.spell).split("\n")
    last = len(grid.headings) - 1
    if not (last and grid.is_text(last) and max(map(cell_len, rows)) > width):
        return [[(heading, "dim")], *([(row, "")] for row in rows)]
    rest = Grid(grid.headings[:last], [row[:last] for row in grid.rows])
    heading, *rows = grid_text(rest, pen.spell).split("\n")
    lines: list[Line] = [[(heading, "dim")]]
    for row, cells in zip(rows, grid.rows, strict=True):
        lines.append([(row, "")])
        if cells[last]:
            words = [(f"└ {grid.headings[last]}: ", "dim"), (cell_text(cells[last]), "")]
            lines += [[("  ", ""), *line] for line in pen.wrap(words, width - 2)]
    return lines


def _after(pen: Pen, line: Line, cells: int) -> Line:
    """The line without its first cells."""
    rest: Line = []
    for text, role in line:
        text = pen.spell(text)
        skipped = min(cells, cell_len(text))
        rest.append((text[len(set_cell_size(text, skipped)) :], role))
        cells -= skipped
    return rest
