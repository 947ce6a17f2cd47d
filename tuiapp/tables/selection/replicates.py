"""Replicates whose x is written once, and the name of replicates side by side."""

import re
from collections.abc import Sequence

import numpy as np

from engine import Bools, Floats, Ints
from tuiapp.tables.roles import LONGEST_RUN, NO_ROLE
from tuiapp.tables.table import Column, Table
from tuiapp.tables.wells import are_wells

# Without labels, this share of the readings must lie nearest to the one above them that has the x.
_NEAREST = 0.8
_SERIAL = re.compile(r"(?:[ _.#-]*\d+|[ _.-][A-Za-z])(?=\)?$)")


def common_name(names: Sequence[str]) -> str:
    """The name without its serial, as OD is for OD 1 and OD 2; failing that, all the names."""
    stems = {_SERIAL.sub("", name) for name in names}
    if len(names) > 1 and len(stems) == 1 and len(stem := stems.pop()) > 1:
        return stem
    return ", ".join(names)


def first_rows(table: Table, xs: Sequence[Column], y: Floats, roles: Ints | None) -> Ints | None:
    """For each row, the row above whose x and labels it shares, or itself. None if no row shares any.

    A row without an x continues the one above if the x cell is merged, if its label is blank too, or if it
    repeats a label that no other x has. So does a row that repeats the x above and has no label.
    No row continues one of another role. `roles` are the codes that the file states, if it states any.
    """
    if table.wells or not xs:
        return None
    is_run = len(table.lines) <= LONGEST_RUN and any(column.empty.any() for column in table.text_columns)
    if not (is_run or xs[0].empty.any()):
        return None
    no_x = np.logical_and.reduce([column.empty for column in xs])
    no_new_x = no_x | np.logical_and.reduce([np.diff(column.values, prepend=np.nan) == 0 for column in xs])
    new_role = np.zeros(len(no_x), dtype=np.bool_) if roles is None else _changes(roles)
    continues = no_x & xs[0].cells.merged
    if continues.any():
        for column in table.text_columns:
            continues |= no_x & column.cells.merged
        return _leading(continues & ~new_role)
    # A number left of x, such as the level's, can be a label too.
    before = table.columns[: table.columns.index(xs[0])]
    numbers = [column for column in before if column.kind == "number" and column.empty.any()]
    labels = [column for column in (*table.text_columns, *numbers) if _is_label(column, no_new_x)]
    after_gap = np.diff(table.lines, prepend=table.lines[0] - 2) > 1
    continues = _unlabelled(labels, no_x, no_new_x, after_gap | new_role) | _labelled_alike(labels, no_x)
    if not labels and no_x.any() and _evenly_repeated(no_x, y):
        continues = no_x
    continues = continues & ~new_role
    return _leading(continues) if continues.any() else None


def filled(column: Column, firsts: Ints | None) -> Column:
    """The column with each empty cell of a replicate taken from its first row."""
    if firsts is None or not column.empty.any():
        return column
    return column.take(np.where(column.empty, firsts, np.arange(len(firsts))))


def _leading(continues: Bools) -> Ints:
    return np.maximum.accumulate(np.where(continues, 0, np.arange(len(continues))))


def _changes(roles: Ints) -> Bools:
    """The rows that state another role than the last one stated above them."""
    carried = roles[_leading(roles == NO_ROLE)]
    changes: Bools = np.diff(carried, prepend=carried[0]) != 0
    return changes


def _is_label(column: Column, no_x: Bools) -> bool:
    """Whether the column names the rows that have an x, unlike one of remarks or of wells."""
    labels, codes = column.levels
    by_position = are_wells(labels) and not column.empty[no_x].any() and len(labels) == (codes >= 0).sum()
    return not column.empty[~no_x].any() and not by_position


def _unlabelled(labels: Sequence[Column], no_x: Bools, no_new_x: Bools, breaks: Bools) -> Bools:
    """The rows with no label that continue one with a label. Nothing is carried into a row of `breaks`."""
    # A column that is filled on every row, such as the compound's, says nothing either way.
    once = [column.empty for column in labels if column.empty.any()]
    if not once:
        return np.zeros(len(no_x), dtype=np.bool_)
    bare = no_new_x & np.logical_and.reduce(once)
    firsts = _leading(bare & ~breaks)
    continues: Bools = bare & ~bare[firsts]
    # Unknowns without labels may follow the last standard, which has no more replicates than the others.
    depth = np.arange(len(firsts)) - firsts
    last = np.flatnonzero(~no_new_x).max(initial=0)
    under_last = (firsts >= last) & ~no_x[firsts]
    continues &= ~under_last | (depth <= depth[:last].max(initial=0))
    return continues


def _labelled_alike(labels: Sequence[Column], no_x: Bools) -> Bools:
    if not labels or (~no_x).sum() < 2:
        return np.zeros(len(no_x), dtype=np.bool_)
    # One number for each combination of labels.
    codes = np.zeros(len(no_x), dtype=np.intp)
    for column in labels:
        codes = np.unique(codes * len(no_x) + column.levels[1], return_inverse=True)[1]
    if np.bincount(codes[~no_x]).max() > 1:
        return np.zeros(len(no_x), dtype=np.bool_)
    firsts = _leading(no_x)
    alike: Bools = no_x & ~no_x[firsts] & (codes == codes[firsts])
    # Only an unbroken run below the first row counts.
    alike &= _leading(alike) == firsts
    return alike


def _evenly_repeated(no_x: Bools, y: Floats) -> bool:
    """Whether every x is followed by equally many rows without one, whose readings are like its own."""
    firsts = np.flatnonzero(~no_x)
    sizes = np.diff(firsts, append=len(no_x))
    if len(firsts) < 3 or firsts[0] != 0 or (sizes != sizes[0]).any():
        return False
    readings = y.reshape(len(firsts), -1)
    order = np.argsort(readings[:, 0])
    ranked = readings[order]
    nearest = np.searchsorted((ranked[1:, 0] + ranked[:-1, 0]) / 2, ranked[:, 1:])
    return bool(np.mean(nearest == np.arange(len(firsts))[:, None]) >= _NEAREST)
