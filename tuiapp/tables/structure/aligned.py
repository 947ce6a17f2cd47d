"""Columns that are set apart by spaces, where only its position says which column a cell is in."""

import numpy as np

from engine import Bools, Ints
from tuiapp.tables.cells.parsing import Parsed
from tuiapp.tables.cells.texts import NO_CELL, Texts
from tuiapp.tables.structure.headers import Head
from tuiapp.tables.structure.sheet import Sheet, ranges

_SAMPLED_ROWS = 400


def spans(sheet: Sheet, rows: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """For every cell of these rows: which of the rows it is in, its index, and its left and right edges."""
    texts, widths = sheet.texts, sheet.widths[rows]
    owner = np.repeat(np.arange(len(rows)), widths)
    cells = ranges(sheet.firsts[rows], widths)
    margins = [texts.data.rfind(b"\n", 0, start) + 1 for start in texts.starts[sheet.firsts[rows]].tolist()]
    margin = np.array(margins, dtype=np.intp)[owner]
    return owner, cells, texts.starts[cells] - margin, texts.ends[cells] - margin


def placed(sheet: Sheet, head: Head, short: Ints, full: Ints, width: int) -> tuple[Bools, Ints]:
    """Which short rows have each cell under just one column of the full rows, and those rows' cells."""
    if len(full) < _SAMPLED_ROWS and head.names and sheet.widths[head.top] == width:
        full = np.r_[head.top, full]
    if not len(short) or not len(full):
        return np.zeros(len(short), dtype=np.bool_), np.empty((0, width), dtype=np.intp)
    _, _, left, right = spans(sheet, full[:: len(full) // _SAMPLED_ROWS + 1])
    lefts, rights = left.reshape(-1, width).min(axis=0), right.reshape(-1, width).max(axis=0)
    owner, cells, left, right = spans(sheet, short)
    place = np.searchsorted(np.maximum.accumulate(rights), left, side="right")
    under_one = np.searchsorted(np.minimum.accumulate(lefts[::-1])[::-1], right) == place + 1
    is_first = np.diff(owner, prepend=-1) > 0
    under_one &= is_first | (np.diff(place, prepend=0) > 0)
    # With single spaces throughout, position says nothing about which cell is missing.
    is_padded = left - np.where(is_first, -1, np.roll(right, 1)) > 1
    placeable = (np.bincount(owner, ~under_one) == 0) & (np.bincount(owner, is_padded) > 0)
    matrix = np.full((len(short), width), NO_CELL)
    matrix[owner[under_one], place[under_one]] = cells[under_one]
    return placeable, matrix[placeable]


def timestamps(sheet: Sheet, dates: Ints, times: Ints) -> Parsed:
    """Each date and the time after it as one cell."""
    texts = sheet.texts
    ends = texts.ends[np.where((times == NO_CELL) | (dates == NO_CELL), dates, times)]
    return Parsed(
        Texts(texts.data, np.r_[texts.starts[dates], texts.starts[NO_CELL]], np.r_[ends, texts.ends[NO_CELL]])
    )
