"""The stretches of a sheet in which every row has data."""

from collections.abc import Iterator

import numpy as np

from engine import Bools
from tuiapp.tables.cells.forms import EMPTY
from tuiapp.tables.structure.sheet import Sheet


def runs_of(sheet: Sheet, free: range) -> Iterator[range]:
    """A run ends at a row without data, and at a blank line with another kind of row below it."""
    part = slice(free.start, free.stop)
    words, widths = sheet.words[part], sheet.widths[part]
    rows = np.flatnonzero(_with_data(sheet, part))
    if not len(rows):
        return
    cuts = np.diff(rows) > 1
    spaced = np.flatnonzero(sheet.after_blank[part][rows[1:]])
    below, above = rows[spaced + 1], rows[spaced]
    cuts[spaced] |= (words[below] != words[above]) | (widths[below] != widths[above])
    ends = np.flatnonzero(cuts)
    for first, last in zip(rows[np.r_[0, ends + 1]].tolist(), rows[np.r_[ends, -1]].tolist(), strict=True):
        yield range(free.start + first, free.start + last + 1)


def _with_data(sheet: Sheet, part: slice) -> Bools:
    """The rows that have data, and those right below them that have only NA or the like in its place."""
    data, words, is_filler = sheet.data[part], sheet.words[part], sheet.is_filler[part]
    found: Bools = (data > 0) & ~is_filler
    if not (titles := _numbers_as_titles(sheet, part, found))[found].all():
        found &= ~titles
    if found.all():
        return found
    rows = np.arange(len(found))
    above = np.maximum.accumulate(np.where(found, rows, 0))
    failed = (data == 0) & (sheet.gaps[part] > 0) & (words <= words[above])
    failed &= ~sheet.after_blank[part] & ~is_filler
    found |= failed & found[np.maximum.accumulate(np.where(failed, 0, rows))]
    return found


def _numbers_as_titles(sheet: Sheet, part: slice, has_data: Bools) -> Bools:
    """Lines that are one wavelength or one date, and that stand apart or over another kind of cell."""
    titles: Bools = has_data & (sheet.data[part] + sheet.words[part] + sheet.gaps[part] == 1)
    titles[-1:] = False
    rows, firsts, after_blank = np.flatnonzero(titles), sheet.firsts[part], sheet.after_blank[part]
    kinds = sheet.kinds_of(firsts[rows])
    open_above = (rows == 0) | ~has_data[rows - 1] | after_blank[rows]
    open_below = ~has_data[rows + 1] | after_blank[rows + 1]
    is_unlike = (kinds != sheet.kinds_of(firsts[rows + 1])) & (kinds != sheet.kinds_of(firsts[rows - 1]))
    titles[rows] = (kinds != EMPTY) & ((open_above & open_below) | is_unlike)
    return titles
