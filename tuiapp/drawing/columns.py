"""Rows of cells as a table that drops its least important columns to fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from tuiapp.drawing.text import Line, Pen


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


def table(
    pen: Pen, columns: Sequence[Column], width: int, roles: Sequence[str], cursor: int | None, focused: bool
) -> tuple[list[Line], int]:
    """A heading and the rows, and how many columns had to be left out. `roles` has one for each row."""
    sizes = [
        min(
            max(column.least, *(cell_len(pen.spell(text)) for text in (column.heading, *column.cells))), limit
        )
        for column in columns
        for limit in [
            width if column is columns[-1] else max(20, width // (2 if column is columns[0] else 4))
        ]
    ]
    kept: list[int] = []
    room = width - 1
    for j in sorted(range(len(columns)), key=lambda j: columns[j].rank):
        if sizes[j] + 1 + (len(kept) // 2 if len(kept) > 5 else 0) > room:  # a long row needs some air
            if kept and not (columns[j].left and room > 12):
                break
            sizes[j] = max(1, min(sizes[j], room - 1))
        kept.append(j)
        room -= sizes[j] + 1
    kept.sort()
    wider = set(kept[:-1][: room + 1])  # spare room widens the gaps, from the left

    def cell(j: int, text: str) -> str:
        return pen.pad(text, sizes[j], not columns[j].left) + " " * (1 + (j in wider))

    lines = [pen.fit([(" " + "".join(cell(j, columns[j].heading) for j in kept).rstrip(), "dim")], width)]
    for i, role in enumerate(roles):
        role = role if i != cursor else "focus" if focused else "bold"
        line = [(cell(j, columns[j].cells[i]), own[i] if (own := columns[j].roles) else role) for j in kept]
        line[-1] = (line[-1][0].rstrip(), line[-1][1])
        fill = (" ", role if line[-1][1] == role else "")
        lines.append(pen.fit([("▸" if i == cursor else " ", role), *line], width, fill))
    return lines, len(columns) - len(kept)
