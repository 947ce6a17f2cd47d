"""Rows of strings to the columns under a header: the road for small files and for workbooks."""

from collections.abc import Sequence

import numpy as np

from tuiapp.tables import limits
from tuiapp.tables.cells import Body, Cells
from tuiapp.tables.layout import Header, Row

CUT_SHORT = "the line is cut short"


def body_of(rows: Sequence[Row], header: Header, separator: str) -> Body:
    width = len(header.names)
    limits.check_irregular(len(rows), width)
    named = max((i + 1 for i, name in enumerate(header.names) if name), default=width)
    faults = {}
    for line, cells in rows:
        # A stray separator shifts the cells after it, and so does a missing cell between spaces.
        too_long = len(cells) > width and any(cell.strip() for cell in cells[named:])
        if too_long or (separator == " " and len(cells) < width):
            faults[line] = f"the row has {len(cells)} cell{'s' * (len(cells) != 1)}, not {width}"
    padded = (cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in rows)
    columns = [Cells.of(strings) for strings in zip(*padded, strict=True)]
    return Body(columns, np.array([row.line for row in rows], dtype=np.intp), range(len(rows)), faults)


def is_cut_short(unended: str, cells: int, width: int) -> bool:
    """Whether the text after a file's last line end is only the start of a row."""
    return bool(unended.strip()) and (cells < width or (unended.count('"') % 2 == 1 and '"' in unended[:1]))
