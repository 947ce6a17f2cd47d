"""Rows of cells as a table that drops its least important columns to fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from tuiapp.drawing.text import Line, Pen

#: No narrower column is cut short to make room for others.
_CUT_FROM = 20
#: With more room than this, text that does not fit is cut rather than dropped.
_WORTH_CUTTING = 12
#: With more columns than this, a row needs wider gaps to be read.
_CROWDED = 5


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    #: Columns of higher rank are dropped first.
    rank: int = 0
    left: bool = False
    #: The least width, so that the table holds still as its numbers change.
    least: int = 0
    roles: Sequence[str] | None = None
    #: It names the rows, as the first column is taken to, and so may have half the width.
    names: bool = False


def table(
    pen: Pen, columns: Sequence[Column], width: int, roles: Sequence[str], cursor: int | None, focused: bool
) -> tuple[list[Line], int]:
    """A heading and the rows, and how many columns had to be left out. `roles` has one for each row."""
    sizes, spare = _sizes(pen, columns, width)
    widened = list(sizes)[:-1][:spare]  # spare room goes into the gaps, from the left

    def cell(j: int, text: str) -> str:
        return pen.pad(text, sizes[j], not columns[j].left) + ("  " if j in widened else " ")

    lines = [pen.fit([(" " + "".join(cell(j, columns[j].heading) for j in sizes).rstrip(), "dim")], width)]
    for i, role in enumerate(roles):
        if i == cursor:
            role = "focus" if focused else "bold"
        line = [(cell(j, columns[j].cells[i]), own[i] if (own := columns[j].roles) else role) for j in sizes]
        line[-1] = (line[-1][0].rstrip(), line[-1][1])
        fill = (" ", role if line[-1][1] == role else "")
        lines.append(pen.fit([("▸" if i == cursor else " ", role), *line], width, fill))
    return lines, len(columns) - len(sizes)


def _sizes(pen: Pen, columns: Sequence[Column], width: int) -> tuple[dict[int, int], int]:
    """The width of each column that is kept, in their order, and the room left over."""
    sizes: dict[int, int] = {}
    room = width
    for j in sorted(range(len(columns)), key=lambda j: columns[j].rank):
        column = columns[j]
        size = max(column.least, *(cell_len(pen.spell(text)) for text in (column.heading, *column.cells)))
        if j < len(columns) - 1:
            size = min(size, max(_CUT_FROM, width // (2 if j == 0 or column.names else 4)))
        air = len(sizes) // 2 if len(sizes) > _CROWDED else 0
        if size + 1 + air > room:
            if sizes and not (column.left and room > _WORTH_CUTTING):
                break
            size = max(1, min(size, room - 1))
        sizes[j] = size
        room -= size + 1
    return dict(sorted(sizes.items())), room
